"""The store's promises to several people, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from core.base.refusal import Refusal, Unavailable
from core.study.history import Tried
from core.workspace import audit, schema
from core.workspace.people import admitted, digest
from core.workspace.roles import NoAccess
from core.workspace.settings import Settings
from core.workspace.store import Store

TRIED = Tried(
    when=1, study={}, headline="Up", method="", rows=1, adjusted=(), factor=1, unit="", effect=1, low=0, high=2
)


def next_seed(study):
    return study.changed(seed=study.seed + 1)


def noting(text):
    return lambda study: study.changed_in("report", notes=text)


READS = {"load": (), "history": (), "members": (), "record": ([TRIED],)}
WRITES = {"edit": (next_seed,), "undo": (), "redo": (), "pin": (None,), "add_file": ("more.csv", b"c\n3\n")}
OWNERS = {"share": ("eve", "editor"), "delete": ()}


def test_each_role_can_do_what_it_says_and_no_more(store, saved):
    def allowed(user):
        for action, arguments in (READS | WRITES | OWNERS).items():
            try:
                getattr(store, action)(user, saved.id, *arguments)
                yield action
            except Refusal:
                continue

    assert list(allowed("eve")) == []
    assert list(allowed("vi")) == [*READS]
    assert (store.history("ann", saved.id), len(saved.files.digests())) == ([], 1)
    assert store.load("ann", saved.id) == saved
    assert list(allowed("ed")) == [*READS, *WRITES]
    assert [found.id for found in store.shared_with("vi", 5)] == [saved.id]
    assert store.recent("vi", 5) == store.shared_with("eve", 5) == []
    store.delete("ann", saved.id)
    assert (store.shared_with("vi", 5), store.ids(), saved.folder.exists()) == ([], set(), False)


def test_a_stranger_cannot_tell_a_study_from_none(store, saved):
    messages = set()
    for study_id in (saved.id, "0" * 16, "../\x00"):
        with pytest.raises(NoAccess) as refused:
            store.load("eve", study_id)
        messages.add(str(refused.value))
    assert len(messages) == 1


def test_a_copy_of_anothers_data_needs_a_share_and_is_logged_as_an_export(store, saved, monkeypatch):
    monkeypatch.setattr(audit, "note", note := Mock())
    with pytest.raises(NoAccess):
        store.branch("eve", saved.id, saved.study)
    copy = store.branch("vi", saved.id, saved.study)
    note.assert_called_with("exported", "vi", saved.id, kind="study", to=copy.id)
    store.delete("ann", saved.id)
    assert copy.files.source(copy.study.data).path.read_bytes() == b"a,b\n1,2\n"


def test_a_share_can_be_changed_taken_away_or_left(store, saved):
    as_editor = store.load("ed", saved.id)
    assert store.is_as_it_was(as_editor)
    store.share("ann", saved.id, "ed", "viewer")
    assert not store.is_as_it_was(as_editor)
    with pytest.raises(Refusal, match="Only its owner"):
        store.share("ed", saved.id, "ed", "editor")
    store.share("ed", saved.id, "ed", None)
    store.share("ann", saved.id, "VI", None)
    assert store.members("ann", saved.id) == {}
    with pytest.raises(NoAccess):
        store.is_as_it_was(as_editor)


def test_edits_through_two_replicas_all_count(tmp_path, either_url, store, saved):
    replicas = [(store, "ann"), (Store(tmp_path / "home", either_url), "ed")] * 20
    with ThreadPoolExecutor(6) as tabs:
        list(tabs.map(lambda at: at[0].edit(at[1], saved.id, next_seed), replicas))
    assert store.load("vi", saved.id).study.seed == 40


def test_a_read_does_not_wait_for_an_edit(store, saved):
    def reading_meanwhile(study):
        with ThreadPoolExecutor(1) as other:
            assert other.submit(store.load, "vi", saved.id).result().study == saved.study
        return next_seed(study)

    assert store.edit("ann", saved.id, reading_meanwhile).study.seed == 1


def test_undo_never_takes_back_what_another_did(store, saved):
    assert store.edit("ann", saved.id, next_seed).can_undo
    store.edit("ed", saved.id, noting("Ed was here"))
    assert not store.load("ann", saved.id).can_undo
    with pytest.raises(Refusal, match="made by ed"):
        store.undo("ann", saved.id)
    assert store.undo("ed", saved.id).study.seed == 1
    with pytest.raises(Refusal, match="made by ed"):
        store.redo("ann", saved.id)
    assert store.redo("ed", saved.id).study.report.notes == "Ed was here"


def test_an_edit_from_a_stale_page_merges_unless_it_would_overwrite(store, saved):
    store.edit("ed", saved.id, lambda study: noting("Ed's note")(next_seed(study)))
    with pytest.raises(Refusal, match=r"ed changed the key “report.notes”.*Yours was: Ann's note"):
        store.edit("ann", saved.id, noting("Ann's note"), seen=saved.study)
    merged = store.edit("ann", saved.id, lambda study: next_seed(study).changed(title="Ours"), seen=saved.study).study
    assert (merged.title, merged.seed, merged.report.notes) == ("Ours", 2, "Ed's note")


def test_a_sign_in_ends_by_signing_out_or_by_time(store):
    key, late = (digest(store.sign_ins.begin("ann", seconds)) for seconds in (3600, -1))
    assert (store.sign_ins.user(key), store.sign_ins.user(late)) == ("ann", None)
    store.sign_ins.end(key)
    assert store.sign_ins.user(key) is None


def test_the_migrations_build_the_schema(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert schema.is_current(connection)


def test_replicas_may_start_together_on_an_empty_database(tmp_path, database_url):
    with ThreadPoolExecutor(3) as replicas:
        assert list(replicas.map(lambda _: Store(tmp_path, database_url).ids(), range(3))) == [set()] * 3


def test_postgresql_going_away_is_a_message_and_coming_back_needs_no_restart(tmp_path, postgres, database_url, caplog):
    store = Store(tmp_path, database_url)
    postgres.stop()
    try:
        with pytest.raises(Unavailable, match="does not answer") as refused:
            store.recent("ann", 1)
    finally:
        postgres.start()
    assert store.recent("ann", 1) == []
    assert "pg-secret" not in f"{refused.value} {caplog.text}"


def test_a_password_with_a_bare_at_sign_is_refused_unquoted(tmp_path, caplog):
    with pytest.raises(Refusal, match="%40") as refused:
        Store(tmp_path, "postgresql://app:first@hunter2@127.0.0.1/whyfore")
    assert "hunter2" not in f"{refused.value} {caplog.text}"


@pytest.mark.parametrize(
    "name",
    ["eve@example.com.evil.org", "eve@evilexample.com", "eve@evil.org@example.com", "example.com", "\u212aim@x.org"],
)
def test_a_name_that_only_resembles_an_allowed_one_is_refused(name):
    settings = Settings(
        user_header="X-User", trusted_proxies="::1", allowed_domains="example.com", allowed_users="kim@x.org"
    )
    assert [admitted(settings, it) for it in ("Ann@Example.com", "KIM@x.org")] == ["ann@example.com", "kim@x.org"]
    with pytest.raises(Refusal, match="may not use"):
        admitted(settings, name)
