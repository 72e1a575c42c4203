import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from benchmarks.few_events import WORLDS, answer
from core.estimate.exponentials import Exponentials
from core.segments.slices import subgroups
from core.study.steps.segments import evidence
from tests.support import analyse, run

RANDOMISED = {"treatment": "t", "outcome": "y", "confounders": []}


def counted(events, rows):
    """Control first."""
    y = np.concatenate([np.arange(count) < some for some, count in zip(events, rows, strict=True)])
    return pd.DataFrame({"t": np.repeat(np.arange(len(rows)), rows), "y": 1 * y})


def mid_p_below(events, rows, ratio=1):
    """The exact test of two Poisson rates, given the events in all."""
    given = stats.binom(sum(events), ratio * rows[1] / (rows[0] + ratio * rows[1]))
    return given.cdf(events[1]) - given.pmf(events[1]) / 2


@pytest.mark.parametrize("shape", [1, 3, 40])
@pytest.mark.parametrize("chance", [1e-4, 0.025, 0.5, 0.975])
def test_the_saddlepoint_gives_a_gammas_tails(shape, chance):
    value = stats.gamma.ppf(chance, shape, scale=7)
    assert Exponentials(np.full(shape, 7.0), 0).cdf(value) == pytest.approx(chance, rel=0.1)
    assert Exponentials(np.full(shape, -7.0), 0).cdf(-value) == pytest.approx(1 - chance, rel=0.03)


@pytest.mark.parametrize("events", [(13, 0), (13, 1), (13, 5), (2, 4), (60, 1)])
def test_rare_events_get_the_exact_tests_p_value_and_ratio(events):
    rows = (13_500, 1_500)
    found = run(counted(events, rows), question=RANDOMISED)["estimate"]
    below = mid_p_below(events, rows)
    assert found["p_value"] == pytest.approx(2 * min(below, 1 - below), rel=0.15)
    highest = optimize.brentq(lambda ratio: mid_p_below(events, rows, ratio) - 0.025, 0.01, 1000)
    assert found["risk_ratio_high"] == pytest.approx(highest, rel=0.05)
    assert found["odds_ratio_high"] == pytest.approx(highest, rel=0.08)
    clear = found["p_value"] < 0.05
    for key, none in {"": 0, "relative_": 0, "risk_ratio_": 1, "odds_ratio_": 1, "naive_": 0}.items():
        assert (not found[f"{key}low"] <= none <= found[f"{key}high"]) == clear


def test_it_does_not_matter_which_value_is_the_common_one_or_in_what_unit():
    frame = counted((13, 0), (2000, 300))
    frame.loc[0, "y"] = 3
    plain, turned = (run(it, question=RANDOMISED)["estimate"] for it in (frame, frame.assign(y=50 - 20 * frame.y)))
    assert (turned["low"], turned["high"]) == pytest.approx((-20 * plain["high"], -20 * plain["low"]), rel=1e-4)


def test_enough_events_keep_students_interval():
    frame = counted((150, 110), (1000, 1000))
    found = run(frame, question=RANDOMISED)["estimate"]
    welch = stats.ttest_ind(frame.y[frame.t == 1], frame.y[frame.t == 0], equal_var=False).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(welch), abs=1e-4)


@pytest.mark.parametrize(
    "name", ["revenue, 2 buyers, no effect", "clicks per visit", "duration, 2 events", "12 clusters, 2 events"]
)
def test_intervals_hold_without_being_wide(name):
    worlds = [WORLDS[name](np.random.default_rng([3, seed])) for seed in range(25)]
    truth = worlds[0].treated - worlds[0].control
    value, low, high = np.array([(it.effect, it.low, it.high) for it in map(answer, worlds)]).T - truth
    assert ((low > 0) | (high < 0)).sum() <= 2
    assert np.median(high - low) < 1.7 * 3.92 * np.sqrt(np.mean(value**2))


def test_a_dose_whose_highest_rows_have_no_event_is_not_protective():
    dose = np.r_[np.zeros(2900), np.arange(1, 101)]
    frame = pd.DataFrame({"t": dose, "y": 1 * (np.arange(3000) < 30)})
    assert run(frame, question=RANDOMISED)["estimate"]["p_value"] > 0.2


def test_an_arm_without_events_wins_on_a_scorecard_only_if_many_were_due():
    frame = counted((40, 0, 0), (4000, 150, 4000))
    frame["spent"] = frame.y * np.random.default_rng(0).lognormal(3, 0.5, len(frame))
    scorecard = {"better": "lower", "split_unknown": True, "metrics": [{"column": "spent", "better": "lower"}]}
    found = run(
        frame, columns={"t": "category"}, question=RANDOMISED | {"control": 0, "treated": 1}, scorecard=scorecard
    )
    for metric in found["scorecard"]["metrics"]:
        small, large = metric["arms"]["1"], metric["arms"]["2"]
        assert (small["verdict"], large["verdict"]) == ("open", "win")
        assert small["lift_low"] == pytest.approx(-1, abs=1e-3)
        assert small["lift_high"] > 1
        assert -0.95 < large["lift_high"] < -0.8


def test_a_rare_driver_without_events_is_unclear():
    frame = counted((60, 0), (4000, 50)).assign(age=np.random.default_rng(0).normal(size=4050))
    (driver,) = run(frame, drivers={"outcome": "y", "tiers": [["t"]], "background": ["age"]})["drivers"]["ranking"]
    assert driver["p_value"] > 0.2


def test_a_segment_whose_treated_rows_have_no_event_does_not_stand_out():
    large, small = counted((150, 150), (3000, 3000)), counted((25, 0), (500, 20))
    frame = pd.concat([large.assign(plan="basic"), small.assign(plan="rare")])
    found = subgroups(analyse(frame, question=RANDOMISED | {"confounders": ["plan"]}).get(evidence), ["plan"])
    assert (found.groups["high"] > 0).all()
    assert found.p_values["plan"] > 0.1


def test_the_curve_of_an_arm_without_events_has_a_band():
    frame = counted((20, 0), (1000, 100)).rename(columns={"y": "left"})
    frame["y"] = np.where(frame.left, 1 + np.arange(1100) % 20, 30)
    curve = pd.DataFrame(run(frame, question=RANDOMISED | {"event": "left"})["estimate"]["survival"])
    assert 0.02 < curve.query("arm == '1'").high.iloc[-1] < 0.06


def test_an_arm_without_events_has_a_finite_e_value():
    frame = counted((30, 0), (1500, 150)).assign(x=np.random.default_rng(5).normal(size=1650))
    found = run(frame, question=RANDOMISED | {"confounders": ["x"]}, checks={"run": ["sensitivity"]})
    assert 1 < found["checks"]["sensitivity"]["e_value"] < 10
