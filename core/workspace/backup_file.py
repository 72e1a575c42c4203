"""Every study in one zip file, which any Whyfore can take in, whatever its database and storage.

For each study it holds `<id>/rows.json`, with its rows of each table, and `<id>/files/<digest>`. Results are left out.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import sqlalchemy as sa

from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.study.file import study_of
from core.study.steps.data import references
from core.workspace.files import digest_in, digest_of, file_name
from core.workspace.roles import STUDY_ID
from core.workspace.schema import PARTS, answers, revisions, studies

FORMAT = 1
ABOUT = "whyfore-backup.json"
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError)
_MOST_NAMED = 10

Row = dict[str, Any]
# The references of files that are missing or damaged, by study.
Lacking = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class StudyRows:
    """One study's rows, by table."""

    tables: dict[str, list[Row]]

    @classmethod
    def locked(cls, connection: sa.Connection, study_id: str) -> "StudyRows | None":
        query = sa.select(studies).where(studies.c.id == study_id).with_for_update()
        queries = {studies.name: query} | {it.name: sa.select(it).where(it.c.study == study_id) for it in PARTS}
        tables = {name: list(map(dict, connection.execute(it).mappings())) for name, it in queries.items()}
        return cls(tables) if tables[studies.name] else None

    @property
    def study(self) -> Row:
        return self.tables[studies.name][0]

    @property
    def bodies(self) -> dict[int, Row]:
        return {row["number"]: row["body"] for row in self.tables[revisions.name]}

    def without(self, digests: Collection[str]) -> list[str]:
        """The uploads, other than these, that the study names now, after any Undo or Redo, or in its pinned state."""
        named: set[str] = set()
        for body in filter(None, [*self.bodies.values(), self.study["pinned"]]):
            with suppress(Refusal):
                named.update(references(study_of(body)))
        return sorted(name for name in named if (digest := digest_in(name)) and digest not in digests)

    def answers_beyond(self, other: "StudyRows") -> list[Row]:
        known = {row["key"] for row in other.tables[answers.name]}
        return [row for row in self.tables[answers.name] if row["key"] not in known]

    def is_ahead_of(self, other: "StudyRows") -> bool:
        """Whether it was edited later, or the other has lost revisions."""
        ours, theirs = self.study["edited"], other.study["edited"]
        return ours > theirs or (ours == theirs and bool(self.bodies.keys() - other.bodies.keys()))

    def continues(self, other: "StudyRows") -> bool:
        """Whether the other's revisions are all among ours, but for any that have since grown too old to keep."""
        ours, theirs = self.bodies, other.bodies
        oldest = min([min(ours, default=0), max(theirs, default=0)])
        return all(ours.get(number) == body for number, body in theirs.items() if number >= oldest)


class BackupFile:
    def __init__(self, archive: ZipFile) -> None:
        self._archive, about = archive, json.loads(archive.read(ABOUT))
        if about["format"] > FORMAT:
            raise Refusal(f"{archive.filename} was made by a newer Whyfore.", "Upgrade Whyfore to restore it.")
        self.ids = [it for it in about["studies"] if STUDY_ID.fullmatch(it)]
        self.lacking: Lacking = about.get("lacking", {})
        self.digests: dict[str, list[str]] = defaultdict(list)
        for study_id, is_file, digest in (name.partition("/files/") for name in archive.namelist()):
            if is_file:
                self.digests[study_id].append(digest)

    def rows(self, study_id: str) -> StudyRows:
        return StudyRows(json.loads(self._archive.read(f"{study_id}/rows.json")))

    def upload(self, study_id: str, digest: str) -> IO[bytes]:
        return self._archive.open(f"{study_id}/files/{digest}")

    def is_whole(self, study_id: str, digest: str) -> bool:
        with suppress(*DAMAGE), self.upload(study_id, digest) as stream:
            return digest_of(stream) == digest
        return False


@contextmanager
def opened(file: Path) -> Iterator[BackupFile]:
    try:
        with ZipFile(file) as archive:
            yield BackupFile(archive)
    except OSError as error:
        raise Refusal(f"{file} could not be read: {error.strerror}.", "Check its path.") from None
    except DAMAGE:
        raise Refusal(f"{file} is damaged, or is not a backup.", "Use a file made by `whyfore backup`.") from None


def studies_counted(count: int) -> str:
    return counted(count, "study", "studies")


def lacking_sentence(lacking: Lacking) -> str:
    named = [f"{listed(map(file_name, names))} of study {study_id}" for study_id, names in lacking.items()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"files of {studies_counted(len(named) - _MOST_NAMED)} more"]
    return f"Missing or damaged, {counted(sum(map(len, lacking.values())), 'file')}: {'; '.join(named)}."
