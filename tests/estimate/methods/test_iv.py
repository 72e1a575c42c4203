import math

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.sandbox.regression.gmm import IV2SLS

from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect, find
from core.identify.estimand import Estimand
from tests.estimate.methods.worlds import INSTRUMENTED, instrumented, sample_of
from tests.support import codes

THREE = Estimand("instrument", ("x",), ("z", "z1", "z2"))


@pytest.mark.parametrize("estimand", [INSTRUMENTED, THREE])
def test_it_is_two_stage_least_squares_with_a_robust_error(estimand):
    frame = instrumented(3000, dose=True, count=3)
    second, first = sm.add_constant(frame[["t", "x"]]), sm.add_constant(frame[[*estimand.instruments, "x"]])
    fit = IV2SLS(frame["y"], second, first).fit()
    se = np.linalg.norm(np.linalg.pinv(fit.exog_hat)[1] * fit.resid)
    found = find(sample_of(frame, estimand, treated=2, control=5), "iv")
    assert found.interval.value == pytest.approx(-3 * fit.params["t"])
    assert found.interval.se == pytest.approx(3 * se, rel=0.01)
    assert found.interval.high - found.interval.low == pytest.approx(3 * se * 2 * 1.96, rel=0.1)
    assert codes(found) == ["compliers"]


@pytest.mark.parametrize("cluster", [None, "site"])
def test_strength_and_the_ends_agree_with_robust_regressions(cluster):
    frame = instrumented(3000, dose=True, strength=0.06).assign(site=lambda frame: frame.index // 5)
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame["site"]}} if cluster else {"cov_type": "HC2"}
    found = find(sample_of(frame, INSTRUMENTED, cluster=cluster), "iv")
    first = smf.ols("t ~ z + x", frame).fit(**errors)
    assert found.figures["first_stage_f"] == pytest.approx(first.tvalues["z"] ** 2, rel=0.01)
    for end in (found.interval.low, found.interval.high):
        left = smf.ols("left ~ z + x", frame.assign(left=frame["y"] - end * frame["t"])).fit(**errors)
        assert left.pvalues["z"] == pytest.approx(0.05, abs=0.005)


def test_an_instrument_that_does_nothing_gives_an_endless_interval():
    found = estimate_effect(sample_of(instrumented(dose=True, strength=0), INSTRUMENTED), "iv")
    assert (found.low, found.high) == (-math.inf, math.inf)
    assert "weak_instrument" in codes(found)
    assert not found.means


def test_the_interval_holds_with_several_weak_instruments():
    found = [find(sample_of(instrumented(400, seed, True, 0.2, 3), THREE), "iv").interval for seed in range(100)]
    assert 90 <= sum(interval.low <= 2 <= interval.high for interval in found) < 100


def test_instruments_that_disagree_are_pointed_out():
    frame = instrumented(dose=True, count=3).assign(y=lambda frame: frame["y"] + 0.5 * frame["z1"])
    assert "instruments_disagree" in codes(find(sample_of(frame, THREE), "iv"))


def test_the_means_are_those_of_compliers():
    frame = instrumented(6000).assign(z=lambda frame: np.where(frame.index % 2, "letter", "none"))
    kind = frame.index % 3
    frame["t"] = np.select([kind == 0, kind == 1], [0, 1], frame["z"] == "letter")
    frame["y"] = np.select([kind == 0, kind == 1], [-5, 20], 1.0 + 3 * frame["t"])
    found = find(sample_of(frame, Estimand("instrument", (), ("z",))), "iv")
    assert [mean.value for mean in found.means] == pytest.approx([1, 4])


def test_full_compliance_is_an_experiment():
    frame = instrumented().assign(z=lambda frame: frame["t"])
    found, expected = find(sample_of(frame, INSTRUMENTED), "iv"), smf.ols("y ~ t + x", frame).fit(cov_type="HC2")
    assert [found.interval.low, found.interval.high] == pytest.approx(expected.conf_int().loc["t"].tolist(), abs=0.002)
    assert found.figures["first_stage_f"] == math.inf


def test_an_instrument_that_copies_a_covariate_is_refused():
    with pytest.raises(Refusal, match="no variation in “z”"):
        find(sample_of(instrumented().assign(z=lambda frame: 3 * frame["x"]), INSTRUMENTED), "iv")
