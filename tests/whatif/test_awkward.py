"""Tables that smooth mechanisms over all rows would get wrong."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from core.base.refusal import Refusal
from tests.support import codes, run

ROWS = 3000


def ask(frame, graph, model=None, **query):
    found = run(frame, graph=graph, model=model or {}, whatif=[{"target": "y", **query}])
    answer = found["whatif"][0]
    change = answer["changes"]["y"]
    return {**answer, **change, "change": change["after"] - change["before"], "warnings": codes(found)}


@pytest.mark.parametrize("pattern", ["weekend", "payday", "hour", "store"])
def test_a_confounder_that_follows_the_calendar_or_is_a_code_is_adjusted_for(pattern):
    rng = np.random.default_rng(0)
    days, numbers = (
        pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, ROWS), "D"),
        rng.integers(0, 80, ROWS),
    )
    z, busy = {
        "weekend": (days, days.day_of_week >= 5),
        "payday": (days, days.day.isin([1, 2, 15, 16, 28])),
        "hour": (numbers % 24, np.isin(numbers % 24, [8, 12, 18])),
        "store": (numbers, (rng.random(80) < 0.4)[numbers]),
    }[pattern]
    x = 1 * (rng.random(ROWS) < 0.2 + 0.6 * busy)
    frame = pd.DataFrame({"z": z, "x": x, "y": x + 10 * busy + rng.normal(size=ROWS)})
    assert ask(frame, "z -> x -> y <- z", do={"x": 1})["change"] == approx(1 - x.mean(), abs=0.1)


def test_a_threshold_stays_a_step():
    rng = np.random.default_rng(0)
    x = rng.gamma(4, 10, ROWS)
    frame = pd.DataFrame({"x": x, "y": 1 * (rng.random(ROWS) < 0.2 + 0.4 * (x >= 50))})
    assert [ask(frame, "x -> y", do={"x": at})["mean"] for at in (48, 52)] == approx([0.2, 0.6], abs=0.05)


@pytest.mark.parametrize(("share", "is_borrowed"), [(0.05, False), (0.01, True)])
def test_a_small_group_gets_its_own_effect_or_is_told_that_it_is_borrowed(share, is_borrowed):
    rng = np.random.default_rng(1)
    region, x = rng.choice(list("ABCDEFGHIJ"), ROWS, p=[(1 - share) / 9] * 9 + [share]), rng.integers(2, size=ROWS)
    frame = pd.DataFrame({"region": region, "x": x, "y": (region != "J") * x + rng.normal(0, 1.5, ROWS)})
    found = ask(frame, "region -> y <- x", do={"x": 1}, given={"region": "J", "x": 0})
    assert (found["rests_on"] != "graph") == ("overlap" in found["warnings"]) == is_borrowed
    own = frame[region == "J"].groupby("x")["y"].mean().diff()[1]
    assert found["change"] == approx(1 if is_borrowed else own, abs=0.15)


def test_a_count_whose_zeros_have_their_own_cause_passes_on_the_right_change():
    rng = np.random.default_rng(0)
    x, luck, size = rng.integers(2, size=ROWS), rng.random(ROWS), rng.poisson(6, ROWS) + 1
    frame = pd.DataFrame({"x": x, "m": (luck < 0.3 + 0.4 * x) * size})
    frame["y"] = 10 * (frame["m"] > 0) + rng.normal(size=ROWS)
    assert ask(frame, "x -> m -> y", do={"x": 1})["change"] == approx(2, abs=0.25)


def test_a_prior_on_two_prices_is_for_one_unit_of_price():
    rng = np.random.default_rng(0)
    price = rng.choice([10, 20], 60)
    frame = pd.DataFrame({"price": price, "y": 100 - 0.5 * price + rng.normal(0, 15, 60)})
    model = {"variables": {"y": {"priors": {"price": {"low": -0.7, "high": -0.3}}}}}
    assert ask(frame, "price -> y", model, do={"price": 20}, given={"price": 10})["change"] == approx(-5, abs=1)


def test_two_offers_that_no_row_has_together_are_beyond_the_data():
    rng = np.random.default_rng(0)
    arm = rng.integers(3, size=ROWS)
    frame = pd.DataFrame({"a": 1 * (arm == 1), "b": 1 * (arm == 2), "y": arm + rng.normal(size=ROWS)})
    both, one = (ask(frame, "a -> y <- b  a <-> b", do={"a": 1, "b": b}) for b in (1, 0))
    assert (both["rests_on"], one["rests_on"]) == ("experiment", "graph")


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_hidden_tie_that_the_change_reverses_is_refused(is_reversed):
    rng = np.random.default_rng(0)
    x, (hidden, one, other) = rng.integers(2, size=ROWS), rng.normal(size=(3, ROWS))
    a, b = hidden + 0.4 * one + x > 0.5, hidden * (1 - 2 * x * is_reversed) + 0.4 * other > 0
    frame = pd.DataFrame({"x": x, "a": 1 * a, "b": 1 * b, "y": 10 * (a & b) + rng.normal(size=ROWS)})
    graph = "x -> { a b } -> y  a <-> b"
    if is_reversed:
        with pytest.raises(Refusal, match="how they go together depends on “x”"):
            ask(frame, graph, do={"x": 1})
    else:
        assert ask(frame, graph, do={"x": 1})["mean"] == approx(frame["y"][x == 1].mean(), abs=0.4)


def test_a_level_that_a_group_never_had_is_borrowed_and_not_taken_for_another():
    rng = np.random.default_rng(0)
    region, x = rng.choice(["A", "B"], ROWS), rng.choice(["a", "b", "c"], ROWS)
    x[(region == "B") & (x == "b")] = "a"
    frame = pd.DataFrame({"region": region, "x": x, "y": 5 * (x == "b") + rng.normal(size=ROWS)})
    found = ask(frame, "region -> x -> y <- region", do={"x": "b"}, given={"region": "B"})
    assert found["change"] == approx(5, abs=0.3) and found["rests_on"] != "graph"
