"""The place that replicas and workers share: any location that fsspec knows."""

import logging
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from core.base.disk import ABANDONED_AFTER, DRAFT, draft_name
from core.base.refusal import Unavailable


@dataclass(frozen=True)
class Remote:
    """Names are relative to its root. What is absent raises `FileNotFoundError`; any other failure, `Unavailable`."""

    url: str = field(repr=False)
    options: Mapping[str, Any] = field(repr=False)
    # Signs results. It is never stored here.
    key: bytes = field(repr=False)

    def put(self, content: Path | IO[bytes], name: str) -> None:
        with self._at(name, may_be_absent=False) as (system, target):
            folder = target.rpartition("/")[0]
            system.makedirs(folder, exist_ok=True)
            # Not every file system writes a file in one step, and a reader must never meet half of one.
            draft = f"{folder}/{draft_name()}"
            if isinstance(content, Path):
                system.put_file(str(content), draft)
            else:
                with system.open(draft, "wb") as file:
                    shutil.copyfileobj(content, file)
            system.mv(draft, target)

    def get(self, name: str, path: Path) -> None:
        with self._at(name) as (system, target):
            system.get_file(target, str(path))

    def listing(self, folder: str) -> dict[str, int]:
        """The size of each file below the folder, by its name from there."""
        with suppress(FileNotFoundError), self._at(folder) as (system, target):
            found = system.find(target, detail=True)
            return {name.removeprefix(f"{target}/"): about["size"] for name, about in found.items()}
        return {}

    def written(self, name: str) -> float:
        with self._at(name) as (system, target):
            return system.modified(target).timestamp()

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._at(name) as (system, target):
            system.rm(target, recursive=True)

    def clear_drafts(self, folder: str) -> None:
        for name in (f"{folder}/{name}" for name in self.listing(folder)):
            with suppress(FileNotFoundError):
                if DRAFT.fullmatch(name.rpartition("/")[2]) and time.time() - self.written(name) > ABANDONED_AFTER:
                    self.remove(name)

    @contextmanager
    def _at(self, name: str, may_be_absent: bool = True) -> Iterator[tuple[Any, str]]:
        from fsspec.core import url_to_fs

        try:
            # Other replicas write here too, so a remembered listing would be wrong.
            system, root = url_to_fs(self.url, **{**self.options, "use_listings_cache": False})
            yield system, f"{root.rstrip('/')}/{name}"
        except Exception as error:
            if may_be_absent and isinstance(error, FileNotFoundError):
                raise
            # A library's own words may quote an address or a key.
            about = error if isinstance(error, ImportError) else getattr(error, "strerror", None) or ""
            logging.error("The file storage failed on %s: %s %s", name, type(error).__name__, about)
            raise Unavailable(
                "The server's file storage cannot be used just now.",
                "Your saved edits are safe. Try again; if it recurs, tell whoever runs this server.",
            ) from None
