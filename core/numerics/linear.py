"""Weighted least squares, by the normal equations with one step of iterative refinement."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.base.arrays import Floats


@dataclass(frozen=True)
class LinearFit:
    """With several targets, the coefficients and the residuals have a column for each."""

    coefficients: Floats
    residuals: Floats
    weights: Floats
    # `design @ whitening` is orthonormal under the weights, and `whitening @ whitening.T` inverts the Gram matrix.
    whitening: Floats

    @property
    def rank(self) -> int:
        return self.whitening.shape[1]

    def refitted(self, design: Floats, target: Floats) -> Self:
        """Another target on the same design, which is not factored again."""
        coefficients, residuals = _solved(design, target, self.weights, self.whitening)
        return replace(self, coefficients=coefficients, residuals=residuals)


def fit_linear(design: Floats, target: Floats, weights: Floats | None = None) -> LinearFit:
    """`design` brings its own intercept. Copied columns are harmless, and a weight of 0 leaves a row out."""
    weights = np.ones(len(design)) if weights is None else weights
    scaled = design * np.sqrt(weights)[:, None]
    whitening = _whitening(scaled.T @ scaled)
    return LinearFit(*_solved(design, target, weights, whitening), weights, whitening)


def gram_inverse(gram: Floats) -> Floats:
    """A generalised inverse that does not depend on the columns' units."""
    whitening = _whitening(gram)
    return whitening @ whitening.T


def with_intercept(*columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns[0]), columns[0].dtype), *columns])


def standardised(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() or 1)


def _whitening(gram: Floats) -> Floats:
    norms = np.sqrt(gram.diagonal())
    norms[norms == 0] = 1
    sizes, axes = np.linalg.eigh(gram / norms / norms[:, None])
    kept = sizes > 1e-12 * sizes.max(initial=0)
    return axes[:, kept] / np.sqrt(sizes[kept]) / norms[:, None]


def _solved(design: Floats, target: Floats, weights: Floats, whitening: Floats) -> tuple[Floats, Floats]:
    coefficients, residuals = np.zeros((design.shape[1], *target.shape[1:])), target
    # The second pass wins back the digits that the normal equations lose.
    for _ in range(2):
        coefficients = coefficients + whitening @ (whitening.T @ ((weights * residuals.T) @ design).T)
        residuals = target - design @ coefficients
    return coefficients, residuals
