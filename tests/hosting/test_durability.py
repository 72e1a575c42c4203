"""What was saved stays saved."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed

from core.base.refusal import Refusal, Unavailable
from core.study.study import Study
from core.workspace.backup import write_backup
from core.workspace.people import LOCAL_OWNER
from core.workspace.restore import restore_backup
from core.workspace.storage import Storage
from core.workspace.store import Store
from tests.browser.driver import Server
from tests.hosting.cluster import kill
from tests.hosting.tab import Tab
from whyfore.cli import command

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
TABS = 3


def test_killing_the_server_during_100_saves_loses_none_that_a_page_showed(tmp_path, store, either_url):
    """Tabs rename studies as fast as they can, so that the kill falls among saves that are under way."""
    server = Server(tmp_path / "home", single_user=True, jobs_at_once=1, database_url=either_url or "").start()
    ids = [store.create(LOCAL_OWNER, lambda files: Study(title="0")).id for _ in range(TABS)]
    shown, enough = dict.fromkeys(ids, 0), threading.Event()

    def rename(study_id):
        with suppress(ConnectionClosed), Tab(server.url) as tab:
            tab.visit("", study_id)
            while True:
                (box,) = [box for box in tab.all("text_input") if box.id.endswith(study_id)]
                tab.use(id=box.id, string_value=str(shown[study_id] + 1))
                shown[study_id] += 1
                if sum(shown.values()) >= 100:
                    enough.set()

    tabs = [threading.Thread(target=rename, args=(study_id,)) for study_id in ids]
    for tab in tabs:
        tab.start()
    enough.wait(300)
    kill(server.process)
    assert enough.is_set()
    for tab in tabs:
        tab.join()
    again = Store(tmp_path / "home", either_url)
    for study_id, last in shown.items():
        saved = int(again.load(LOCAL_OWNER, study_id).study.title)
        assert saved in (last, last + 1)
        assert [int(again.undo(LOCAL_OWNER, study_id).study.title) for _ in range(saved)] == [*range(saved)][::-1]


def growing(study):
    return study.changed_in("report", notes=study.report.notes + "x" * 3000)


@pytest.mark.parametrize("either_url", [None])
def test_a_full_database_refuses_the_edit_keeps_the_rest_and_recovers(tmp_path, store, saved):
    def limit(pages):
        sa.event.listen(engine, "checkout", lambda raw, *_: raw.execute(f"PRAGMA max_page_count = {pages}"))

    with store.database.reading() as connection:
        engine = connection.engine
        limit(connection.exec_driver_sql("PRAGMA page_count").scalar() + 8)
    with pytest.raises(Unavailable, match="the disk is full"):
        for _ in range(100):
            saved = store.edit("ann", saved.id, growing)
    assert saved.study.report.notes
    assert store.load("ann", saved.id) == Store(tmp_path / "home").load("ann", saved.id) == saved
    limit(10**6)
    assert store.edit("ann", saved.id, growing).study == growing(saved.study)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="Needs to limit another process.")
@pytest.mark.parametrize("either_url", [None])
def test_a_server_that_can_write_nothing_says_so_and_goes_on_afterwards(tmp_path, store):
    saved = store.create(LOCAL_OWNER, lambda files: Study(title="Before"))
    server = Server(tmp_path / "home", single_user=True, jobs_at_once=1).start()
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    try:
        with Tab(server.url) as tab:
            tab.visit("")
            process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
            tab.type("Title", "During")
            assert "the disk is full" in tab.text
            tab.click("Open example")
            assert "Free some" in tab.text
            assert store.recent(LOCAL_OWNER, 5) == [saved]
            process.rlimit(psutil.RLIMIT_FSIZE, usual)
            tab.visit("").type("Title", "After")
    finally:
        server.stop()
    assert store.load(LOCAL_OWNER, saved.id).study.title == "After"


def test_a_backup_restores_every_part_and_leaves_present_studies_alone(tmp_path, store, saved):
    store.pin("ann", saved.id, saved.study)
    before = store.edit("ed", saved.id, growing)
    kept = store.create("bob", lambda files: Study(title="Old"))
    assert len(write_backup(store, tmp_path / "backup.zip").studies) == 2
    store.delete("ann", saved.id)
    store.edit("bob", kept.id, lambda study: study.changed(title="New"))
    restored = restore_backup(store, tmp_path / "backup.zip")
    assert (restored.added, restored.left_alone) == ([saved.id], [kept.id])
    assert store.load("ed", saved.id) == before
    assert before.files.source(before.study.data).path.read_bytes() == b"a,b\n1,2\n"
    assert store.members("ann", saved.id) == {"ed": "editor", "vi": "viewer"}
    assert store.undo("ed", saved.id).study == saved.study
    assert store.load("bob", kept.id).study.title == "New"


@pytest.mark.parametrize("either_url", [None])
def test_a_backup_with_the_wrong_settings_leaves_the_earlier_one(tmp_path, store, saved):
    write_backup(store, file := tmp_path / "backup.zip")
    earlier = file.read_bytes()
    for wrong in (Store(tmp_path / "other"), Store(tmp_path / "home", storage=Storage(tmp_path / "other"))):
        with pytest.raises(Refusal, match="same WHYFORE_ variables"):
            write_backup(wrong, file)
    assert file.read_bytes() == earlier


def test_the_studies_of_an_old_laptop_move_to_a_team_server(tmp_path, database_url):
    def whyfore(settings, *arguments):
        ended = CliRunner().invoke(command, arguments, env=settings, catch_exceptions=False)
        return ended.output

    laptop = {"WHYFORE_HOME": str(shutil.copytree(FORMAT_1 / "home", tmp_path / "laptop"))}
    server = {"WHYFORE_HOME": str(tmp_path / "server"), "WHYFORE_DATABASE_URL": database_url}
    assert "Saved 1 study" in whyfore(laptop, "backup", file := str(tmp_path / "backup.zip"))
    assert "Restored 1 study" in whyfore(server, "restore", file, "--owner", "Ann@example.com")
    assert "now owns 1 study" in whyfore(server, "transfer", "ann@example.com", "bob@example.com")
    store = Store(tmp_path / "server", database_url)
    (saved,) = store.recent("bob@example.com", 5)
    old = Store(tmp_path / "laptop")
    was = old.load(LOCAL_OWNER, saved.id)
    assert (saved.study, saved.pinned) == (was.study, was.pinned)
    assert store.history("bob@example.com", saved.id) == old.history(LOCAL_OWNER, saved.id) != []
    assert saved.files.sizes() == was.files.sizes() != {}
    assert store.undo("bob@example.com", saved.id).study.estimate.method == "standardisation"
    assert store.recent("ann@example.com", 5) == store.recent(LOCAL_OWNER, 5) == []
