"""Files that appear whole or not at all."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

DRAFT = re.compile(r"\.[0-9a-f]{32}\.draft")
# A draft that nobody has written to for so many seconds was left by a process that was killed.
ABANDONED_AFTER = 3600


def draft_name() -> str:
    return f".{uuid4().hex}.draft"


def write_whole(path: Path, write: Callable[[Path], object], *, durable: bool = False, private: bool = False) -> None:
    """`write` fills a draft, which then takes the path's place.

    A durable file also survives a power cut, and a private one is for its owner's eyes alone.
    """
    draft = path.with_name(draft_name())
    try:
        if private:
            draft.touch(0o600)
        write(draft)
        if durable:
            with draft.open("rb+") as stream:
                os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def clear_drafts(folder: Path, within: str = ".") -> None:
    """Removes the abandoned drafts of the subfolders that match the pattern `within`."""
    for path in list(folder.glob(f"{within}/.*.draft")):
        with suppress(OSError):
            if DRAFT.fullmatch(path.name) and time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                path.unlink()
