"""What runs in a worker process, and the files through which it talks to whoever started it."""

import os
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from core.base.disk import write_whole
from core.base.openmp import lend_on_windows
from core.base.work import Cancelled, Work
from core.study.step import Step
from core.workspace import results
from core.workspace.store import Saved

# What a job does. It is pickled, so it is a function of a module, or a `partial` of one.
Errand = Callable[[Work], Any]

_REPORT_EVERY = 0.1


@dataclass(frozen=True)
class Channel:
    """News that cannot be written, as on a full disk, is dropped: the job itself may still succeed."""

    folder: Path

    def send(self, topic: str, value: object) -> None:
        self.write(topic, pickle.dumps(value))

    def latest(self, topic: str) -> Any:
        return pickle.loads(content) if (content := self.read(topic)) else None

    def write(self, topic: str, content: bytes) -> None:
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write_whole(self.folder / topic, lambda draft: draft.write_bytes(content))

    def read(self, topic: str) -> bytes:
        try:
            return (self.folder / topic).read_bytes()
        # Windows refuses to open a file in the moment that it is replaced. The next look will do.
        except (FileNotFoundError, PermissionError):
            return b""


@dataclass(frozen=True)
class Compute:
    """Leaves the step's result in the study's cache."""

    saved: Saved
    step: Step[Any]
    # On a machine that must keep nothing of the study, a folder for copies that ends with the job.
    scratch: Path | None = None

    def __call__(self, work: Work) -> None:
        saved = self.saved
        if self.scratch:
            saved = replace(saved, storage=replace(saved.storage, home=self.scratch))
        saved.results.look_again()
        try:
            saved.analysis(work).get(self.step)
        finally:
            if self.scratch:
                results.forget(saved.folder)


def perform(errand: Errand, channel: Channel, means: Callable[[], Work]) -> Any:
    """`means` gives the threads and the other machines that the job may use."""
    last_time, last_doing = 0.0, ""

    def report(done: float, doing: str) -> None:
        nonlocal last_time, last_doing
        if doing or time.monotonic() - last_time > _REPORT_EVERY:
            if channel.latest("cancel"):
                raise Cancelled
            last_time, last_doing = time.monotonic(), doing or last_doing
            channel.send("progress", (done, last_doing))

    channel.send("begun", (os.getpid(), psutil.Process().memory_info().rss))
    return errand(replace(means(), on_progress=report, on_partial=lambda partial: channel.send("partial", partial)))


def settle(parent: int, polite: bool) -> None:
    lend_on_windows()
    if polite and hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its worker, which would then compute for nobody."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


def warm_up() -> None:
    """Pays for the imports of the main job before anyone waits for it."""
    for module in ("core.workspace.states", "scipy.linalg", "scipy.optimize", "scipy.special", "lightgbm"):
        import_module(module)
