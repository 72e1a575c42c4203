from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from benchmarks import slopes
from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect
from tests.support import run


def drawn(make, seed=0):
    return make(np.random.default_rng(seed))


def changed(world, **columns):
    return replace(world, columns={**world.columns, **columns})


@pytest.mark.parametrize(
    "make",
    [slopes.instrument_curved, slopes.instrument_a_number, slopes.instrument_several, slopes.instrument_beside_a_code],
)
def test_the_default_is_right_where_straight_lines_are_not(make):
    world = drawn(make)
    found, textbook = estimate_effect(world.sample()), world.answer("iv")
    assert found.method == "flexible_iv" and found.low < 1 < found.high and found.se < 0.3
    assert textbook.low > 1


def test_the_means_are_the_compliers():
    rng = np.random.default_rng(0)
    x, kind = rng.uniform(-1, 1, 3000), rng.integers(3, size=3000)
    z = 1.0 * (rng.random(3000) < 0.2 + 0.6 * x**2)
    t = np.choose(kind, [0, z, 1])
    y = 1000 + 5 * (kind == 1) + 2 * t + 3 * x**2 + rng.normal(size=3000)
    found = estimate_effect(slopes.World({"x": x, "z": z, "t": t, "y": y}, 2, {"instruments": ["z"]}).sample())
    assert [mean.value for mean in found.means] == approx([1006, 1008], abs=0.7)


def test_a_useless_instrument_gives_an_interval_without_ends():
    found = estimate_effect(slopes.instrument_a_number(np.random.default_rng(1), pull=0).sample())
    assert np.isinf(found.high) and "weak_instrument" in [notice.code for notice in found.notices]


def test_an_instrument_that_a_covariate_settles_is_refused():
    world = drawn(slopes.instrument_curved)
    with pytest.raises(Refusal, match="no variation in “z”"):
        changed(world, copy=world.columns["z"]).answer()


def test_without_covariates_or_with_few_rows_it_is_two_stage_least_squares():
    world = drawn(slopes.instrument_a_number)
    bare = replace(world, keys={**world.keys, "confounders": []})
    few = replace(world, columns={name: values[:25] for name, values in world.columns.items()})
    assert [estimate_effect(it.sample()).method for it in (bare, few)] == ["iv", "iv"]


def test_the_checks_follow_the_instruments():
    world = drawn(slopes.instrument_several)
    names = ["instrument", "agreement", "subset"]
    checks = run(world.frame, question=world.question, checks={"run": names})["checks"]
    assert [checks[name]["status"] for name in names] == ["pass"] * 3
    assert list(checks["agreement"]["effects"].values()) == approx([1, 1, 1], abs=0.6)


def test_naming_the_method_asks_for_the_instrument():
    world = drawn(slopes.instrument_a_number)
    graph = "dag { x -> z  w -> z  z -> t  t -> y  x -> y  w -> y  x -> t }"
    found = run(
        world.frame, graph=graph, question={"treatment": "t", "outcome": "y"}, estimate={"method": "flexible_iv"}
    )
    assert (found["identify"]["strategy"], found["estimate"]["method"]) == ("instrument", "flexible_iv")


def test_a_duration_keeps_its_curves_which_end_at_the_answer():
    columns, rng = drawn(slopes.instrument_curved).columns, np.random.default_rng(5)
    days = rng.exponential(100 * np.exp(columns["t"] - 2 * columns["x"] ** 2))
    columns = {**columns, "y": np.minimum(days, 120), "left": 1.0 * (days < 120)}
    keys = {"instruments": ["z"], "confounders": ["x"], "event": "left", "horizon": 60}
    found = estimate_effect(slopes.World(columns, 0, keys).sample())
    control, treated = found.survival.groupby("arm", sort=False).risk.last()
    assert found.method == "flexible_iv" and found.high < 0 and treated - control == approx(found.effect)
