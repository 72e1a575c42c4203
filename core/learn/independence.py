"""Tests of conditional independence on columns of any kind, with curves and interactions.

What the given columns predict is taken out of both variables, and the mean of the residuals' product is tested: the
generalised covariance measure of Shah and Peters (2020).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.learn.encoding import encode
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.groups import group_sums
from core.numerics.linear import with_intercept
from core.numerics.ridge import solve_ridge
from core.numerics.splines import linear_splines

FEWEST_ROWS = 30
_MOST_LEVELS, _MOST_MODIFIERS = 8, 4
_MOST_PRODUCTS = 120
# A column that the given ones predict this well is determined by them, and what is left is only the model's error.
_DETERMINED = 0.01


@dataclass(frozen=True)
class Dependence:
    # With Bonferroni's correction for the shapes that were tried.
    p_value: float
    # The correlation that remains, in the shape that shows it most clearly.
    size: float


@dataclass(frozen=True)
class _Shapes:
    """A variable as the functions of it that are tested. The first `plain` carry its value or its levels."""

    values: Floats
    plain: int


class GcmTest:
    """Tests among the columns of one frame. Each uses the rows that have all of its columns."""

    def __init__(self, frame: pd.DataFrame, clusters: Ints | None = None, seed: int = 0) -> None:
        self.frame, self.clusters, self.seed = frame, clusters, seed
        self._known = {name: column.notna().to_numpy() for name, column in frame.items()}
        self._shapes = lru_cache(256)(lambda name: _shapes_of(frame[name]))
        self._smoother = lru_cache(4)(self._fit_smoother)

    def quick(self, one: str, other: str, given: tuple[str, ...]) -> Dependence | None:
        """By ridge regression on bends and products. None if too few rows are complete, or a column is constant."""
        return self._test(one, other, given, thorough=False)

    def thorough(self, one: str, other: str, given: tuple[str, ...]) -> Dependence | None:
        """By the default estimator's own blend of models, on the shape that the quick test finds clearest."""
        return self._test(one, other, given, thorough=True)

    def _test(self, one: str, other: str, given: tuple[str, ...], thorough: bool) -> Dependence | None:
        gappy = tuple(sorted(name for name in (one, other, *given) if not self._known[name].all()))
        rows, first, second = self._complete(gappy), self._shapes(one), self._shapes(other)
        if rows.sum() < FEWEST_ROWS or not (first.plain and second.plain):
            return None
        clusters = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        residuals, modifiers = self._smoother(given, gappy)
        left, right = (_informative(residuals(it.values[rows]), it.values[rows]) for it in (first, second))
        # Each shape of one against the plain value of the other; and plain against plain, times each modifier.
        tried = [
            (i, j, k)
            for i, j, k in np.ndindex(left.shape[1], right.shape[1], modifiers.shape[1])
            if (i < first.plain) + (j < second.plain) > (k > 0)
        ]
        found = [_gcm(left[:, i] * modifiers[:, k], right[:, j], clusters) for i, j, k in tried]
        best = min(range(len(found)), key=lambda at: (found[at].p_value, -found[at].size))
        result, (i, j, k) = found[best], tried[best]
        if thorough and given:
            features = encode(self.frame.loc[rows, list(given)])
            folds = make_folds(int(rows.sum()), self.seed, clusters=clusters)
            targets = first.values[rows, i], second.values[rows, j]
            own, theirs = (
                target - held_out(features, target, folds, clusters=clusters, seed=self.seed).values
                for target in targets
            )
            result = _gcm(own * modifiers[:, k], theirs, clusters)
        return Dependence(min(result.p_value * len(found), 1), result.size)

    def _complete(self, names: tuple[str, ...]) -> Flags:
        return np.all([np.ones(len(self.frame), bool), *(self._known[name] for name in names)], axis=0)

    def _fit_smoother(
        self, given: tuple[str, ...], gappy: tuple[str, ...]
    ) -> tuple[Callable[[Floats], Floats], Floats]:
        """A function that gives leave-one-out residuals, and the columns by which a dependence may change sign."""
        values = encode(self.frame.loc[self._complete(gappy), list(given)]).values.astype(float)
        tamed, room = np.clip(values, -3, 3), len(values) // 5
        pairs = islice(combinations(tamed.T, 2), _MOST_PRODUCTS)
        extra = np.column_stack([linear_splines(values)[0], *(one * other for one, other in pairs)])[:, :room]
        design = with_intercept(values, extra)
        penalty = np.r_[1e-9, np.full(values.shape[1], 0.1), np.ones(extra.shape[1])]
        solved = solve_ridge(design.T @ design, design.T, penalty)
        kept = np.maximum(1 - np.vecdot(design, solved.T), 0.05)[:, None]
        modifiers = with_intercept(tamed[:, :_MOST_MODIFIERS])
        return lambda targets: (targets - design @ (solved @ targets)) / kept, modifiers


def _shapes_of(column: pd.Series) -> _Shapes:
    """Flags of a category's commonest levels; for anything ordered, its value and its distance from the middle."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
        counts = column.value_counts()
        levels = counts.index[counts > 0][:_MOST_LEVELS]
        flags = [(column == level).to_numpy(float) for level in (levels if len(levels) > 2 else levels[1:])]
        return _Shapes(np.column_stack([np.empty((len(column), 0)), *flags]), len(flags))
    values = encode(column.to_frame()).values[:, :1].astype(float)
    if column.nunique() <= 2:
        return _Shapes(values, int(column.nunique() == 2))
    low, high = np.quantile(values, [0.005, 0.995])
    values = np.clip(values, low, high) if low < high else values
    values = (values - values.mean()) / values.std()
    return _Shapes(np.column_stack([values, np.abs(values)]), 1)


def _informative(residuals: Floats, targets: Floats) -> Floats:
    spread = targets.var(axis=0)
    return residuals * ((residuals.var(axis=0) > _DETERMINED * spread) & (spread > 0))


def _gcm(one: Floats, other: Floats, clusters: Ints | None) -> Dependence:
    products = one * other
    totals = group_sums(products, clusters)
    if not (size := np.linalg.norm(totals)):
        return Dependence(1.0, 0.0)
    # The spread is taken about 0, as independence has it, which keeps rare levels from looking certain.
    p_value = math.erfc(abs(totals.sum()) / size / math.sqrt(2))
    return Dependence(p_value, float(abs(products.sum()) / np.linalg.norm(one) / np.linalg.norm(other)))
