"""Backup and restore by the command, with each part of an installation lost alone."""

import json
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

from core.base.refusal import Refusal
from core.study.steps.data import references
from core.study.study import Study
from core.workspace.people import LOCAL_OWNER
from core.workspace.settings import Settings, variable
from core.workspace.store import Store
from whyfore.cli import command

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


class Site:
    def __init__(self, folder, **settings):
        self.settings, self.file = {"home": folder / "home", **settings}, folder / "backups" / "whyfore.zip"
        self.file.parent.mkdir(exist_ok=True)

    @property
    def store(self):
        return Store.of(Settings(**self.settings))

    def whyfore(self, action, *more, file=None):
        as_text = {name: json.dumps(it) if isinstance(it, dict) else str(it) for name, it in self.settings.items()}
        variables = {variable(name): value for name, value in as_text.items()}
        return CliRunner().invoke(
            command, [action, str(file or self.file), *more], env=variables, catch_exceptions=False
        )

    def add(self, title):
        """A study whose first file only Undo reaches, and which joins a third."""
        store = self.store
        saved = store.create("ann", lambda files: Study(title=title, data=files.add("old.csv", f"a\n{title}".encode())))
        new, other = (
            store.add_file("ann", saved.id, f"{it}.csv", f"a\n{it}{title}".encode()) for it in ("new", "more")
        )
        join = {"step": "join", "file": other, "key": "a"}
        return store.edit("ann", saved.id, lambda study: study.changed(data=new, prepare=[join]))

    def contents(self):
        """Every state of every study with its files, as a new replica would find them."""
        shutil.rmtree(self.settings["home"] / "copies", ignore_errors=True)
        store, found = self.store, {}
        for study_id in store.ids():
            states = store.undo("ann", study_id), store.redo("ann", study_id)
            found[study_id] = [
                (it.study, [it.files.source(name).path.read_bytes() for name in references(it.study)]) for it in states
            ]
        return found

    @property
    def set_aside(self):
        (file,) = set(self.file.parent.iterdir()) - {self.file}
        return file


@pytest.fixture
def laptop(tmp_path):
    return Site(tmp_path)


def stored(site, saved):
    return site.settings["home"] / "studies" / saved.id / "files" / saved.study.data[:32]


@pytest.fixture(params=["home", "sqlite", "postgresql", "folder", "bucket", "one file", "a file's content"])
def losing(request, tmp_path):
    """A site with three studies, and what makes it lose one part."""
    part, settings = request.param, {}
    if part in ("home", "postgresql"):
        settings = {"database_url": request.getfixturevalue("database_url")}
    elif part == "folder":
        settings = {"storage_url": str(tmp_path / "shared")}
    elif part == "bucket":
        buckets = request.getfixturevalue("buckets")
        settings = {"storage_url": buckets.new(), "storage_options": buckets.options}
    site = Site(tmp_path, **settings)
    saved, *_ = map(site.add, ("One", "Two", "Three"))
    return site, {
        "home": lambda: shutil.rmtree(tmp_path / "home"),
        "sqlite": lambda: (tmp_path / "home" / "studies.sqlite").unlink(),
        "postgresql": lambda: site.settings.update(database_url=request.getfixturevalue("postgres").new_database()),
        "folder": lambda: shutil.rmtree(tmp_path / "shared"),
        "bucket": lambda: buckets.system.rm(settings["storage_url"], recursive=True),
        "one file": lambda: stored(site, saved).unlink(),
        "a file's content": lambda: stored(site, saved).write_bytes(b"a\nnewOnf"),
    }[part]


def test_a_lost_part_neither_costs_the_backup_nor_stays_lost(losing):
    site, lose = losing
    before = site.contents()
    assert site.whyfore("backup").exit_code == 0
    good = site.file.read_bytes()
    lose()
    since = site.add("Since")
    refused = site.whyfore("backup")
    assert (refused.exit_code, site.file.read_bytes()) == (2, good)
    assert "whyfore restore" in refused.output and site.set_aside.name in refused.output
    assert site.whyfore("restore").exit_code == 0
    after = site.contents()
    assert after.pop(since.id) and after == before
    assert "Restored 0 studies and 0 files" in site.whyfore("restore").output
    assert "Saved 4 studies and 12 files" in site.whyfore("backup").output


def test_work_done_since_a_loss_is_backed_up_all_the_same(laptop):
    first = laptop.add("One")
    laptop.whyfore("backup")
    shutil.rmtree(laptop.settings["home"])
    second = laptop.add("Since")
    laptop.whyfore("backup")
    shutil.rmtree(laptop.settings["home"])
    assert [laptop.whyfore("restore", file=file).exit_code for file in (laptop.set_aside, laptop.file)] == [0, 0]
    assert laptop.contents().keys() == {first.id, second.id}


def test_the_move_to_shared_storage_copies_the_files(tmp_path, database_url):
    site = Site(tmp_path, database_url=database_url)
    site.add("One")
    before = site.contents()
    site.whyfore("backup")
    site.settings["storage_url"] = str(tmp_path / "shared")
    assert "Restored 0 studies and 3 files" in site.whyfore("restore").output
    shutil.rmtree(tmp_path / "home")
    assert site.contents() == before


def test_a_study_that_its_owner_deleted_holds_up_no_backup(laptop):
    doomed, _ = laptop.add("One"), laptop.add("Two")
    for _ in range(2):
        assert "Saved 2 studies" in laptop.whyfore("backup").output
        both = shutil.copy(laptop.file, laptop.file.parent.parent)
        laptop.store.delete("ann", doomed.id)
        assert "Saved 1 study" in laptop.whyfore("backup").output
        assert list(laptop.file.parent.iterdir()) == [laptop.file]
        laptop.whyfore("restore", file=both)


def test_a_database_that_was_set_back_catches_up(laptop, tmp_path):
    behind, rewritten = laptop.add("One"), laptop.add("Two")
    earlier = shutil.copy(laptop.settings["home"] / "studies.sqlite", tmp_path)
    for saved in (behind, rewritten):
        laptop.store.edit("ann", saved.id, lambda study: study.changed(title="Later"))
    laptop.whyfore("backup")
    shutil.copy(earlier, laptop.settings["home"])
    laptop.store.edit("ann", rewritten.id, lambda study: study.changed(title="Latest"))
    assert "later edits of 1 study" in laptop.whyfore("backup").output
    assert "Brought 1 study up to date" in laptop.whyfore("restore").output
    assert [laptop.store.load("ann", it.id).study.title for it in (behind, rewritten)] == ["Later", "Latest"]
    assert laptop.store.undo("ann", behind.id).study == behind.study
    assert laptop.whyfore("backup").exit_code == 0


@pytest.mark.parametrize("edited", [False, True])
def test_a_pin_is_caught_up_too(laptop, tmp_path, edited):
    saved = laptop.add("One")
    earlier = shutil.copy(laptop.settings["home"] / "studies.sqlite", tmp_path)
    if edited:
        saved = laptop.store.edit("ann", saved.id, lambda study: study.changed(title="Later"))
    laptop.store.pin("ann", saved.id, saved.study)
    laptop.whyfore("backup")
    shutil.copy(earlier, laptop.settings["home"])
    assert "Brought 1 study up to date" in laptop.whyfore("restore").output
    assert laptop.store.load("ann", saved.id).pinned == saved.study

    laptop.store.pin("ann", saved.id, newer := saved.study.changed(seed=9))
    laptop.whyfore("restore")
    assert laptop.store.load("ann", saved.id).pinned == newer


@pytest.mark.parametrize("shared", [False, True])
def test_an_upload_is_never_held_in_memory(tmp_path, shared):
    site = Site(tmp_path, **({"storage_url": str(tmp_path / "shared")} if shared else {}))
    size = 30_000_000
    saved = site.store.create("ann", lambda files: Study(data=files.add("big.csv", bytes(size))))
    tracemalloc.start()
    try:
        assert site.whyfore("backup").exit_code == 0
        site.store.delete("ann", saved.id)
        assert "Restored 1 study and 1 file" in site.whyfore("restore").output
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()


def test_lost_rows_come_back_but_an_ended_share_does_not(tmp_path):
    site = Site(tmp_path)
    shutil.copytree(FORMAT_1 / "home", tmp_path / "home")
    (saved,) = site.store.recent(LOCAL_OWNER, 5)
    history = site.store.history(LOCAL_OWNER, saved.id)
    site.store.share(LOCAL_OWNER, saved.id, "vi", "viewer")
    site.whyfore("backup")
    site.store.share(LOCAL_OWNER, saved.id, "vi", None)
    with closing(sqlite3.connect(tmp_path / "home" / "studies.sqlite")) as database:
        database.executescript("DELETE FROM answers; DELETE FROM revisions")
    assert site.whyfore("backup").exit_code == 2
    site.whyfore("restore")
    assert (site.store.load(LOCAL_OWNER, saved.id), site.store.history(LOCAL_OWNER, saved.id)) == (saved, history)


def test_a_file_that_is_gone_for_good_is_named_and_must_be_accepted_once(laptop):
    saved = laptop.add("One")
    stored(laptop, saved).unlink()
    refused = laptop.whyfore("backup")
    assert (refused.exit_code, laptop.file.exists()) == (2, False)
    assert "“new.csv”" in refused.output and saved.id in refused.output
    for ended in (laptop.whyfore("backup", "--force"), laptop.whyfore("backup")):
        assert (ended.exit_code, "“new.csv”" in ended.stderr) == (0, True)
    restored = laptop.whyfore("restore")
    assert (restored.exit_code, "“new.csv”" in restored.stderr) == (2, True)
    stored(laptop, laptop.add("Two")).unlink()
    assert laptop.whyfore("backup").exit_code == 2


def test_damage_to_a_backup_costs_only_what_it_touches(laptop):
    hit, spared = sorted((laptop.add("One"), laptop.add("Two")), key=lambda saved: saved.id)
    laptop.whyfore("backup")
    member = ZipFile(laptop.file).getinfo(f"{hit.id}/files/{hit.study.data[:32]}")
    content = bytearray(laptop.file.read_bytes())
    content[member.header_offset] ^= 0xFF
    laptop.file.write_bytes(content)
    shutil.rmtree(laptop.settings["home"])
    ended = laptop.whyfore("restore")
    assert (ended.exit_code, hit.id in ended.stderr, spared.id in ended.stderr) == (2, True, False)
    assert [len(saved.files.digests()) for saved in (hit, spared)] == [2, 3]
    with pytest.raises(Refusal):
        hit.files.source(hit.study.data)


def test_a_file_that_is_no_backup_is_neither_restored_nor_replaced_unasked(laptop):
    laptop.add("One")
    laptop.whyfore("backup")
    laptop.file.write_bytes(cut := laptop.file.read_bytes()[:-40])
    for ended in (laptop.whyfore("restore"), laptop.whyfore("backup")):
        assert (ended.exit_code, "is damaged, or is not a backup" in ended.stderr) == (2, True)
    assert laptop.file.read_bytes() == cut
    assert [laptop.whyfore("backup", "--force").exit_code, laptop.whyfore("restore").exit_code] == [0, 0]
