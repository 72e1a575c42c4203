"""Wild rows, and logarithms for long tails. The rules are ours; `tests/discover/` holds them."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.words import counted, listed
from core.discover.columns import Columns

_SKEWED = 1.5
# For each row and column. A logarithm also smooths skewed noise, which is no reason to bend straight lines.
_MARGIN = 0.05


def without_wild_rows(columns: Columns) -> tuple[Columns, tuple[Notice, ...]]:
    """One row with a code such as 9999 in two columns would link them on its own."""
    ordered, known = np.sort(columns.values, axis=1), (~np.isnan(columns.values)).sum(axis=1, keepdims=True)
    tail = known // 100 + 1
    low, high = (np.take_along_axis(ordered, place, axis=1) for place in (tail, known - 1 - tail))
    reach = np.where(high > low, 2 * (high - low), np.inf)
    wild = ((columns.values < low - reach) | (columns.values > high + reach)) & ~columns.discrete[:, None]
    if not 0 < (count := int(wild.any(axis=0).sum())) < 0.05 * columns.rows:
        return columns, ()
    names = listed(columns.having(wild), 4)
    text = f"Left out {counted(count, 'row')} far outside the range of the rest, in {names}."
    return columns.at(np.flatnonzero(~wild.any(axis=0))).varying(), (Notice("wild_rows", text, serious=False),)


def logged(columns: Columns) -> tuple[Columns, float] | None:
    """The columns with long tails drawn in, and what to add to their graph's cost to compare it with the others'."""
    values, correction, changed = columns.values.copy(), 0.0, False
    for place in np.flatnonzero(~columns.discrete):
        standard = (values[place] - values[place].mean()) / values[place].std()
        skew = np.mean(standard * standard * standard)
        if abs(skew) > _SKEWED and np.unique(standard, return_counts=True)[1].max() < 0.25 * columns.rows:
            values[place], stretch = _shifted_log(standard * np.sign(skew))
            correction, changed = correction + columns.rows * (_MARGIN - stretch), True
    return (replace(columns, values=values), correction) if changed else None


def log_notices(columns: Columns, searched: Columns) -> tuple[Notice, ...]:
    if not (scaled := columns.having(searched.values != columns.values)):
        return ()
    return (Notice("log_scale", f"{listed(scaled)} fitted better on a logarithmic scale.", serious=False),)


def _shifted_log(standard: Floats) -> tuple[Floats, float]:
    """The shift is the one that leaves the values most nearly normal, so the unit and its zero do not matter.

    Also gives the mean log of the slope from the standardised values to the standardised result.
    """
    above = standard - standard.min()

    def stretch(shift: float) -> float:
        logs = np.log(above + shift)
        return -logs.mean() - np.log(logs.std())

    shift = max(np.median(above) * np.logspace(-2, 1, 13), key=stretch)
    return np.log(above + shift), stretch(shift)
