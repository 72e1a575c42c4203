"""Messages that cross on the wire, sent in just the order that does the harm."""

import pytest
from streamlit.util import calc_hash

from core.data.options import Filter
from core.study.study import Study
from core.workspace.store import Store
from tests.hosting.cluster import until
from tests.hosting.tab import Tab

CSV = b"coupon,spend\n" + b"".join(b"%d,%d\n" % (row % 2, row % 17) for row in range(60))
UNIT = "Outcome’s unit"


@pytest.fixture
def store(proxied):
    return Store(proxied.home)


@pytest.fixture
def study_id(store):
    study = {"question": {"treatment": "coupon", "outcome": "spend"}, "outcome_unit": "pounds"}
    saved = store.create("ann", lambda files: Study.of({"data": files.add("a.csv", CSV), **study}))
    store.share("ann", saved.id, "ed", "editor")
    return saved.id


@pytest.fixture
def tab(proxied, study_id):
    with Tab(proxied.url, {"X-User": "ann"}) as tab:
        yield tab.visit("data", study_id).settle()


def click_with_timer(tab, button):
    message = tab._message()
    sent = message.rerun_script
    sent.fragment_id, sent.is_auto_rerun, sent.page_script_hash = next(iter(tab._timers)), True, calc_hash("data")
    sent.widget_states.widgets.add(id=button, trigger_value=True)
    tab._run(message)


def in_euros(study):
    return study.changed(outcome_unit="euros")


def test_a_value_that_the_browser_repeats_is_not_saved_over_a_colleagues(tab, store, study_id):
    box = tab.widget("text_input", UNIT).id
    store.edit("ed", study_id, in_euros)
    for _ in range(3):
        tab.use(id=box, string_value="pounds")
    assert store.load("ann", study_id).study.outcome_unit == "euros"
    assert "not saved" not in tab.text


@pytest.mark.parametrize("other", ["ed", "ann"])
def test_text_sent_to_a_box_that_has_just_been_replaced_is_given_back(tab, store, study_id, other):
    box = tab.widget("text_input", UNIT).id
    store.edit(other, study_id, in_euros)
    store.edit("ann", study_id, lambda study: study.changed(title="Hers is the last edit"))
    tab.visit("data")
    tab.use(id=box, string_value="francs")
    assert store.load("ann", study_id).study.outcome_unit == "euros"
    assert any("francs" in alert.body for alert in tab.all("alert"))


def test_a_value_on_its_way_to_the_browser_does_not_undo_the_edit_that_it_crossed(tab, store, study_id):
    box = tab.widget("text_input", UNIT).id
    tab.visit("data")
    tab.use(id=box, string_value="francs")
    tab.use(id=box, string_value="pounds")
    assert store.load("ann", study_id).study.outcome_unit == "francs"


def test_a_widget_that_left_the_page_comes_back_with_its_value_though_the_browser_lags(tab):
    box = tab.widget("text_input", UNIT).id
    tab.visit("graph")
    tab._page = "data"
    tab.use(id=box, string_value="pounds")
    assert (tab.widget("text_input", UNIT).set_value, tab.widget("text_input", UNIT).value) == (True, "pounds")


def test_an_edit_is_saved_though_more_messages_follow_at_once(tab, store, study_id):
    for number in range(10):
        message = tab._message()
        box = tab.widget("text_input", UNIT).id
        message.rerun_script.widget_states.widgets.add(id=box, string_value=f"unit {number}")
        for _ in range(5):
            tab._socket.send(message.SerializeToString())
        until(lambda number=number: store.load("ann", study_id).study.outcome_unit == f"unit {number}")
        tab.visit("data")


def test_two_who_remove_the_same_step_remove_one(tab, store, study_id):
    steps = [Filter(step="filter", keep=f"spend > {least}") for least in range(3)]
    store.edit("ed", study_id, lambda study: study.changed(prepare=[Filter(step="filter", keep="absent > 1"), *steps]))
    # While a step fails, the page opens on the steps.
    tab.visit("data").settle()
    store.edit("ed", study_id, lambda study: study.changed(prepare=steps))
    tab.click("Remove")
    assert list(store.load("ann", study_id).study.prepare) == steps
    assert "changed or removed just before" in tab.text


def test_a_form_whose_step_a_colleague_changes_says_why_it_closed(proxied, store, study_id):
    store.edit("ed", study_id, lambda study: study.changed(prepare=[Filter(step="filter", keep="spend > 1")]))
    with Tab(proxied.url, {"X-User": "ann"}) as tab:
        tab.visit("data", f"{study_id}&tab=Prepare").settle().click("Edit")
        store.edit("ed", study_id, lambda study: study.changed(prepare=[Filter(step="filter", keep="spend > 2")]))
        assert "its form was closed unsaved" in tab.visit("data").settle().text
        tab.click("Dismiss")
        assert "its form was closed unsaved" not in tab.text


def test_an_edit_that_travels_with_a_fragments_message_redraws_the_page(tab):
    click_with_timer(tab, tab.widget("button", "Next").id)
    assert "<h1>Graph</h1>" in tab.text


def test_a_click_that_a_timer_sends_early_counts_once(tab, store, study_id):
    for unit in ("euros", "francs"):
        tab.type(UNIT, unit)
    click_with_timer(tab, undo := tab.widget("button", "Undo").id)
    tab.use(id=undo, trigger_value=True)
    assert store.load("ann", study_id).study.outcome_unit == "euros"
