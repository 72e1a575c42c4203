"""PPML (Santos Silva and Tenreyro, 2006) and least squares, with fixed effects for units and periods."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.refusal import Refusal
from core.estimate.least_squares import LeastSquares, least_squares
from core.numerics.groups import FixedEffects, group_means
from core.numerics.linear import fit_linear

MOST_ROUNDS = 60


class Within(FixedEffects):
    """Regressions that absorb these groupings. With none, only an intercept."""

    def __init__(self, groupings: Sequence[Ints], rows: int, clusters: Ints | None) -> None:
        super().__init__(list(groupings) or [np.zeros(rows, np.intp)])
        self.clusters = clusters

    def linear(self, design: Floats, target: Floats, weights: Floats) -> LeastSquares:
        """Its errors regain the noise that the levels absorbed."""
        left = self.residuals(np.column_stack([target, design]), weights)
        fit = least_squares(left[:, 1:], left[:, 0], weights, self.clusters)
        kept = np.ones(len(weights))
        for codes in self.groupings:
            # A level inside one cluster takes nothing from that cluster's total.
            if not self._is_nested(codes):
                kept *= 1 - weights / np.maximum(np.bincount(codes, weights)[codes], 1e-300)
        return replace(fit, residuals=fit.residuals / np.sqrt(np.maximum(kept, 0.05)))

    def poisson(self, design: Floats, counts: Floats, weights: Floats) -> LeastSquares:
        """The last step of reweighted least squares, whose sandwich errors are those of the fit."""
        for codes in self.groupings:
            # A level that never sold is fitted exactly by 0, and says nothing about any slope.
            weights = weights * (np.bincount(codes, counts)[codes] > 0)
        counts, first = counts / np.average(counts, weights=weights), self.groupings[0]
        expected = np.maximum((counts + group_means(counts, first)[first]) / 2, 1e-9)
        log, misfit = np.log(expected), np.inf
        for _ in range(MOST_ROUNDS):
            working = log + counts / expected - 1
            left = self.residuals(np.column_stack([working, design]), weights * expected)
            if not left[:, 1:].any():
                break
            fitted = working - fit_linear(left[:, 1:], left[:, 0], weights * expected).residuals
            log = np.where(weights > 0, np.clip(fitted, -40, np.maximum(log, 0) + 3), 0)
            expected, before = np.exp(log), misfit
            misfit = float(weights @ (expected - counts * log)) / len(counts)
            if abs(before - misfit) < 1e-10:
                return self.linear(design, log + counts / expected - 1, weights * expected)
        raise Refusal("The Poisson regression finds no answer in these rows.", "Adjust for fewer columns, or add rows.")

    def _is_nested(self, codes: Ints) -> bool:
        if self.clusters is None:
            return False
        cluster = np.zeros(codes.max() + 1, np.intp)
        cluster[codes] = self.clusters
        return bool((cluster[codes] == self.clusters).all())
