"""Wild rows, and logarithms for long tails. The rules are ours; `tests/discover/` holds them."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.words import counted, listed
from core.discover.columns import Columns

_SKEWED, _SKEWED_SERIES = 1.5, 0.3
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


def logged(columns: Columns, watched: Flags | None = None, growing: bool = False) -> tuple[Columns, Floats] | None:
    """The columns with long tails drawn in, and what to add to each one's cost, for each row, to compare the two.

    Only `watched` cells count. Series that may be `growing` need less skew, since their seasons grow with them.
    """
    values, corrections = columns.values.copy(), np.zeros(len(columns.names))
    watched = np.ones(values.shape, bool) if watched is None else watched
    for place in np.flatnonzero(~columns.discrete & watched.any(axis=1)):
        standard = (values[place] - values[place].mean()) / values[place].std()
        skew = np.mean(standard * standard * standard)
        skewed = abs(skew) > _SKEWED or (growing and skew > _SKEWED_SERIES)
        if skewed and np.unique(standard, return_counts=True)[1].max() < 0.25 * columns.rows:
            values[place] = _shifted_log(standard * np.sign(skew))
            corrections[place] = _MARGIN - _stretch(values[place], watched[place])
    return (replace(columns, values=values), corrections) if corrections.any() else None


def log_notices(columns: Columns, searched: Columns) -> tuple[Notice, ...]:
    if not (scaled := columns.having(searched.values != columns.values)):
        return ()
    return (Notice("log_scale", f"{listed(scaled)} fitted better on a logarithmic scale.", serious=False),)


def _shifted_log(standard: Floats) -> Floats:
    """The shift is the one that leaves the values most nearly normal, so the unit and its zero do not matter."""
    above = standard - standard.min()
    return max((np.log(above + shift) for shift in np.median(above) * np.logspace(-2, 1, 13)), key=_stretch)


def _stretch(logs: Floats, rows: Flags | slice = slice(None)) -> float:
    """The mean log of the slope from the standardised values to their standardised logarithms."""
    return -logs[rows].mean() - np.log(logs.std())
