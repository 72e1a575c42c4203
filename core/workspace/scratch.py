"""A server's temporary folder, named after its process so that a later server can clear it after a kill."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from uuid import uuid4

import psutil

_NAME = re.compile(r"whyfore-jobs-(?P<pid>\d{1,9})-(?P<run>\w+)-\w+")
# In a container, each run has the same process number.
_RUN = uuid4().hex[:8]


def new_scratch() -> Path:
    for folder in Path(tempfile.gettempdir()).glob("whyfore-jobs-*"):
        if (name := _NAME.fullmatch(folder.name)) and not _is_running(int(name["pid"]), name["run"]):
            shutil.rmtree(folder, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"whyfore-jobs-{os.getpid()}-{_RUN}-"))


def _is_running(pid: int, run: str) -> bool:
    return run == _RUN if pid == os.getpid() else psutil.pid_exists(pid)
