"""Groups of rows that are alike in the adjusted columns. The rule is ours; `benchmarks.leftover` holds it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.words import quoted
from core.learn.encoding import is_text

# A column's order is cut into this many bands, into runs of this many rows, and for a pair into this many bands.
BANDS, NEIGHBOURS, PAIRED_BANDS = 12, 20, 5
# Values are worth grouping by if no more than this share of the rows brings a new one.
MOST_DISTINCT = 0.85
PAIRS = 3


@dataclass(frozen=True)
class Likeness:
    # Completes "rows with …".
    words: str
    # Counted from 0. Some numbers may go unused.
    group: Ints


@dataclass(frozen=True)
class _Ranked:
    name: str
    # How many rows have a lower value. Equal values share their rank, and blanks come last.
    rank: Ints
    known: int
    distinct: int
    is_ordered: bool

    @classmethod
    def of(cls, name: str, values: Floats, is_ordered: bool = True) -> "_Ranked":
        values = np.where(np.isnan(values), np.inf, values)
        order = np.argsort(values)
        ranked, rank = values[order], np.empty(len(values), np.intp)
        is_new = np.r_[True, ranked[1:] != ranked[:-1]]
        rank[order] = np.maximum.accumulate(np.arange(len(values)) * is_new)
        return cls(name, rank, int(np.searchsorted(ranked, np.inf)), int(is_new.sum()), is_ordered)

    def bands(self, count: int) -> Ints:
        """Blanks get a band of their own."""
        if self.distinct <= count or not self.is_ordered:
            return pd.factorize(self.rank)[0]
        return self.rank * count // self.known


def likenesses(covariates: pd.DataFrame, one: Floats, other: Floats) -> Iterator[Likeness]:
    """Of all pairs of columns, only those whose product goes most with both `one` and `other`."""
    rows = len(covariates)
    columns = [column for column in _columns(covariates) if column.distinct > 1]
    for column in columns:
        if column.distinct <= MOST_DISTINCT * rows:
            yield Likeness(f"the same {column.name}", column.rank)
        for count, near in ((BANDS, "a similar"), (rows // NEIGHBOURS, "nearly the same")):
            if column.is_ordered and column.distinct > 2 * count >= 2 * BANDS:
                yield Likeness(f"{near} {column.name}", column.bands(count))
    for first, second in _likeliest_pairs(columns, one, other):
        across = second.bands(PAIRED_BANDS)
        cells = pd.factorize(first.bands(PAIRED_BANDS) * (across.max() + 1) + across)[0]
        yield Likeness(f"a similar {first.name} and {second.name} at once", cells)


def _columns(covariates: pd.DataFrame) -> Iterator[_Ranked]:
    blanks = np.zeros(len(covariates))
    for label, column in covariates.items():
        name, is_date = quoted(label), pd.api.types.is_datetime64_any_dtype(column)
        if isinstance(column.dtype, pd.CategoricalDtype) or is_text(column):
            whole = _Ranked.of(name, pd.factorize(column, sort=True)[0].astype(float), is_ordered=False)
        elif is_date:
            whole = _Ranked.of(name, (column - column.min()).dt.total_seconds().to_numpy(float))
        else:
            whole = _Ranked.of(name, column.to_numpy(float))
        yield from (whole, *(_calendar(name, column) if is_date else ()))
        blanks += whole.rank >= whole.known
    if blanks.max() > 1:
        yield _Ranked.of("number of blanks", blanks)


def _calendar(name: str, dates: pd.Series) -> Iterator[_Ranked]:
    day, hour = 31 * dates.dt.month + dates.dt.day, dates.dt.hour
    parts = {"weekday": dates.dt.day_of_week, "day of the month": dates.dt.day, "time of year": day}
    if hour.max() > 0:
        parts |= {"hour": hour, "day": 372 * dates.dt.year + day}
    for part, values in parts.items():
        yield _Ranked.of(f"{part} in {name}", values.to_numpy(float))


def _likeliest_pairs(columns: list[_Ranked], one: Floats, other: Floats) -> list[tuple[_Ranked, _Ranked]]:
    if len(columns) < 2:
        return []
    ranks = np.array([column.rank for column in columns], np.float32)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True)
    with_one, with_other = ((ranks * (it / np.linalg.norm(it)).astype(np.float32)) @ ranks.T for it in (one, other))
    firsts, seconds = np.triu_indices(len(columns), 1)
    strongest = np.argsort(-np.abs(with_one * with_other)[firsts, seconds], kind="stable")[:PAIRS]
    return [(columns[firsts[at]], columns[seconds[at]]) for at in strongest]
