import numpy as np
import pandas as pd
import pytest

import whyfore
from benchmarks.hindsight import QUESTION, logs
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.present.hindsight import Replay
from core.study.steps.data_edits import following
from core.study.steps.hindsight import listing, regret
from tests.support import analyse, codes, run


def world(kind="curved", rows=1000):
    return logs(np.random.default_rng(3), rows, kind)


def another(analysis, rule, **keys):
    """The fits are shared."""
    return analysis.of(analysis.study.changed(hindsight={"rule": rule, **keys}))


@pytest.fixture(scope="module")
def curved():
    return (it := world()), it.replayed("age > 0")


@pytest.mark.parametrize(
    ("rule", "keys"),
    [("age > 0", {}), ("offer and age > -0.5", {}), ("age < 0", {}), ("true", {"cost": 2, "value": 3})],
)
def test_the_interval_holds_what_the_rule_would_have_brought(curved, rule, keys):
    analysis = another(curved[1], rule, **keys)
    total = analysis.get(regret).total
    assert total.low < curved[0].true_regret(analysis) < total.high
    assert total.se < 60 * keys.get("value", 1)


def test_an_experiment_gives_the_sum_that_one_would_do_by_hand():
    frame = pd.DataFrame({"offer": np.tile(["old", "new"], 200), "spend": np.tile([1, 4, 3, 6], 100)})
    question = {**QUESTION, "confounders": [], "control": "old"}
    found = run(frame, question=question, hindsight={"rule": '"new"', "cost": 1, "value": 2})["hindsight"]
    assert (found["moved"], found["spent"]) == (200, 200)
    assert (found["outcome"]["change"], found["regret"]) == pytest.approx((200 * 3, 200 * (2 * 3 - 1)), rel=0.01)
    lower = run(frame, question=question, hindsight={"rule": "false"}, better={"spend": "lower"})["hindsight"]
    assert lower["regret"] == pytest.approx(600, rel=0.01)


def test_repeating_what_was_done_leaves_no_regret(curved):
    analysis = another(curved[1], "offer", cost=5)
    found = analysis.get(regret)
    assert (found.total.low, found.total.high, found.moves) == (0, 0, ())
    assert "nothing to regret" in Replay(analysis.study, found).headline


def test_a_condition_means_the_treated_arm_and_a_number_means_its_level(curved):
    frame = curved[0].frame.head(200).assign(offer=lambda it: it["offer"] + 1)
    analysis = analyse(frame, question={**QUESTION, "confounders": []}, hindsight={"rule": "true"})
    assert {*analysis.get(regret).ruled} == {1}
    assert {*another(analysis, "1").get(regret).ruled} == {0}


def test_the_rows_add_up_to_the_total_and_follow_the_truth(curved):
    truth, analysis = curved[0].row_regrets(curved[1]), curved[1]
    rows = analysis.get(listing)
    assert rows["regret"].sum() == pytest.approx(analysis.get(regret).total.value, rel=1e-4)
    assert np.corrcoef(rows["regret"].fillna(0), truth)[0, 1] > 0.9
    assert (rows["regret"][rows["done"] == rows["rule"]] == 0).all()


def test_rows_that_were_barred_from_an_arm_are_left_out_and_a_rule_about_them_is_refused():
    barred = world("barred")
    analysis = barred.replayed("age > 0")
    found, hopeless = analysis.get(regret), barred.frame.eval("size < -0.7 and age > 0")
    assert found.is_unjudged[hopeless].mean() > 0.8 and found.is_unjudged[~hopeless].mean() < 0.02
    assert "overlap" in codes(found)
    with pytest.raises(Refusal, match="cannot judge the rule"):
        another(analysis, "offer or size < -0.7").get(regret)


def test_the_interval_allows_for_the_luck_of_the_arm_that_was_not_seen():
    noisy = world("noisy")
    treated = noisy.frame["offer"].mean()
    assert noisy.replayed("true").get(regret).total.se > 0.95 * 4 * np.sqrt(1000 * (1 - treated) / treated)


def test_a_rule_may_not_peek_at_what_came_later(curved):
    frame = curved[0].frame.head(300).assign(returns=lambda it: it["spend"].round(), z=np.arange(300) % 7)
    analysis = analyse(frame, question={**QUESTION, "confounders": []}, hindsight={"rule": "returns > 0"})
    with pytest.raises(Unsettled, match="Was “returns” known before") as asked:
        analysis.get(regret)
    before, later = (analysis.of(analysis.study.replied(reply)) for reply in asked.value.replies)
    assert another(before, "z > 3", known=["z"]).get(regret).moves and before.study.hindsight.known == ("returns",)
    for peeking in (later, another(analysis, "spend > 0")):
        with pytest.raises(Refusal, match="was not known when"):
            peeking.get(regret)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("", "no rule"),
        ("agee > 0", "Did you mean “age”"),
        ("age * 2", "Write a condition"),
        ('offer == "maybe"', "never holds"),
        ("blank", "decides nothing"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(curved, rule, cause):
    with pytest.raises(Refusal, match=cause):
        another(curved[1], rule).get(regret)


def test_a_rule_follows_a_columns_new_name(curved):
    assert following(curved[1].study, "age", "years old").hindsight.rule == "`years old` > 0"


def test_python_gives_the_moves_the_rows_and_the_report():
    frame = world("three", 400).frame.set_axis(range(1000, 1400))
    question = {**QUESTION, "confounders": [], "control": "none", "treated": "mail"}
    result = whyfore.analyse(frame, **question).hindsight(rule='"phone" if offer == "mail" else offer')
    assert result.table[["done", "rule"]].to_numpy().tolist() == [["mail", "phone"]]
    assert ((result.regrets["regret"] != 0) == (frame["offer"] == "mail")).all()
    assert "HINDSIGHT" in result._repr_html_() and "What should have been done" in result.report()


def test_grouped_rows_give_the_regret_of_the_people_whom_they_stand_for():
    rows = [(f"group {at}", offer, 500, 50 + 5 * at + 25 * offer) for at in range(12) for offer in (0, 1)]
    frame = pd.DataFrame(rows, columns=["group", "offer", "customers", "buyers"])
    question = {"treatment": "offer", "outcome": "buyers", "size": "customers", "confounders": ["group"]}
    found = run(frame, question=question, hindsight={"rule": "true"})["hindsight"]
    assert found["cases"] == pytest.approx(12_000) and found["regret"] == pytest.approx(12 * 25, rel=0.1)
