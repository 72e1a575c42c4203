import numpy as np
import pytest
from pytest import approx

from benchmarks.plan import long, markets, tried
from core.base.refusal import Refusal
from core.study.steps.estimate import estimate
from core.study.steps.plan import length_factors, lengths, regions
from tests.support import analyse, run

PLAN = {"outcome": "y", "unit": "unit", "time": "time", "units": 2, "periods": 4}


def past(units=12, periods=36):
    return long(markets(np.random.default_rng(0), units, periods))


def chosen(frame, **plan):
    return analyse(frame, plan=PLAN | plan).get(regions).choices


def test_the_promise_holds_on_periods_that_the_choice_never_saw():
    random = np.random.default_rng(0)
    lifts, detected, claimed = np.array([tried(markets(random, 15, 40), 4, 2) for _ in range(6)]).T
    assert detected.sum() >= 3 and claimed.sum() <= 2 and lifts.max() < 0.15


def test_a_rehearsal_is_the_study_that_will_judge_the_test():
    best = chosen(frame := past())[0]
    frame["t"] = 1 * (frame["unit"].isin(best.units) & (frame["time"] >= 32))
    found = analyse(frame, question={"treatment": "t", "outcome": "y", "unit": "unit", "time": "time"}).get(estimate)
    level = frame["y"][frame["t"] == 1].mean()
    assert (best.errors[0], best.reaches[0]) == approx((found.effect / level, (found.high - found.effect) / level))


def test_the_quiet_regions_are_chosen_unless_the_analyst_says_otherwise():
    noise = np.where(np.arange(12) < 6, 1, 8)[:, None]
    frame = long(100 + noise * np.random.default_rng(0).normal(size=(12, 36)))
    best = chosen(frame)[0]
    assert set(best.units) < {f"region 00{at}" for at in range(6)}
    forced = chosen(frame, include=["Region 007"], exclude=["region 000"])
    assert all("region 007" in it.units and "region 000" not in it.units for it in forced)
    assert forced[0].detectable() > 2.5 * best.detectable()


def test_another_power_takes_no_new_rehearsals_and_moves_the_lift_as_for_a_normal_estimate():
    usual = analyse(long(100 + np.random.default_rng(0).normal(size=(12, 36))), plan=PLAN)
    surer = usual.of(usual.study.changed_in("plan", power=0.95))
    assert surer.fingerprint(length_factors) == usual.fingerprint(length_factors)
    assert lengths(surer)[4] / lengths(usual)[4] == approx((1.96 + 1.645) / (1.96 + 0.842), rel=0.08)


def test_the_output_has_the_choice_taken_and_other_lengths_whatever_the_rows_order():
    found = run(past().sample(frac=1, random_state=0), plan=PLAN | {"choice": 2})["plan"]
    assert found["units"] == found["choices"][1]["units"] == list(chosen(past())[1].units)
    assert [it["periods"] for it in found["lengths"]] == [2, 4, 6, 8]
    assert found["lengths"][1]["detectable"] == found["detectable"]


def test_a_region_with_a_gap_or_that_has_closed_is_never_treated():
    first, second = chosen(frame := past())[0].units
    frame.loc[(frame["unit"] == second) & (frame["time"] > 30), "y"] = 0
    frame = frame[(frame["unit"] != first) | (frame["time"] != 20)]
    assert not {first, second} & {unit for choice in chosen(frame) for unit in choice.units}


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"include": ["regoin 001"]}, "Did you mean “region 001”"),
        ({"include": ["region 001"], "exclude": ["region 001"]}, "both must and must not"),
        ({"units": 11}, "At most 10 of the 12"),
        ({"periods": 30}, "takes a past of 40"),
        ({"quantile": 0.5}, "add up over rows"),
        ({"sequential": True}, "judged once"),
        ({"time": "unit"}, "a column each"),
    ],
)
def test_a_choice_that_cannot_be_made_says_why(plan, words):
    with pytest.raises(Refusal, match=words):
        run(past(), plan=PLAN | plan)
