"""Is a table a cross-tabulation, with one row for each arm in each combination of some columns? The rule is ours."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.data.table import Table

# Shares of the rows: those beside most of the other arms, and those alone in their cell. Chance never gives both.
PAIRED, ALONE = 0.7, 0.9
MOST_ROWS, MOST_ARMS = 20_000, 20


def crossed_by(table: Table, treatment: str, besides: Collection[str | None]) -> tuple[str, ...] | None:
    """Those columns, which are none if each arm has one row. None if the table is no cross-tabulation."""
    frame = table.frame
    if len(frame) > MOST_ROWS or not 1 < frame[treatment].nunique() <= MOST_ARMS:
        return None
    arm = _codes(frame[treatment])
    stratum: Ints = np.zeros_like(arm)
    usable = [name for name in table.kinds if name != treatment and name not in besides and not table.refusal_of(name)]
    found: list[str] = []
    # Labels come first, since a column of small counts can pair rows by chance.
    for name in sorted(usable, key=lambda name: (table.kinds[name] == "number", name)):
        finer = _joined(stratum, _codes(frame[name]))
        if not _are_alone(stratum, arm) and finer.max() > stratum.max() and _are_paired(finer, arm):
            stratum, found = finer, [*found, name]
    return tuple(found) if _are_alone(stratum, arm) and _are_paired(stratum, arm) else None


def tallies(table: Table, treatment: str, outcome: str, size: str) -> tuple[str, ...] | None:
    """The same for a table of frequencies, in which it takes the outcome's value to tell a row's cell."""
    crossed = crossed_by(table, treatment, (size,))
    is_needed = crossed and outcome in crossed and crossed_by(table, treatment, (size, outcome)) is None
    return crossed if is_needed else None


def _are_alone(stratum: Ints, arm: Ints) -> bool:
    return bool(_joined(stratum, arm).max() + 1 >= ALONE * len(arm))


def _are_paired(stratum: Ints, arm: Ints) -> bool:
    first = np.unique(_joined(stratum, arm), return_index=True)[1]
    return bool((np.bincount(stratum[first]) >= max(2, 0.65 * (arm.max() + 1)))[stratum].mean() >= PAIRED)


def _codes(values: pd.Series | Ints) -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _joined(one: Ints, other: Ints) -> Ints:
    return _codes(one * (other.max() + 1) + other)
