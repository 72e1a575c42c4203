import numpy as np
import pandas as pd
import pytest

from core.estimate.scores import aipw_scores, residuals
from core.study.steps.estimate import estimate
from core.study.steps.sample import fits, sample
from tests.support import analyse, codes, run, t_on_y

ROWS = 2000
QUESTION = {"treatment": "t", "outcome": "y", "confounders": ["x"]}


def answer(*given, **question):
    return t_on_y(*given, **question).get(estimate)


def world(chooses=lambda x: x, responds=lambda x, t: 2 * t + x, rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, rows)
    t = 1 * (rng.logistic(size=rows) < chooses(x))
    return pd.DataFrame({"x": x, "t": t, "y": responds(x, t) + rng.normal(size=rows)})


def dosed(responds, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, ROWS)
    t = np.sin(2 * x) + rng.normal(size=ROWS)
    return pd.DataFrame({"x": x, "t": t, "y": responds(t) + 2 * np.sin(2 * x) + rng.normal(size=ROWS)})


def test_curved_confounding_misleads_regression_but_not_the_default():
    frame = world(lambda x: 0.6 * x**2 - 0.8, lambda x, t: 2 * t + 2 * x**2)
    assert answer(frame, "regression").low > 3
    assert answer(frame).effect == pytest.approx(2, abs=0.12)


def test_on_small_straight_data_it_is_as_precise_as_least_squares():
    frames = [world(lambda x: 0.5 * x, rows=150, seed=seed) for seed in range(10)]
    pairs = [(answer(frame), answer(frame, "regression")) for frame in frames]
    assert np.mean([ours.se / theirs.se for ours, theirs in pairs]) < 1.05
    assert np.mean([abs(ours.effect - theirs.effect) / theirs.se for ours, theirs in pairs]) < 0.25


@pytest.mark.parametrize(
    ("rows", "question", "chosen"),
    [
        (200, {}, "aipw"),
        (40, {}, "aipw"),
        (25, {}, "regression"),
        (40, {"population": "treated"}, "aipw"),
        (200, {"confounders": []}, "difference"),
        (200, {"confounders": [], "instruments": ["x"]}, "iv"),
    ],
)
def test_says_what_it_chose_and_why(rows, question, chosen):
    found = answer(world(rows=rows), **question)
    assert found.method == chosen
    assert found.reason


def test_no_path_gives_zero_and_a_hidden_cause_gives_no_estimate():
    question = {"treatment": "t", "outcome": "y"}
    without_path = run(world(rows=200), question=question, graph="dag { x -> t  x -> y }")["estimate"]
    assert (without_path["method"], without_path["effect"]) == ("no_effect", 0)
    hidden = run(world(rows=200), question=question, graph="dag { t -> y  t <-> y }")
    assert (hidden["rows"], "estimate" in hidden) == (200, False)


def test_covariates_sharpen_an_experiment():
    frame = world(lambda x: 0 * x, lambda x, t: 2 * t + 3 * x)
    found = answer(frame, confounders=[], baseline=["x"])
    assert found.se < found.naive.se / 3
    assert found.low < 2 < found.high


def test_rows_with_gaps_in_a_covariate_are_kept():
    frame = world(lambda x: 0 * x)
    unknown = frame.index % 2 == 0
    frame = frame.assign(x=frame.x.mask(unknown), y=frame.y + 4 * frame.t * unknown)
    ours, textbook = answer(frame), answer(frame, "regression")
    assert (len(ours.rows), len(textbook.rows)) == (ROWS, ROWS / 2)
    assert (ours.effect, textbook.effect) == pytest.approx((4, 2), abs=0.25)


def test_outcomes_lost_unequally_are_stood_in_for_and_pointed_out():
    frame = world(responds=lambda x, t: t * (2 + 2 * x), rows=4000)
    lost = np.random.default_rng(1).logistic(size=4000) < frame.x + frame.t - 1
    frame = frame.assign(y=frame.y.mask(lost))
    found = answer(frame)
    assert answer(frame, "standardisation").high < 1.5
    assert found.effect == pytest.approx(2, abs=0.25)
    assert any(notice.code == "missing" and "against" in notice.text for notice in found.notices)


def test_sampling_weights_change_the_population():
    frame = world(responds=lambda x, t: 4 * t * (x > 0))
    assert answer(frame.assign(w=np.where(frame.x > 0, 3, 1)), weights="w").effect == pytest.approx(3, abs=0.2)


def test_a_cluster_that_is_also_adjusted_for_has_its_level_learnt():
    rng = np.random.default_rng(2)
    shop = rng.integers(50, size=1000)
    appeal = rng.normal(size=50)[shop]
    t = appeal + rng.normal(size=1000)
    frame = pd.DataFrame({"x": shop, "t": t, "y": -t + 4 * appeal + rng.normal(size=1000)})
    found = answer(frame, columns={"x": "category"}, cluster="x")
    assert found.naive.low > 0
    assert found.effect == pytest.approx(-1, abs=0.1)


def test_poor_overlap_names_the_population_that_the_data_can_speak_for():
    frame = world(lambda x: 2 * x - 3)
    found = answer(frame)
    assert "the treated" in next(notice.text for notice in found.notices if notice.code == "overlap")
    (x,) = found.overlap_population.itertuples()
    undecided = 1 / (1 + np.cosh(2 * frame.x - 3))
    assert (x.asked, x.overlap) == pytest.approx((0, np.average(frame.x, weights=undecided)), abs=0.1)
    assert "overlap" not in codes(answer(frame, population="overlap")) + codes(answer(world()))
    assert "overlap" in codes(answer(frame, "regression"))


def test_a_steep_slope_is_not_flattened_by_errors_in_the_expected_dose():
    found = answer(dosed(lambda t: 100 * t))
    assert found.effect == pytest.approx(100, abs=0.06)
    assert "curved" not in codes(found)


def test_a_contrast_of_doses_follows_the_curve():
    frame = dosed(lambda t: 3 * np.tanh(t))
    found = answer(frame, treated=2, control=1)
    assert found.effect == pytest.approx(3 * (np.tanh(2) - np.tanh(1)), abs=0.2)
    inner = found.curve[found.curve.dose.abs() < 2]
    assert inner["mean"].to_numpy() == pytest.approx(3 * np.tanh(inner.dose), abs=0.25)
    assert ((inner.low < inner["mean"]) & (inner["mean"] < inner.high)).all()
    assert "curved" in codes(answer(frame))


def effect_scores(rows, fitted):
    if not rows.is_dose:
        return aipw_scores(rows, fitted) @ [-1, 1]
    dose, outcome = residuals(rows, fitted)
    return dose * outcome / np.mean(dose**2)


@pytest.mark.parametrize("frame", [world(), dosed(lambda t: 2 * t)], ids=["arms", "dose"])
def test_scores_average_to_the_estimate(frame):
    analysis = analyse(frame, question=QUESTION)
    scores = effect_scores(analysis.get(sample), analysis.get(fits))
    assert scores.mean() == pytest.approx(analysis.get(estimate).effect, abs=analysis.get(estimate).se / 5)


def test_fits_are_made_only_on_demand_and_serve_every_population():
    analysis = analyse(world(rows=200), question=QUESTION, estimate={"method": "ipw"})
    analysis.get(estimate)
    assert not analysis.has(fits)
    analysis.get(fits)
    assert analysis.of(analysis.study.changed_in("question", population="treated")).has(fits)
    assert not analysis.of(analysis.study.changed(seed=1)).has(fits)
