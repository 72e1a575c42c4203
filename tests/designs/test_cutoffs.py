import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.designs import CUTOFF, PANEL, estimated, rollout, scores
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.designs.take_up import ask_about_cutoff
from core.present.designs.charts import exhibits
from core.present.report.findings import Findings
from core.study.steps.estimate import estimate
from tests.support import analyse, codes, run


def with_age(frame):
    age = np.random.default_rng(0).normal(size=len(frame))
    return frame.assign(age=age - age.mean(), y=frame["y"] + 4 * age)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("covariates", [[], ["age"]])
@pytest.mark.parametrize("fuzzy", [False, True])
def test_the_window_and_the_estimate_are_those_of_diff_diff(fuzzy, covariates):
    from diff_diff import RegressionDiscontinuity

    frame = with_age(scores(2, 3000, fuzzy))
    ours = estimated(frame, {**CUTOFF, "confounders": covariates}, "rd")
    theirs = RegressionDiscontinuity().fit(frame, "y", "score", "on" if fuzzy else None, covariates or None)
    assert (ours.figures["bandwidth"], ours.effect) == approx((theirs.h_left, theirs.att))
    assert ours.se == approx(theirs.se, rel=0.12)


@pytest.mark.filterwarnings("ignore")
def test_a_given_window_is_used_and_belongs_to_a_cutoff():
    from diff_diff import RegressionDiscontinuity

    found = run(scores(0), question=CUTOFF, estimate={"bandwidth": 0.5})["estimate"]
    theirs = RegressionDiscontinuity(h=0.5).fit(scores(0), "y", "score")
    assert (found["bandwidth"], found["effect"]) == approx((0.5, theirs.att))
    with pytest.raises(Refusal, match="Widen the window"):
        run(scores(0), question=CUTOFF, estimate={"bandwidth": 1e-5})
    with pytest.raises(Refusal, match="Only a cutoff"):
        run(rollout(0), question=PANEL, estimate={"bandwidth": 1})


def test_awkward_covariates_lose_few_rows_and_still_sharpen():
    frame = with_age(scores(0))
    frame = frame.assign(age=frame["age"].mask(frame.index % 20 == 0), twice=2 * frame["score"], side=frame["on"])
    frame["town"] = [f"town {row % 150}" for row in frame.index]
    # Leaving out the rows where this is blank would take the low outcomes from one side.
    frame["reply"] = frame["age"].mask((frame["on"] == 1) & (frame["y"] < 0))
    question = {**CUTOFF, "confounders": ["town", "reply", "age", "twice", "side"]}
    found = run(frame, question=question, columns={"town": "category"})
    window = {"estimate": {"bandwidth": 0.3}, "columns": {"town": "category"}}
    alike = [
        run(frame, question={**CUTOFF, "confounders": names}, **window) for names in (question["confounders"], ["age"])
    ]
    assert alike[0]["estimate"]["effect"] == approx(alike[1]["estimate"]["effect"])
    assert found["rows"] == 0.95 * len(frame) and codes(found) == ["missing", "unused"]
    assert found["estimate"]["se"] < estimated(frame.drop(columns="town"), CUTOFF, "rd").se / 2


def cards(seed, jump=1.0, rows=5000):
    rng = np.random.default_rng(seed)
    score = 1.0 * rng.integers(550, 780, rows)
    chance = (1 - jump) * (score - 550) / 230 + jump * (score >= 660)
    on = 1.0 * (rng.uniform(size=rows) < chance)
    return pd.DataFrame({"score": score, "on": on, "y": score + 80 * on + 50 * rng.normal(size=rows)})


@pytest.mark.parametrize("typed", [None, 66, 650, 658, 760])
@pytest.mark.parametrize("jump", [1, 0.6])
def test_the_cutoff_is_found_from_the_treatment(jump, typed):
    with pytest.raises(Unsettled, match="“on” changes where “score” reaches 660") as asked:
        estimated(cards(0, jump, 20_000), {**CUTOFF, "cutoff": typed}, "rd")
    assert asked.value.replies[0].keys == {"question": {"cutoff": 660}}


@pytest.mark.parametrize("typed", [606, 690])
def test_a_mistyped_cutoff_is_found_where_the_jump_is_small(typed):
    for seed in range(5):
        with pytest.raises(Unsettled, match="not at the cutoff given") as asked:
            estimated(cards(seed, 0.35, 3000), {**CUTOFF, "cutoff": typed}, "rd")
        assert asked.value.replies[0].keys["question"]["cutoff"] == approx(660, abs=10)


def test_the_analyst_may_stand_by_a_cutoff_but_not_by_the_next():
    question = {**CUTOFF, "cutoff": 700}
    analysis = analyse(cards(0, 0.6), question=question)
    with pytest.raises(Unsettled) as asked:
        analysis.get(estimate)
    assert (mine := asked.value.replies[1]).keys == {"question": {"confirmed_cutoff": 700}}
    assert "weak_instrument" in codes(analysis.of(analysis.study.replied(mine)).get(estimate))
    with pytest.raises(Unsettled):
        run(cards(0, 0.6), question={**question, "confirmed_cutoff": 700, "cutoff": 710})


@pytest.mark.parametrize("jump", [0, 0.1, 0.3, 0.9])
def test_a_right_cutoff_or_a_smooth_take_up_raises_no_question(jump):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        score = rng.normal(size=4000).round(1 + 5 * (seed % 2))
        chance = (1 - jump) / (1 + np.exp(-3 * (score - 0.7))) + jump * (score >= 0)
        ask_about_cutoff(score, 1.0 * (rng.uniform(size=4000) < chance), 0, score >= 0, ("score", "on"))


def test_a_few_treated_rows_just_below_do_not_move_a_fuzzy_cutoff():
    frame = scores(0, fuzzy=True).sort_values("score")
    frame.loc[frame.query("score < 0").index[-4:], "on"] = 1
    score = frame["score"].to_numpy()
    ask_about_cutoff(score, frame["on"].to_numpy(), 0, score >= 0, ("score", "on"))


def test_a_weak_jump_in_take_up_gets_an_interval_that_holds():
    intervals = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        score, need = rng.uniform(-1, 1, 1500), rng.normal(size=1500)
        on = 1.0 * (need + 0.15 * (score >= 0) > 0)
        frame = pd.DataFrame({"score": score, "on": on, "y": 5 * on + 3 * need})
        found = run(frame, question=CUTOFF, estimate={"bandwidth": 1})
        intervals.append((found["estimate"]["low"], found["estimate"]["high"]))
    bounded = [(low, high) for low, high in intervals if high - low < np.inf]
    assert len(bounded) < 10 and sum(not low < 5 < high for low, high in bounded) <= 4


def test_windows_that_agree_only_within_vast_errors_do_not_pass():
    found = run(cards(0, 0.02), question={**CUTOFF, "cutoff": 660}, checks={"run": ["bandwidths"]})
    assert found["checks"]["bandwidths"]["status"] == "warn" and "weak_instrument" in codes(found)


@pytest.mark.parametrize(("nudged", "heaped", "status"), [(0, 0, "pass"), (0, 0.1, "pass"), (0.1, 0, "fail")])
def test_bunching_among_many_rows_with_whole_scores(nudged, heaped, status):
    rng = np.random.default_rng(0)
    score = rng.normal(55, 18, 300_000).round().clip(0, 100)
    score = np.where(rng.uniform(size=len(score)) < heaped, 5 * (score / 5).round(), score)
    score[np.isin(score, (58, 59)) & (rng.uniform(size=len(score)) < nudged)] = 60
    frame = pd.DataFrame({"score": score, "y": rng.normal(size=len(score))})
    question = {"outcome": "y", "running": "score", "cutoff": 60}
    found = run(frame, question=question, estimate={"bandwidth": 10}, checks={"run": ["bunching"]})
    assert found["checks"]["bunching"]["status"] == status


def test_a_fuzzy_cutoff_shows_the_jump_in_take_up_and_its_side():
    frame = scores(0, 4000, fuzzy=True).eval("score = -score")
    outcome, take_up = exhibits(Findings(analyse(frame, question=CUTOFF)).answer)
    assert "Rows below the cutoff are more often treated" in outcome.caption
    assert "raises the share who get it by" in take_up.caption
    assert take_up.numbers.groupby("above")["treated"].mean().tolist() == approx([0.84, 0.16], abs=0.03)


@pytest.mark.parametrize("cutoff", [30, 70])
def test_either_edge_of_a_band_is_a_cutoff(cutoff):
    score = np.repeat(np.arange(100.0), 10)
    on = 1.0 * ((score >= 30) & (score < 70))
    frame = pd.DataFrame({"score": score, "on": on, "y": 2 * on + np.random.default_rng(0).normal(0, 0.1, 1000)})
    assert estimated(frame, {**CUTOFF, "cutoff": cutoff}, "rd").effect == approx(2, abs=0.2)


def test_a_covariate_that_the_treatment_moves_is_not_held_fixed():
    frame = scores(2, 2000)
    moved = frame.assign(after=frame["y"] + np.random.default_rng(0).normal(0, 0.3, len(frame)))
    found = estimated(moved, {**CUTOFF, "confounders": ["after"]}, "rd")
    assert found.effect == approx(estimated(frame, CUTOFF, "rd").effect) and not found.adjusted
