import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.interpolate import CubicSpline
from sklearn.linear_model import BayesianRidge, Ridge

from core.numerics.glm import fit_logistic, fit_poisson
from core.numerics.groups import FixedEffects, demeaned, leave_one_out_sums
from core.numerics.linear import fit_linear, gram_inverse, with_intercept
from core.numerics.ridge import bayesian_ridge, ridge
from core.numerics.splines import natural_spline

RANDOM = np.random.default_rng(0)
DESIGN, WEIGHTS = with_intercept(RANDOM.normal(size=(300, 3))), RANDOM.uniform(0.5, 2, 300)
TARGETS = DESIGN @ RANDOM.normal(size=(4, 2)) + RANDOM.normal(size=(300, 2))


def test_least_squares_agrees_with_statsmodels_whatever_the_units_and_copies():
    theirs = [sm.WLS(target, DESIGN, WEIGHTS).fit() for target in TARGETS.T]
    fit = fit_linear(DESIGN, TARGETS[:, 0], WEIGHTS)
    assert fit.coefficients == pytest.approx(theirs[0].params, rel=1e-12)
    assert fit.refitted(DESIGN, TARGETS[:, 1]).coefficients == pytest.approx(theirs[1].params, rel=1e-12)
    assert gram_inverse(DESIGN.T * WEIGHTS @ DESIGN) == pytest.approx(theirs[0].normalized_cov_params)
    awkward = fit_linear(np.column_stack([DESIGN * [1, 1e9, 1e-9, 1], DESIGN[:, 1], 0 * WEIGHTS]), TARGETS, WEIGHTS)
    assert awkward.rank == 4 and pytest.approx(np.array([it.resid for it in theirs])) == awkward.residuals.T


def test_ridges_agree_with_scikit_learn():
    target = TARGETS[:, 0]
    theirs = Ridge(30, fit_intercept=False).fit(DESIGN, target, WEIGHTS)
    assert ridge(DESIGN, target, 30, WEIGHTS) == pytest.approx(theirs.coef_)
    weak = DESIGN @ [1, 0.2, -0.1, 0.1] + np.random.default_rng(1).normal(size=300)
    ours = bayesian_ridge(DESIGN, weak, np.ones(300), np.array([0, 1, 1, 1]), binary=False)[1:]
    assert ours == pytest.approx(BayesianRidge().fit(DESIGN[:, 1:], weak).coef_, rel=0.02)
    assert ours != pytest.approx(fit_linear(DESIGN, weak).coefficients[1:], rel=0.05)


def test_poisson_agrees_with_statsmodels():
    counts = np.random.default_rng(1).poisson(np.exp(DESIGN @ [1, 0.5, -0.3, 0]))
    theirs = sm.GLM(counts, DESIGN, sm.families.Poisson(), freq_weights=WEIGHTS).fit()
    coefficients, inverse = fit_poisson(DESIGN, counts, WEIGHTS)
    assert coefficients == pytest.approx(theirs.params, abs=1e-3)
    assert inverse == pytest.approx(theirs.cov_params(), abs=1e-6)


def test_groups_are_taken_out_as_by_a_dummy_for_each():
    shop, week = np.random.default_rng(1).integers(0, [[20], [7]], (2, 300))

    def by_dummies(*groupings):
        dummies = np.hstack([np.eye(groups.max() + 1)[groups, 1:] for groups in groupings])
        return np.column_stack([sm.WLS(target, with_intercept(dummies), WEIGHTS).fit().resid for target in TARGETS.T])

    assert demeaned(TARGETS, shop, WEIGHTS) == pytest.approx(by_dummies(shop))
    assert FixedEffects([shop, week]).residuals(TARGETS, WEIGHTS) == pytest.approx(by_dummies(shop, week), abs=1e-8)
    assert leave_one_out_sums(WEIGHTS, shop) == pytest.approx(
        pd.Series(WEIGHTS).groupby(shop).transform("sum") - WEIGHTS
    )


def test_the_natural_spline_spans_scipys():
    knots, values = np.array([0, 1, 2.5, 4, 7]), np.linspace(0, 7, 40)
    curve = CubicSpline(knots, [3, -1, 2, 0, 5], bc_type="natural")(values)
    assert fit_linear(with_intercept(natural_spline(values, knots)), curve).residuals == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("count", [2, 3])
def test_logistic_agrees_with_statsmodels(count):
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
