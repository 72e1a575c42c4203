import numpy as np
import pytest
import statsmodels.api as sm

from core.learn.logistic import fit_logistic, with_intercept


@pytest.mark.parametrize("count", [2, 3])
def test_agrees_with_statsmodels(count):
    rng = np.random.default_rng(0)
    design = with_intercept(rng.normal(size=(400, 2)))
    classes = np.argmax(design @ rng.normal(size=(3, count)) + rng.gumbel(size=(400, count)), axis=1)
    ours, theirs = fit_logistic(design, classes, np.ones(400)), sm.MNLogit(classes, design).fit(disp=0)
    assert ours.coefficients == pytest.approx(theirs.params, abs=1e-7)
    assert ours.covariance == pytest.approx(theirs.cov_params(), abs=1e-5)


def test_separated_classes_and_copied_columns_give_finite_chances():
    x = np.linspace(-1, 1, 50)
    design = with_intercept(x, x)
    assert fit_logistic(design, (x > 0).astype(int), np.ones(50)).probabilities(design)[:, 1] == pytest.approx(
        1.0 * (x > 0), abs=1e-4
    )
