import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.base.refusal import Refusal
from core.study.history import Tried
from core.study.study import Study
from core.workspace.files import StoredFiles
from core.workspace.store import UNDO_DEPTH, Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def saved(store):
    return store.create("ann", lambda files: Study(data=files.add("my data.csv", b"a,b\n1,2\n")))


def next_seed(study):
    return study.changed(seed=study.seed + 1)


def test_a_study_and_its_file_are_found_after_a_restart(tmp_path, store, saved):
    edited = store.edit("ann", saved.id, lambda study: study.changed(checks={}, title="Kept"))
    again = Store(tmp_path).load("ann", saved.id)
    assert again == edited
    assert again.study.checks is not None
    source = again.analysis().files.source(again.study.data)
    assert (source.name, source.path.read_bytes()) == ("my data.csv", b"a,b\n1,2\n")


def test_undo_and_redo_walk_the_edits_and_a_new_edit_ends_redo(store, saved):
    for _ in range(2):
        store.edit("ann", saved.id, next_seed)
    assert [store.undo("ann", saved.id).study.seed for _ in range(3)] == [1, 0, 0]
    assert store.redo("ann", saved.id).study.seed == 1
    assert not store.edit("ann", saved.id, lambda study: study.changed(seed=9)).can_redo
    assert store.undo("ann", saved.id).study.seed == 1


def test_a_refused_or_empty_edit_leaves_no_trace(store, saved):
    with pytest.raises(Refusal):
        store.edit("ann", saved.id, lambda study: study.changed(seed=-1))
    assert store.edit("ann", saved.id, lambda study: study) == saved


def test_edits_from_many_tabs_all_count_and_history_is_bounded(tmp_path, store, saved):
    edits = UNDO_DEPTH + 20
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda _: store.edit("ann", saved.id, next_seed), range(edits)))
    assert store.load("ann", saved.id).study.seed == edits
    assert sqlite3.connect(tmp_path / "studies.sqlite").execute("select count(*) from revisions").fetchone() == (
        UNDO_DEPTH + 1,
    )


def test_only_the_owner_reaches_a_study(store, saved):
    assert store.recent("bob", 5) == []
    for action in (store.load, store.undo, store.delete):
        with pytest.raises(Refusal):
            action("bob", saved.id)


def test_deleting_a_study_deletes_its_data(store, saved):
    store.delete("ann", saved.id)
    assert store.recent("ann", 5) == []
    assert not saved.folder.exists()


def test_a_stored_study_cannot_name_a_path(tmp_path, saved):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    for reference in (str(tmp_path / "secret.csv"), "../../../secret.csv"):
        with pytest.raises(Refusal, match="not stored"):
            StoredFiles(saved.folder).source(reference)


def test_a_newer_database_is_refused(tmp_path, store):
    with sqlite3.connect(tmp_path / "studies.sqlite") as database:
        database.execute("update alembic_version set version_num = '999'")
    with pytest.raises(Refusal, match="newer"):
        Store(tmp_path)


def test_a_duplicate_has_its_own_files_and_the_answers_tried(tmp_path):
    store = Store(tmp_path)
    origin = store.create("ann", lambda files: Study(title="Coupons", data=files.add("a.csv", b"x\n1\n")))
    figures = {"rows": 1, "factor": 1, "effect": 2, "low": 1, "high": 3}
    answer = Tried(when=0, study={}, headline="", method="", adjusted=(), unit="", **figures)
    store.record("ann", origin.id, [answer])
    with pytest.raises(Refusal, match="not shared with you"):
        store.duplicate("bob", origin.id)
    copy = store.duplicate("ann", origin.id)
    store.delete("ann", origin.id)
    assert copy.study == origin.study.changed(title="Coupons (copy)") and store.history("ann", copy.id) == [answer]
    assert copy.files.source(copy.study.data).path.read_bytes() == b"x\n1\n"


def test_a_search_finds_ones_own_studies_as_they_now_are(tmp_path):
    store = Store(tmp_path)
    question = {"treatment": "coupon", "outcome": "spend"}
    first = store.create("ann", lambda files: Study.of({"data": files.add("Été.csv", b"x"), "question": question}))
    second = store.create("ann", lambda files: Study(title="Old name"))
    store.create("bob", lambda files: Study(title="100% coupon"))
    store.edit("ann", second.id, lambda study: study.changed(title="100% coupon"))

    def found(search):
        return [saved.id for saved in store.recent("ann", 5, search)]

    assert found("COUPON") == [second.id, first.id] and found("spend ete") == [first.id]
    assert found("%") == [second.id] and found("old") == found("null") == []
