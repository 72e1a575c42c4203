"""The treated and the untreated side by side."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.data.kinds import days_of, values_of
from core.data.repeats import FEWEST_UNITS
from core.data.table import Table


@dataclass(frozen=True)
class Difference:
    """One column in the two groups: means, or the shares of the level in which they differ most."""

    name: str
    level: Any
    control: float
    treated: float
    # In standard deviations.
    size: float
    gaps: tuple[float, float]
    gives_away: bool


def differences(table: Table, rows: Ints, treated: Flags, skip: Collection[str], sizes: Floats) -> Iterator[Difference]:
    """`rows` are the source's numbers of the rows to compare, and `sizes` says how many each stands for."""
    positions = table.frame.index.get_indexer(pd.Index(rows))
    for name, kind in table.kinds.items():
        if name in skip or kind == "text" or table.refusal_of(name):
            continue
        values = values_of(table.frame[name])[positions]
        gaps = np.asarray(pd.isna(values))
        shares = float(gaps[~treated].mean()), float(gaps[treated].mean())
        only_in_one = abs(shares[0] - shares[1]) > 0.98
        if max(shares) == 1:
            yield Difference(name, None, np.nan, np.nan, np.nan, shares, only_in_one)
        elif isinstance(values, pd.Categorical):
            level, control, share, size, told = _of_labels(values[~gaps], treated[~gaps], sizes[~gaps])
            yield Difference(name, level, control, share, size, shares, told or only_in_one)
        else:
            numbers = (days_of(values) if kind == "date" else values)[~gaps]
            first, second = numbers[~treated[~gaps]], numbers[treated[~gaps]]
            (control, one), (mean, other) = (
                _moments(first, sizes[~gaps & ~treated]),
                _moments(second, sizes[~gaps & treated]),
            )
            size = _standardised(mean - control, one + other)
            yield Difference(name, None, control, mean, size, shares, _apart(first, second) or only_in_one)


def _moments(values: Floats, sizes: Floats) -> tuple[float, float]:
    mean = float(np.average(values, weights=sizes))
    return mean, float(np.average((values - mean) ** 2, weights=sizes))


def _of_labels(values: pd.Categorical, treated: Flags, sizes: Floats) -> tuple[Any, float, float, float, bool]:
    counts = np.array(
        [np.bincount(values.codes[side], sizes[side], minlength=len(values.categories)) for side in (~treated, treated)]
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    at = 1 if shares.shape[1] == 2 else int(np.abs(shares[1] - shares[0]).argmax())
    control, share = shares[:, at]
    told = shares.min(axis=0).sum() < 0.02 and shares.shape[1] < FEWEST_UNITS
    size = _standardised(share - control, control * (1 - control) + share * (1 - share))
    return values.categories[at], float(control), float(share), size, bool(told)


def _standardised(difference: float, variances: float) -> float:
    return float(difference / np.sqrt(variances / 2)) if variances else np.nan if difference else 0.0


def _apart(first: Floats, second: Floats) -> bool:
    (low, high), (other_low, other_high) = (np.quantile(side, [0.01, 0.99]) for side in (first, second))
    return min(len(first), len(second)) >= 5 and bool(high < other_low or other_high < low)
