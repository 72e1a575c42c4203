"""Naming people, in the Share dialog and to the commands."""

import pytest
from typer.testing import CliRunner

from core.base.refusal import Refusal
from core.study.study import Study
from core.workspace.colleagues import names_in
from core.workspace.store import Store
from tests.hosting.tab import Tab
from whyfore.cli import command

ANN, BOB, CY = "ann@example.com", "bob@example.com", "cy.o'neil@example.com"
PROXY = {"WHYFORE_USER_HEADER": "X-User", "WHYFORE_TRUSTED_PROXIES": "127.0.0.1"}


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (f"Ann Lee <{ANN.upper()}>", [ANN]),
        (f'"Lee, Ann" <{ANN}>, Bob <{BOB}>, {CY}', [ANN, BOB, CY]),
        (f"Lee, Ann <{ANN}>; Müller, Bob (Sales) <{BOB}>; ", [ANN, BOB]),
        (f"{ANN}, Bob <{BOB}>", [ANN, BOB]),
        (f"{ANN} <{ANN}> {BOB}\n{CY}.", [ANN, BOB, CY]),
        (f"{ANN} mailto:{BOB}\tCy ('{CY}')", [ANN, BOB, CY]),
        (f"bob, Ann Lee <{ANN}>", ["bob", ANN]),
        (f"cy; bob, Ann <{ANN}>; di\n<{BOB}>", ["cy", "bob", ANN, "di", BOB]),
        ("van der Berg, Jan <j.berg@example.com>", ["j.berg@example.com"]),
        ("Ann Lee, bob; CORP\\cy", ["ann lee", "bob", "corp\\cy"]),
    ],
)
def test_people_are_found_as_mail_programs_write_them(typed, names):
    assert names_in(typed) == names


def test_a_word_that_may_be_a_surname_or_a_person_is_not_dropped():
    with pytest.raises(Refusal, match="“Bob” could be a surname"):
        names_in(f"Bob, Ann Lee <{ANN}>")


@pytest.fixture
def transfer(tmp_path):
    store = Store(tmp_path)
    for owner in (ANN, BOB):
        store.create(owner, lambda files: Study())

    def transfer(*names, **more):
        return CliRunner().invoke(command, ["transfer", *names], env={"WHYFORE_HOME": str(tmp_path), **more})

    return store, transfer


@pytest.mark.parametrize("settings", [{}, {**PROXY, "WHYFORE_ALLOWED_DOMAINS": "example.com"}])
@pytest.mark.parametrize(
    ("giver", "taker", "words"),
    [
        (ANN, "@example.com", "not one person’s"),
        (ANN, "cy@exmaple.com", "Did you mean cy@example.com?"),
        ("ann@example.con", BOB, f"Did you mean {ANN}?"),
        (ANN, f"{BOB}, {CY}", "one owner"),
    ],
)
def test_studies_are_not_given_to_nobody(transfer, settings, giver, taker, words):
    store, transfer = transfer
    ended = transfer(giver, taker, **settings)
    assert (ended.exit_code, words in ended.stderr, store.owners()) == (2, True, {ANN, BOB})


def test_a_list_of_leavers_and_a_mistaken_owner_can_be_transferred(transfer):
    store, transfer = transfer
    store.create("@example.com", lambda files: Study())
    many = "; ".join(f"Leaver {number} <leaver{number}@example.com>" for number in range(20))
    for givers in (f"Ann <{ANN}>; {many}", f"{BOB}\n{CY}", "@example.com"):
        assert transfer(givers, "Cy <cy@example.org>").exit_code == 0
    assert store.owners() == {"cy@example.org"}


def test_a_pasted_list_is_shared_with_whole_or_not_at_all(proxied):
    store = Store(proxied.home)
    saved = store.create(ANN, lambda files: Study())
    with Tab(proxied.url, {"X-User": ANN}) as tab:
        tab.visit("graph", saved.id).click("Share")
        for wrong, words in (("@example.com", "not one person"), ("cy@example.co", "Did you mean")):
            tab.submit("Add", {"Share with": f"{BOB}, {wrong}", "Their role": "Can view"})
            assert words in tab.text.replace("\\", "")
            assert store.members(ANN, saved.id) == {}
        tab.submit("Add", {"Share with": f"Lee, Ann <{ANN}>; Bob <{BOB}>; {CY}", "Their role": "Can view"})
    assert store.members(ANN, saved.id) == {BOB: "viewer", CY: "viewer"}


def test_a_near_miss_does_not_give_away_another_owners_domain(proxied):
    store = Store(proxied.home)
    store.create("di@rivalcompany.example", lambda files: Study())
    with Tab(proxied.url, {"X-User": ANN}) as tab:
        tab.visit("graph", store.create(ANN, lambda files: Study()).id).click("Share")
        tab.submit("Add", {"Share with": "di@rivalcompani.example", "Their role": "Can view"})
        assert "rivalcompani" in tab.text and "rivalcompany" not in tab.text
