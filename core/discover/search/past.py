"""A search over series: earlier periods become causes, and what time and units explain is taken out first.

The rules are ours; `benchmarks.directions` holds them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.special import chdtrc, fdtrc

from core.base.arrays import Flags, Floats, Ints
from core.discover.columns import FEWEST_ROWS, Columns
from core.discover.found import Lagged
from core.discover.search.climb import used_by
from core.discover.search.compiled import Ordering, SearchProblem
from core.discover.search.features import FeatureBlocks
from core.discover.timeline import Timeline
from core.numerics.groups import indicators
from core.numerics.linear import fit_linear
from core.numerics.ridge import solve_ridge, sparse_residuals

_LEVEL = 0.001
# A trend may bend this often, in periods.
_BEND = 20
# With this many units, each period has a level of its own.
_CROWD = 2
# Beyond this bias, so many lags go unseen that the directions within a period cannot be trusted.
_MOST_BIAS = 0.2
_MOST_WITH_LAGS = 240
# The correlation that a shared trend may leave in single series, where it is rougher than any smooth curve.
_ROUGH = 0.18


@dataclass(frozen=True)
class Past:
    timeline: Timeline
    # The table's rows that are searched, and among them, those of each period and of each lag before it.
    places: Ints
    positions: Ints

    @staticmethod
    def of(timeline: Timeline, columns: Columns, lags: int, exactly: bool) -> "Past":
        """Unless `exactly`, it looks back no farther than the series can bear."""
        places, count = columns.places, len(columns.names)
        length = len(places) / len(np.unique(timeline.units[places]))
        if not exactly:
            lags = min(lags, max(min(int(length) // 8, _MOST_WITH_LAGS // count - 1, len(places) // (8 * count)), 1))
        positions = np.array([timeline.earlier(places, lag) for lag in range(lags + 1)])
        # In a series of a few periods, the unit's level leaves nothing for a lag to explain.
        while len(positions) > 1 and (positions >= 0).all(axis=0).sum() < max(FEWEST_ROWS, 3.5 * len(places) / length):
            positions = positions[:-1]
        return Past(timeline, places, positions[:, (positions >= 0).all(axis=0)])

    @property
    def lags(self) -> int:
        return len(self.positions) - 1

    @cached_property
    def _blocks(self) -> dict[str, Any]:
        """Sparse designs: each unit's level, its own trend and seasons, and what all units share."""
        rows, line = self.places[self.positions[0]], self.timeline
        units, periods = (np.unique(codes[rows], return_inverse=True)[1] for codes in (line.units, line.periods))
        levels, length = indicators(units), len(rows) / (units.max() + 1)
        trend = _spline(line.clock[rows], int(length) // _BEND) if length >= 5 else np.ones((len(rows), 1))
        seasons, repeated = line.seasons[rows], length >= 3 * (line.seasons.shape[1] + 1)
        return {
            "levels": levels,
            "trends": _within(units, sparse.csr_array(trend)),
            "seasons": _within(units, sparse.csr_array(seasons[:, : seasons.shape[1] * repeated])),
            "shared": indicators(periods) if units.max() + 1 >= _CROWD else sparse.csr_array((len(rows), 0)),
            "pooled": sparse.hstack([sparse.csr_array(trend), sparse.csr_array(seasons)]),
        }

    def design(self, without: str | None = None) -> Any:
        """What time and units explain, or only one of the two."""
        shared = "shared" if self._blocks["shared"].shape[1] else "pooled"
        parts = (
            ["levels"] if without == self.timeline.time else [shared] if without else ["trends", "seasons", "shared"]
        )
        design = sparse.hstack([self._blocks[part] for part in parts], format="csc")
        return design[:, np.flatnonzero(np.diff(design.indptr))]

    @cached_property
    def bias(self) -> float:
        """The correlation with earlier periods that taking out levels and trends can itself make (Nickell, 1981)."""
        return min(1.5 * len(np.unique(self._blocks["trends"].indices)) / self.positions.shape[1], 0.7)

    @property
    def is_short(self) -> bool:
        return not self.lags or self.bias > _MOST_BIAS

    def stacked(self, columns: Columns, features: FeatureBlocks) -> tuple[Columns, FeatureBlocks]:
        """The columns, then all of them one period back, and so on. With trends taken out, all count as numbers."""
        copies, size = len(self.positions), len(features.values) - 1
        names = (*columns.names, *(f"{name}\0{lag}" for lag in range(1, copies) for name in columns.names))
        values = np.vstack([columns.values[:, rows] for rows in self.positions])
        by_hand = np.zeros(values.shape, bool)
        by_hand[: len(columns.names)] = features.by_hand[:, self.positions[0]]
        shifted = [features.values[:-1, rows] for rows in self.positions]
        offsets = np.repeat(size * np.arange(copies), len(columns.names))
        return Columns(names, values, np.zeros(len(names), int)), FeatureBlocks(
            values=np.vstack([*shifted, features.values[-1:, self.positions[0]]]),
            start=np.tile(features.start, copies) + offsets,
            line=np.tile(features.line, copies),
            widest=np.tile(features.widest, copies),
            response=np.tile(features.response, copies) + offsets,
            coarse=np.append(features.coarse | columns.discrete, np.ones(len(names) - len(columns.names), bool)),
            by_hand=by_hand,
        )

    def detrended(self, features: FeatureBlocks) -> FeatureBlocks:
        values = features.values.copy()
        values[:-1] = sparse_residuals(self.design(), values[:-1].T).T
        values[:-1][values[:-1].var(axis=1) < 1e-6] = 0
        return replace(features, values=values, coarse=features.coarse | is_spent(values, features))

    def constrained(self, problem: SearchProblem, features: FeatureBlocks, present: Flags) -> SearchProblem:
        """Earlier periods come first and have no causes. A link must show more than trends could have left or made."""
        count, usable = len(present), ~is_spent(features.values, features)
        rows = problem.rows * max(1 - self.design().shape[1] / self.positions.shape[1], 0.05)
        own = np.arange(count) % present.sum() == np.arange(count)[:, None]
        drifting = (features.values[features.start].var(axis=1) < 0.5) & (self.timeline.unit is None)
        slack = np.maximum(~present * self.bias, np.outer(drifting, drifting) * _ROUGH)
        return problem._replace(
            rows=rows,
            allowed=problem.allowed & (present & usable)[:, None] & usable,
            before=problem.before | ~present[:, None] & (present | np.tri(count, k=-1, dtype=bool)),
            arrow_price=problem.arrow_price + ~own * rows[:, None] * slack**2 / 2,
        )

    def lagged(self, problem: SearchProblem, terms: Ints, names: tuple[str, ...]) -> list[Lagged]:
        links = []
        for child in range(len(names)):
            used, gram = used_by(problem.start, terms[child]), problem.grams[problem.gram_of[child]]
            slopes = solve_ridge(gram[np.ix_(used, used)], gram[used, problem.start[child]], 1e-9)
            for parent in np.flatnonzero(terms[child] * (np.arange(len(terms)) >= len(names))).tolist():
                lag, cause = divmod(parent, len(names))
                weight = float(slopes[used.index(problem.start[parent])])
                if cause != child or abs(weight) > self.bias + 3 / np.sqrt(problem.rows[child]):
                    links.append(Lagged(names[cause], names[child], lag, weight))
        return links


@dataclass(frozen=True)
class Drift:
    """What the time, or the unit, adds to each column's causes."""

    cause: str
    # [column, row]: squared noise without it, and with it.
    without: Floats
    within: Floats
    freedom: tuple[int, int]

    def moved(self, rows: Ints | slice) -> Flags:
        without, within = self.without[:, rows].sum(axis=1), self.within[:, rows].sum(axis=1)
        added, left = self.freedom
        ratio = np.maximum(without - within - 1e-6 * left, 0) / added / (within / left + 1e-12)
        return fdtrc(added, left, ratio) < _LEVEL / len(ratio)


def drifts(past: Past, features: FeatureBlocks, best: Ordering, count: int) -> list[Drift]:
    """`features` still hold their trends."""
    families = [[features.start[child], *used_by(features.start, best.terms[child])] for child in range(count)]
    needed = np.unique(np.concatenate(families))

    def squares(design: Any) -> Floats:
        left = sparse_residuals(design, features.values[needed].T)
        own = (left[:, np.searchsorted(needed, family)] for family in families)
        return np.array([fit_linear(one[:, 1:], one[:, 0]).residuals ** 2 for one in own]) * ~features.by_hand[:count]

    whole, found = past.design(), []
    within, left = squares(whole), max(whole.shape[0] - whole.shape[1], 1)
    for name in past.timeline.names:
        part = past.design(without=name)
        found.append(Drift(name, squares(part), within, (max(whole.shape[1] - part.shape[1], 1), left)))
    return found


def time_matters(timeline: Timeline, columns: Columns, lags: int) -> bool:
    """Whether any column correlates with an earlier row, the clock or the season. If not, the rows are independent."""
    values = np.nan_to_num(columns.values - np.nanmean(columns.values, axis=1, keepdims=True))
    calendar = np.vstack([timeline.clock[columns.places], timeline.seasons[columns.places].T])
    pairs = [(values, calendar - calendar.mean(axis=1, keepdims=True))]
    for lag in range(1, lags + 1):
        earlier = timeline.earlier(columns.places, lag)
        pairs.append((values[:, earlier >= 0], values[:, earlier[earlier >= 0]]))
    scores = np.concatenate([((a @ b.T) ** 2 / (a**2 @ b.T**2 + 1e-300)).ravel() for a, b in pairs])
    return bool(chdtrc(1, scores.max()) < 10 * _LEVEL / len(scores))


def is_spent(values: Floats, features: FeatureBlocks) -> Flags:
    """The columns that time and units explain wholly."""
    return np.count_nonzero(values[features.start], axis=1) == 0


def _spline(clock: Floats, pieces: int) -> Any:
    """A straight line, or a cubic in pieces."""
    degree = 3 if pieces else 1
    knots = np.unique(np.quantile(clock, np.linspace(0, 1, max(pieces, 1) + 1)))
    return BSpline.design_matrix(clock, np.pad(knots, degree, "edge"), degree)


def _within(units: Ints, design: Any) -> Any:
    """A copy of the design's columns for each unit."""
    shift = np.repeat(units * design.shape[1], np.diff(design.indptr))
    shape = len(units), (units.max() + 1) * design.shape[1]
    return sparse.csr_array((design.data, design.indices + shift, design.indptr), shape)
