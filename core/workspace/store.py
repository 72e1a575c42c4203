"""Saved studies. Every edit is a revision, written in one transaction, which also gives undo and redo."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.work import Work
from core.study.analysis import Analysis
from core.study.file import study_of
from core.study.history import Tried
from core.study.steps.data import references
from core.study.study import Study
from core.workspace import audit
from core.workspace.clashes import refuse_overwriting
from core.workspace.database import Database
from core.workspace.files import StoredFiles
from core.workspace.listing import newest
from core.workspace.people import is_visitor, user_name
from core.workspace.results import DiskResults
from core.workspace.roles import NoAccess, Role, standing
from core.workspace.schema import PARTS, answers, deletions, revisions, shares, studies
from core.workspace.settings import Settings, variable
from core.workspace.sign_ins import SignIns
from core.workspace.storage import Storage

UNDO_DEPTH = 200


@dataclass(frozen=True)
class Saved:
    """A study as one user may see it. Files, results and jobs are reached only through this."""

    id: str
    study: Study
    storage: Storage
    edited: float
    can_undo: bool
    can_redo: bool
    pinned: Study | None
    user: str
    role: Role
    owner: str
    # Who made the revision that is shown.
    author: str
    shared: bool

    @property
    def can_edit(self) -> bool:
        return self.role != "viewer"

    @property
    def folder(self) -> Path:
        return self.storage.folder(self.id)

    @property
    def files(self) -> StoredFiles:
        return self.storage.files(self.id)

    @property
    def results(self) -> DiskResults:
        return self.storage.results(self.id)

    def analysis(self, work: Work | None = None) -> Analysis:
        return Analysis(self.study, self.files, self.results, work or Work())


class Store:
    def __init__(
        self, home: Path, database_url: str | None = None, storage: Storage | None = None, visitor_gb: float = 0
    ) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.storage = storage or Storage(home)
        self.database = Database(home, database_url)
        self.sign_ins = SignIns(self.database)
        self._visitor_gb = visitor_gb

    @classmethod
    def of(cls, settings: Settings) -> "Store":
        url = settings.database_url.get_secret_value() if settings.database_url else None
        return cls(settings.home, url, Storage.of(settings), settings.visitor_gb)

    def ids(self) -> set[str]:
        """Of everyone's studies."""
        with self.database.reading() as connection:
            return set(connection.scalars(sa.select(studies.c.id)))

    def owners(self) -> set[str]:
        with self.database.reading() as connection:
            return set(connection.scalars(sa.select(studies.c.owner).distinct()))

    def holds(self, study_id: str) -> bool:
        with self.database.reading() as connection:
            return connection.scalar(sa.select(studies.c.id).where(studies.c.id == study_id)) is not None

    def transfer(self, giver: str, taker: str) -> int:
        """For the operator: gives all of one user's studies to another, and says how many they were."""
        given = sa.select(studies.c.id).where(studies.c.owner == giver)
        with self.database.writing() as connection:
            connection.execute(shares.delete().where(shares.c.member == taker, shares.c.study.in_(given)))
            count = connection.execute(studies.update().where(studies.c.owner == giver).values(owner=taker)).rowcount
        audit.note("transferred", giver, to=taker)
        return count

    def create(self, owner: str, make: Callable[[StoredFiles], Study]) -> Saved:
        """`make` adds the study's files first, so a study never refers to a file that is not there."""
        study_id = uuid4().hex[:16]
        try:
            study = make(files := self.storage.files(study_id))
            self._check_room(owner, lambda: sum(files.sizes().values()))
            with self.database.writing() as connection:
                connection.execute(studies.insert().values(id=study_id, owner=owner, position=0, edited=time.time()))
                connection.execute(revisions.insert().values(study=study_id, number=0, body=study.stored()))
        except Exception:
            with suppress(Refusal):
                self.storage.delete(study_id)
            raise
        audit.note("created", owner, study_id)
        return self.load(owner, study_id)

    def branch(self, user: str, origin_id: str, study: Study) -> Saved:
        """A study of the user's own, on copies of another's files. Those outlast a share, as an export does."""
        theirs = self.load(user, origin_id).files

        def with_files(files: StoredFiles) -> Study:
            for source in map(theirs.source, references(study)):
                files.add(source.name, source.path.read_bytes())
            return study

        saved = self.create(user, with_files)
        audit.note("exported", user, origin_id, kind="study", to=saved.id)
        return saved

    def duplicate(self, user: str, study_id: str) -> Saved:
        """The answers tried go with it, or a copy would make an answer picked from many look like the first."""
        study = self.load(user, study_id).study
        copy = self.branch(user, study_id, study.changed(title=f"{study.title or 'Untitled study'} (copy)"))
        self.record(user, copy.id, self.history(user, study_id))
        return copy

    def load(self, user: str, study_id: str) -> Saved:
        return self._saved(user, self._read(user, study_id))

    def is_as_it_was(self, saved: Saved) -> bool:
        """Whether neither the study nor the user's role has changed. Cheaper than loading it."""
        row = self._read(saved.user, saved.id)
        return (row.edited, row.role, row.pinned is None) == (saved.edited, saved.role, saved.pinned is None)

    def recent(self, owner: str, most: int, search: str = "") -> list[Saved]:
        return self._newest(owner, studies.c.owner == owner, most, search)

    def shared_with(self, user: str, most: int, search: str = "") -> list[Saved]:
        shared = studies.c.id.in_(sa.select(shares.c.study).where(shares.c.member == user))
        return self._newest(user, shared, most, search)

    def neighbour(self, user: str, study_id: str, by: int) -> Study | None:
        """The revision that Undo (-1) or Redo (1) would show."""
        with self.database.reading() as connection:
            wanted = revisions.c.number == standing(connection, user, study_id).position + by
            body = connection.scalar(sa.select(revisions.c.body).where(revisions.c.study == study_id, wanted))
        return study_of(body) if body else None

    def edit(
        self,
        user: str,
        study_id: str,
        change: Callable[[Study], Study],
        seen: Study | None = None,
        own: Mapping[str, Any] | None = None,
    ) -> Saved:
        """Applies `change` to the latest revision. If it raises, nothing is saved.

        `seen` was on the user's screen, and `own` is what that screen's earlier edits wrote.
        """
        with self._locked(user, study_id, "editor") as (connection, row):
            saved = self._saved(user, row)
            edited = change(saved.study)
            if (body := edited.stored()) == saved.study.stored():
                return saved
            if seen:
                by = "Another tab" if row.author == user else row.author
                refuse_overwriting(seen, own or {}, saved.study, edited, change, by)
            dropped = (revisions.c.number > row.position) | (revisions.c.number <= row.position - UNDO_DEPTH)
            connection.execute(revisions.delete().where(revisions.c.study == study_id, dropped))
            author = None if user == row.owner else user
            revision = {"study": study_id, "number": row.position + 1, "body": body, "author": author}
            connection.execute(revisions.insert(), revision)
            saved = self._show(connection, user, study_id, row.position + 1)
        audit.note("edited", user, study_id)
        return saved

    def add_file(self, user: str, study_id: str, name: str, content: bytes) -> str:
        self._check_room(self._read(user, study_id, "editor").owner, lambda: len(content))
        return self.storage.files(study_id).add(name, content)

    def undo(self, user: str, study_id: str) -> Saved:
        return self._move(user, study_id, -1)

    def redo(self, user: str, study_id: str) -> Saved:
        return self._move(user, study_id, 1)

    def pin(self, user: str, study_id: str, study: Study | None) -> Saved:
        """Marks a state to come back to, and shields what has been computed from the cache's limit. None unpins."""
        with self._locked(user, study_id, "editor") as (connection, _):
            connection.execute(studies.update().where(studies.c.id == study_id).values(pinned=study and study.stored()))
        with suppress(OSError):
            self.storage.results(study_id).shield(study is not None)
        return self.load(user, study_id)

    def record(self, user: str, study_id: str, tried: Iterable[Tried]) -> None:
        """Adds answers to the study's history, which undo does not touch. An answer seen again is not a new one.

        A viewer only sees what others tried, and adds nothing.
        """
        by_key = {answer.key: answer for answer in tried}
        known = sa.select(answers.c.key).where(answers.c.study == study_id)
        with self.database.reading() as connection:
            if standing(connection, user, study_id).role == "viewer" or by_key.keys() <= set(connection.scalars(known)):
                return
        with self._locked(user, study_id, "editor") as (connection, _):
            for key in by_key.keys() - set(connection.scalars(known)):
                body = by_key[key].model_dump(mode="json")
                connection.execute(answers.insert().values(study=study_id, key=key, body=body))

    def history(self, user: str, study_id: str) -> list[Tried]:
        with self.database.reading() as connection:
            standing(connection, user, study_id)
            bodies = connection.scalars(sa.select(answers.c.body).where(answers.c.study == study_id))
            return sorted(map(Tried.of, bodies), key=lambda answer: answer.when)

    def members(self, user: str, study_id: str) -> dict[str, Role]:
        """Those with whom the study is shared."""
        listed = sa.select(shares.c.member, shares.c.role).where(shares.c.study == study_id).order_by(shares.c.member)
        with self.database.reading() as connection:
            standing(connection, user, study_id)
            return {row.member: row.role for row in connection.execute(listed)}

    def share(self, user: str, study_id: str, member: str, role: Role | None) -> None:
        """None takes the share away, which members may also do for themselves."""
        member = user_name(member)
        with self._locked(user, study_id, "viewer" if (member, role) == (user, None) else "owner") as (connection, row):
            if member == row.owner or role == "owner":
                raise Refusal(f"The study has one owner, {row.owner}.", "Share it with a colleague, to view or edit.")
            connection.execute(shares.delete().where(shares.c.study == study_id, shares.c.member == member))
            if role:
                connection.execute(shares.insert().values(study=study_id, member=member, role=role))
        audit.note("shared", user, study_id, member=member, role=role or "none")

    def delete(self, user: str, study_id: str) -> None:
        with self._locked(user, study_id, "owner") as (connection, _):
            for table in PARTS:
                connection.execute(table.delete().where(table.c.study == study_id))
            connection.execute(studies.delete().where(studies.c.id == study_id))
            connection.execute(deletions.insert().values(study=study_id))
            # Inside the transaction: if the data cannot be deleted, the study stays, to be deleted again.
            self.storage.delete(study_id)
        audit.note("deleted", user, study_id)

    def _check_room(self, owner: str, new_bytes: Callable[[], int]) -> None:
        """Nobody has vouched for a private visitor, so their uploads are limited."""
        if not (self._visitor_gb and is_visitor(owner)):
            return
        with self.database.reading() as connection:
            theirs = connection.scalars(sa.select(studies.c.id).where(studies.c.owner == owner)).all()
        held = sum(sum(self.storage.files(study_id).sizes().values()) for study_id in theirs)
        if held + new_bytes() > self._visitor_gb * 1e9:
            raise Refusal(
                f"This would take your files past the {exact(self._visitor_gb)} GB that this server keeps "
                "without sign-in.",
                f"Delete a study that you no longer need, or ask whoever runs it to raise {variable('visitor_gb')}.",
            )

    def _read(self, user: str, study_id: str, needed: Role = "viewer") -> sa.Row[Any]:
        with self.database.reading() as connection:
            return standing(connection, user, study_id, needed)

    @contextmanager
    def _locked(self, user: str, study_id: str, needed: Role) -> Iterator[tuple[sa.Connection, sa.Row[Any]]]:
        """Locking before reading makes each change build on the one before, whichever tab or replica made it."""
        with self.database.writing() as connection:
            connection.execute(sa.select(studies.c.id).where(studies.c.id == study_id).with_for_update())
            yield connection, standing(connection, user, study_id, needed)

    def _newest(self, user: str, which: sa.ColumnElement[bool], most: int, search: str) -> list[Saved]:
        found = []
        with self.database.reading() as connection:
            for study_id in newest(connection, which, most, search):
                with suppress(NoAccess):
                    found.append(self._saved(user, standing(connection, user, study_id)))
        return found

    def _move(self, user: str, study_id: str, by: int) -> Saved:
        with self._locked(user, study_id, "editor") as (connection, row):
            if (author := (row.earlier_author and row.author) if by < 0 else row.later_author) is None:
                return self._saved(user, row)
            if author != user:
                verb = "undo" if by < 0 else "redo"
                raise Refusal(f"That change was made by {author}, and only they can {verb} it.", "Change it by hand.")
            saved = self._show(connection, user, study_id, row.position + by)
        audit.note("edited", user, study_id)
        return saved

    def _show(self, connection: sa.Connection, user: str, study_id: str, position: int) -> Saved:
        connection.execute(
            studies.update().where(studies.c.id == study_id), {"position": position, "edited": time.time()}
        )
        return self._saved(user, standing(connection, user, study_id))

    def _saved(self, user: str, row: sa.Row[Any]) -> Saved:
        return Saved(
            id=row.id,
            study=study_of(row.body),
            storage=self.storage,
            edited=row.edited,
            can_undo=row.role != "viewer" and row.earlier_author is not None and row.author == user,
            can_redo=row.role != "viewer" and row.later_author == user,
            pinned=row.pinned and study_of(row.pinned),
            user=user,
            role=row.role,
            owner=row.owner,
            author=row.author,
            shared=row.shared,
        )
