"""The GLMs inside fitted mechanisms, score tests for their terms, and a score bootstrap (Kline and Santos, 2012)."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.numerics.glm import fit_logistic, fit_poisson
from core.numerics.linear import fit_linear, gram_inverse
from core.whatif.basis import Basis, Term
from core.whatif.leftovers import SEARCH_COST, suggested_terms

_MOST_ADDED = 14
_ROWS_A_COLUMN = 12


@dataclass(frozen=True)
class Fit:
    """Coefficients, residuals and variances have a row for each class but the first, or else one row."""

    coefficients: Floats
    inverse_hessian: Floats
    residuals: Floats
    # How sharply the loss curves at each row, and how far each residual is expected to stray.
    curvatures: Floats
    variances: Floats

    def replicates(self, design: Floats, weights: Floats, multipliers: Floats) -> Floats:
        """The coefficients, then a multiplier bootstrap of them: one Newton step for each column of `multipliers`."""
        rows, width = len(weights), len(design)
        gradients = np.concatenate([(design * (weights * residuals)) @ multipliers for residuals in self.residuals])
        steps = self.inverse_hessian @ gradients * math.sqrt(rows / max(rows - width, 1))
        return self.coefficients + np.concatenate([np.zeros((1, len(steps))), steps.T]).reshape(
            -1, len(self.residuals), width
        )


Fitter = Callable[[Floats, Floats, Floats], Fit]


def fit_mean(design: Floats, target: Floats, weights: Floats) -> Fit:
    # Centred, so that a constant leaves no rounding error for the search to chase.
    fit = fit_linear(design.T, target - target.mean(), weights)
    coefficients, residuals = fit.coefficients[None], fit.residuals[None]
    coefficients[0, 0] += target.mean()
    return Fit(coefficients, fit.whitening @ fit.whitening.T, residuals, np.ones_like(residuals), residuals**2)


def fit_log_mean(design: Floats, target: Floats, weights: Floats) -> Fit:
    coefficients, inverse = fit_poisson(design.T, target, weights)
    means = np.exp(coefficients @ design)[None]
    return Fit(coefficients[None], inverse, target - means, means, (target - means) ** 2)


def fit_classes(design: Floats, classes: Floats, weights: Floats) -> Fit:
    found = fit_logistic(design.T, classes.astype(int), weights, penalty=0.02)
    probabilities = found.probabilities(design.T).T[1:]
    residuals = (classes == np.arange(1, len(probabilities) + 1)[:, None]) - probabilities
    variances = probabilities * (1 - probabilities)
    return Fit(found.coefficients.T, found.covariance, residuals, variances, variances)


def predictors(coefficients: Floats, design: Floats) -> Floats:
    """A row for each class. The design's cases are shared out among the coefficients' replicates, in order."""
    replicates, classes, width = coefficients.shape
    found = coefficients @ design.reshape(width, replicates, -1).transpose(1, 0, 2)
    return found.transpose(1, 0, 2).reshape(classes, -1)


def searched(basis: Basis, values: Mapping[str, Floats], target: Floats, weights: Floats, fitter: Fitter) -> Basis:
    """Adds the term that is least likely to be chance, for as long as there is one at about the 0.1% level."""
    for _ in range(_MOST_ADDED):
        design = basis.design(values)
        fit = fitter(design, target, weights)
        room = len(target) / _ROWS_A_COLUMN / len(fit.residuals) - len(design) + len(basis.inputs)
        worst = int(np.abs(fit.residuals).sum(axis=1).argmax())
        rough = suggested_terms(basis, values, design, weights * fit.residuals[worst], weights * fit.curvatures[worst])
        terms = [*basis.candidates(fit.coefficients), *(term for term in rough if term not in basis.terms)]
        terms = [term for term in terms if basis.width(term) <= room]
        if not terms or fit.residuals.std() <= 1e-7 * target.std():
            break
        gains = score_tests(fit, design, list(basis.blocks(terms, values)), weights)
        gains = [gain - SEARCH_COST * _is_step(term) for gain, term in zip(gains, terms, strict=True)]
        if max(gains) <= 0:
            break
        basis = basis.adding(terms[int(np.argmax(gains))])
    return basis


def _is_step(term: Term) -> bool:
    return len(term) == 1 and isinstance(term[0][1], float)


def score_tests(fit: Fit, design: Floats, blocks: list[Floats], weights: Floats) -> list[float]:
    """Each block's score statistic, less what chance could give. One wild row, or unequal noise, does not raise it."""
    new, ends = np.concatenate(blocks), np.cumsum([0, *map(len, blocks)])
    statistics = np.zeros(len(blocks))
    for residuals, curvatures, variances in zip(fit.residuals, fit.curvatures, fit.variances, strict=True):
        weighted = design * (weights * curvatures)
        fresh = new - (new @ weighted.T) @ gram_inverse(weighted @ design.T) @ design
        scores = fresh @ (weights * residuals)
        fresh *= weights * np.sqrt(variances)
        floor = 1e-7 * variances.sum()
        for at, (start, end) in enumerate(itertools.pairwise(ends)):
            spread = fresh[start:end] @ fresh[start:end].T + floor * np.eye(end - start)
            statistics[at] += scores[start:end] @ np.linalg.solve(spread, scores[start:end])
    freedom = np.diff(ends) * len(fit.residuals)
    return (statistics - freedom - 3 * np.sqrt(2 * freedom) - 5).tolist()
