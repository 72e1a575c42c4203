import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.designs import CUTOFF, EFFECT, PANEL, SERIES, cities, estimated, long, one_series, rollout, scores
from tests.support import codes, run


def with_first(frame):
    first = frame[frame["on"] == 1].groupby("unit")["period"].min()
    return frame.assign(first=frame["unit"].map(first).fillna(0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("covariates", [[], ["size"]])
def test_did_agrees_with_diff_diff(covariates):
    from diff_diff import CallawaySantAnna

    frame = with_first(rollout(1, 200)).assign(size=lambda it: np.sin(it["unit"]))
    frame["y"] += 0.3 * frame["size"] * frame["period"]
    theirs = CallawaySantAnna(estimation_method="reg").fit(frame, "y", "unit", "period", "first", covariates or None)
    ours = estimated(frame, {**PANEL, "confounders": covariates}, "did")
    assert ours.effect == approx(theirs.overall_att)
    assert ours.se == approx(theirs.overall_se, rel=0.03)


def test_twfe_is_the_regression_even_with_gaps():
    frame = rollout(3).query("period == 0 or (unit * 7 + period) % 5 > 0")
    design = pd.get_dummies(frame[["on", "unit", "period"]], columns=["unit", "period"]).to_numpy(float)
    assert estimated(frame, PANEL, "twfe").effect == approx(np.linalg.lstsq(design, frame["y"])[0][0])


@pytest.mark.parametrize("never", [10, 0])
def test_a_growing_effect_misleads_fixed_effects_but_not_did(never):
    starts = np.repeat([3, 8, 12], [15, 15, never])
    since = np.arange(12) - starts[:, None]
    frame = long(np.random.default_rng(0).normal(0, 0.01, since.shape), starts, since + 1)
    found = run(frame, question=PANEL, compare={})
    after = [row for row in found["estimate"]["by_period"] if row["since"] >= 0]
    assert [row["effect"] for row in after] == approx([row["since"] + 1 for row in after], abs=0.02)
    assert found["compare"]["twfe"]["effect"] < found["estimate"]["effect"] - 0.5
    fixed = run(frame, question=PANEL | {"adds_up": True}, estimate={"method": "twfe"})
    assert codes(fixed) == ["staggered"] and "by_period" not in fixed["estimate"]
    assert fixed["estimate"]["total"] == approx(fixed["estimate"]["effect"] * frame["on"].sum())
    assert ("no_comparison" in codes(found)) == (never == 0)


def test_synthetic_control_finds_the_blend():
    outcome = np.random.default_rng(0).normal(size=(9, 30)).cumsum(axis=1)
    outcome[0] = 0.7 * outcome[1] + 0.3 * outcome[2]
    question = PANEL | {"adds_up": True}
    found = run(long(outcome, [20] + [30] * 8), question=question, estimate={"method": "synthetic_control"}, checks={})
    assert {it["Donor"]: it["Weight"] for it in found["estimate"]["details"]} == approx({"1": 0.7, "2": 0.3}, abs=0.01)
    assert found["estimate"]["total"] == approx(10 * EFFECT, abs=0.05)
    assert found["estimate"]["by_period"][-1]["cumulative"] == approx(found["estimate"]["total"])
    assert found["checks"]["fit"]["status"] == "pass"


def test_a_treated_unit_beyond_every_donor_fails_the_fit():
    frame = cities(0, treated=1)
    frame.loc[frame["unit"] == 0, "y"] += 30
    found = run(frame, question=PANEL, estimate={"method": "synthetic_control"}, checks={"run": ["fit"]})
    assert found["checks"]["fit"]["status"] == "fail"


def test_a_control_series_takes_out_a_shared_shock():
    frame = one_series(0).assign(rival=lambda it: np.cos(it["period"] ** 2) + 5 * it["on"])
    frame["y"] += 3 * frame["rival"]
    assert estimated(frame, SERIES, "auto").low > 10
    found = estimated(frame, {**SERIES, "confounders": ["rival"]}, "auto")
    assert found.low < EFFECT < found.high < 10


@pytest.mark.parametrize(
    ("frame", "question", "method"),
    [
        (rollout(0), PANEL, "did"),
        (cities(0), PANEL, "synthetic_forecast"),
        (one_series(0), SERIES, "forecast"),
        (scores(0), CUTOFF, "rd"),
        (scores(0).drop(columns="on"), {"outcome": "y", "running": "score", "cutoff": 0}, "rd"),
    ],
)
def test_auto_chooses_by_shape_and_a_sound_design_fails_no_check(frame, question, method):
    found = run(frame, question=question, checks={})
    assert (found["identify"]["strategy"], found["estimate"]["method"]) == ("design", method)
    assert found["estimate"]["low"] < EFFECT < found["estimate"]["high"]
    statuses = [check["status"] for check in found["checks"].values()]
    assert "pass" in statuses and "fail" not in statuses


def test_a_treatment_below_the_cutoff_keeps_its_sign():
    frame = scores(0)
    mirrored = estimated(frame.assign(score=-frame["score"]), CUTOFF, "rd")
    assert mirrored.effect == approx(estimated(frame, CUTOFF, "rd").effect)


def test_copies_of_a_unit_in_one_cluster_add_no_certainty():
    frame = rollout(0, 100).assign(area=lambda it: it["unit"])
    copied = pd.concat([frame.assign(unit=frame["unit"] + 100 * copy) for copy in range(4)])
    alone = estimated(frame, PANEL, "did").se
    assert estimated(copied, {**PANEL, "cluster": "area"}, "did").se == approx(alone, rel=0.05)
    assert estimated(copied, {**PANEL, "cluster": "unit"}, "did").se == approx(alone / 2, rel=0.05)


def test_drifting_units_are_caught():
    frame = with_first(rollout(0, 200))
    frame["y"] += 0.8 * frame["period"] * (frame["first"] > 0) - EFFECT * frame["on"]
    found = run(frame, question=PANEL, checks={})
    assert "pre_trend" in codes(found)
    assert [found["checks"][name]["status"] for name in ("pre_trend", "placebo", "sensitivity")] == [
        "fail",
        "fail",
        "warn",
    ]


def test_steering_past_the_cutoff_is_caught():
    frame = scores(0, 6000).query("not -0.3 < score < 0 or index % 4 == 0")
    frame = frame.assign(age=np.sin(frame.index) + 2 * frame["on"])
    found = run(frame, question={**CUTOFF, "confounders": ["age"]}, checks={})["checks"]
    assert (found["bunching"]["status"], found["balance"]["status"]) == ("fail", "fail")


def short_pasts(noise, before, after, effect=EFFECT, draws=100):
    sizes, periods = np.append(noise, np.ones(26))[:, None], before + after
    for seed in range(draws):
        outcome = np.random.default_rng(seed).normal(size=(27, periods)) * sizes
        yield estimated(long(outcome, [before] + [periods] * 26, effect), PANEL, "did")


@pytest.mark.parametrize(("before", "after"), [(3, 3), (2, 4), (2, 1), (1, 5)])
def test_a_noisy_unit_with_a_short_past_gets_an_interval_that_covers(before, after):
    assert np.mean([it.low <= EFFECT <= it.high for it in short_pasts(4, before, after)]) >= 0.88


def test_a_calm_unit_with_a_growing_effect_keeps_a_narrow_interval():
    found = short_pasts(1, 2, 4, effect=10 * np.arange(6), draws=21)
    assert np.median([it.se for it in found]) == approx(np.sqrt(1 + 1 / 4), rel=0.15)
