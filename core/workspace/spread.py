"""`Work.map` on a cluster. This process works through the tasks, and other workers join in if they last.

So quick tasks never leave the process, and whatever a worker fails to answer is simply done here.

Dask's own `map`, with the function scattered once, cost more CPU on the resamples of `benchmarks.compute`, counting all
processes: 5.6 s against 0.2 s for 1,000 of 100 rows, and 15 s against 6.6 s for 1,000 of 100,000 rows.
"""

import io
import logging
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

from core.base.work import Cancelled, Work
from core.study.analysis import Analysis
from core.workspace.scheduler import NoAnswer, Scheduler

# In seconds: how long tasks run before help is called, and how much work makes a trip worth while.
WORTH_A_TRIP = 0.25
# A worker's tasks are taken back once it has had this many times what they would take here.
_OVERDUE = 1.5


def spreading(address: str, threads: int, own_worker: str | None = None) -> Work:
    return Work(threads=threads, spread=partial(_results, connection(address), threads, own_worker))


def joined(address: str, threads: int) -> Work:
    """For a command that runs outside the cluster. Refuses a cluster that could be of no help."""
    scheduler = connection(address)
    with suppress(NoAnswer):
        scheduler.refuse_if_none_fits([scheduler.misfit(worker) for worker in scheduler.workers()])
    return spreading(address, threads)


@cache
def connection(address: str) -> Scheduler:
    return Scheduler(address)


class _Board:
    """Which tasks are to do, lent out or done. A task that is done twice gives the same result twice."""

    def __init__(self, count: int) -> None:
        self.to_do = deque(range(count))
        self.over = False
        self.changed = threading.Condition()
        # By index: a result, or an error.
        self.done: dict[int, tuple[Any, BaseException | None]] = {}
        self._lent: dict[int, tuple[float, int]] = {}
        self._begun, self._spent, self._timed = time.monotonic(), 0.0, 0

    @property
    def seconds_each(self) -> float:
        return max(self._spent / self._timed if self._timed else time.monotonic() - self._begun, 1e-6)

    def needs_help(self) -> bool:
        return min(time.monotonic() - self._begun, self.seconds_each * len(self.to_do)) > WORTH_A_TRIP

    def own_task(self) -> int | None:
        with self.changed:
            while not self.over and (self.to_do or self._lent):
                if self.to_do:
                    return self.to_do.popleft()
                for index, (since, size) in self._lent.items():
                    if time.monotonic() - since > _OVERDUE * size * self.seconds_each:
                        del self._lent[index]
                        return index
                self.changed.wait(0.02)
            return None

    def lend(self) -> list[int]:
        with self.changed:
            size = max(min(int(WORTH_A_TRIP / self.seconds_each), len(self.to_do) // 4), 1)
            batch = [] if self.over else [self.to_do.popleft() for _ in range(min(size, len(self.to_do)))]
            self._lent |= dict.fromkeys(batch, (time.monotonic(), size))
            return batch

    def take_back(self, batch: list[int]) -> None:
        with self.changed:
            self.to_do.extendleft(index for index in reversed(batch) if self._lent.pop(index, None))
            self.changed.notify_all()

    def finish(self, index: int, result: Any, error: BaseException | None = None, seconds: float | None = None) -> None:
        with self.changed:
            self.done.setdefault(index, (result, error))
            self._lent.pop(index, None)
            if seconds is not None:
                self._spent, self._timed = self._spent + seconds, self._timed + 1
            self.changed.notify_all()


def _results(
    scheduler: Scheduler, threads: int, own_worker: str | None, function: Callable[[Any], Any], tasks: Sequence[Any]
) -> Generator[Any, None, None]:
    board, called = _Board(len(tasks)), False
    for _ in range(min(threads, len(tasks))):
        threading.Thread(target=_work_here, args=(board, function, tasks)).start()
    try:
        for index in range(len(tasks)):
            while index not in board.done:
                if not called and (called := board.needs_help()):
                    _in_background(_call_help, scheduler, own_worker, board, function, tasks)
                with board.changed:
                    if index not in board.done:
                        board.changed.wait(0.05)
            result, error = board.done[index]
            if error:
                raise error
            yield result
    finally:
        board.over = True


def _work_here(board: _Board, function: Callable[[Any], Any], tasks: Sequence[Any]) -> None:
    while (index := board.own_task()) is not None:
        start = time.monotonic()
        try:
            board.finish(index, function(tasks[index]), seconds=time.monotonic() - start)
        except BaseException as error:
            board.finish(index, None, error)


def _in_background(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    def run() -> None:
        try:
            with suppress(Cancelled):
                function(*arguments)
        except Exception as error:
            logging.warning("Tasks could not be spread, and are done by the job itself: %s", type(error).__name__)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _call_help(scheduler: Scheduler, own_worker: str | None, board: _Board, function: Any, tasks: Any) -> None:
    others = {worker: threads for worker, threads in scheduler.workers().items() if worker != own_worker}
    if others and board.to_do:
        parcel = packed(function)
        for worker, threads in others.items():
            _in_background(_engage, scheduler, worker, threads, board, parcel, tasks)


def _engage(scheduler: Scheduler, worker: str, threads: int, board: _Board, parcel: bytes, tasks: Any) -> None:
    """The function and its data travel once. Tasks are tied to the worker, so one that kills it kills no other."""
    if board.over or scheduler.misfit(worker):
        return
    with _there(scheduler.client, worker, board, pickle.loads, parcel) as loaded:
        feeders = [_in_background(_feed, scheduler.client, worker, board, loaded, tasks) for _ in range(threads)]
        for feeder in feeders:
            feeder.join()


def _feed(client: Any, worker: str, board: _Board, loaded: Any, tasks: Any) -> None:
    while batch := board.lend():
        try:
            with _there(client, worker, board, _answers, packed([tasks[index] for index in batch]), loaded) as answer:
                for index, result in zip(batch, pickle.loads(answer.result()), strict=True):
                    board.finish(index, result)
        finally:
            board.take_back(batch)


@contextmanager
def _there(client: Any, worker: str, board: _Board, function: Any, content: bytes, *others: Any) -> Iterator[Any]:
    """The call's future, once it is done. The worker keeps nothing of it after the block."""
    [sent] = client.scatter([content], workers=[worker], hash=False)
    future = client.submit(function, sent, *others, workers=[worker], pure=False)
    try:
        while not future.done():
            if board.over:
                raise Cancelled
            with suppress(TimeoutError):
                future.exception(timeout=0.5)
        if error := future.exception():
            raise error
        yield future
    finally:
        future.release()
        sent.release()


def _answers(tasks: bytes, function: Callable[[Any], Any]) -> bytes:
    """Gives no answers if a task fails. The job then meets the error itself, and Dask's log quotes no data."""
    try:
        return packed([function(task) for task in pickle.loads(tasks)])
    except Exception:
        return packed([])


class _LeftBehind:
    def get(self, step: object) -> None:
        raise LookupError("A task cannot run steps.")


def packed(value: object) -> bytes:
    """Closures too. What one holds of the job stays here: a task neither reports, nor spreads, nor runs steps."""
    from cloudpickle import Pickler

    class Packer(Pickler):
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, Work | Analysis):
                return Work if isinstance(part, Work) else _LeftBehind, ()
            return super().reducer_override(part)

    stream = io.BytesIO()
    Packer(stream).dump(value)
    return stream.getvalue()
