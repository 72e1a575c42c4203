import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from components.routes import left_out
from core.base.refusal import Refusal
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.scorecard.words import reading
from core.question.assignments.assignment import Chosen
from core.study.steps.question_edits import with_assignment
from core.study.steps.scorecard import scorecard
from core.study.study import Study
from tests.scorecard.worlds import QUESTION, cell, experiment, scored
from tests.support import analyse, run

TWO = ("old", "blue")


@pytest.mark.parametrize(
    ("worthwhile", "verdict", "label"),
    [
        (0.05, "win", "It worked"),
        (0.1, "open", "Better, but perhaps not by enough"),
        (0.5, "flat", "No gain worth having"),
    ],
)
def test_a_win_must_be_worth_having(worthwhile, verdict, label):
    frame = experiment(arms=TWO)
    assert cell(scored(frame, worthwhile=worthwhile))["verdict"] == verdict
    analysis = analyse(frame, question=QUESTION, scorecard={"worthwhile": worthwhile, "better": "higher"})
    read = reading(analysis.study, analysis.get(scorecard))
    assert read.label == label and read.headline.startswith("“blue” raised")


def test_a_fall_can_be_too_small_a_gain_but_harm_counts_however_small():
    frame, waits = experiment(arms=TWO), {"outcome": "wait"}
    verdicts = [cell(scored(frame, waits, worthwhile=it, better="lower"), "wait")["verdict"] for it in (0.05, 0.3)]
    assert verdicts == ["win", "flat"]
    assert cell(scored(frame, waits, worthwhile=0.3, better="higher"), "wait")["verdict"] == "loss"


def test_a_cap_is_the_same_as_clipping_the_column():
    frame = experiment(2000, arms=TWO)
    frame.loc[:2, "spend"] = 1e5
    frame["again"] = frame.spend.where(frame.index % 4 == 0, 0)
    output = scored(frame, cap=30, metrics=[{"column": "again", "cap_quantile": 0.9}, {"column": "again"}])
    limit = frame.again[frame.again > 0].quantile(0.9, "higher")
    clipped = frame.assign(spend=frame.spend.clip(upper=30), again=frame.again.clip(upper=limit))
    theirs = scored(clipped, {"copies": False}, metrics=[{"column": "again"}])
    first, second, _ = output["scorecard"]["metrics"]
    assert (first["name"], first["capped_rows"]) == ("spend, capped at 30", (frame.spend > 30).sum())
    assert first["arms"]["blue"] == pytest.approx(cell(theirs)) and cell(theirs)["verdict"] == "win"
    assert (second["cap"], second["arms"]["blue"]["se"]) == pytest.approx((limit, cell(theirs, "again")["se"]))


def test_arms_are_compared_with_each_other():
    frame = experiment(arms=("old", "blue", "green", "red"))
    pairs = scored(frame)["scorecard"]["pairs"]
    assert [(it["arm"] == "blue", it["verdict"]) for it in pairs] == [(True, "win"), (True, "win"), (False, "open")]
    for pair in pairs:
        rows = frame[frame.arm.isin([pair["arm"], pair["against"]])].assign(t=lambda it: 1 * (it.arm == pair["arm"]))  # noqa: B023
        theirs = smf.ols("spend ~ t", rows).fit(cov_type="HC2").conf_int(0.05 / 3).loc["t"]
        assert [pair["low"], pair["high"]] == pytest.approx(theirs.tolist(), abs=0.005)
    analysis = analyse(frame, question=QUESTION, scorecard={"better": "higher"})
    assert "“blue” beats" in " ".join(reading(analysis.study, analysis.get(scorecard)).details)


def offered(always=0.1):
    """The keen take it up, and would spend more anyway. It adds 4."""
    rng = np.random.default_rng(0)
    arm, keen = rng.choice(TWO, 4000), rng.random(4000)
    took = 1 * (keen > np.where(arm == "blue", 0.5, 1 - always))
    return pd.DataFrame({"arm": arm, "took": took, "spend": 20 + 6 * keen + 4 * took + rng.normal(size=4000)})


def test_those_who_complied_get_the_instruments_answer():
    frame = offered()
    found = cell(scored(frame, took="took"))
    question = {"treatment": "took", "outcome": "spend", "instruments": ["z"]}
    theirs = run(frame.assign(z=1 * (frame.arm == "blue")), question=question)["estimate"]
    assert found["low"] < 1.6 < found["high"] and found["complier_effect_low"] < 4 < found["complier_effect_high"]
    ours = [found[f"complier_effect{end}"] for end in ("", "_low", "_high")]
    assert ours == pytest.approx([theirs[key] for key in ("effect", "low", "high")], rel=0.003)
    by_name = scored(frame.assign(took=np.array(TWO)[frame.took]), took="took")
    assert cell(by_name)["complier_effect"] == pytest.approx(found["complier_effect"])
    report = build_report(Findings(analyse(frame, question=QUESTION, scorecard={"took": "took"})))
    assert "who got it because they were" in report.cover.detail


def test_a_blank_means_no_only_for_a_whole_control_and_no_take_up_gives_no_figure():
    frame = offered(always=0)
    blank = frame.assign(took=frame.took.where(frame.arm == "blue"))
    assert cell(scored(blank, took="took")) == cell(scored(frame, took="took"))
    with pytest.raises(Refusal, match="is blank in 400 rows"):
        scored(frame.assign(took=frame.took.where(frame.index % 10 > 0)), took="took")
    assert cell(scored(frame.assign(took=frame.index % 2), took="took"))["complier_effect"] is None


def test_a_scorecard_keeps_its_graph_page_however_the_treatment_came_about():
    question = {"treatment": "on", "outcome": "y", "unit": "shop", "time": "week"}
    study = with_assignment(Study.of({"question": question, "scorecard": {}}), Chosen, {})
    assert "graph" not in left_out(study) | left_out(study.changed_in("question", confounders=[]))


def test_the_report_does_not_say_to_adopt_a_win_that_costs_more_than_it_brings():
    sections = {
        "scorecard": {"better": "higher"},
        "segments": {"by": ["spend before"], "cost": 5, "learner": "linear_dml"},
    }
    analysis = analyse(experiment(1500, arms=TWO), question=QUESTION, checks={"run": []}, **sections)
    cover = build_report(Findings(analysis)).cover
    assert cover.answer.startswith("“blue” raised") and cover.action.startswith("Treat nobody")
