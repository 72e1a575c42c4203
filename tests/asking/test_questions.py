"""Each question is asked before a number, each reply ends it, and the right reply gives the planted answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.base.unsettled import Unsettled
from core.data.options import Rename
from core.present.summary import summary
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.asking.better import aim_of_metric, aim_of_question
from core.study.asking.steps import about_drivers, about_metrics, about_model, about_question, about_search
from core.study.examples import EXAMPLES
from core.study.file import FilesBeside, study_of
from core.study.identified import estimand_of
from core.study.known import example_study
from core.study.replay import as_object, replay
from core.study.steps.data import profile
from core.study.steps.data_edits import with_counted, with_question
from core.study.steps.estimate import estimate
from core.study.steps.sample import about_rows
from core.study.steps.scorecard import metrics_of, scorecard, unconfirmed_control, unsaid_direction
from core.study.steps.scorecard_edits import with_experiment
from core.study.steps.segments import obstacle
from core.study.steps.step_edits import with_step
from tests.support import analyse

ROWS = 1200
ASKED = {"treatment": "t", "outcome": "y", "confounders": ["x"]}
QUICK = {"method": "regression"}


def world():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    t = 1 * (rng.uniform(size=ROWS) < 1 / (1 + np.exp(-x)))
    frame = pd.DataFrame(
        {"x": x, "t": t, "y": 50 + 5 * t + 2 * x + rng.normal(size=ROWS), "w": rng.uniform(1, 2, ROWS)}
    )
    return frame.assign(other=rng.normal(size=ROWS))


def coded(frame, name, code=-999):
    return frame.assign(**{name: frame[name].mask(frame.index % 25 == 0, code)})


def churn():
    """The offer raises churn from 20% to 50%."""
    rng = np.random.default_rng(1)
    t, x = rng.integers(2, size=ROWS), rng.normal(size=ROWS)
    churned = rng.uniform(size=ROWS) < 0.2 + 0.3 * t
    return pd.DataFrame({"t": t, "x": x, "status": np.where(churned, "Churned", "Stayed"), "returned": 1 * churned})


def question_of(analysis):
    with pytest.raises(Unsettled) as raised:
        replay(analysis)
    return raised.value


def replied(analysis, label):
    (reply,) = [reply for reply in question_of(analysis).replies if reply.label.startswith(label)]
    return analysis.of(analysis.study.replied(reply))


def answer(analysis):
    return as_object(replay(analysis))


def sentences(analysis):
    return " ".join(sentence for part in summary(analysis, ()).values() for sentence in part)


@pytest.mark.parametrize("name", ["y", "t", "x", "w"])
def test_a_code_read_as_missing_gives_the_answer_of_a_file_with_blanks(name):
    study = {"question": {**ASKED, "weights": "w"}, "estimate": QUICK}
    analysis = analyse(coded(world(), name, 9999), **study)
    assert f"“{name}” is 9,999 in 48 rows" in str(question_of(analysis))
    found = replied(analysis, "Yes").get(estimate)
    assert found.interval == analyse(coded(world(), name, np.nan), **study).get(estimate).interval
    assert found.effect == pytest.approx(5, abs=0.2)


def test_a_code_that_is_called_real_is_used_as_it_stands():
    frame = coded(world(), "y")
    analysis = analyse(frame, question={**ASKED, "confounders": []}, estimate={"method": "difference"})
    assert "set y = [-999] under [real_values]" in str(question_of(analysis))
    assert replied(analysis, "No").get(estimate).effect == pytest.approx(frame.groupby("t").y.mean().diff()[1])


def test_a_code_in_a_column_that_the_answer_does_not_use_is_left_alone():
    assert answer(analyse(coded(world(), "other"), question=ASKED, estimate=QUICK))["rows"] == ROWS


@pytest.mark.parametrize(
    "study",
    [
        {"question": {**ASKED, "confounders": []}, "scorecard": {"metrics": [{"column": "other"}]}},
        {"question": ASKED, "estimate": QUICK, "segments": {"by": ["other"]}},
        {"drivers": {"outcome": "y", "tiers": [["t"]], "background": ["other"]}},
        {"question": {"outcome": "y", "running": "other", "cutoff": 0}},
        {"graph": "dag { other -> y }", "whatif": [{"target": "y", "do": {"other": 1}}]},
        {"discover": {}},
    ],
    ids=["metric", "segment", "driver", "cutoff", "what-if", "search"],
)
def test_every_kind_of_answer_asks_about_its_own_columns(study):
    assert question_of(analyse(coded(world(), "other"), **study)).question == "Does −999 in “other” mean “missing”?"


@pytest.mark.parametrize(
    "steps",
    [
        [{"step": "derive", "name": "y", "formula": "raw + other / 10"}],
        [{"step": "one_row_each", "unit": "id"}, {"step": "rename", "column": "raw", "to": "y"}],
    ],
    ids=["formula", "mean"],
)
def test_a_code_is_taken_out_before_a_step_blends_it_in(steps):
    frame = world().rename(columns={"y": "raw"}).assign(id=np.arange(ROWS))
    frame = pd.concat([frame, frame.assign(raw=frame.raw + 0.1)], ignore_index=True)
    study = {"prepare": steps, "question": {**ASKED, "cluster": "id"}, "estimate": QUICK}
    found = replied(analyse(coded(frame, "raw"), **study), "Yes").get(estimate)
    assert found.interval == analyse(coded(frame, "raw", np.nan), **study).get(estimate).interval


@pytest.mark.parametrize(
    "steps",
    [
        [{"step": "derive", "name": "y", "formula": "raw * 1"}, {"step": "filter", "keep": "raw > 0"}],
        [{"step": "derive", "name": "y", "formula": "blank if raw == -999 else raw"}],
    ],
    ids=["filter", "formula"],
)
def test_a_code_that_the_study_deals_with_is_not_asked_about(steps):
    frame = coded(world(), "y").rename(columns={"y": "raw"})
    assert answer(analyse(frame, prepare=steps, question=ASKED, estimate=QUICK))["rows"] == ROWS - 48


def arms():
    rng = np.random.default_rng(2)
    arm = rng.choice(["Current", "Variant A", "Variant B"], ROWS, p=[0.32, 0.36, 0.32])
    return pd.DataFrame({"arm": arm, "y": 10 + (arm != "Current") + rng.normal(size=ROWS)})


def test_the_largest_arm_does_not_become_the_control():
    analysis = analyse(arms(), scorecard={})
    analysis = analysis.of(with_experiment(analysis.study, analysis.get(profile), "arm", "y"))
    assert [reply.label for reply in question_of(analysis).replies] == ["Current", "Variant A", "Variant B"]
    found = answer(replied(analysis, "Current"))["scorecard"]["metrics"][0]["arms"]
    assert [arm["effect"] for arm in found.values()] == pytest.approx([1, 1], abs=0.2)


@pytest.mark.parametrize("kind", [{}, {"status": "category"}, {"status": "ordinal"}])
def test_either_word_of_an_outcome_can_be_counted(kind):
    analysis = analyse(churn(), columns=kind, question={"treatment": "t", "outcome": "status", "confounders": []})
    churned, stayed = replied(analysis, "Churned"), replied(analysis, "Stayed")
    assert churned.get(estimate).effect == pytest.approx(0.3, abs=0.06)
    assert stayed.get(estimate).effect == pytest.approx(-churned.get(estimate).effect)
    assert with_counted(churned.study, "status", "Stayed") == stayed.study


def test_every_page_names_the_word_that_is_counted():
    analysis = analyse(
        churn().head(400),
        better={"status = Churned": "lower"},
        question={"treatment": "t", "outcome": "status", "confounders": []},
        scorecard={},
        drivers={"outcome": "status", "tiers": [["t"]], "background": ["x"]},
        segments={"by": ["x"]},
    )
    said = sentences(replied(analysis, "Churned"))
    assert "It made things worse. “t = 1” raised “status = Churned”" in said
    assert "seems to raise “status = Churned”" in said and "That is bad, as lower is better." in said
    assert "raises the chance that “status” is “Churned”" in said
    assert "the effect of “t” on “status = Churned”" in said and "Treat nobody" in said


def test_a_scorecard_takes_no_side_until_it_is_told():
    analysis = analyse(churn(), question={"treatment": "t", "outcome": "returned", "confounders": []}, scorecard={})
    assert answer(analysis)["scorecard"]["metrics"][0]["arms"]["1"]["verdict"] == "rose"
    assert "It made a difference" in sentences(analysis) and "Better" not in sentences(analysis)
    lower, higher = unsaid_direction(analysis.study, analysis.get(scorecard)).replies
    for reply, verdict in ((lower, "loss"), (higher, "win")):
        told = analysis.of(analysis.study.replied(reply))
        assert told.get(scorecard).primary.cells[0].verdict == verdict
        assert unsaid_direction(told.study, told.get(scorecard)) is None


def test_nobody_is_listed_for_treatment_because_their_returns_rise():
    question = {"treatment": "t", "outcome": "returned", "confounders": []}
    analysis = analyse(churn().head(400), question=question, segments={"by": ["x"]})
    assert answer(replied(analysis, "Lower"))["segments"]["policy"]["share"] == 0


def test_a_study_stored_before_anybody_was_asked_keeps_its_keys_and_meets_its_questions():
    question = {"treatment": "arm", "outcome": "y", "control": "Variant A", "treated": "Current", "confounders": []}
    analysis = analyse(arms(), question=question, scorecard={"better": "higher"})
    assert unsaid_direction(analysis.study, analysis.get(scorecard)) is None
    old = study_of({key: value for key, value in analysis.study.stored().items() if key != "unconfirmed"})
    assert (old.question, old.scorecard) == (analysis.study.question, analysis.study.scorecard)
    study = old.replied(unconfirmed_control(old, ["Current", "Variant A", "Variant B"]).replies[0])
    study = study.replied(unsaid_direction(study, analysis.of(study).get(scorecard)).replies[0])
    assert study_of(study.stored()) == study and unconfirmed_control(study, ["Current", "Variant A"]) is None
    assert [cell.verdict for cell in analysis.of(study).get(scorecard).primary.cells] == ["win", "win"]


def followed():
    """A useless treatment, whose rows were followed half as long."""
    rng = np.random.default_rng(3)
    t, wait = rng.integers(2, size=ROWS), rng.exponential(100, ROWS)
    seen = rng.uniform(20, 200, ROWS) / (1 + t)
    days = np.minimum(wait, seen)
    return pd.DataFrame({"t": t, "days": days, "weeks": days / 7, "left": 1 * (wait < seen)})


@pytest.mark.parametrize("drawn", [False, True])
def test_unequal_follow_up_is_asked_about_and_becomes_a_duration(drawn):
    question = {"treatment": "t", "outcome": "left", "confounders": None if drawn else []}
    analysis = analyse(followed(), question=question, graph="dag { t -> left }" if drawn else None)
    assert replied(analysis, "Yes").get(estimate).high < -0.1
    analysis = replied(analysis, "No, “days”")
    found = (replied(analysis, "“days”") if drawn else analysis).get(estimate)
    assert found.low < 0 < found.high


def test_another_outcome_does_not_turn_a_duration_into_an_average():
    analysis = analyse(followed(), question={"treatment": "t", "outcome": "days", "event": "left", "confounders": []})
    changed = analysis.of(with_question(analysis.study, analysis.get(profile).columns["t"], "weeks"))
    assert question_of(changed).question == "Is “weeks” the time until something happened?"
    assert replied(changed, "Yes, until “left”").study.asked.measure.noun == "a duration"
    assert replied(changed, "No").study.asked.measure.noun == "an average"


def test_an_event_in_words_is_asked_about():
    frame = followed().assign(left=lambda rows: rows.left.map({1: "gone", 0: "here"}))
    question = {"treatment": "t", "outcome": "days", "event": "left", "confounders": []}
    found = replied(analyse(frame, question=question), "gone").get(estimate)
    assert found.interval == analyse(followed(), question=question).get(estimate).interval


@pytest.mark.parametrize("alike", [0, 1])
def test_whole_villages_are_asked_about_where_that_changes_the_interval(alike):
    rng, village = np.random.default_rng(4), np.arange(ROWS) % 60
    frame = pd.DataFrame({"village": [f"V{at}" for at in village], "t": village % 2})
    frame["y"] = alike * rng.normal(size=60)[village] + rng.normal(size=ROWS)
    analysis = analyse(frame, question={"treatment": "t", "outcome": "y", "confounders": []})
    if alike:
        assert replied(analysis, "Each “village”").get(estimate).se > 3 * replied(analysis, "Each row").get(estimate).se
    else:
        assert answer(analysis)["rows"] == ROWS


def test_words_on_a_scale_say_for_themselves_which_is_higher():
    frame = churn().replace({"Churned": "high", "Stayed": "low"})
    found = analyse(frame, question={"treatment": "t", "outcome": "status", "confounders": []}).get(estimate)
    assert (found.outcome_level, found.effect) == ("high", pytest.approx(0.3, abs=0.06))


def test_replies_follow_a_renamed_column():
    analysis = replied(analyse(coded(world(), "y"), question=ASKED, better={"y = a": "lower"}), "No")
    study = with_step(analysis.study, Rename(step="rename", column="y", to="score"), ["y"])
    assert (study.real_values, study.better) == ({"score": (-999,)}, {"score = a": "lower"})


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_no_example_meets_a_question(example):
    analysis = Analysis(study := example_study(example), FilesBeside(Path()))
    steps = [about_question, about_metrics, *about_rows(study)] if study.question and estimand_of(study) else []
    steps = steps[:2] if study.lacks(Need.GRAPH) else steps
    assert all(analysis.get(step) for step in (*steps, about_drivers, about_model, about_search))
    if study.scorecard:
        assert all(aim_of_metric(study, metric).said for metric in metrics_of(study))
    if study.question and obstacle(study) is None:
        assert aim_of_question(study).is_plain


def test_a_stored_direction_is_not_carried_over_to_another_counted_word():
    question = {"treatment": "t", "outcome": "status", "confounders": []}
    analysis = analyse(churn(), question=question, scorecard={"better": "lower"})
    old = study_of({key: value for key, value in analysis.study.stored().items() if key != "unconfirmed"})
    assert aim_of_question(replied(analysis.of(old), "Churned").study).said is None
