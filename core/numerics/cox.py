"""Cox's model in counting-process form, with Breslow's or Efron's ties, and each row's influence on it (dfbeta)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.numerics.linear import gram_inverse

_BLOCK = 4096


class RiskSets:
    """Times are codes below `size`. A row is at risk from `first` to `last`, and may have ended there.

    Strata are separate runs of codes. The partial likelihood has a term for each time, or with `efron` for each ending.
    """

    def __init__(self, first: Ints, last: Ints, ended: Flags, weights: Floats, size: int, efron: bool = False) -> None:
        self.weights, self.ended, ones = weights, np.flatnonzero(ended & (first <= last)), np.ones(len(first))
        self._when = last[self.ended]
        counts, self._endings = (np.bincount(self._when, it, size) for it in (None, weights[self.ended]))
        # For each term: its time, its weight, and the share of that time's endings that has already left the risk set.
        self.time = np.sort(self._when) if efron else np.flatnonzero(counts)
        self.mass = self._endings[self.time] / (counts[self.time] if efron else 1)
        self._gone = (np.arange(len(self.time)) - np.searchsorted(self.time, self.time)) / counts[self.time]
        self.by_time = _one_a_column(np.ones(len(self.time)), self.time, size)
        # A running sum over these, from the last time back, counts each row just while it is at risk.
        self._edges = _one_a_column(ones, np.maximum(last + 1, first), size + 1) - _one_a_column(ones, first, size + 1)
        self._ties = (
            _one_a_column(1.0 * (ended & (first <= last)), last.clip(0, size - 1), size) if self._gone.any() else None
        )

    def totals(self, values: Floats, weights: Floats) -> Floats:
        """The weighted sum of each column over each term's risk set."""
        totals = np.cumsum((_scaled(self._edges, weights) @ values)[::-1], axis=0)[::-1][1 + self.time]
        if self._ties is None:
            return totals
        return totals - self._gone[:, None] * (_scaled(self._ties, weights) @ values)[self.time]

    def summed(self, values: Floats, grouping: Any = None) -> Floats:
        """For each row, the sum over the terms in whose risk set it is. A sparse `grouping` then adds up the rows."""

        def by_row(matrix: Any, by_time: Floats) -> Floats:
            return (matrix.T if grouping is None else grouping @ matrix.T) @ by_time

        sums = by_row(self._edges, np.insert(np.cumsum(self.by_time @ values, axis=0), 0, 0, axis=0))
        return sums if self._ties is None else sums - by_row(self._ties, self.by_time @ (self._gone * values.T).T)

    def at_endings(self, values: Floats) -> Floats:
        """For each row that ended, each column's mean over the terms of that time."""
        return (self.by_time @ (self.mass[:, None] * values))[self._when] / self._endings[self._when, None]


def _one_a_column(values: Floats, rows: Ints, height: int) -> Any:
    from scipy.sparse import csc_matrix

    return csc_matrix((values, rows, np.arange(len(rows) + 1)), (height, len(rows)))


def _scaled(matrix: Any, by_column: Floats) -> Any:
    data = matrix.data * np.repeat(by_column, np.diff(matrix.indptr))
    return type(matrix)((data, matrix.indices, matrix.indptr), matrix.shape)


@dataclass(frozen=True)
class Cox:
    sets: RiskSets
    design: Floats
    slopes: Floats
    # The inverse of the information matrix.
    covariance: Floats
    # Each row's multiple of the baseline.
    risk: Floats
    # For each term: the baseline's increment, and the design's mean over the risk set.
    increments: Floats
    typical: Floats

    @property
    def baseline(self) -> Floats:
        return self.sets.by_time @ self.increments

    @property
    def martingale(self) -> Floats:
        """Each row's residual: whether it ended, less its cumulative hazard."""
        residuals = -self.risk * self.sets.summed(self.increments)
        residuals[self.sets.ended] += 1
        return residuals

    def influence(self, owner: Ints, count: int, by_slopes: Floats, by_increments: Floats | None = None) -> Floats:
        """What each of `count` owners of rows adds to the errors of some figures, a column for each.

        The figures have these derivatives: by each slope, and by the log of each term's increment.
        """
        sets = self.sets
        if by_increments is None:
            by_increments = np.zeros((len(self.increments), by_slopes.shape[1]))
        directions = self.covariance @ (by_slopes - self.typical.T @ by_increments)
        integrand = by_increments / sets.mass[:, None] - self.typical @ directions
        owned = _one_a_column(sets.weights, owner, count)
        scores = _one_a_column(sets.weights * self.martingale, owner, count) @ self.design
        expected = sets.summed(
            integrand * self.increments[:, None], _one_a_column(sets.weights * self.risk, owner, count)
        )
        return scores @ directions + owned[:, sets.ended] @ sets.at_endings(integrand) - expected


def fit_cox(
    sets: RiskSets, design: Floats, ridge: Floats | float = 0.0, tolerance: float = 1e-9, start: Floats | None = None
) -> Cox:
    """By Newton's method. `tolerance` is on the gain in the log likelihood that one more step would bring."""
    weights, ridge = sets.weights, ridge * np.ones(design.shape[1])
    observed = weights[sets.ended] @ design[sets.ended]

    def evaluated(slopes: Floats) -> tuple[Floats, Floats, float]:
        risk = np.exp(np.clip(design @ slopes, -30, 30))
        at_risk = np.maximum(sets.totals(risk[:, None], weights)[:, 0], 1e-300)
        return risk, at_risk, float(observed @ slopes - sets.mass @ np.log(at_risk) - ridge @ slopes**2 / 2)

    slopes = np.zeros(design.shape[1]) if start is None else start
    risk, at_risk, likelihood = evaluated(slopes)
    for _ in range(40):
        increments = sets.mass / at_risk
        expected = weights * risk * sets.summed(increments)
        typical = sets.totals(design, weights * risk) / at_risk[:, None]
        information = _gram(design, expected) - _gram(typical, sets.mass)
        # Rounding can leave a column that says nothing with less than no information.
        covariance = gram_inverse(information + np.diag(ridge + 1e-10 * sets.mass.sum()))
        fit = Cox(sets, design, slopes, covariance, risk, increments, typical)
        gradient = observed - expected @ design - ridge * slopes
        step = covariance @ gradient
        if step @ gradient < tolerance:
            break
        for length in 0.5 ** np.arange(12) / max((design @ step).std(), 1):
            if (tried := evaluated(slopes + length * step))[2] > likelihood:
                slopes, (risk, at_risk, likelihood) = slopes + length * step, tried
                break
        else:
            break
    return fit


def _gram(values: Floats, weights: Floats) -> Floats:
    """A few rows at a time, which keeps their scaled copy in the cache."""
    roots, gram = np.sqrt(np.maximum(weights, 0))[:, None], np.zeros((values.shape[1],) * 2)
    for at in range(0, len(values), _BLOCK):
        scaled = values[at : at + _BLOCK] * roots[at : at + _BLOCK]
        gram += scaled.T @ scaled
    return gram
