"""Each arm's whole distribution in a population, and its quantiles.

The distribution function is a weighted share of the arm's rows, as in Firpo (2007), with a regression on a few
predictions of the outcome added to it. That is linear in the rows, so one set of loadings serves every threshold.
A quantile's interval is the share's, carried through the quantile function (Woodruff, 1952), and needs no density.
The rules for rounded values and for a ceiling are ours; `benchmarks.outcomes` holds them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.estimate.inference import TAIL, Interval, Quantity, from_loadings
from core.estimate.nuisance import NuisanceFits
from core.estimate.residuals import Linearised
from core.estimate.sample import Sample
from core.numerics.groups import group_sums

# With fewer rows than this on its far side, a quantile is little more than the most extreme value seen.
FEWEST_BEYOND = 5
# A pile is a value at either end that this many times as many rows have as any of its neighbours.
PILED, FEWEST_PILED, FEWEST_VALUES = 3, 5, 12
# Standard normal deviates, at which a quantile's doubt is tabulated.
_NODES = np.linspace(-4.5, 4.5, 81)
_ROUNDING = 1e-10
_ROUNDS = 3


@dataclass(frozen=True)
class Inverted(Quantity):
    """A quantile, or one less another, whose interval is read from a confidence distribution.

    It has two: of the values as they were recorded, and of those that rounding or a ceiling may have hidden. The
    interval holds both. Any other arithmetic falls back on the influence values.
    """

    draws: Floats = field(default_factory=lambda: np.empty((2, 0)))
    masses: Floats = field(default_factory=lambda: np.empty(0))

    def __sub__(self, other: Quantity | float) -> Quantity:
        gap = super().__sub__(other)
        if not (isinstance(other, Inverted) and len(self.masses) == len(other.masses) == len(_NODES)):
            return gap
        link = float(np.clip(self.contributions() @ other.contributions() / (self.se * other.se or 1), -0.95, 0.95))
        masses = np.exp((2 * link * np.outer(_NODES, _NODES) - np.add.outer(_NODES**2, _NODES**2)) / (2 - 2 * link**2))
        with np.errstate(invalid="ignore"):
            draws = (self.draws[:, :, None] - other.draws[:, None, :]).reshape(2, -1)
        return Inverted(**vars(gap), draws=np.where(np.isnan(draws), 0, draws), masses=masses.ravel() / masses.sum())

    def interval(self, tail: float = TAIL) -> Interval:
        ends = np.array([draws[np.searchsorted(below, [tail, 1 - tail])] for draws, below in self._sorted])
        p_value = min(2 * ((self.draws <= 0) @ self.masses).max(), 2 * ((self.draws >= 0) @ self.masses).max(), 1)
        # The table ends where a p-value is too small to matter, and is not 0.
        p_value = p_value or min(Interval.around(self.value, self.se).p_value, 1e-6)
        low, high = min(ends.min(), self.value), max(ends.max(), self.value)
        return Interval(self.value, self.se, float(low), float(high), float(p_value))

    @cached_property
    def _sorted(self) -> list[tuple[Floats, Floats]]:
        orders = np.argsort(self.draws)
        return [(draws[order], self.masses[order].cumsum()) for draws, order in zip(self.draws, orders, strict=True)]


@dataclass(frozen=True)
class Recorded:
    """The outcome's values, and what they show of how they were recorded."""

    values: Floats
    # Each arm's rows, by rising value.
    orders: tuple[Ints, ...]
    ends: tuple[float, float]
    # To what they were rounded. Next to nothing if they were not.
    step: float
    # Whether rows pile up at the least value, as at 0, and at the greatest, as at a timeout.
    has_floor: bool
    has_ceiling: bool

    @classmethod
    def of(cls, values: Floats, sample: Sample) -> "Recorded":
        order = np.argsort(values)
        ordered, arm = values[order], sample.arm[order]
        last = _last_of_each(ordered)
        counts, gaps = np.diff(last, prepend=-1), np.diff(ordered[last])
        floor, ceiling = (
            len(own) >= FEWEST_VALUES and bool(own[0] >= max(FEWEST_PILED, PILED * own[1:4].max()))
            for own in (counts, counts[::-1])
        )
        step = float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else 0.0
        orders = tuple(order[arm == at] for at in range(len(sample.arms)))
        return cls(values, orders, (float(ordered[0]), float(ordered[-1])), step, floor, ceiling)


@dataclass(frozen=True)
class Weighting:
    """What makes each arm stand for the population. Sampling weights are inside both `members` and `weights`."""

    recorded: Recorded
    arm: Ints
    members: Floats
    weights: Floats
    clusters: Ints | None
    # For each arm, predictions for all rows of lying below some thresholds, in standard deviations of that event.
    predictions: Sequence[Floats] = ()
    fits: NuisanceFits | None = None


class Distribution:
    """One arm's. `units` groups the rows for errors; None leaves each by itself."""

    def __init__(self, weighting: Weighting, arm: int, within: Floats | Flags | float, units: Ints | None) -> None:
        self.recorded, self.units = weighting.recorded, units
        weights, members = weighting.weights * within, weighting.members * within
        self.rows = rows = (order := self.recorded.orders[arm])[weights[order] > 0]
        self.weights, self.members = weights[rows] / weights[rows].sum(), members / members.sum()
        # Kish's effective sample size.
        self.size = float(1 / (self.weights @ self.weights))
        basis = weighting.predictions[arm] if weighting.predictions else np.empty((len(members), 0))
        self.basis = basis - self.weights @ basis[rows]
        own = self.basis[rows]
        # A ridge of one row's worth, since the predictions nearly copy one another.
        gram = own.T * self.weights @ own + np.eye(own.shape[1]) / self.size
        self.pulls = own * self.weights[:, None] @ np.linalg.inv(gram)
        self.loadings = np.zeros(len(members))
        self.loadings[rows] = self.weights + self.pulls @ (self.members @ self.basis)
        self._leverage = np.zeros(len(members))
        self._leverage[rows] = self.weights + (weighting.clusters is None) * (self.pulls * own).sum(axis=1)
        self._clusters = weighting.clusters
        ordered = self.recorded.values[rows]
        self._last = _last_of_each(ordered)
        self.values, self._raw = ordered[self._last], self.loadings[rows].cumsum()[self._last]
        # A loading can be negative, so the shares are rearranged (Chernozhukov, Fernández-Val and Galichon, 2010).
        self.cdf = np.sort(np.r_[self._raw[:-1].clip(0, 1), 1], kind="stable")

    def position(self, levels: Floats | float) -> Ints:
        """In `values`, of these quantiles."""
        return np.minimum(np.searchsorted(self.cdf, levels - _ROUNDING), len(self.cdf) - 1)

    def value(self, level: float) -> float:
        """Halfway between two values where the share is met exactly, as for the median of an even number."""
        return float(self.values[self.position(np.array([level, level + 2 * _ROUNDING]))].mean())

    def cut(self, level: float) -> float:
        """The value up to which the share is nearest to this, and short of all."""
        at = int(self.position(level))
        below = at > 0 and (at == len(self.cdf) - 1 or level - self.cdf[at - 1] < self.cdf[at] - level)
        return float(self.values[at - below])

    def mass(self, level: float) -> float:
        """The share that has just the quantile's value."""
        at = int(self.position(level))
        return float(self.cdf[at] - (self.cdf[at - 1] if at else 0))

    def is_thin(self, level: float) -> bool:
        return self.size * min(level, 1 - level) < FEWEST_BEYOND - 1e-6

    def is_capped(self, level: float) -> bool:
        return self.recorded.has_ceiling and self.values[self.position(level)] == self.recorded.ends[1]

    def share(self, cut: float) -> Quantity:
        """At or below this value."""
        count, value, usual, slopes = self._fit(cut)
        noise, by_basis, by_noise, by_members = self._sums
        rows = self.rows[:count]
        totals = by_basis @ slopes - by_noise * usual + by_members * (usual - value)
        totals += np.bincount(rows if self.units is None else self.units[rows], noise[:count], len(totals))
        return Quantity(value, totals * len(totals), parts=((1.0, self._noise.parts[0][1]),))

    def expected(self, cut: float) -> Floats:
        """Each row's chance of lying at or below this value, in this arm."""
        _, _, usual, slopes = self._fit(cut)
        return usual + self.basis @ slopes

    def moved(self, corrections: Floats) -> Floats:
        """What each row adds to a share, if these are added to what is `expected`.

        It goes by the weights, since the loadings share the noise of the level's other rows with the corrections.
        """
        moved = self.members * corrections
        moved[self.rows] -= self.weights * corrections[self.rows]
        return moved

    def corrected(self, share: Quantity, corrections: Floats) -> Quantity:
        moved = self.moved(corrections)
        totals = group_sums(moved - self.members * moved.sum(), self.units)
        return share + Quantity(float(moved.sum()), totals * len(totals))

    def quantile(self, level: float, cut: float, share: Quantity) -> tuple[Inverted, float]:
        """From the share at a `cut` beside it. Also gives the sparsity: how far it moves as that share does."""
        from scipy.special import ndtr, stdtrit

        level = float(np.clip(level + self._fit(cut)[1] - share.value, 0, 1))
        # On the arcsine scale a share's error is the same wherever it lies, and is skewed as a tail's should be.
        near = float(np.clip(share.value, 0.5 / self.size, 1 - 0.5 / self.size))
        error, freedom = share.se, share.freedom()
        spread = (error / math.sqrt(near * (1 - near)) if error > _ROUNDING else self.size**-0.5) / 2
        deviates = stdtrit(freedom, np.r_[ndtr(_NODES), TAIL, 1 - TAIL])
        angles = math.asin(math.sqrt(level)) + spread * deviates
        draws = self._as_recorded_and_not(np.sin(angles.clip(0, math.pi / 2)) ** 2)
        se = float(draws[1, -1] - draws[1, -2]) / (2 * deviates[-1])
        value, (least, most) = self.value(level), self.recorded.ends
        is_floored = self.recorded.has_floor and value == least
        if self.recorded.has_ceiling:
            draws[1, draws[0] == most] = math.inf
        draws[:, angles >= math.pi / 2] = math.inf
        draws[:, angles <= 0] = least if self.recorded.has_floor else -math.inf
        if self.is_thin(level):
            draws[1] = np.copysign(math.inf, deviates)
        # Rounding is an error too: without it, two groups could seem to differ by where their steps happen to fall.
        total = se if is_floored else math.hypot(se, self.recorded.step / 2)
        influence, masses = -share.influence * total / (error or 1), np.exp(-(_NODES**2) / 2)
        table = {"draws": draws[:, :-2], "masses": masses / masses.sum()}
        return Inverted(value, influence, share.clusters, ((total, freedom),), **table), se / (error or 1)

    def _as_recorded_and_not(self, levels: Floats) -> Floats:
        """The second row spreads each value's rows evenly over the step that it was rounded to."""
        at, recorded = self.position(levels), self.recorded
        values, before = self.values[at], np.where(at > 0, self.cdf[at - 1], 0)
        inside = ((levels - before) / np.maximum(self.cdf[at] - before, _ROUNDING)).clip(0, 1) - 0.5
        inside[recorded.has_floor & (values == recorded.ends[0])] = 0
        return np.array([values, np.clip(values + recorded.step * inside, *recorded.ends)])

    def _fit(self, cut: float) -> tuple[int, float, float, Floats]:
        """The rows at or below it, their share, and the intercept and slopes of the regression."""
        at = int(np.searchsorted(self.values, cut, "right")) - 1
        count, value = (int(self._last[at]) + 1, float(self._raw[at])) if at >= 0 else (0, 0.0)
        return count, value, float(self.weights[:count].sum()), np.ones(count) @ self.pulls[:count]

    @cached_property
    def _noise(self) -> Quantity:
        leverage = group_sums(self._leverage, self._clusters)
        return from_loadings(0.0, self.loadings, np.ones(len(self.loadings)), leverage, self._clusters)

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The parts of a share's influence values that are the same for every threshold."""
        noise = self._noise.influence / len(self.loadings)
        parts = (self.members - noise)[:, None] * self.basis, noise, self.members
        by_basis, by_noise, by_members = (group_sums(part, self.units) for part in parts)
        return noise[self.rows], by_basis, by_noise, by_members


class Distributions:
    """Of every arm; or of the two compared, among the rows that `within` flags.

    With `units`, influence values are summed within those, which makes each further quantile cheap.
    """

    def __init__(self, weighting: Weighting, within: Floats | Flags | float = 1.0, units: Ints | None = None) -> None:
        self.weighting, self._clusters = weighting, weighting.clusters if units is None else None
        count = len(weighting.recorded.orders) if np.ndim(within) == 0 else 2
        self.arms = [Distribution(weighting, at, within, units) for at in range(count)]

    def shares(self, cuts: Sequence[float]) -> list[Quantity]:
        """Each arm's, at or below its own cut."""
        shares, fits = [arm.share(cut) for arm, cut in zip(self.arms, cuts, strict=True)], self.weighting.fits
        if self._has_levels:
            corrections = self._by_levels(cuts).T
            shares = list(map(Distribution.corrected, self.arms, shares, corrections))
        shares = [replace(share, clusters=self._clusters) for share in shares]
        return [fits.widened(share) for share in shares] if fits else shares

    def quantiles(self, level: float) -> list[Inverted]:
        return [found for found, _ in self._solved(level, self._cuts(level))]

    def linearised(self, level: float) -> tuple[list[Inverted], Linearised]:
        """The quantiles, and their recentred influence function (Firpo, Fortin and Lemieux, 2009)."""
        cuts, arm = self._cuts(level), self.weighting.arm
        found, sparsities = zip(*self._solved(level, cuts), strict=True)
        below, left = self._left(cuts)
        if self._has_levels:
            left = left - self._by_levels(cuts)[np.arange(len(arm)), arm]
        values, sparsity = np.array([it.value for it in found])[arm], np.array(sparsities)[arm]
        return list(found), Linearised(values + sparsity * (level - below), -sparsity * left)

    @property
    def _has_levels(self) -> bool:
        return bool(self.weighting.fits and self.weighting.fits.levels)

    def _cuts(self, level: float) -> list[float]:
        """Beside each arm's quantile. What levels correct depends on the cuts, so those are found again in turn."""
        cuts = [arm.cut(level) for arm in self.arms]
        for _ in range(_ROUNDS * self._has_levels):
            moved = (arm.moved(column).sum() for arm, column in zip(self.arms, self._by_levels(cuts).T, strict=True))
            cuts = [arm.cut(level - shift) for arm, shift in zip(self.arms, moved, strict=True)]
        return cuts

    def _solved(self, level: float, cuts: Sequence[float]) -> list[tuple[Inverted, float]]:
        shares = self.shares(cuts)
        return [arm.quantile(level, cut, share) for arm, cut, share in zip(self.arms, cuts, shares, strict=True)]

    def _left(self, cuts: Sequence[float]) -> tuple[Floats, Floats]:
        """Whether each row lies at or below its arm's cut, and that less its chance. 0 in any other arm."""
        values, (below, left) = self.weighting.recorded.values, np.zeros((2, len(self.weighting.arm)))
        for arm, rows, cut in zip(self.arms, self.weighting.recorded.orders, cuts, strict=False):
            below[rows] = values[rows] <= cut
            left[rows] = below[rows] - arm.expected(cut)[rows]
        return below, left

    def _by_levels(self, cuts: Sequence[float]) -> Floats:
        """The regression shrinks what was learnt of a small level, so its rows are compared again at these cuts."""
        fits, arm = self.weighting.fits, self.weighting.arm
        assert fits and fits.levels
        given = 1.0 * (arm[:, None] == np.arange(1, len(self.arms)))
        return fits.levels.corrections(self._left(cuts)[1], given, fits.weights * np.where(arm < len(cuts), 1, 1e-9))


def _last_of_each(ordered: Floats) -> Ints:
    return np.flatnonzero(np.r_[ordered[1:] != ordered[:-1], True])
