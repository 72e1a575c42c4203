"""Ridge regression, linear or logistic, in which the data choose how far each group of columns is shrunk."""

import numpy as np

from core.base.arrays import Floats, Ints

# The group of columns that are not shrunk, such as the intercept.
FREE = 0
# Precisions of the coefficients of standardised columns. Log odds keep a firm floor, against separation.
_LEAST, _LEAST_FOR_ODDS, _MOST = 1e-6, 0.25, 1e7


def fit_ridge(design: Floats, target: Floats, weights: Floats, groups: Ints, binary: bool) -> Floats:
    """Coefficients. Penalties maximise the marginal likelihood, by MacKay's updates. Column 0 is the intercept."""
    return (_logistic if binary else _linear)(design, target, weights, groups)


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(log_odds, -15, 15)))


def _linear(design: Floats, target: Floats, weights: Floats, groups: Ints) -> Floats:
    scaled = design * np.sqrt(weights)[:, None]
    gram, moment, total = scaled.T @ scaled, scaled.T @ (np.sqrt(weights) * target), weights @ target**2
    penalties = np.ones(groups.max() + 1)
    for _ in range(8):
        coefficients, used = _solve(gram, moment, penalties, groups)
        left = total - coefficients @ (2 * moment - gram @ coefficients)
        noise = float(max(left, 1e-12 * total) / max(len(target) - used.sum(), 1))
        penalties = _updated(coefficients, used, groups, noise, _LEAST)
    return _solve(gram, moment, penalties, groups)[0]


def _logistic(design: Floats, target: Floats, weights: Floats, groups: Ints) -> Floats:
    coefficients = np.zeros(design.shape[1])
    share = (weights @ target + 0.5) / (weights.sum() + 1)
    coefficients[0] = np.log(share / (1 - share))
    penalties = np.full(groups.max() + 1, 4.0)
    log_odds = design @ coefficients.astype(design.dtype)

    def loss(at: Floats, candidate: Floats) -> float:
        prior = np.where(groups == FREE, 0, penalties[groups]) @ candidate**2 / 2
        return float(weights @ (np.logaddexp(0, at) - target * at) + prior)

    for _ in range(12):
        fitted = sigmoid(log_odds)
        scaled = design * np.sqrt(weights * fitted * (1 - fitted)).astype(design.dtype)[:, None]
        gram = (scaled.T @ scaled).astype(float)
        moment = gram @ coefficients + (weights * (target - fitted)).astype(design.dtype) @ design
        penalties = _updated(*_solve(gram, moment, penalties, groups), groups, 1, _LEAST_FOR_ODDS)
        step = _solve(gram, moment, penalties, groups)[0] - coefficients
        change, before = design @ step.astype(design.dtype), loss(log_odds, coefficients)
        lengths = (
            size for size in (1, 0.5, 0.2, 0.05) if loss(log_odds + size * change, coefficients + size * step) < before
        )
        length = next(lengths, 0)
        coefficients, log_odds = coefficients + length * step, log_odds + length * change
        if length**2 * (step @ gram @ step) < 0.5:
            break
    return coefficients


def _solve(gram: Floats, moment: Floats, penalties: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The coefficients, and the share of a degree of freedom that each uses."""
    ridge = np.where(groups == FREE, 1e-4, penalties[groups]) + 1e-9 * gram.diagonal()
    inverse = np.linalg.inv(gram + np.diag(ridge))
    return inverse @ moment, np.clip(1 - ridge * inverse.diagonal(), 0, 1)


def _updated(coefficients: Floats, used: Floats, groups: Ints, noise: float, least: float) -> Floats:
    sizes = np.bincount(groups, coefficients**2) + 1e-30
    return np.clip(noise * (np.bincount(groups, used) + 1e-9) / sizes, least, _MOST)
