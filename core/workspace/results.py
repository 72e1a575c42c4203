"""Step results by fingerprint, shared between the server and its workers. Bounded, and safe to delete."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow as pa
from cachetools import LRUCache

from core.base.disk import write_whole
from core.data.table import Table

DISK_LIMIT = 8 * 2**30
MEMORY_LIMIT = 2**30
# Small results never reach that limit, and would pile up for every study that was ever opened.
STUDIES_IN_MEMORY = 40
ENDINGS = (".pickle", ".parquet")
_SHIELD = "pinned"

_in_memory: LRUCache[Path, tuple[Any, int]] = LRUCache(MEMORY_LIMIT, getsizeof=lambda entry: entry[1])
_studies_in_use: dict[Path, None] = {}
_lock = Lock()


@dataclass(frozen=True)
class DiskResults:
    """Tables are Parquet. The rest is pickled, which is safe because only our own steps write here."""

    study_folder: Path

    def __contains__(self, fingerprint: str) -> bool:
        return self._find(fingerprint) is not None

    def __getitem__(self, fingerprint: str) -> Any:
        if (path := self._find(fingerprint)) is None:
            raise KeyError(fingerprint)
        _note_use(self.study_folder)
        with _lock:
            entry = _in_memory.get(path)
        if entry:
            return entry[0]
        try:
            result = Table.read_parquet(path) if path.suffix == ".parquet" else _unpickled(path)
        except Exception:
            # Cut short by a power cut, or written under other libraries: computing it again is always right.
            path.unlink(missing_ok=True)
            raise KeyError(fingerprint) from None
        _remember(path, result)
        return result

    def __setitem__(self, fingerprint: str, result: Any) -> None:
        self._make_room()
        _note_use(self.study_folder)
        if isinstance(result, Table):
            path = self._folder / f"{fingerprint}.parquet"
            write_whole(path, result.write_parquet)
        else:
            path = self._folder / f"{fingerprint}.pickle"
            write_whole(path, partial(_pickle, result))
        _remember(path, result)

    def ever_held(self, step_name: str) -> bool:
        return any(self._folder.glob(f"{step_name}-*"))

    def look_again(self) -> None:
        """Called when a job has ended. This disk is always up to date."""

    def shield(self, on: bool) -> None:
        """A shielded study's results are the last to make room."""
        self._folder.mkdir(parents=True, exist_ok=True)
        marker = self._folder / _SHIELD
        if on:
            marker.touch()
        else:
            marker.unlink(missing_ok=True)

    @property
    def _folder(self) -> Path:
        return self.study_folder / "results"

    def _make_room(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        _prune(self.study_folder.parent)

    def _find(self, fingerprint: str) -> Path | None:
        paths = (self._folder / f"{fingerprint}{ending}" for ending in ENDINGS)
        return next((path for path in paths if path.exists()), None)


def _pickle(result: Any, path: Path) -> None:
    """Straight to the file, so that large arrays are not held twice."""
    with path.open("wb") as file:
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def _unpickled(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def forget(study_folder: Path) -> None:
    """Drops a study's results from this process's memory."""
    with _lock:
        for path in [path for path in _in_memory if path.parent.parent == study_folder]:
            del _in_memory[path]


def _note_use(study_folder: Path) -> None:
    with _lock:
        _studies_in_use[study_folder] = _studies_in_use.pop(study_folder, None)
        if len(_studies_in_use) <= STUDIES_IN_MEMORY:
            return
        del _studies_in_use[idlest := next(iter(_studies_in_use))]
    forget(idlest)


def _remember(path: Path, result: Any) -> None:
    size = int(result.frame.memory_usage().sum()) if isinstance(result, Table) else path.stat().st_size
    with _lock:
        # One entry over the limit is kept all the same, or every page view would read it again.
        _in_memory[path] = result, min(size, MEMORY_LIMIT * 3 // 4)
    if size > MEMORY_LIMIT // 4:
        # It may have pushed out a table, whose memory Arrow would keep for itself.
        pa.default_memory_pool().release_unused()


def _prune(studies: Path) -> None:
    """Deletes the oldest results of all studies until the rest fit the limit."""
    with suppress(FileNotFoundError):
        found = [(path.stat(), path) for path in studies.glob("*/results/*-*")]
        excess = sum(status.st_size for status, _ in found) - DISK_LIMIT
        for status, path in sorted(found, key=lambda item: (item[1].with_name(_SHIELD).exists(), item[0].st_mtime)):
            if excess <= 0:
                break
            path.unlink()
            excess -= status.st_size
