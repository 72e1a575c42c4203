"""Bringing back whatever a backup has and the store lacks. Nothing that is here is given up for it."""

from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from core.base.refusal import Refusal
from core.study.file import study_of
from core.workspace import audit
from core.workspace.backup_file import DAMAGE, BackupFile, StudyRows, opened
from core.workspace.schema import PARTS, answers, deletions, revisions, studies
from core.workspace.store import Store


@dataclass
class Restored:
    files: int = 0
    # Studies' ids.
    added: list[str] = field(default_factory=list)
    caught_up: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)
    # Edited later in the backup, but edited here too.
    diverged: list[str] = field(default_factory=list)
    # With the reason.
    unreadable: dict[str, str] = field(default_factory=dict)
    lacking: dict[str, list[str]] = field(default_factory=dict)


def restore_backup(store: Store, file: Path, owner: str | None = None) -> Restored:
    """Studies that are added go to `owner`, if one is given. Damage to one part does not hold up the others."""
    restored = Restored()
    with opened(file) as backup:
        for study_id in backup.ids:
            try:
                rows = backup.rows(study_id)
                # A study that this version cannot open would break its owner's Start page.
                for body in rows.bodies.values():
                    study_of(body)
            except (Refusal, *DAMAGE) as error:
                restored.unreadable[study_id] = error.cause if isinstance(error, Refusal) else "Its rows are damaged."
                continue
            held = _take_files(store, backup, study_id, restored)
            if lacking := _take_rows(store, rows, study_id, owner, restored).without(held):
                restored.lacking[study_id] = lacking
    return restored


def _take_files(store: Store, backup: BackupFile, study_id: str, restored: Restored) -> set[str]:
    """Gives the digests of the study's files that are now whole."""
    files = store.storage.files(study_id)
    held = set()
    for digest in files.digests():
        with files.original(digest) as stream:
            if stream:
                held.add(digest)
    for digest in set(backup.digests[study_id]) - held:
        if backup.is_whole(study_id, digest):
            with backup.upload(study_id, digest) as stream:
                files.put("file", digest, stream)
            held.add(digest)
            restored.files += 1
    return held


def _take_rows(store: Store, rows: StudyRows, study_id: str, owner: str | None, restored: Restored) -> StudyRows:
    """Gives the study's rows as they then are."""
    with store.database.writing() as connection:
        if (here := StudyRows.locked(connection, study_id)) is None:
            _insert(connection, rows, study_id, owner)
            outcome = restored.added
        elif rows.is_ahead_of(here) and not rows.continues(here):
            outcome = restored.diverged
        else:
            outcome = restored.caught_up if _catch_up(connection, rows, here, study_id) else restored.left_alone
        now = StudyRows.locked(connection, study_id)
    outcome.append(study_id)
    if now != here:
        audit.note("restored", owner, study_id)
    assert now
    return now


def _insert(connection: sa.Connection, rows: StudyRows, study_id: str, owner: str | None) -> None:
    connection.execute(deletions.delete().where(deletions.c.study == study_id))
    connection.execute(studies.insert(), {**rows.study, "id": study_id, "owner": owner or rows.study["owner"]})
    for table in PARTS:
        if kept := [{**row, "study": study_id} for row in rows.tables[table.name] if row.get("member", "") != owner]:
            connection.execute(table.insert(), kept)


def _catch_up(connection: sa.Connection, rows: StudyRows, here: StudyRows, study_id: str) -> bool:
    """Shares are not among what it adds: one that is missing may have been ended."""
    missing = [(answers, row) for row in rows.answers_beyond(here)]
    if is_ahead := rows.is_ahead_of(here):
        numbers = here.bodies.keys()
        missing += [(revisions, row) for row in rows.tables[revisions.name] if row["number"] not in numbers]
        shown = {name: rows.study[name] for name in ("position", "edited")}
        connection.execute(studies.update().where(studies.c.id == study_id), shown)
    # Pinning is no edit, so a lost pin need not leave the study behind.
    pin = rows.study["pinned"]
    takes_pin = pin not in (None, here.study["pinned"]) and (
        is_ahead or (here.study["pinned"] is None and not here.is_ahead_of(rows))
    )
    if takes_pin:
        connection.execute(studies.update().where(studies.c.id == study_id), {"pinned": pin})
    for table, row in missing:
        connection.execute(table.insert(), {**row, "study": study_id})
    return is_ahead or takes_pin or bool(missing)
