"""Ridge regression: with given penalties, or with those that the data choose for each group of columns."""

from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints
from core.numerics.glm import sigmoid

# The group of columns that are not shrunk, such as the intercept.
FREE = 0
# Precisions of the coefficients of standardised columns. Log odds keep a firm floor, against separation.
_LEAST, _LEAST_FOR_ODDS, _MOST = 1e-6, 0.25, 1e7


def ridge(
    design: Floats, target: Floats, penalty: Floats | float, weights: Floats | None = None, relative: float = 0
) -> Floats:
    """Coefficients. Each column's penalty also grows by `relative` times its sum of squares."""
    weighted = design.T if weights is None else design.T * weights
    gram = weighted @ design
    return solve_ridge(gram, weighted @ target, relative * gram.diagonal() + penalty)


def solve_ridge(gram: Floats, moment: Floats, penalty: Floats | float) -> Floats:
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), moment)


def sparse_residuals(design: Any, targets: Floats) -> Floats:
    """What a SciPy sparse design leaves of each column. A slight penalty lets the design's columns overlap."""
    from scipy.sparse import identity
    from scipy.sparse.linalg import splu

    gram = (design.T @ design + 1e-7 * identity(design.shape[1])).tocsc()
    factors = splu(gram, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return targets - design @ factors.solve(design.T @ targets)


def bayesian_ridge(design: Floats, target: Floats, weights: Floats, groups: Ints, binary: bool) -> Floats:
    """Coefficients. Penalties maximise the marginal likelihood, as in MacKay (1992). Column 0 is the intercept."""
    return (_logistic if binary else _linear)(design, target, weights, groups)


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
    diagonal = np.where(groups == FREE, 1e-4, penalties[groups]) + 1e-9 * gram.diagonal()
    inverse = np.linalg.inv(gram + np.diag(diagonal))
    return inverse @ moment, np.clip(1 - diagonal * inverse.diagonal(), 0, 1)


def _updated(coefficients: Floats, used: Floats, groups: Ints, noise: float, least: float) -> Floats:
    sizes = np.bincount(groups, coefficients**2) + 1e-30
    return np.clip(noise * (np.bincount(groups, used) + 1e-9) / sizes, least, _MOST)
