"""Where studies' uploads and results are: on this disk, or in a shared place of which this disk holds copies."""

import hmac
import logging
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.disk import ABANDONED_AFTER, clear_drafts, write_whole
from core.base.refusal import as_refusal
from core.workspace import results
from core.workspace.files import SharedFiles, StoredFiles
from core.workspace.remote import Remote
from core.workspace.results import DiskResults
from core.workspace.settings import Settings
from core.workspace.shared_results import SharedResults

SHARED_LIMIT = 32 * 2**30
_SWEEP_EVERY = 60


@dataclass(frozen=True)
class Storage:
    home: Path
    remote: Remote | None = None

    @classmethod
    def of(cls, settings: Settings) -> "Storage":
        if settings.storage_url is None:
            return cls(settings.home)
        options = {name: value.get_secret_value() for name, value in settings.storage_options.items()}
        return cls(settings.home, Remote(settings.storage_url.get_secret_value(), options, _signing_key(settings)))

    def folder(self, study_id: str) -> Path:
        """Copies lie apart from originals, so that clearing them away can never cost an upload."""
        return self.home / ("copies" if self.remote else "studies") / study_id

    def files(self, study_id: str) -> StoredFiles:
        folder = self.folder(study_id)
        return SharedFiles(folder, self.remote) if self.remote else StoredFiles(folder)

    def results(self, study_id: str) -> DiskResults:
        folder = self.folder(study_id)
        return SharedResults(folder, self.remote) if self.remote else DiskResults(folder)

    def delete(self, study_id: str) -> None:
        """Refuses if the shared place cannot be reached, so that the study is not taken for deleted."""
        if self.remote:
            self.remote.remove(f"results/{study_id}")
            self.remote.remove(f"studies/{study_id}")
        for folder in {self.folder(study_id), Storage(self.home).folder(study_id)}:
            _clear(folder)

    def keep_swept(self, living: Callable[[], Collection[str]]) -> None:
        _keep_doing(self.clear_drafts, ABANDONED_AFTER, "Abandoned drafts stay for now.")
        if self.remote:
            _keep_doing(lambda: self.sweep(living), _SWEEP_EVERY, "Copies of deleted studies stay for now.")

    def clear_drafts(self) -> None:
        """Removes what processes were writing when they were killed."""
        for within in (".", "studies/*", "studies/*/*", "copies/*", "copies/*/*"):
            clear_drafts(self.home, within)
        if self.remote:
            for folder in ("studies", "results"):
                self.remote.clear_drafts(folder)

    def sweep(self, living: Callable[[], Collection[str]]) -> None:
        """Clears what is left of studies that another replica deleted, and the oldest shared results over the limit."""
        if self.remote is None:
            return
        copies, kept = list((self.home / "copies").glob("*")), living()
        for folder in copies:
            if folder.name not in kept:
                _clear(folder)
        # Listed first, so that a study made meanwhile is not taken for a deleted one.
        sizes, kept = self.remote.listing("results"), living()
        for study_id in {name.partition("/")[0] for name in sizes} - set(kept):
            self.remote.remove(f"results/{study_id}")
        _prune(self.remote, {f"results/{name}": size for name, size in sizes.items() if name.partition("/")[0] in kept})


def _keep_doing(chore: Callable[[], None], seconds: float, otherwise: str) -> None:
    def for_ever() -> None:
        while True:
            try:
                chore()
            except Exception as error:
                logging.warning("%s %s", otherwise, as_refusal(error).cause)
            time.sleep(seconds)

    threading.Thread(target=for_ever, daemon=True).start()


def _clear(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    results.forget(folder)


def _prune(remote: Remote, sizes: dict[str, int]) -> None:
    if (excess := sum(sizes.values()) - SHARED_LIMIT) <= 0:
        return
    with suppress(FileNotFoundError):
        for name in sorted(sizes, key=remote.written):
            remote.remove(name)
            if (excess := excess - sizes[name]) <= 0:
                break


def _signing_key(settings: Settings) -> bytes:
    """Without a secret that replicas share, each has its own, and trusts only the results of its own jobs."""
    if settings.secret_key:
        return hmac.digest(settings.secret_key.get_secret_value().encode(), b"results", "sha256")
    path = settings.home / "results.key"
    if not path.exists():
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, lambda draft: draft.write_bytes(secrets.token_bytes(32)), durable=True, private=True)
    return path.read_bytes()
