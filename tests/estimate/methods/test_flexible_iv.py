from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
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
    few = replace(world, columns={name: values[:30] for name, values in world.columns.items()})
    assert [estimate_effect(it.sample()).method for it in (bare, few)] == ["iv", "iv"]


def test_the_checks_follow_the_instruments():
    world = drawn(slopes.instrument_several)
    names = ["instrument", "agreement", "subset"]
    checks = run(world.frame, question=world.question, checks={"run": names})["checks"]
    assert [checks[name]["status"] for name in names] == ["pass"] * 3
    assert list(checks["agreement"]["effects"].values()) == approx([1, 1, 1], abs=0.6)
