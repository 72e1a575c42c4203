"""What a smooth model cannot explain: odd days, holidays and sudden shifts.

They are found by their standardised scores (de Jong and Penzer, 1998), the largest first, and each gets a variance
of its own (Tipping and Faul, 2003). What is taken to return next year is our rule; `tests/designs/test_series.py`
holds it.
"""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Literal

import numpy as np

from core.base.arrays import Floats
from core.designs.forecast.clock import Clock
from core.numerics.linear import gram_inverse

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Nature = Literal["odd", "shift", "holiday", "season"]
# In standard errors.
_STANDS_OUT = 4
# Of a standard normal.
_MEDIAN_SQUARE = 0.455


@dataclass(frozen=True)
class Event:
    nature: Nature
    # In every period, past and future.
    shape: Floats
    variance: float


def events_in(series: Floats, precision: Floats, clock: Clock) -> list[Event]:
    """`precision` is that of the past's changes, under a model that has the events already known."""
    before = len(series)
    natures, changes = _candidates(clock, before)
    seen, steps, observed = changes[: before - 1], np.diff(clock.ticks[:before]).astype(float), np.diff(series)
    # With the trend left free, a shift looks the same whether or not it is part of a season.
    along = precision @ steps
    free = precision - np.outer(along, along) / (steps @ along)
    pulled = seen.T @ free
    pulls, sizes = pulled @ observed, np.asarray(seen.T.multiply(pulled).sum(axis=1)).ravel()
    floor = 1e-9 * sizes.max()
    # The events themselves have swollen the fitted noise, so the typical period sets the scale.
    typical = float(np.clip(np.median(pulls[:before] ** 2 / sizes[:before]) / _MEDIAN_SQUARE, 0.5, 1))
    found: list[list[int]] = []
    taken = np.empty((0, before - 1))
    for _ in range(before // 12):
        scores = pulls**2 / np.maximum(sizes, floor)
        if scores[best := int(scores.argmax())] < _STANDS_OUT**2 * typical:
            break
        found.append(np.flatnonzero(scores > scores[best] * (1 - 1e-7)).tolist())
        direction = (pulled[best] - (taken @ seen[:, [best]]).ravel() @ taken) / np.sqrt(sizes[best])
        shared, taken = seen.T @ direction, np.vstack([taken, direction])
        pulls, sizes = pulls - shared * (direction @ observed), sizes - shared**2
    if not found:
        return []
    design = np.column_stack([steps, seen[:, [alike[0] for alike in found]].toarray()])
    trend, *effects = gram_inverse(design.T @ precision @ design) @ (design.T @ precision @ observed)
    seen_once = [{"shift", "season"} <= {natures[at] for at in alike} for alike in found]
    # A shift in the last month may be that season, come early.
    year = clock.cycles.get("year", 0)
    recent = [natures[alike[0]] == "shift" and alike[0] - before >= before - 1 - year / 12 for alike in found]
    is_season = _are_undone(list(compress(effects, np.logical_or(seen_once, recent))), trend * year)
    events = []
    for alike, effect, is_unsure in zip(found, effects, seen_once, strict=True):
        if is_unsure:
            alike = [at for at in alike if natures[at] != ("shift" if is_season else "season")]
        # Readings that the past cannot tell apart, and the future will, share the variance.
        readings = {changes[:, [at]].toarray().tobytes(): at for at in reversed(alike)}.values()
        for at in readings:
            shape = np.append(0, np.cumsum(changes[:, [at]].toarray()))
            if natures[at] == "season":
                shape -= clock.ticks / clock.cycles["year"]
            events.append(Event(natures[at], shape, effect**2 / len(readings) + 1e-12))
    return events


def _are_undone(shifts: list[float], yearly_trend: float) -> bool:
    """Shifts that were seen once are a season if the series came back from them, and otherwise there to stay."""
    return abs(yearly_trend + sum(shifts)) <= abs(yearly_trend) + max(map(abs, shifts), default=0) / 2


def _candidates(clock: Clock, before: int) -> tuple[list[Nature], "csc_array"]:
    """Each as its changes from period to period. First come the past's periods, then its shifts, in order."""
    from scipy import sparse

    count = len(clock.ticks)
    single, change = sparse.eye_array(count, format="csc"), sparse.eye_array(count - 1, format="csc")
    blocks: list[tuple[Nature, csc_array]] = [("odd", single[1:, :before] - single[:-1, :before])]
    blocks.append(("shift", change[:, : before - 1]))
    for codes in clock.holiday_rules():
        named = np.flatnonzero(codes >= 0)
        days = sparse.csc_array((np.ones(len(named)), (named, codes[named])), (count, codes.max() + 2))
        days = days[:, np.unique(codes[named[named < before]])]
        blocks.append(("holiday", days[1:] - days[:-1]))
    turns = clock.yearly_turns()
    # A season that was due in the last week may only be late.
    due = slice(before - 1 - round(clock.cycles.get("year", 0) / 52), before - 1)
    late = turns[:, turns[due].any(axis=0)]
    late[due], late[before - 1] = False, True
    blocks.append(("season", sparse.csc_array(1.0 * np.hstack([turns, late]))))
    natures = [nature for nature, block in blocks for _ in range(block.shape[1])]
    return natures, sparse.hstack([block for _, block in blocks], format="csc")
