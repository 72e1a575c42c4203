"""`whyfore.app`."""

import atexit
import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

import pandas as pd

import whyfore
from components.routes import first_page
from core.base.refusal import Refusal
from core.base.source import HeldTable
from core.data.frames import as_parquet
from core.study.analysis import Analysis
from core.study.steps.data import with_references
from core.study.steps.stand_ins import matched
from core.study.study import Study
from core.workspace.files import StoredFiles
from core.workspace.people import LOCAL_OWNER
from core.workspace.settings import read_settings
from core.workspace.store import Store
from whyfore.interface.analysing import analysis_of
from whyfore.interface.refusals import in_keywords

_HOST = "127.0.0.1"
_START_SECONDS = 120
# By the folder of studies and the port asked for, so that running a cell again starts no second server.
_servers: dict[tuple[Path, int | None], tuple["subprocess.Popen[bytes]", int]] = {}


class App:
    """The pages, served in the background until `stop`, the end of a `with` block, or the end of Python."""

    def __init__(self, url: str, server: "subprocess.Popen[bytes]") -> None:
        self.url, self._server = url, server

    def stop(self) -> None:
        """The study stays saved."""
        _stop(self._server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Whyfore is at {self.url}"

    def _repr_html_(self) -> str:
        return f'Whyfore is at <a href="{escape(self.url)}" target="_blank">{escape(self.url)}</a>'


def app(
    frame: pd.DataFrame | None = None,
    *,
    port: int | None = None,
    browser: bool = True,
    block: bool | None = None,
    **keys: Any,
) -> App:
    """Saves a copy of the frame as a new study among your own, and opens the pages on it.

    Args:
        frame: The data.
        port: The port on this machine. By default any free one.
        browser: Whether to open a browser.
        block: Whether to wait for Ctrl+C. By default a script waits, and a notebook or a prompt goes on.
        **keys: Any keywords of `analyse`, to begin with.
    """
    settings = read_settings()
    if settings.has_sign_in or settings.public_url:
        raise Refusal(
            "The WHYFORE_ variables here describe a shared server, and `app` serves only you.",
            "Unset them, or save the frame as Parquet and upload it to that server.",
        )
    analysis = analysis_of(frame, keys)
    with in_keywords(analysis.study):
        analysis = matched(analysis)
    server, listening = _servers.get((settings.home, port), (None, 0))
    if server is None or server.poll() is not None:
        server, listening = _servers[settings.home, port] = _started(port)
    saved = Store.of(settings).create(LOCAL_OWNER, lambda files: _stored(analysis, files))
    served = App(f"http://{_HOST}:{listening}/{first_page(saved.study)}?study={saved.id}", server)
    if browser:
        webbrowser.open(served.url)
    if not hasattr(sys, "ps1") if block is None else block:
        print(f"{served}. Press Ctrl+C to stop.", flush=True)
        with served, suppress(KeyboardInterrupt):
            server.wait()
    return served


def _stored(analysis: Analysis, files: StoredFiles) -> Study:
    def add(reference: str) -> str:
        if isinstance(source := analysis.files.source(reference), HeldTable):
            return files.add(f"{source.name}.parquet", as_parquet(source))
        return files.add(source.name, source.path.read_bytes())

    return with_references(analysis.study.changed(title=analysis.study.title or "From Python"), add)


def _started(port: int | None) -> tuple["subprocess.Popen[bytes]", int]:
    try:
        with socket.create_server((_HOST, port or 0)) as probe:
            free: int = probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise Refusal(f"The port {port} cannot be used: {error}.", "Pass another, or none.") from None
    command = [sys.executable, "-m", "whyfore", "--no-browser", "--address", _HOST, "--port", str(free)]
    # The server finds this Whyfore, and no module in the user's folder takes the place of a library.
    ours = str(Path(whyfore.__file__).parents[1])
    path = os.pathsep.join(filter(None, [ours, os.environ.get("PYTHONPATH")]))
    with TemporaryFile() as log:
        environment = {**os.environ, "PYTHONSAFEPATH": "1", "PYTHONPATH": path}
        server = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        atexit.register(_stop, server)
        deadline = time.monotonic() + _START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                socket.create_connection((_HOST, free), timeout=1).close()
                return server, free
            time.sleep(0.05)
        _stop(server)
        log.seek(0)
        raise Refusal("The app did not start.", f"It said: {log.read().decode(errors='replace')[-2000:]}")


def _stop(server: "subprocess.Popen[bytes]") -> None:
    server.terminate()
    server.wait()
