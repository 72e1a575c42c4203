"""A database's URL as an operator typed it."""

from importlib.util import find_spec

import sqlalchemy as sa

HOW = "Write it as postgresql://user:password@host/database, with %40 for any @ in the password."


def database_url(typed: str, connect_seconds: int) -> sa.URL | None:
    """None if it is no URL. PostgreSQL's and MySQL's get our driver and a limit on connecting."""
    try:
        url = sa.make_url(typed)
    except (sa.exc.ArgumentError, ValueError):
        return None
    # After a bare @, the rest of a password would be looked up as a host, and quoted in the log when that fails.
    if url.password is not None and "@" in f"{url.host}{url.database}":
        return None
    patience = {"connect_timeout": str(connect_seconds)}
    if url.get_backend_name() in ("postgresql", "postgres"):
        # From an SQL_ASCII database, text would otherwise come as bytes.
        return url.set(drivername="postgresql+psycopg", query={**patience, "client_encoding": "utf8", **url.query})
    # SQLAlchemy's own choice for these, mysqlclient, is not among our packages.
    if url.drivername in ("mysql", "mariadb") and not find_spec("MySQLdb"):
        return url.set(drivername=f"{url.drivername}+pymysql", query={**patience, **url.query})
    return url
