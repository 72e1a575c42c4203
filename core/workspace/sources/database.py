"""A connection that the database itself keeps from writing, and whose errors give no credential away."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from pydantic import SecretStr

from core.base.refusal import Refusal, Unavailable
from core.base.words import quoted
from core.data.origin import Origin
from core.workspace import addresses
from core.workspace.sources.dialects import Session, session_kind

MOST_TABLES = 5_000
_CONNECT_SECONDS = 10
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|user|odbc", re.IGNORECASE)
# What SQLite and PostgreSQL say of a write, or of a second statement.
_NOT_A_READ = re.compile(
    r"not authorized|authorization denied|one statement at a time|multiple commands|read-only transaction"
    r"|data-modifying|\bINTO is not allowed"
)
_DENIED = re.compile(r"permission denied|command denied|access denied", re.IGNORECASE)
_NOT_UTF8 = re.compile(r"invalid byte sequence for encoding")
# No sentence holds a secret of this length by chance.
_UNMISTAKABLE = 16


@dataclass(frozen=True)
class SourceDatabase:
    name: str
    address: SecretStr
    most_rows: int
    most_seconds: float

    @property
    def takes_queries(self) -> bool:
        """Other databases give whole tables only."""
        return session_kind(self._url).takes_queries

    def tables(self) -> list[Origin]:
        """Views too, and those of the default schema first."""
        with self.connected() as session:
            inspector = sa.inspect(session.connection)
            others = set(inspector.get_schema_names()) - {inspector.default_schema_name, *session.own_schemas}
            # A MySQL address need not name a database.
            default = [None] if inspector.default_schema_name or not others else []
            found: list[Origin] = []
            for schema in (*default, *sorted(others)):
                names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
                with suppress(NotImplementedError):
                    names += inspector.get_materialized_view_names(schema)
                found += [Origin(name=self.name, table=name, table_schema=schema) for name in sorted(set(names))]
                if len(found) > MOST_TABLES:
                    break
            return found

    @contextmanager
    def connected(self) -> Iterator[Session]:
        """Nothing is ever committed."""
        try:
            connection = self._engine().connect()
        except Exception as error:
            logging.error(
                "The source %s cannot be reached: %s", quoted(self.name), self._words_of(error, connecting=True)
            )
            raise Unavailable(
                f"The database {quoted(self.name)} cannot be reached.",
                "Try again; if it recurs, tell whoever runs this server.",
            ) from None
        try:
            with connection:
                session = session_kind(self._url)(connection)
                session.restrain(int(self.most_seconds) + 5)
                yield session
        except sa.exc.SQLAlchemyError as error:
            raise self._refusal(self._words_of(error)) from None

    def rows(self, session: Session, origin: Origin) -> sa.CursorResult[Any]:
        """In PostgreSQL this declares a cursor, which can only be for a single query."""
        session.before_rows()
        connection = session.connection.execution_options(stream_results=True)
        if origin.table is not None:
            table = sa.table(origin.table, schema=origin.table_schema)
            return connection.execute(sa.select(sa.text("*")).select_from(table))
        if not self.takes_queries:
            raise Refusal(f"{quoted(self.name)} takes no typed queries.", "Choose one of its tables or views.")
        return connection.exec_driver_sql(origin.query or "", execution_options={"no_parameters": True})

    @property
    def _url(self) -> sa.URL:
        if (url := addresses.database_url(self.address.get_secret_value(), _CONNECT_SECONDS)) is None:
            remedy = f"Tell whoever runs this server. {addresses.HOW}"
            raise Refusal(f"The address of {quoted(self.name)} is not a database's URL.", remedy)
        return url

    def _engine(self) -> sa.Engine:
        url = self._url
        if url.get_backend_name() == "sqlite":
            read_only = f"{Path(url.database or '').absolute().as_uri()}?mode=ro"
            return sa.create_engine(
                "sqlite://", creator=lambda: sqlite3.connect(read_only, uri=True), poolclass=sa.NullPool
            )
        return sa.create_engine(url, poolclass=sa.NullPool)

    def _words_of(self, error: Exception, connecting: bool = False) -> str:
        """The driver's first line, less whatever of the address is a credential.

        A short secret is masked only where a driver quotes the address: elsewhere the gap would give it away.
        """
        if isinstance(error, Refusal):
            return error.cause
        error, url = getattr(error, "orig", None) or error, self._url
        # MySQL's drivers put a number first.
        is_numbered = len(error.args) == 2 and isinstance(error.args[0], int)
        words = str(error.args[1] if is_numbered else error).partition("\n")[0]
        options = [it for key, values in url.normalized_query.items() if _SECRET_OPTION.search(key) for it in values]
        for secret in filter(None, (self.address.get_secret_value(), url.password, *options)):
            spelt = f"(?:{re.escape(secret)}|{re.escape(quote(secret, safe=''))})"
            if len(secret) >= _UNMISTAKABLE:
                words = re.sub(spelt, "…", words)
            elif connecting:
                words = re.sub(rf"""(?<=["'=:{{]){spelt}(?=["'@;&}}\s]|$)""", "…", words)
        account = rf"""\b(user|role) (["']){re.escape(url.username or "")}\2(@\S+)?"""
        return re.sub(account, r"\1 …", words)[:300].rstrip(".")

    def _refusal(self, words: str) -> Refusal:
        if _NOT_A_READ.search(words):
            return Refusal(f"{quoted(self.name)} can only be read, by one query at a time.", "Write a single SELECT.")
        remedy = "Check the names and the spelling. Only a single SELECT can be run."
        if _DENIED.search(words):
            remedy = "Ask whoever runs this server to let its account read that. Only a single SELECT can be run."
        elif _NOT_UTF8.search(words):
            remedy = "Whoever runs this server can add the text’s encoding to the address, as ?client_encoding=win1252."
        return Refusal(f"{quoted(self.name)} did not accept this: {words}.", remedy)
