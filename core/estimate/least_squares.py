"""Weighted least squares whose coefficients come with influence values."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.estimate.inference import Quantity, from_loadings
from core.numerics.linear import LinearFit, fit_linear


@dataclass(frozen=True)
class LeastSquares(LinearFit):
    # Orthonormal columns that span the design, once its rows are scaled by `root`, the roots of the weights.
    basis: Floats
    root: Floats
    clusters: Ints | None

    def coefficient(self, column: int) -> Quantity:
        return self.combination(np.eye(len(self.coefficients))[column])

    def combination(self, multipliers: Floats) -> Quantity:
        """`multipliers @ coefficients`, with errors that allow for unequal noise, clusters and leverage."""
        loadings = self.basis @ (self.whitening.T @ multipliers)
        value = float(multipliers @ self.coefficients)
        return from_loadings(value, loadings * self.root, self.residuals, self._leverage(loadings), self.clusters)

    def determines(self, design: Floats, multipliers: Floats) -> bool:
        """False when columns that copy one another leave this combination open."""
        reached = (self.basis @ (self.whitening.T @ multipliers) * self.root) @ design
        return bool(np.allclose(reached, multipliers, atol=1e-4))

    def _leverage(self, loadings: Floats) -> Floats:
        if self.clusters is None:
            return np.einsum("ij,ij->i", self.basis, self.basis)
        # The share of a cluster's variance that the fit absorbs, for this combination. Fixed effects absorb none.
        absorbed = sum(np.bincount(self.clusters, column * loadings) ** 2 for column in self.basis.T)
        return absorbed / np.maximum(np.bincount(self.clusters, loadings**2), 1e-300)


def least_squares(design: Floats, target: Floats, weights: Floats, clusters: Ints | None = None) -> LeastSquares:
    """`fit_linear`, and what the sandwich needs."""
    fit, root = fit_linear(design, target, weights), np.sqrt(weights)
    basis = design @ fit.whitening
    basis *= root[:, None]
    return LeastSquares(**vars(fit), basis=basis, root=root, clusters=clusters)


def centred_on(design: Floats, weights: Floats, people: Floats) -> tuple[Floats, Floats]:
    """The design for a fit to one group, and the mean row of `people`. The first column is the intercept.

    A level that the group lacks is then given the group's typical outcome, rather than one pulled towards 0.
    """
    centred = design - np.r_[0, weights @ design[:, 1:] / weights.sum()]
    seen = np.r_[True, np.ptp(design[weights > 0, 1:], axis=0) > 0]
    return centred * seen, people @ centred / people.sum()
