import numpy as np
import pandas as pd
import pytest

from core.learn import independence
from tests.checks.worlds import random


def columns(link, rows=1000, seed=0):
    """`a` and `b` share the curved causes `u` and `v`. `link` is what `b` adds to `a` beyond that."""
    u, v, own, other = random(seed).normal(size=(4, rows))
    b = np.abs(u) + u * v + other
    return pd.DataFrame({"u": u, "v": v, "b": b, "a": u**2 + u * v + link(other, u) + own})


LINKS = {
    "a line": lambda b, u: 0.3 * b,
    "an interaction alone": lambda b, u: 0.5 * b * u,
}


@pytest.mark.parametrize("test", ["quick", "thorough"])
@pytest.mark.parametrize("link", LINKS)
def test_a_link_beyond_the_given_columns_is_found(test, link):
    found = getattr(independence.GcmTest(columns(LINKS[link])), test)("a", "b", ("u", "v"))
    assert found.p_value < 1e-4 and found.size > 0.15


def test_a_u_shape_is_found_from_either_side():
    x, noise = random().normal(size=(2, 500))
    tester = independence.GcmTest(pd.DataFrame({"x": x, "y": x**2 + noise}))
    assert tester.quick("x", "y", ()).size == pytest.approx(tester.quick("y", "x", ()).size)
    assert tester.quick("x", "y", ()).p_value < 1e-6


def test_shared_curves_and_interactions_raise_few_alarms():
    tests = [
        independence.GcmTest(columns(lambda b, u: 0, seed=seed)).quick("a", "b", ("u", "v")) for seed in range(100)
    ]
    assert sum(found.p_value < 0.05 for found in tests) <= 8


def test_the_size_is_the_partial_correlation():
    z, one, other = random().normal(size=(3, 20_000))
    frame = pd.DataFrame({"z": z, "a": z + one, "b": z + 0.6 * one + 0.8 * other})
    assert independence.GcmTest(frame).quick("a", "b", ("z",)).size == pytest.approx(0.6, abs=0.02)


def test_one_level_of_a_category_is_enough_and_gaps_cost_only_their_rows():
    level = np.arange(900) % 5
    y = pd.Series(random().normal(size=900) + (level == 2)).mask(np.arange(900) % 7 == 0)
    frame = pd.DataFrame({"kind": pd.Categorical(level), "y": y, "few": y.where(y.index < 20), "same": 1.0})
    tester = independence.GcmTest(frame)
    assert tester.quick("kind", "y", ()).p_value < 1e-6
    assert tester.quick("kind", "few", ()) is None
    assert tester.quick("same", "y", ()) is None


def test_rows_of_one_cluster_count_once():
    clusters = np.repeat(np.arange(25), 40)

    def alarms(given):
        frames = (pd.DataFrame(random(seed).normal(size=(25, 2))[clusters], columns=["a", "b"]) for seed in range(30))
        return sum(independence.GcmTest(frame, given).quick("a", "b", ()).p_value < 0.05 for frame in frames)

    assert alarms(clusters) <= 3
    assert alarms(None) >= 20


def test_a_column_that_the_given_ones_determine_is_independent_of_everything():
    x, noise = random().normal(size=(2, 2000))
    frame = pd.DataFrame({"x": x, "square": x**2, "y": x**2 + 0.2 * noise})
    assert independence.GcmTest(frame).thorough("square", "y", ("x",)).p_value > 0.01
