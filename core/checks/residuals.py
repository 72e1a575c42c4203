"""The residuals of the study's own method. Most are rebuilt here, so that an estimate need not carry them."""

import numpy as np

from core.base.arrays import Floats
from core.checks.case import Case
from core.estimate.population import tilt
from core.estimate.residuals import Residuals
from core.estimate.sample import CONTROL, TREATED
from core.estimate.scores import residuals
from core.estimate.traits import Trait
from core.learn.encoding import textbook_columns
from core.numerics.linear import fit_linear


def has_residuals(case: Case) -> bool:
    estimate = case.estimate
    by_lines = Trait.LINEAR in estimate.traits
    return by_lines or case.is_flexible or estimate.row_weights is not None or estimate.residuals is not None


def residuals_of(case: Case) -> Residuals:
    """For the rows of `case.sample`. One that has no part in the comparison has a weight of 0."""
    sample = case.sample
    if case.estimate.residuals is not None:
        return case.estimate.residuals
    if case.is_flexible and sample.is_dose:
        dose, outcome = residuals(case.whole, case.fits())
        return Residuals(dose, dose, outcome, case.fits().weights).take(case.used)
    if (row_weights := case.estimate.row_weights) is None:
        return _of_lines(case)
    treated, control = (sample.treatment == arm for arm in (TREATED, CONTROL))
    signed = row_weights * (treated / (row_weights @ treated) - control / (row_weights @ control))
    weights = (case.fits().weights[case.used] if case.is_flexible else sample.weights) * (treated | control)
    # Rows count as far as they resemble the population asked about, since that is where a missed pattern would bias.
    weights = weights * tilt(sample, case.propensity.clip(1e-6))
    propensity = case.propensity[:, TREATED] / np.maximum(case.propensity[:, :2].sum(axis=1), 1e-12)
    riesz = np.divide(signed, weights, out=np.zeros(len(sample)), where=weights > 0)
    return Residuals(riesz, treated - propensity, _within_arms(case), weights)


def _of_lines(case: Case) -> Residuals:
    sample, method = case.sample, case.estimate.method
    given = case.treatment_columns
    design = np.column_stack([given[:, 1:], sample.design()])
    fit = fit_linear(design, sample.outcome, sample.weights)
    riesz = treatment = fit.refitted(design, given[:, 0]).residuals
    if method == "iv":
        instruments = fit.refitted(design, textbook_columns(sample.instruments).values).residuals
        riesz = treatment - fit_linear(instruments, treatment, sample.weights).residuals
    outcome = _within_arms(case) if method == "standardisation" else fit.residuals
    return Residuals(riesz, treatment, outcome, sample.weights)


def _within_arms(case: Case) -> Floats:
    """The outcome, less what the method expects of it in the row's own arm."""
    sample = case.sample
    if case.estimate.linearised is not None:
        return case.estimate.linearised.residual
    if case.is_flexible:
        return sample.outcome - case.fits().outcome[case.used][sample.in_arm]
    design: Floats = np.ones((len(sample), 1))
    weights = case.estimate.row_weights
    # Strata are wide, so those methods also fit lines within them.
    has_lines = case.estimate.method in ("stratification", "propensity_strata")
    if weights is None or has_lines or Trait.WEIGHTS_ALONE not in case.estimate.traits:
        design, weights = sample.design(), sample.weights
    left = np.empty(len(sample))
    for own in sample.in_arm.T:
        left[own] = fit_linear(design[own], sample.outcome[own], weights[own]).residuals
    return left
