"""How long a job may run, and how much memory it may take."""

from contextlib import suppress
from dataclasses import dataclass

import psutil

from core.base.numbers import exact
from core.base.refusal import Refusal, Unavailable
from core.workspace.settings import Settings, variable
from core.workspace.worker import Channel

SHARED_MINUTES, SHARED_MEMORY_GB = 60, 8


@dataclass(frozen=True)
class Limits:
    """0 is no limit."""

    minutes: float = 0
    memory_gb: float = 0
    # Whether jobs beside the server leave the cores to other people's pages first.
    polite: bool = False

    @classmethod
    def of(cls, settings: Settings, *, shared: bool) -> "Limits":
        return cls(
            SHARED_MINUTES * shared if settings.job_minutes is None else settings.job_minutes,
            SHARED_MEMORY_GB * shared if settings.job_memory_gb is None else settings.job_memory_gb,
            polite=shared,
        )

    def passed(self, seconds: float, channel: Channel) -> Refusal | None:
        if 0 < self.minutes * 60 < seconds:
            # A quieter machine may be in time.
            return Unavailable(
                *_stopped(f"it ran for longer than this server allows ({exact(self.minutes)} min)", "job_minutes")
            )
        if self.memory_gb and _memory_taken(channel) > self.memory_gb * 1e9:
            needed = f"it needed more memory than this server allows ({exact(self.memory_gb)} GB)"
            return Refusal(*_stopped(needed, "job_memory_gb"))
        return None


def _memory_taken(channel: Channel) -> int:
    """Since the job began: what earlier jobs left in the process is not this one's doing."""
    if begun := channel.latest("begun"):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(begun[0]).memory_info().rss - begun[1]
    return 0


def _stopped(why: str, setting: str) -> tuple[str, str]:
    return (
        f"The computation was stopped: {why}.",
        f"Use fewer rows or columns, or ask whoever runs the server to raise {variable(setting)}.",
    )
