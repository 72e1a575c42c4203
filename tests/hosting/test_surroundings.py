"""Databases and disks that are not as the manual asks, and what a kill leaves behind."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from typer.testing import CliRunner

from core.base.refusal import Refusal
from core.present.data.origin import origin_sentence
from core.study.steps import data
from core.study.study import Study
from core.workspace.backup import write_backup
from core.workspace.jobs import Jobs
from core.workspace.settings import Settings
from core.workspace.store import Store
from tests.hosting.cluster import until
from tests.hosting.postgres import PASSWORD
from tests.hosting.test_sources import fetched, rows, stored
from whyfore.cli import command


def run(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


def with_role(url, password):
    """The address of the same database, for a new role with no rights."""
    run(url, f"CREATE ROLE {(role := f'role_{uuid4().hex[:8]}')} LOGIN PASSWORD '{password}'")
    run(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    return url.replace(f"whyfore:{PASSWORD}", f"{role}:{password}")


def refusal_of(*arguments, **settings):
    variables = {f"WHYFORE_{name.upper()}": str(value) for name, value in settings.items()}
    ended = CliRunner().invoke(command, arguments, env=variables, catch_exceptions=False)
    assert ended.exit_code == 2
    return ended.stderr


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_dates_that_no_calendar_has_become_blanks_and_are_counted(database_url, tmp_path, kind):
    run(database_url, f"ALTER DATABASE {database_url.rpartition('/')[2]} SET DateStyle = German")
    days = "'2026-03-04 12:00', 'infinity', '-infinity', '0044-03-15 BC', NULL, '2026-03-05 12:00'"
    snapshot = fetched(database_url, f"SELECT * FROM unnest(ARRAY[{days}]::{kind}[]) WITH ORDINALITY AS t(ends, n)")
    table = stored(snapshot, tmp_path).analysis().get(data.table)
    assert table.kinds["ends"] == "date" and len(table.frame) == 6
    assert table.frame["ends"].dropna().dt.date.tolist() == [date(2026, 3, 4), date(2026, 3, 5)]
    assert "3 dates in “ends”" in origin_sentence(snapshot.origin)


@pytest.mark.parametrize("password", ["e", "orders", "password"])
def test_a_short_password_garbles_no_message(database_url, password, caplog):
    url = with_role(database_url, password)
    with pytest.raises(Refusal, match='relation "orders" does not exist'):
        fetched(url, table="orders")
    for wrong in (database_url.replace(PASSWORD, password), f"{url}?sslmode={password}"):
        with pytest.raises(Refusal, match="cannot be reached"):
            fetched(wrong, table="orders")
    assert "password authentication failed for user …" in caplog.text
    assert 'invalid sslmode value: "…"' in caplog.text


@pytest.mark.parametrize("has_tables", [False, True])
def test_a_role_without_rights_is_told_which_it_needs(database_url, tmp_path, has_tables):
    if has_tables:
        Store(tmp_path, database_url)
    settings = {"home": tmp_path, "database_url": with_role(database_url, "secret")}
    for arguments in ([], ["backup", str(tmp_path / "backup.zip")]):
        assert "the owner of the database" in refusal_of(*arguments, **settings)


def test_an_sql_ascii_database_keeps_studies_and_serves_as_a_source(postgres, tmp_path):
    run(postgres.url("postgres"), "CREATE DATABASE plain ENCODING SQL_ASCII TEMPLATE template0 LOCALE 'C'")
    store = Store(tmp_path, url := postgres.url("plain"))
    store.create("zoë", lambda files: Study(title="Größe 日本"))
    assert [store.recent("zoë", 1, search)[0].study.title for search in ("", "日本")] == ["Größe 日本"] * 2
    run(url, r"CREATE TABLE new AS SELECT E'Zo\xc3\xab' AS name; CREATE TABLE old AS SELECT E'Zo\xeb' AS name")
    with pytest.raises(Refusal, match="client_encoding"):
        fetched(url, table="old")
    for snapshot in (fetched(url, table="new"), fetched(f"{url}?client_encoding=win1252", table="old")):
        assert rows(snapshot) == {"name": ["Zoë"]}


@contextmanager
def without_privileges():
    """Root may write anywhere."""
    os.seteuid((usual := os.geteuid()) or 65534)
    try:
        yield
    finally:
        os.seteuid(usual)


@pytest.mark.skipif(os.name == "nt", reason="Needs a folder's mode.")
def test_a_read_only_home_is_named():
    with tempfile.TemporaryDirectory() as folder:
        # Loads what the commands need, which the other user may not be able to read.
        refusal_of("backup", f"{folder}/backup.zip", home=folder)
        Path(folder).chmod(0o555)
        with without_privileges():
            said = [refusal_of(home=folder), refusal_of("transfer", "ann", "bob", home=f"{folder}/new")]
    assert all("Permission denied" in words and "WHYFORE_HOME" in words for words in said)


KILLED = """
import os, sys
from pathlib import Path
from core.base.disk import write_whole
from core.workspace.jobs import Jobs
Jobs()
def write(folders):
    if not folders:
        os._exit(9)
    Path(folders[0]).mkdir(parents=True, exist_ok=True)
    write_whole(Path(folders[0], "file"), lambda draft: (draft.write_text("half"), write(folders[1:])))
write(sys.argv[1:])
"""


def test_what_a_kill_left_behind_is_cleared_but_not_what_is_being_written(tmp_path, monkeypatch):
    store = Store.of(Settings(home=tmp_path / "home", storage_url=str(tmp_path / "shared")))
    saved = store.create("ann", lambda files: Study(data=files.add("a.csv", b"a\n1\n")))
    places = ["home/studies/{}/files", "home/copies/{}/results", "shared/studies/{}/files", "backups"]
    folders = [tmp_path / place.format(saved.id) for place in places]
    (temporary := tmp_path / "temporary").mkdir()
    subprocess.run([sys.executable, "-c", KILLED, *folders], env={**os.environ, "TMPDIR": str(temporary)}, check=False)
    for path in tmp_path.rglob("*"):
        os.utime(path, (time.time() - 4000,) * 2)
    assert len(list(tmp_path.rglob("*.draft"))) == 4
    (killed,) = temporary.glob("whyfore-jobs-*")
    under_way = {folder / f".{uuid4().hex}.draft" for folder in folders}
    for path in under_way:
        path.touch()

    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    servers = Jobs(), Jobs()
    assert not killed.exists() and len(list(temporary.glob("whyfore-jobs-*"))) == 2
    for jobs in servers:
        jobs.shut_down()
    write_backup(store, tmp_path / "backups" / "backup.zip")
    store.storage.keep_swept(store.ids)
    until(lambda: set(tmp_path.rglob("*.draft")) == under_way)
    assert saved.files.source(saved.study.data).path.read_bytes() == b"a\n1\n"
