from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import slopes
from benchmarks.outcome_worlds import WORLDS
from benchmarks.outcomes import estimated
from core.base.refusal import Refusal
from tests.support import run

PANEL, RESPONDS = WORLDS["price, 60 products"], WORLDS["price, follows demand, instrument"]


def by_statsmodels(frame, terms, groups=None):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame[groups]}} if groups else {"cov_type": "HC1"}
    model = smf.glm(
        f"sold ~ logged + advert{terms}",
        frame.eval("logged = log(price)"),
        family=sm.families.Poisson(),
        var_weights=frame.get("w"),
    )
    return model.fit(**errors)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize(("unit", "time"), [("product", "week"), ("product", None), (None, "week"), (None, None)])
def test_it_is_poisson_regression_with_a_term_for_each_level(unit, time):
    frame = PANEL.frame(1).query("index % 7 > 0").assign(w=lambda it: 1 + it.index % 3)
    found = estimated(frame, {**PANEL.question, "unit": unit, "time": time, "weights": "w"}, "elasticity")
    theirs = by_statsmodels(frame, "".join(f" + C({name})" for name in (unit, time) if name), unit)
    assert found.effect == approx(theirs.params.logged, abs=1e-5)
    # Ours regain the noise that the fit absorbed, so they are a little wider.
    assert 0.97 < found.se / theirs.bse.logged < 1.2
    assert len(found.rows) == len(frame) and found.figures["zeros"] > 0.2


def test_it_finds_the_truth_in_any_currency_and_keeps_products_that_never_sold():
    frame = PANEL.frame(2, 15_000).assign(sold=lambda it: it.sold * (it["product"] > 3))
    found = estimated(frame, PANEL.question)
    assert found.effect == approx(-1.3, abs=3 * found.se) and found.se < 0.07 and found.naive.value > 0
    assert found.curve.sales.to_numpy() == approx((1 + found.curve.price) ** -1.3 - 1, abs=0.1)
    assert estimated(frame.eval("price = price * 100\nsold = sold / 7"), PANEL.question).effect == approx(found.effect)


def test_an_instrument_removes_the_bias_of_prices_that_follow_demand():
    import statsmodels.formula.api as smf

    frame = RESPONDS.frame(3, 3000)
    found = run(frame, question=RESPONDS.question, estimate={"method": "elasticity"})["estimate"]
    levels = " + C(product) + C(week)"
    left = smf.ols(f"np.log(price) ~ np.log(cost) + advert{levels}", frame).fit().resid
    assert found["effect"] == approx(
        by_statsmodels(frame.assign(left=left), f" + left{levels}").params.logged, abs=1e-4
    )
    assert found["method"] == "iv" and found["low"] < -1.3 < found["high"] < -0.8
    without = run(frame, question={**PANEL.question, "prices_responded": True}, checks={"run": ["later_price"]})
    assert without["estimate"]["low"] > -0.8
    assert [warning["code"] for warning in without["warnings"]] == ["prices_responded"]


def test_a_useless_instrument_gives_an_interval_without_ends():
    frame = RESPONDS.frame(3).assign(cost=np.random.default_rng(0).normal(size=1800))
    found = estimated(frame, RESPONDS.question)
    assert np.isinf(found.high) and "weak_instrument" in [notice.code for notice in found.notices]


def test_the_next_price_shows_prices_that_follow_last_weeks_sales():
    frame = PANEL.frame(4, 6000)

    def status(frame):
        return run(frame, question=PANEL.question, checks={"run": ["later_price"]})["checks"]["later_price"]["status"]

    earlier = frame.groupby("product").sold.shift().fillna(0)
    assert (status(frame), status(frame.assign(price=frame.price * (1 + earlier) ** 0.1))) == ("pass", "warn")


def test_two_prices_are_read_as_numbers_and_free_ones_are_left_out():
    frame = PANEL.frame(5).assign(price=lambda it: 8 + 2 * it.advert)
    question, named = {"treatment": "price", "outcome": "sold"}, {"method": "elasticity"}
    means = frame.groupby("price").sold.mean()
    assert run(frame, question=question, estimate=named)["estimate"]["effect"] == approx(
        np.log(means[10] / means[8]) / np.log(1.25)
    )
    unpriced = run(PANEL.frame(5).eval("price = price * (sold > 0)"), question=question, estimate=named)
    assert any("pulls the elasticity towards 0" in warning["text"] for warning in unpriced["warnings"])


@pytest.mark.parametrize(
    ("change", "method", "cause"),
    [
        ("price = 1 + week", "auto", "never differs"),
        ("price = 1 + product", "auto", "never differs"),
        ("sold = sold - 10.5", "auto", "is negative"),
        ("sold = sold", "regression", "no method for an elasticity called"),
    ],
)
def test_what_has_no_elasticity_is_refused(change, method, cause):
    with pytest.raises(Refusal, match=cause):
        run(PANEL.frame(1, 600).eval(change), question=PANEL.question, estimate={"method": method})


@pytest.mark.parametrize(
    "make",
    [
        slopes.price_beside_an_interaction,
        slopes.price_by_numbered_store,
        slopes.price_by_season,
        slopes.price_by_product_and_store,
        slopes.price_with_an_instrument,
    ],
)
def test_the_default_learns_what_the_textbook_regression_misses(make):
    world = make(np.random.default_rng(0))
    found, textbook = world.answer(), world.answer("elasticity")
    assert found.value == approx(-1.5, abs=3 * found.se) and found.high < textbook.low


def test_rare_sales_get_the_answer_of_the_right_model():
    world = slopes.price_of_rare_sales(np.random.default_rng(0))
    told = replace(world, columns={**world.columns, "both": world.columns["heat"] * world.columns["holiday"]})
    right = told.answer("elasticity")
    assert world.answer().value == approx(right.value, abs=right.se / 2)


def test_blanks_in_a_confounder_leave_no_bias():
    world = slopes.price_beside_an_interaction(np.random.default_rng(1))
    heat = np.where(np.arange(1500) % 3 == 0, np.nan, world.columns["heat"])
    found = replace(world, columns={**world.columns, "heat": heat}).answer()
    assert found.low < -1.5 < found.high < -1.3


@pytest.mark.parametrize("named", [float, "s{}".format], ids=["numbers", "words"])
def test_blanks_in_a_store_leave_no_bias(named):
    world = slopes.price_by_numbered_store(np.random.default_rng(1))
    stores = pd.Series(map(named, world.columns["store"])).where(np.arange(2000) % 4 > 0)
    found = replace(world, columns={**world.columns, "store": stores}).answer()
    assert found.value == approx(-1.5, abs=3 * found.se) and found.se < 0.15
