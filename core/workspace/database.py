"""SQLite in the home folder, or PostgreSQL: transactions, and failures in plain words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from core.base.refusal import Refusal, Unavailable
from core.workspace import addresses
from core.workspace.schema import is_current, migrate, studies
from core.workspace.settings import variable

# Any number that all replicas agree on.
_MIGRATION_LOCK = 0x77687966
_SAFE = "Everything saved earlier is safe."
# By SQLite's names and PostgreSQL's codes. SQLite reports some full disks as a failure to write or to open its journal.
_FAILURES = {
    ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "53100"): (
        "the disk is full or cannot be written to",
        f"{_SAFE} Free some space and try again.",
    ),
    ("SQLITE_READONLY", "25006"): ("the database is read-only", f"{_SAFE} Whyfore must be allowed to write to it."),
    ("42501", "3F000"): (
        "Whyfore’s role lacks rights in the database",
        f"{_SAFE} Make the role in {variable('database_url')} the owner of the database and of its tables.",
    ),
    ("SQLITE_CORRUPT", "SQLITE_NOTADB"): (
        "the database is damaged",
        "Move studies.sqlite aside, and restore a backup.",
    ),
}


class Database:
    def __init__(self, home: Path, url: str | None) -> None:
        self._engine = _postgres(url) if url else _sqlite(home / "studies.sqlite")
        self._is_sqlite = not url
        with self.reading() as connection:
            if is_current(connection):
                return
        with self.writing() as connection:
            if url:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            migrate(connection)

    def check(self) -> None:
        with self.reading() as connection:
            connection.execute(sa.select(studies.c.id).limit(1))

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Takes no lock that a writer waits for. Only a single statement is sure to see a single moment."""
        with _worded("The studies cannot be read just now"), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. SQLite has a single lock, taken here; in PostgreSQL, lock a row by `with_for_update`."""
        with _worded("This could not be saved"), self._engine.begin() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def _sqlite(file: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(file))
    return sa.create_engine(
        url, connect_args={"isolation_level": None, "timeout": 30}, hide_parameters=True, max_overflow=-1
    )


def _postgres(given: str) -> sa.Engine:
    url = addresses.database_url(given, connect_seconds=5)
    if url is None or url.get_backend_name() != "postgresql":
        raise Refusal(f"{variable('database_url')} is not the address of a PostgreSQL database.", addresses.HOW)
    try:
        return sa.create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_size=10, max_overflow=30)
    except ImportError:
        raise Refusal("PostgreSQL’s driver is not installed.", "Install Whyfore with its `hosting` extra.") from None


@contextmanager
def _worded(failure: str) -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        reason = getattr(error, "orig", error)
        code = getattr(reason, "sqlite_errorname", None) or getattr(reason, "sqlstate", None) or ""
        known = next((words for codes, words in _FAILURES.items() if code.startswith(codes)), None)
        if not (known or isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError)):
            raise
        logging.error("The database failed: %s", str(reason).partition("\n")[0])
        cause, remedy = known or ("the database does not answer", f"{_SAFE} Try again in a moment.")
        raise Unavailable(f"{failure}: {cause}.", remedy) from None
