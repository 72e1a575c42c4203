import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as some

from benchmarks.checks import instrumented
from core.checks.omitted_variable import Benchmark, BiasScale, e_value, linear_bias_scale, partial_r2
from tests.checks.worlds import adjusted, confounded, evidence, random


def share(fit, term):
    return fit.tvalues[term] ** 2 / (fit.tvalues[term] ** 2 + fit.df_resid)


def robustness(fit, term):
    f = abs(fit.tvalues[term]) / fit.df_resid**0.5
    return ((f**4 + 4 * f**2) ** 0.5 - f**2) / 2


def test_the_robustness_value_comes_from_the_classical_t_statistic():
    frame = confounded()
    expected = robustness(smf.ols("y ~ t + x + z", frame).fit(), "t")
    figures = evidence(adjusted(frame), "sensitivity").figures
    assert figures["robustness_value"] == pytest.approx(expected)
    assert 0 < figures["robustness_value_interval"] < expected


def test_for_an_instrument_it_is_that_of_the_instrument_on_the_outcome():
    frame, study = instrumented(random())
    study["question"]["instruments"] = ["z1"]
    expected = robustness(smf.ols("y ~ z1 + x", frame).fit(), "z1")
    assert evidence((frame, study), "sensitivity").figures["robustness_value"] == pytest.approx(expected)


def test_the_formula_gives_the_bias_of_really_leaving_a_confounder_out():
    frame, ones = confounded(), np.ones(800)
    long, short = smf.ols("y ~ t + x + z", frame).fit(), smf.ols("y ~ t + z", frame).fit()
    shares = share(smf.ols("t ~ x + z", frame).fit(), "x"), share(long, "x")
    bias_scale = linear_bias_scale(frame.t.to_numpy(float), frame.y.to_numpy(), np.c_[ones, frame.z], ones)
    assert bias_scale.bias(*shares) == pytest.approx(short.params["t"] - long.params["t"])
    design = np.c_[ones, frame[["t", "x", "z"]]]
    assert partial_r2(design, [None, None, "x", "z"], frame.y.to_numpy(), ones)["x"] == pytest.approx(shares[1])


@pytest.mark.parametrize("method", ["regression", "auto"])
def test_a_hidden_twin_of_the_yardstick_that_makes_the_whole_effect_is_one_times_as_strong(method):
    x, twin, noise = (generator := random()).normal(size=(3, 8000))
    t = (0.5 * (x + twin) > generator.logistic(size=8000)).astype(int)
    frame = confounded(8000).assign(x=x, t=t, y=x + twin + noise)
    found = evidence(adjusted(frame, method, ["x"]), "sensitivity")
    assert found.figures["benchmark_multiple"] == pytest.approx(1, abs=0.2)


def test_the_yardstick_is_the_strongest_column_unless_one_is_named():
    strongest = evidence(adjusted(confounded()), "sensitivity")
    named = evidence(adjusted(confounded()), "sensitivity", benchmark="z")
    assert "as strong as “x”" in strongest.sentence and "as strong as “z”" in named.sentence
    assert named.figures["benchmark_multiple"] > 3 * strongest.figures["benchmark_multiple"]
    assert "“before” is not adjusted for" in evidence(adjusted(confounded()), "sensitivity", benchmark="before").text


def test_a_small_effect_beside_a_strong_confounder_is_doubted():
    found = evidence(adjusted(confounded(3000).eval("y = y - 1.8 * t")), "sensitivity")
    assert found.status == "warn"
    assert "could erase the effect" in found.sentence


def test_the_e_value_matches_the_published_example():
    assert e_value(3.9) == pytest.approx(7.26, abs=0.005)
    assert e_value(1 / 3.9) == pytest.approx(7.26, abs=0.005)


def test_a_yes_or_no_outcome_takes_its_e_value_from_the_risk_ratio():
    frame = confounded(200).assign(t=[0] * 100 + [1] * 100, y=[1] * 10 + [0] * 90 + [1] * 39 + [0] * 61)
    assert evidence(adjusted(frame, "difference", []), "sensitivity").figures["e_value"] == pytest.approx(e_value(3.9))


@given(some.floats(0.01, 10), some.floats(0.1, 10), some.floats(0.001, 0.3), some.floats(0.001, 0.3))
def test_the_stated_strengths_erase_the_effect_exactly(effect, scale, r2_treatment, r2_outcome):
    bias_scale, benchmark = BiasScale(effect, scale), Benchmark("x", r2_treatment, r2_outcome)
    assert bias_scale.bias(bias_scale.robustness_value(), bias_scale.robustness_value()) == pytest.approx(
        effect, rel=1e-6
    )
    just_under = benchmark.times(benchmark.multiple_to_erase(bias_scale) * (1 - 1e-11))
    assert bias_scale.bias(*just_under) == pytest.approx(effect, rel=1e-3)
