"""Logistic regression by Newton's method, for two classes or several."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints


@dataclass(frozen=True)
class Logistic:
    # A column for each class but the first, whose log odds are 0.
    coefficients: Floats
    # The inverse of the information matrix, with the coefficients laid out class by class.
    covariance: Floats

    def probabilities(self, design: Floats) -> Floats:
        """A column for each class."""
        return _softmax(design @ self.coefficients)


def with_intercept(*columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns[0]), columns[0].dtype), *columns])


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
