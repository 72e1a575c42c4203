import numpy as np
import pytest
from pytest import approx

from benchmarks import slopes
from core.estimate.effect import estimate_effect


def drawn(make, seed=0):
    return make(np.random.default_rng(seed))


@pytest.mark.parametrize(
    "make",
    [
        slopes.dose_slope_by_group,
        slopes.dose_slope_by_a_number,
        slopes.dose_with_diminishing_returns,
        slopes.dose_randomised_and_curved,
    ],
)
def test_the_default_is_for_everybody_where_one_slope_is_not(make):
    world = drawn(make, 1)
    found, line = world.answer(), world.answer("regression")
    assert found.value == approx(world.truth, abs=2.5 * found.se) and found.se < 0.12
    assert abs(line.value - world.truth) > 2 * abs(found.value - world.truth)


def test_dml_keeps_the_slope_that_is_weighted_by_variance():
    found = drawn(slopes.dose_slope_by_group).answer("dml")
    assert found.value == approx(2 / (1 + 2.5**2), abs=3 * found.se)


def test_little_precision_is_lost_when_there_is_one_slope():
    world = drawn(slopes.dose_one_slope_uneven_spread)
    assert world.answer().se < 1.25 * world.answer("regression").se


def test_the_curve_is_for_everybody_at_each_dose():
    # The steep rows had the larger doses, so the doses as given add 0.5 more than their mean would.
    found = estimate_effect(drawn(slopes.dose_two_compared).sample())
    assert ((found.curve.low < found.curve.dose) & (found.curve.dose < found.curve.high)).all()
    assert [mean.value for mean in found.means] == approx([2.5, 3.5], abs=0.25)
    assert found.effect == approx(1, abs=2 * found.se)


def test_the_unit_and_origin_of_the_dose_do_not_matter():
    world = drawn(slopes.dose_slope_by_a_number)
    moved = slopes.World({**world.columns, "t": 1e4 + world.columns["t"] / 500}, 500)
    assert moved.answer().value / 500 == approx(world.answer().value, abs=0.01)


def test_a_durations_curves_at_two_doses_end_at_the_answer():
    columns = drawn(slopes.dose_two_compared).columns
    days = np.random.default_rng(5).exponential(30 * np.exp(0.4 * columns["t"]))
    columns = {**columns, "y": np.minimum(days, 120), "left": 1.0 * (days < 120)}
    keys = {"confounders": ["x"], "event": "left", "horizon": 60, "control": 1.5, "treated": 2.5}
    found = estimate_effect(slopes.World(columns, 0, keys).sample())
    control, treated = found.survival.groupby("arm", sort=False).risk.last()
    assert found.high < 0 and treated - control == approx(found.effect)
