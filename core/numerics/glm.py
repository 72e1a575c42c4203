"""Generalised linear models by Newton's method: logistic, for two classes or several, and Poisson."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.numerics.linear import gram_inverse


@dataclass(frozen=True)
class Logistic:
    # A column for each class but the first, whose log odds are 0.
    coefficients: Floats
    # The inverse of the information matrix, with the coefficients laid out class by class.
    covariance: Floats

    def probabilities(self, design: Floats) -> Floats:
        """A column for each class."""
        return _softmax(design @ self.coefficients)


def sigmoid(log_odds: Floats) -> Floats:
    """Never 0 or 1, even in single precision."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -15, 15)))


def fit_logistic(design: Floats, classes: Ints, weights: Floats, penalty: float = 0.0) -> Logistic:
    """The first column of `design` is the intercept, which is never penalised. Classes count from 0."""
    width, others = design.shape[1], max(int(classes.max()), 1)
    observed = classes[:, None] == np.arange(others + 1)
    ridge = np.tile(np.r_[0, np.full(width - 1, penalty)], others)
    coefficients = np.zeros((width, others))
    shares = weights @ observed + 1e-9
    coefficients[0] = np.log(shares[1:] / shares[0])

    def evaluated(candidate: Floats) -> tuple[Floats, float]:
        probabilities = _softmax(design @ candidate.astype(design.dtype))
        own = np.maximum(probabilities[np.arange(len(classes)), classes], 1e-300)
        return probabilities, float(-weights @ np.log(own) + penalty / 2 * (candidate[1:] ** 2).sum())

    probabilities, loss = evaluated(coefficients)
    # Single precision is for prediction, where a loose fit is as good as an exact one.
    tolerance = 1e-9 if design.dtype == np.float64 else 1e-2
    for _ in range(40):
        errors = (weights[:, None] * (observed - probabilities)[:, 1:]).astype(design.dtype)
        gradient = (errors.T @ design).ravel() - ridge * coefficients.T.ravel()
        covariance = np.linalg.pinv(
            _information(design, probabilities, weights) + np.diag(ridge), 1e-12, hermitian=True
        )
        step = covariance @ gradient
        if step @ gradient < tolerance:
            coefficients = coefficients + step.reshape(others, width).T
            break
        for length in 0.5 ** np.arange(12):
            candidate = coefficients + length * step.reshape(others, width).T
            tried, tried_loss = evaluated(candidate)
            if tried_loss < loss:
                coefficients, probabilities, loss = candidate, tried, tried_loss
                break
        else:
            break
    return Logistic(coefficients, covariance)


def fit_poisson(design: Floats, target: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the inverse information. Right about a mean whatever the target's distribution."""
    coefficients = np.zeros(design.shape[1])
    scale = float(weights @ target / weights.sum()) + 1e-300
    coefficients[0] = np.log(scale)
    # A trace of ridge keeps a level that has only zeros from running off.
    ridge = np.r_[0, np.full(design.shape[1] - 1, 1e-3 * scale)]
    for _ in range(30):
        means = np.exp(design @ coefficients)
        inverse = gram_inverse((design.T * (weights * means)) @ design + np.diag(ridge))
        gradient = (weights * (target - means)) @ design - ridge * coefficients
        step = inverse @ gradient
        if step @ gradient < 1e-4 * scale:
            break
        coefficients = coefficients + step / max(1, np.abs(design @ step).max() / 3)
    return coefficients, inverse


def _information(design: Floats, probabilities: Floats, weights: Floats) -> Floats:
    def block(one: int, other: int) -> Floats:
        curvature = weights * probabilities[:, one] * ((one == other) - probabilities[:, other])
        return design.T @ (design * curvature.astype(design.dtype)[:, None])

    classes = range(1, probabilities.shape[1])
    return np.block([[block(one, other) for other in classes] for one in classes]).astype(float)


def _softmax(log_odds: Floats) -> Floats:
    odds = np.ones((len(log_odds), log_odds.shape[1] + 1), order="F")
    odds[:, 1:] = np.exp(np.clip(log_odds, -200, 200), dtype=float)
    return odds / odds.sum(axis=1, keepdims=True)
