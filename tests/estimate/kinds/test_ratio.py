import numpy as np
import pytest
from pytest import approx

from benchmarks.outcome_worlds import WORLDS
from benchmarks.outcomes import estimated
from core.base.refusal import Refusal
from core.estimate.kinds.ratio import KIND
from tests.support import run

RANDOMISED, CONFOUNDED = WORLDS["ratio, randomised"], WORLDS["ratio, confounded"]


@pytest.mark.parametrize("stores", [False, True])
def test_an_experiment_matches_a_weighted_regression_of_each_rows_own_ratio(stores):
    import statsmodels.api as sm

    world = WORLDS["ratio, 40 stores randomised"] if stores else RANDOMISED
    frame = world.frame(1).assign(w=lambda it: 1 + it.index % 3).query("visits > 0")
    found = estimated(frame, {**world.question, "weights": "w"})
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame.store}} if stores else {"cov_type": "HC0"}
    fit = sm.WLS(frame.clicks / frame.visits, sm.add_constant(frame.t), frame.visits * frame.w).fit(**errors)
    assert (found.effect, found.means[0].value) == approx((fit.params.t, fit.params.const))
    assert found.se == approx(fit.bse.t, rel=0.03)
    assert found.scales.total is None


@pytest.mark.parametrize("method", [it.name for it in KIND.methods if it.name != "dml"])
def test_every_method_answers_about_the_ratio_or_refuses(method):
    frame = CONFOUNDED.frame(2, 3000)
    if method in ("matching", "propensity_matching", "iv", "flexible_iv", "frontdoor", "formula", "mediation"):
        with pytest.raises(Refusal, match="does not apply"):
            estimated(frame, CONFOUNDED.question, method)
        return
    found = estimated(frame, CONFOUNDED.question, method)
    assert found.effect == approx(
        found.naive.value if method == "difference" else CONFOUNDED.truth()["effect"], abs=0.025
    )


def test_adjusting_removes_the_bias_and_units_only_rescale():
    frame, truth = CONFOUNDED.frame(3, 20_000), CONFOUNDED.truth()["effect"]
    found = estimated(frame, CONFOUNDED.question)
    assert found.low < truth < found.high < found.naive.low
    scaled = estimated(frame.eval("visits = visits * 100"), CONFOUNDED.question, "ipw")
    assert scaled.effect * 100 == approx(estimated(frame, CONFOUNDED.question, "ipw").effect)


def test_a_dose_gives_the_ratios_slope_whatever_its_unit():
    random = np.random.default_rng(0)
    frame = RANDOMISED.frame(0, 8000).assign(t=random.uniform(0, 0.01, 8000))
    frame["visits"] = random.poisson(5 + 500 * frame.t)
    frame["clicks"] = random.binomial(frame.visits, 0.2 + 10 * frame.t)
    assert estimated(frame, RANDOMISED.question).effect == approx(10, abs=2)


def test_a_denominator_with_two_values_is_read_as_those_values():
    frame = RANDOMISED.frame(1).assign(visits=lambda it: 10 + 5 * it.member)
    totals = frame.groupby("t").sum()
    assert run(frame, question=RANDOMISED.question)["estimate"]["effect"] == approx(
        (totals.clicks / totals.visits).diff()[1]
    )


@pytest.mark.parametrize(
    ("change", "keys", "cause"),
    [
        ("visits = visits - 1", {}, "is negative"),
        ("visits = visits * t", {}, "is 0 in every row where"),
        ("visits = 2 * clicks", {}, "the same in every row"),
        ("t = t", {"denominator": "clicks"}, "two roles"),
        ("t = t", {"event": "member"}, "no method does both"),
    ],
)
def test_what_has_no_ratio_is_refused(change, keys, cause):
    with pytest.raises(Refusal, match=cause):
        run(RANDOMISED.frame(1, 300).eval(change), question={**RANDOMISED.question, **keys})
