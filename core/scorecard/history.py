"""The primary metric over time: what each look would have shown, and whether the effect fades.

The rule for fading is ours; `benchmarks.looks` holds it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from core.base.arrays import Flags
from core.base.refusal import Refusal
from core.base.work import Work
from core.data.table import Table
from core.estimate.inference import Interval, Quantity
from core.estimate.sample import Sample
from core.estimate.together import among
from core.scorecard.cell import lift_of
from core.scorecard.experiment import cuped
from core.scorecard.looks import Looks
from core.scorecard.periods import periods_of
from core.scorecard.result import Line

MOST_LOOKS = 30
FEWEST_UNITS = 10
Trend = Literal["fades", "grows", "steady"]


@dataclass(frozen=True)
class Effect:
    difference: Interval
    lift: Interval | None


@dataclass(frozen=True)
class Look:
    # A timestamp, a number or a level.
    time: Any
    rows: int
    # By the arm's level, from all rows up to this time.
    effects: Mapping[str, Effect]


@dataclass(frozen=True)
class Fading:
    early: Effect
    late: Effect
    # The late difference less the early one.
    change: Interval
    trend: Trend


@dataclass(frozen=True)
class History:
    looks: tuple[Look, ...]
    # The last time of the early half, and by the arm's level how the late half differs. Empty if a half is too small.
    middle: Any
    fading: Mapping[str, Fading]


def history_of(table: Table, name: str, sample: Sample, line: Line, looks: Looks, work: Work) -> History:
    """The last look is the scorecard's own line. Earlier ones use the baseline in a straight line."""
    rank, times = periods_of(table.use([name])[name].loc[sample.rows])
    rows, arms = np.bincount(rank).cumsum(), sample.arms[1:]

    def effects(means: Sequence[Quantity], count: int) -> dict[str, Effect]:
        found = {}
        for arm, mean in zip(arms, means[1:], strict=True):
            difference = looks.interval(gap := mean - means[0], count, len(arms))
            found[arm] = Effect(difference, lift_of(means[0], gap, difference, line.scale))
        return found

    def look(at: int) -> Look | None:
        means = _means(sample, rank <= at)
        return Look(times[at], int(rows[at]), effects(means, int(rows[at]))) if means else None

    ends = np.unique(np.linspace(0, len(times) - 1, MOST_LOOKS).round().astype(int))[:-1].tolist()
    now = Look(times[-1], len(sample), {cell.level: Effect(cell.difference, cell.lift) for cell in line.cells})
    seen = (*filter(None, work.map(look, ends, "Going through the days")), now)
    middle = int(np.abs(rows - len(sample) / 2).argmin())
    halves = [_means(sample, own) for own in (rank <= middle, rank > middle)]
    if not halves[0] or not halves[1]:
        return History(seen, times[middle], {})
    early, late = (
        [among(mean, np.flatnonzero(own), len(sample), sample.clusters) for mean in means or ()]
        for means, own in zip(halves, (rank <= middle, rank > middle), strict=True)
    )
    before, after, fading = effects(early, len(sample)), effects(late, len(sample)), {}
    for at, arm in enumerate(arms, 1):
        changes = [(late[at] - late[0]) - (early[at] - early[0])]
        # On a level that drifts, a steady lift is a changing difference, and the reverse. Neither is a trend.
        if before[arm].lift and after[arm].lift and not line.scale.is_log:
            changes.append(late[at] / late[0] - early[at] / early[0])
        found = [looks.interval(change, len(sample), len(arms)) for change in changes]
        fading[arm] = Fading(before[arm], after[arm], found[0], _trend(before[arm], after[arm], found))
    return History(seen, times[middle], fading)


def _trend(early: Effect, late: Effect, changes: Sequence[Interval]) -> Trend:
    if not (all(it.low > 0 for it in changes) or all(it.high < 0 for it in changes)):
        return "steady"
    return "fades" if abs(late.difference.value) < abs(early.difference.value) else "grows"


def _means(sample: Sample, rows: Flags) -> Sequence[Quantity] | None:
    """None while these rows are too few to compare."""
    if not rows.any():
        return None
    some = sample.take(rows)
    if some.units.min() >= FEWEST_UNITS:
        with suppress(Refusal):
            return cuped(replace(some, attrition=None).checked()).means
    return None
