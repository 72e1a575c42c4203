"""Jobs, and the queue in which users take turns."""

import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from core.base.refusal import Refusal, as_refusal
from core.base.work import Cancelled
from core.workspace.worker import Channel, Errand

# Runs one job, and then frees the place. Its last argument says whether the job was cancelled.
Place = Callable[[Errand, Channel, Callable[[], bool]], Any]

_LOOK_EVERY = 0.2


class Places(Protocol):
    def take(self) -> Place | None:
        """None while all are busy. Refuses if waiting would be in vain."""

    def close(self) -> None: ...


@dataclass(eq=False, kw_only=True)
class Job:
    user: str
    doing: str
    channel: Channel
    value: Any = None
    refusal: Refusal | None = None
    cancelled: bool = False
    # While every place is busy, how many waiting jobs would start before this one.
    ahead: int | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    asked_at: float = field(default_factory=time.monotonic)

    @property
    def running(self) -> bool:
        return not self.cancelled and not self.ended.is_set()

    def cancel(self) -> None:
        self.cancelled = True

    def progress(self) -> tuple[float, str]:
        if (ahead := self.ahead) is not None:
            return 0.0, f"{self.doing}: waiting for a free worker, {f'with {ahead} ahead' if ahead else 'next in line'}"
        done, doing = self.channel.latest("progress") or (0.0, "")
        return done, doing or self.doing

    def partial(self) -> Any:
        return self.channel.latest("partial")


class Turns:
    """A free place goes to the user with the fewest jobs running, and among those to who was served longest ago."""

    def __init__(self, places: Places, on_end: Callable[[Job], None]) -> None:
        self._places, self._on_end = places, on_end
        self._waiting: dict[Job, Errand] = {}
        self._running: dict[Job, threading.Thread] = {}
        self._served: dict[str, float] = {}
        self._lock, self._changed, self._closed = threading.Lock(), threading.Event(), False
        self._dispatcher = threading.Thread(target=self._dispatch, daemon=True)
        self._dispatcher.start()

    def add(self, job: Job, errand: Errand) -> None:
        with self._lock:
            self._waiting[job] = errand
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._dispatcher.join()
        with self._lock:
            running = dict(self._running)
            for job in (*self._waiting, *running):
                job.cancel()
        self._dismiss()
        for supervisor in running.values():
            supervisor.join()
        self._places.close()

    def _dispatch(self) -> None:
        while not self._closed:
            self._changed.wait(_LOOK_EVERY if self._waiting else None)
            self._changed.clear()
            self._dismiss()
            try:
                while self._waiting and not self._closed and (place := self._places.take()):
                    self._start_next(place)
            except Exception as error:
                self._dismiss(as_refusal(error))
            with self._lock:
                for ahead, job in enumerate(self._in_order()):
                    job.ahead = ahead

    def _dismiss(self, refusal: Refusal | None = None) -> None:
        """Ends the waiting jobs that were cancelled; with a refusal, all of them."""
        with self._lock:
            leaving = [job for job in self._waiting if refusal or job.cancelled]
            for job in leaving:
                del self._waiting[job]
        for job in leaving:
            job.refusal = None if job.cancelled else refusal
            self._end(job)

    def _in_order(self) -> list[Job]:
        load = Counter(job.user for job in self._running)
        rank = {}
        for job in self._waiting:
            rank[job] = load[job.user], self._served.get(job.user, 0.0)
            load[job.user] += 1
        return sorted(rank, key=rank.__getitem__)

    def _start_next(self, place: Place) -> None:
        with self._lock:
            job = self._in_order()[0]
            job.ahead = None
            self._running[job] = threading.Thread(target=self._supervise, args=(job, self._waiting.pop(job), place))
            present = {other.user for other in (*self._waiting, *self._running)}
            self._served = {user: when for user, when in self._served.items() if user in present}
            self._served[job.user] = time.monotonic()
            self._running[job].start()

    def _supervise(self, job: Job, errand: Errand, place: Place) -> None:
        try:
            job.value = place(errand, job.channel, lambda: job.cancelled)
        except Cancelled:
            job.cancel()
        except Exception as error:
            job.refusal = as_refusal(error)
        finally:
            with self._lock:
                del self._running[job]
            self._end(job)
            self._changed.set()

    def _end(self, job: Job) -> None:
        self._on_end(job)
        job.ended.set()
        shutil.rmtree(job.channel.folder, ignore_errors=True)
