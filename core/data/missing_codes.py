"""Numbers that may stand for “missing”: those that people use so, where they do not fit the rest of their column.

The rules are ours. `tests/data/test_missing_codes.py` holds them to planted codes, and to columns without any.
"""

import re

import numpy as np

from core.base.arrays import Floats, Ints

# 99 and 9999.9; surveys' 97, 998 and 888; and the ends of programs' whole numbers.
_FILLER = re.compile(r"-?(9+(\.9+)?|9+[678]|7+|8+|32767|65535|2147483647)|-(32768|2147483648|999\.25)")
_NEAR = 10
_MANY = 10
_FEW = 3


def missing_codes(values: Floats) -> dict[float, int]:
    """Each suspect, with the rows that have it."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) < 3:
        return {}
    below = _apart(-distinct[::-1], counts[::-1], _outer_codes(distinct))
    below = below or _below_zero(distinct, counts)
    above = _apart(distinct[below:], counts[below:], _outer_codes(distinct[below:][::-1]))
    # With a code at the other end, the range that the low ones were held against was far too wide.
    end = len(distinct) - above
    if above and not below:
        below = _apart(-distinct[:end][::-1], counts[:end][::-1], _outer_codes(distinct[:end]))
    suspects = [*range(below), *_heaps(distinct, counts, below, end), *range(end, len(distinct))]
    return {float(distinct[at]): int(counts[at]) for at in suspects}


def _is_filler(value: float) -> bool:
    return bool(_FILLER.fullmatch(f"{value:.15g}"))


def _outer_codes(inwards: Floats) -> int:
    """How many values at this end could be codes. At least two are left to be the column's own."""
    could_be = [_is_filler(value) or value in range(-9, 0) for value in inwards[:-2][:_NEAR].tolist()]
    # A 7 or an 8 is a code only beside a 9.
    return 0 if inwards[0] in (7, 8) else [*could_be, False].index(False)


def _apart(rising: Floats, counts: Ints, most: int) -> int:
    """How many of the last values, `most` at most, lie beyond a gap that the rest of the column does not explain."""
    for size in range(most, 0, -1):
        rest, code, rows = rising[:-size], rising[-size], counts[-size:].sum()
        gap, steps = code - rest[-1], np.diff(rest[-_NEAR - 1 :])
        is_far = gap >= rest[-1] - rest[0] and gap >= 2 * steps.max() and (abs(code) > 9 or rows >= _FEW)
        is_lone_heap = gap >= 8 * steps.mean() and rows >= (_FEW if abs(code) > 9 else _MANY)
        is_off_scale = gap >= 2 * steps.max() and min(rows, counts[-size - 1]) >= _MANY
        if (is_far or is_lone_heap or is_off_scale) and not _are_prices(rest):
            return size
    return 0


def _below_zero(distinct: Floats, counts: Ints) -> int:
    """Such as −1 among counts, where it leaves no gap. A tail that thins out across 0 is not that."""
    size = int(np.searchsorted(distinct, 0))
    if not 0 < size <= min(_outer_codes(distinct), 4) or counts[:size].sum() < _FEW:
        return 0
    rest = distinct[size:]
    is_tail = rest[0] == 0 and rest[1] == 1 and counts[size - 1] <= counts[size] < counts[size + 1]
    is_scale = rest[0] == 0 and rest[-1] < 4 * -distinct[0]
    return 0 if is_tail or is_scale else size


def _heaps(distinct: Floats, counts: Ints, start: int, end: int) -> list[int]:
    """Such as 9999 among incomes that go higher. A heap at the very end is a cap."""
    nines = [sign * (10.0**digits - 1) for digits in range(3, 13) for sign in (1, -1)]
    found = []
    for at in np.flatnonzero(np.isin(distinct, nines) & (counts >= _MANY)).tolist():
        near = [other for other in range(max(at - 5 * _NEAR, start), min(at + 5 * _NEAR, end)) if other != at]
        near = [other for other in near if distinct[other] != 0]
        if start < at < end - 1 and counts[at] > 4 * counts[near].max() and not _are_prices(distinct[near]):
            found.append(at)
    return found


def _are_prices(values: Floats) -> bool:
    """Among 19, 49 and 79, nothing is odd about 199 or 999."""
    return np.mean([f"{value:.15g}".endswith("9") for value in values[-5 * _NEAR :].tolist()]).item() > 0.5
