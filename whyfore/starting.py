"""Making up for what a stock computer lacks."""

import io
import os
import sys

import typer

from core.base import openmp
from core.base.refusal import Refusal


def print_any_character() -> None:
    """Files and pipes get UTF-8. Windows would give them a code page, which has no minus sign."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def provide_openmp() -> None:
    """May run the command again in this process's place: the loader reads its search path only at the start."""
    try:
        variables = openmp.needed_variables()
    except Refusal as refusal:
        typer.echo(refusal, err=True)
        raise typer.Exit(2) from None
    if variables:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, **variables})
