"""Clocks, a memory gauge and table rows for every benchmark."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import Self

import psutil


def seconds(task: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    task()
    return clock() - start


def cpu_seconds(task: Callable[[], object], repeats: int = 1) -> float:
    """The least of several runs, fewer if they are slow."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < 2:
        times.append(seconds(task, time.process_time))
    return min(times)


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def wall_and_cpu(title: str, tasks: dict[str, Callable[[], object]]) -> None:
    heading(title, "seconds", "CPU seconds")
    for label, task in tasks.items():
        start = time.process_time()
        row(label, f"{seconds(task):.1f}", f"{time.process_time() - start:.1f}")


class PeakMemory:
    """The most that a process and its children hold at once, while the block runs."""

    def __init__(self, pid: int) -> None:
        self.gigabytes = 0.0
        self._process, self._ended = psutil.Process(pid), Event()
        self._watcher = Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._watcher.join()

    def _watch(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [self._process, *self._process.children(recursive=True)]
                self.gigabytes = max(self.gigabytes, sum(member.memory_info().rss for member in family) / 1e9)
            if self._ended.wait(0.1):
                return
