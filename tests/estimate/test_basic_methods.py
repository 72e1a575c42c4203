import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from core.base.refusal import Refusal
from core.estimate.effect import find
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample
from tests.support import t_on_y


def answer(frame, method, **question):
    return t_on_y(frame, method, **question).get(estimate)


def two_strata():
    """The effect is 0 in a stratum that is half treated, and 6 in one that is nine tenths treated."""
    counts = [100, 100, 20, 180]
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "t": [0, 1, 0, 1], "y": [10.0, 10, 12, 18]}).loc[
        np.repeat(range(4), counts)
    ]
    return frame.assign(y=frame.y + np.tile([-0.5, 0.5], 200))


def confounded(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    x, town = rng.normal(size=rows), rng.choice(list("abc"), rows)
    t = 1 * (rng.logistic(size=rows) < 0.6 * x)
    y = t * (2 + x) + 2 * x + (town == "b") + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "town": town, "t": t, "y": y, "w": rng.uniform(1, 3, rows)})


@pytest.mark.parametrize("method", ["standardisation", "ipw", "aipw"])
@pytest.mark.parametrize(
    ("population", "truth"), [("all", 3), ("treated", 6 * 180 / 280), ("untreated", 1), ("overlap", 6 * 0.09 / 0.34)]
)
def test_each_population_has_its_own_average(method, population, truth):
    found = answer(two_strata(), method, population=population)
    assert found.effect == pytest.approx(truth, abs=0.1 if method == "aipw" else 1e-6)


def test_regression_is_statsmodels_least_squares():
    frame = confounded()
    ours, theirs = (
        answer(frame, "regression", confounders=["x", "town"]),
        smf.ols("y ~ t + x + town", frame).fit(cov_type="HC2"),
    )
    assert (ours.effect, ours.se) == pytest.approx((theirs.params.t, theirs.bse.t))
    assert ours.means[0].value == pytest.approx(theirs.predict(frame.assign(t=0)).mean())


def test_a_falling_contrast_of_doses_scales_the_slope_once():
    frame = confounded()
    found = answer(frame, "regression", treatment="w", treated=1.5, control=3)
    assert found.effect == pytest.approx(-1.5 * smf.ols("y ~ w + x", frame).fit().params.w)
    assert found.naive.value == pytest.approx(-1.5 * smf.ols("y ~ w", frame).fit().params.w)
    assert found.low < found.effect < found.high


def test_ipw_is_the_difference_of_means_weighted_by_a_plain_logistic_fit():
    frame = confounded()
    chance = smf.logit("t ~ x", frame).fit(disp=0).predict()
    theirs = smf.wls("y ~ t", frame, weights=1 / np.where(frame.t, chance, 1 - chance)).fit()
    assert answer(frame.assign(x=frame.x / 1000), "ipw").effect == pytest.approx(theirs.params.t)


@pytest.mark.parametrize("method", ["standardisation", "ipw"])
@pytest.mark.parametrize("population", ["all", "treated", "overlap"])
def test_errors_agree_with_the_jackknife(method, population):
    frame = confounded(200).assign(g=np.arange(200) // 2)
    rows = t_on_y(frame, method, population=population, weights="w", cluster="g").get(sample)
    without = np.array([find(rows.take(rows.clusters != g), method).effect.value for g in range(100)])
    assert find(rows, method).interval.se == pytest.approx(np.sqrt(99 * without.var()), rel=0.08)


@pytest.mark.parametrize("method", ["regression", "standardisation", "ipw", "aipw"])
def test_every_arm_is_compared_with_control(method):
    rng = np.random.default_rng(1)
    x = rng.normal(size=1200)
    level = np.argmax(np.outer(x, [-0.4, 0, 0.4]) + rng.gumbel(size=(1200, 3)), axis=1)
    frame = pd.DataFrame(
        {"x": x, "t": np.array(list("abc"))[level], "y": np.array([0, 4, 1])[level] + x + rng.normal(size=1200)}
    )
    found = answer(frame, method, treated="c", control="b")
    assert {arm: gap.value for arm, gap in found.against_control.items()} == pytest.approx({"c": -3, "a": -4}, abs=0.2)
    assert found.against_control["c"].low < found.low


def test_a_two_by_two_table_on_every_scale():
    frame = pd.DataFrame({"t": [1, 1, 0, 0], "y": [1, 0, 1, 0]}).loc[np.repeat(range(4), [300, 700, 100, 900])]
    found = answer(frame.assign(w=5), "difference", confounders=[], weights="w")
    scales = found.scales
    values = [
        getattr(scales, name).value for name in ("risk_ratio", "odds_ratio", "number_needed", "relative", "total")
    ]
    assert values == pytest.approx([3, 27 / 7, 5, 2, 0.2 * 2000 * 5])
    woolf = np.sqrt(1 / 300 + 1 / 700 + 1 / 100 + 1 / 900)
    assert scales.odds_ratio.low == pytest.approx(27 / 7 * np.exp(-1.96 * woolf), rel=1e-3)
    assert (scales.number_needed.low, scales.number_needed.high) == pytest.approx((1 / found.high, 1 / found.low))
    assert scales.detectable == pytest.approx(2.8 * found.se, rel=0.01)


def test_no_percentage_is_given_of_a_baseline_that_may_be_zero():
    frame = confounded()
    assert answer(frame.assign(y=frame.y - frame.y[frame.t == 0].mean()), "difference").scales.relative is None


@pytest.mark.parametrize(
    ("method", "question", "cause"),
    [
        ("regression", {"population": "treated"}, "one effect for everyone"),
        ("regression", {"confounders": ["copy"]}, "no variation"),
        ("ipw", {"treatment": "w"}, "is a number"),
        ("auto", {"treatment": "w", "population": "treated"}, "no treated group"),
        ("aipw", {"instruments": ["w"]}, "no set of them"),
        ("regresion", {}, "Did you mean “regression”"),
    ],
)
def test_what_a_method_cannot_honour_is_refused(method, question, cause):
    with pytest.raises(Refusal, match=cause):
        answer(confounded().eval("copy = 1 - t"), method, **question)


@pytest.mark.parametrize(("treated", "warned"), [(5, True), (20, False)])
def test_few_clusters_are_counted_in_each_arm(treated, warned):
    frame = confounded().assign(g=np.arange(300) // 5).eval(f"t = g < {treated}")
    assert ("few_clusters" in [notice.code for notice in answer(frame, "regression", cluster="g").notices]) == warned
