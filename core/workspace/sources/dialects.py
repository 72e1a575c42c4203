"""What differs between kinds of database: keeping a connection to reading, stopping its query, and odd dates."""

import sqlite3
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

_SQLITE_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


class NoDate(str):
    """What a column of dates holds that no calendar has, such as `infinity` or `0000-00-00`."""


class Session:
    """A connection to a database of which we know nothing in particular."""

    # Only where we can hold a typed query to reading.
    takes_queries = False
    own_schemas: tuple[str, ...] = ("information_schema", "INFORMATION_SCHEMA", "pg_catalog", "sys")

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.driver: Any = connection.connection.driver_connection

    def restrain(self, seconds: int) -> None:
        """We stop a query ourselves. The database's own limit stops one whose process was killed."""

    def before_rows(self) -> None: ...

    def interrupt(self) -> None:
        """Called from another thread. Raises if the driver has no way."""
        self.driver.cancel()

    def abandon(self, result: sa.CursorResult[Any]) -> None:
        """Called when the rest of the rows are not wanted."""


class _Sqlite(Session):
    takes_queries = True
    own_schemas = ("main",)

    def before_rows(self) -> None:
        # A file opened for reading would still allow ATTACH and VACUUM INTO, which reach other files.
        self.driver.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action not in _SQLITE_READS))

    def interrupt(self) -> None:
        self.driver.interrupt()


class _Postgres(Session):
    takes_queries = True
    own_schemas = ("information_schema", "pg_catalog")

    def restrain(self, seconds: int) -> None:
        self.connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        self.connection.exec_driver_sql(f"SET LOCAL statement_timeout = {seconds * 1000}")

    def before_rows(self) -> None:
        import psycopg
        from psycopg.adapt import Loader

        class Lenient(Loader):
            def __init__(self, oid: int, context: Any = None) -> None:
                super().__init__(oid, context)
                strict = psycopg.adapters.get_loader(oid, self.format)
                assert strict
                self._strict = strict(oid, context)

            def load(self, data: Any) -> Any:
                try:
                    return self._strict.load(data)
                except psycopg.DataError:
                    return NoDate(bytes(data).decode())

        # The driver reads times with a zone in no other style.
        self.connection.exec_driver_sql("SET LOCAL DateStyle = ISO")
        for name in ("date", "timestamp", "timestamptz"):
            self.driver.adapters.register_loader(name, Lenient)


class _Mysql(Session):
    own_schemas = ("information_schema", "mysql", "performance_schema", "sys")

    def restrain(self, seconds: int) -> None:
        is_mariadb = getattr(self.connection.dialect, "is_mariadb", False)
        limit = f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000}"
        # Not every server that speaks this protocol has them.
        for statement in (f"SET SESSION {limit}", "START TRANSACTION READ ONLY"):
            with suppress(sa.exc.DBAPIError):
                self.connection.exec_driver_sql(statement)
        self._id = self.connection.exec_driver_sql("SELECT CONNECTION_ID()").scalar_one()

    def before_rows(self) -> None:
        # PyMySQL hands over as text what it cannot convert. mysqlclient gives None.
        if self.connection.dialect.driver == "pymysql":
            from pymysql.constants import FIELD_TYPE

            for code in (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP):
                self.driver.decoders[code] = _marking_text(self.driver.decoders[code])

    def interrupt(self) -> None:
        """The protocol has no way but a second connection. Any account may stop its own queries."""
        with self.connection.engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {int(self._id)}")

    def abandon(self, result: sa.CursorResult[Any]) -> None:
        """The server sends all the rows unless it is stopped, and the driver must read what was sent."""
        with suppress(sa.exc.SQLAlchemyError):
            self.interrupt()
            deque(result, maxlen=0)


def _marking_text(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda sent: NoDate(value) if isinstance(value := convert(sent), str) else value


def session_kind(url: sa.URL) -> type[Session]:
    kinds = {"sqlite": _Sqlite, "postgresql": _Postgres, "mysql": _Mysql, "mariadb": _Mysql}
    return kinds.get(url.get_backend_name(), Session)
