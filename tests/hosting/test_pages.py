"""What a page shows in a new tab, which has no earlier run to lean on."""

import pytest

from core.study.study import Study
from core.workspace.store import Store
from tests.checks.worlds import confounded
from tests.hosting.tab import Tab

QUESTION = {"treatment": "t", "outcome": "churn", "confounders": ["z"]}
SECTIONS = {
    "estimate": {"method": "regression"},
    "segments": {"cost": 0.1, "learner": "linear_dml"},
    "checks": {"run": ["negative_outcome"], "negative_outcome": "before"},
}


@pytest.fixture
def tab(proxied):
    with Tab(proxied.url, {"X-User": "ann"}) as tab:
        yield tab


def created(proxied, **study):
    rows = confounded(600).rename(columns={"y": "churn"}).to_csv(index=False).encode()
    return Store(proxied.home).create("ann", lambda files: Study.of({"data": files.add("a.csv", rows), **study})).id


def test_a_link_to_whom_to_treat_has_every_check_run(proxied, tab):
    study_id = created(proxied, question=QUESTION, better={"churn": "lower"}, **SECTIONS)
    assert "Do not act" not in tab.visit("segments", study_id).settle().text
    with Tab(proxied.url, {"X-User": "ann"}) as reloaded:
        assert "Do not act" in reloaded.visit("segments", f"{study_id}&tab=Whom+to+treat").settle().text


def test_the_report_asks_which_way_is_good_with_buttons(proxied, tab):
    tab.visit("report", created(proxied, question=QUESTION, **SECTIONS)).settle()
    assert tab.widget("button", "Lower is better") and "under [better]" not in tab.text


def test_refused_text_is_given_back_whole(proxied, tab):
    study_id = created(proxied, question=QUESTION)
    box = tab.visit("data", study_id).settle().widget("text_input", "Outcome’s unit").id
    Store(proxied.home).edit("ann", study_id, lambda study: study.changed(outcome_unit="euros"))
    tab.use(id=box, string_value="kg (time = noon)")
    assert any("noon" in alert.body for alert in tab.all("alert"))


def test_a_step_that_goes_by_a_column_can_go_back_to_the_files_order(proxied, tab):
    study_id = created(proxied, prepare=[{"step": "one_row_each", "unit": "t", "order_by": "z"}])
    tab.visit("data", f"{study_id}&tab=Prepare").settle().click("Edit")
    tab.settle().submit("Save step", {"First and last go by": "The file’s order"})
    assert Store(proxied.home).load("ann", study_id).study.prepare[0].order_by is None
