"""Making a backup, which takes an earlier one's place only if that loses nothing."""

import json
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

import sqlalchemy as sa

from core.base.disk import clear_drafts, write_whole
from core.base.refusal import Refusal
from core.workspace import audit
from core.workspace.backup_file import ABOUT, FORMAT, BackupFile, StudyRows, lacking_sentence, opened, studies_counted
from core.workspace.schema import deletions
from core.workspace.store import Store

_SAME_SETTINGS = "with the same WHYFORE_ variables as the server"


@dataclass
class Written:
    studies: list[str] = field(default_factory=list)
    files: int = 0
    lacking: dict[str, list[str]] = field(default_factory=dict)


def write_backup(store: Store, file: Path, force: bool = False) -> Written:
    """People may work meanwhile: each study is taken as it stood at one moment.

    One that falls short is refused, but kept under a name of its own: it may be the only copy of the latest work.
    """
    if not (ids := store.ids()):
        raise Refusal("There are no studies here.", f"No backup was made. Run this {_SAME_SETTINGS}.")
    if file.is_dir():
        raise Refusal(f"{file} is a folder.", "Name the zip file to write.")
    aside = file.with_stem(f"{file.stem}.{datetime.now(UTC):%Y-%m-%d}.{uuid4().hex[:6]}")
    written = Written()

    def write(draft: Path) -> None:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for study_id in sorted(ids):
                _add(store, study_id, archive, written)
            about = {"format": FORMAT, "studies": written.studies, "lacking": written.lacking}
            archive.writestr(ABOUT, json.dumps(about))
        with ZipFile(draft) as archive:
            if archive.testzip():
                raise Refusal("The backup did not read back as it was written.", f"Check the disk of {file}.")

    try:
        clear_drafts(file.parent)
        write_whole(aside, write, durable=True, private=True)
        if not force and (shortfalls := _shortfalls(store, aside, file)):
            raise Refusal(
                f"{' '.join(shortfalls)}\nSo {file} was not written. What is here now is saved in {aside}.",
                f"Run this {_SAME_SETTINGS}. If something is lost, `whyfore restore` brings it back from an earlier "
                "backup. To accept the loss, add --force.",
            )
        aside.replace(file)
    except OSError as error:
        raise Refusal(f"{file} could not be written: {error.strerror}.", "An earlier backup there is intact.") from None
    audit.note("backed up", None)
    return written


def _add(store: Store, study_id: str, archive: ZipFile, written: Written) -> None:
    """Rows first: files are stored before any row names them, and stay for as long as their study."""
    with store.database.writing() as connection:
        rows = StudyRows.locked(connection, study_id)
    files, held = store.storage.files(study_id), set()
    for digest in files.digests():
        with files.original(digest) as stream:
            if stream:
                with archive.open(f"{study_id}/files/{digest}", "w", force_zip64=True) as member:
                    shutil.copyfileobj(stream, member)
                held.add(digest)
    # It may have been deleted just now.
    if rows and store.holds(study_id):
        archive.writestr(f"{study_id}/rows.json", json.dumps(rows.tables))
        written.studies.append(study_id)
        written.files += len(held)
        if lacking := rows.without(held):
            written.lacking[study_id] = lacking


def _shortfalls(store: Store, new_file: Path, file: Path) -> list[str]:
    with store.database.reading() as connection:
        deleted = set(connection.scalars(sa.select(deletions.c.study)))
    with opened(new_file) as new:
        if not (file.exists() and file.stat().st_size):
            return [lacking_sentence(new.lacking)] if new.lacking else []
        try:
            with opened(file) as earlier:
                return _losses(new, earlier, deleted)
        except Refusal as refusal:
            return [refusal.cause]


def _losses(new: BackupFile, earlier: BackupFile, deleted: set[str]) -> list[str]:
    """What the earlier one lacks too was accepted when that was made."""
    losses = []
    if any(set(names) - set(earlier.lacking.get(study_id, ())) for study_id, names in new.lacking.items()):
        losses.append(lacking_sentence(new.lacking))
    if lost := set(earlier.ids) - set(new.ids) - deleted:
        losses.append(f"The earlier backup has {studies_counted(len(lost))} that the database lacks.")
    pairs = ((earlier.rows(study_id), new.rows(study_id)) for study_id in set(earlier.ids) & set(new.ids))
    if behind := sum(then.is_ahead_of(now) or bool(then.answers_beyond(now)) for then, now in pairs):
        losses.append(f"The earlier backup has later edits of {studies_counted(behind)}.")
    return losses
