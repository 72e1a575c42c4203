"""What each released format stored must open, whole, in every later version."""

import shutil
import tomllib
import zipfile
from pathlib import Path

import pytest

from core.study.bundle import read_bundle
from core.study.replay import as_object, replay
from core.workspace.people import LOCAL_OWNER
from core.workspace.schema import deletions
from core.workspace.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORMATS = sorted(FIXTURES.glob("format-*"))


def holds(now, then):
    """Later versions may add keys, but not lose or alter one."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items() if key != "format")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_whole(folder, saved, history):
    assert holds(
        saved.study.stored(), tomllib.loads(zipfile.ZipFile(folder / "coupons.whyfore").read("study.toml").decode())
    )
    found = as_object(replay(saved.analysis()))
    assert {"compare", "checks", "segments", "discover", "whatif", "explain"} <= found.keys()
    assert [answer.method for answer in history] == ["Standardisation", "Linear regression"]
    assert found["estimate"]["effect"] == pytest.approx(history[-1].effect)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_study_opens_with_its_pin_and_its_undo(folder, tmp_path):
    store = Store(shutil.copytree(folder / "home", tmp_path / "home"))
    (saved,) = store.recent(LOCAL_OWNER, 5)
    assert_whole(folder, saved, store.history(LOCAL_OWNER, saved.id))
    assert saved.pinned == saved.study
    assert store.undo(LOCAL_OWNER, saved.id).study.estimate.method == "standardisation"


def test_a_teams_database_at_revision_3_opens(tmp_path):
    """The first format's study, which was then given to Ann, shared, and edited by Ed. Another study was deleted."""
    shutil.copytree(FORMATS[0] / "home", tmp_path, dirs_exist_ok=True)
    shutil.copy(FIXTURES / "database-3.sqlite", tmp_path / "studies.sqlite")
    store = Store(tmp_path)
    (saved,) = store.recent("ann", 5)
    assert (saved.study.title, saved.author) == ("Renamed by Ed", "ed")
    assert store.members("ann", saved.id) == {"ed": "editor", "vi": "viewer"}
    before = store.undo("ed", saved.id)
    assert before.study == saved.pinned
    assert_whole(FORMATS[0], before, store.history("vi", saved.id))
    with store.database.reading() as connection:
        assert len(connection.execute(deletions.select()).all()) == 1


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_an_exported_study_opens(folder, tmp_path):
    content, history = (folder / "coupons.whyfore").read_bytes(), []

    def unpack(files):
        bundle = read_bundle("coupons.whyfore", content, files.add)
        history.extend(bundle.history)
        return bundle.study

    assert_whole(folder, Store(tmp_path).create(LOCAL_OWNER, unpack), history)
