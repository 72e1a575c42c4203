import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from core.estimate.effect import find
from core.estimate.nuisance import fit_nuisances
from core.estimate.scores import clipped_propensity
from tests.estimate.methods.worlds import ADJUSTED, confounded, sample_of


def test_it_is_the_mean_of_predictions_after_a_logistic_fluctuation():
    sample = sample_of(confounded().assign(y=lambda frame: 1.0 * (frame["y"] > 2)), ADJUSTED)
    fits = fit_nuisances(sample)
    offsets, rows = logit(np.clip(fits.outcome, 1e-4, 1 - 1e-4)), (np.arange(len(sample)), sample.arm)
    weights = 1 / clipped_propensity(sample, fits)[rows]
    model = sm.GLM(sample.outcome, 1.0 * sample.in_arm, sm.families.Binomial(), offsets[rows], var_weights=weights)
    found = find(sample, "tmle", fits=lambda: fits)
    assert [mean.value for mean in found.means] == pytest.approx(expit(offsets + model.fit().params).mean(axis=0))


def test_a_group_without_events_has_a_risk_of_zero():
    frame = confounded(400).assign(y=lambda frame: 1.0 * frame["t"] * (frame["y"] > 5))
    control, treated = find(sample_of(frame, ADJUSTED), "tmle").means
    assert control.value == 0
    assert 0 < treated.value < 1
