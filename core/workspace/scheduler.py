"""A connection to a Dask scheduler, on which no call waits for long."""

import logging
import pkgutil
import platform
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from importlib import metadata
from threading import Lock
from typing import Any

from core.base.refusal import Refusal, Unavailable
from core.study.analysis import code_version

TELL = "Your study is unharmed. Try again; if it recurs, tell whoever runs this server."
CONNECT_SECONDS = 10
_ANSWER_SECONDS = 3
# Another version of one of these can change a figure, or fail to open a result.
_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm", "numba", "pydantic", "jax")


class NoAnswer(Exception):
    """The worker is busy or gone. The call may still have reached it."""


@cache
def versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"Whyfore": code_version(), "Python": python, **{name: _version(name) for name in _LIBRARIES}}


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "absent"


class Scheduler:
    def __init__(self, address: str) -> None:
        self.address = address
        self._client: Any = None
        self._lock = Lock()
        self._misfits: dict[str, str] = {}

    @property
    def client(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise Refusal("A scheduler is set, and Dask is not installed.", "Install whyfore[hosting].") from None
        with self._lock:
            if self._client is None or self._client.status != "running":
                self.close()
                try:
                    self._client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
                except Exception as error:
                    raise self._unreachable(error) from None
            return self._client

    def workers(self) -> dict[str, int]:
        """The threads of each, by its address."""
        client = self.client
        try:
            threads = client.nthreads(callback_timeout=CONNECT_SECONDS)
        except Exception as error:
            raise self._unreachable(error) from None
        self._misfits = {worker: self._misfits[worker] for worker in threads if worker in self._misfits}
        return threads

    def ask(self, worker: str, *call: Any) -> Any:
        """Calls a function in the worker, outside Dask's queue of tasks."""
        client = self.client
        try:
            return client.run(*call, workers=[worker], callback_timeout=_ANSWER_SECONDS)[worker]
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or client.status != "running":
                raise NoAnswer from error
            raise

    def misfit(self, worker: str) -> str:
        """How the worker's installation differs from ours. Empty if it does not."""
        if (found := self._misfits.get(worker)) is None:
            self._misfits[worker] = found = self._compare(worker)
            if found:
                logging.warning("The Dask worker %s is not used: it %s.", worker, found)
        return found

    @staticmethod
    def refuse_if_none_fits(misfits: list[str]) -> None:
        if misfits and all(misfits):
            raise Unavailable(
                f"The compute cluster cannot be used: its worker {misfits[0]}.",
                "Ask whoever runs the cluster to give its workers the same installation as this one.",
            )

    def close(self) -> None:
        if self._client is not None:
            with suppress(Exception):
                self._client.close(timeout=_ANSWER_SECONDS)
            self._client = None

    def _compare(self, worker: str) -> str:
        try:
            # A worker without Whyfore could not even unpickle the next call.
            self.ask(worker, pkgutil.resolve_name, "whyfore:__name__")
            theirs = self.ask(worker, versions)
        except (ImportError, AttributeError):
            return "lacks this version of Whyfore"
        differing = [name for name, version in versions().items() if theirs.get(name) != version]
        return f"has another version of {', '.join(differing)}" if differing else ""

    def _unreachable(self, error: Exception) -> Unavailable:
        logging.error("The Dask scheduler at %s does not answer: %r", self.address, error)
        return Unavailable("The compute cluster cannot be reached.", TELL)
