"""The ways in which an adjusted column may group rows, and which of them confound.

A number may be a code, and a date may matter by the day or by the week. No smooth model learns that, so the models'
residuals are searched for it. The rule is ours; `benchmarks.awkward` holds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.words import counted, quoted
from core.data.dates import dates_from_numbers
from core.learn.encoding import DENSE_LEVELS, is_text
from core.numerics.groups import demeaned, group_sums
from core.numerics.linear import standardised

# The chance of finding a grouping in a table that has none.
FALSE_FIND = 0.01
# In standard errors of the effect.
NEGLIGIBLE_BIAS = 0.25
# A grouping is of use only if this share of the rows has company in its level.
LEAST_COMPANY = 0.2
# A grouping in which most rows are alone costs the answer those rows, so it needs this much more of a z-score.
DEARER = 1.0
# Below this share of the treatment's variance inside the levels, it was given to each level as a whole.
LEAST_WITHIN = 0.1
# For a category. It is low, because a needless correction costs a little precision and a missed one is a bias.
LEAST_LIKENESS = 1.5
FEWEST_CLUSTERS, CLUSTERS_IN_LEVEL = 10, 5
MOST_CROSSED, MOST_FOUND = 4, 5
LONGEST_CODE = 12
_GLANCE = 20_000
# A spreadsheet's count of days, dates like 20240131, and Unix seconds.
_DATES_AS_NUMBERS = ((2e4, 6e4), (1.9e7, 2.1e7), (6e8, 3e9))


@dataclass(frozen=True)
class Grouping:
    name: str
    columns: frozenset[str]
    # In as few bytes as will do, since a wide table has hundreds of groupings.
    _packed: np.ndarray

    @classmethod
    def by(cls, name: str, columns: set[str], labels: pd.Series | Ints) -> "Grouping":
        level = pd.factorize(labels, use_na_sentinel=False)[0]
        return cls(name, frozenset(columns), level.astype(np.min_scalar_type(level.max(initial=0))))

    @property
    def level(self) -> Ints:
        """Each row's, counted from 0."""
        return self._packed.astype(np.intp)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self._packed)

    @property
    def company(self) -> float:
        """The share of the rows that are not alone in their level."""
        sizes = self.sizes
        return float(sizes[sizes > 1].sum() / len(self._packed))

    @property
    def is_usable(self) -> bool:
        return self.company >= LEAST_COMPANY

    def crossed(self, other: "Grouping") -> "Grouping":
        cell = self.level * len(other.sizes) + other.level
        return Grouping.by(f"{self.name} and {other.name}", {*self.columns, *other.columns}, cell)

    def lies_within(self, other: "Grouping") -> bool:
        return len(self.crossed(other).sizes) == len(self.sizes)

    def spans(self, clusters: Ints) -> bool:
        """Whether most rows' levels hold several clusters to compare."""
        cells = np.unique(self.level * (clusters.max() + 1) + clusters)
        return bool(np.median(np.bincount(cells // (clusters.max() + 1))[self.level]) >= CLUSTERS_IN_LEVEL)

    def as_clusters(self) -> Notice:
        text = (
            f"Rows that share their {quoted(self.name)} nearly always share their treatment, so the interval counts "
            f"them as {counted(len(self.sizes), 'group')}, not as {counted(len(self.level), 'separate row')}."
        )
        return Notice("grouped", text, False)

    def demeaned(self, values: Floats) -> Floats:
        return demeaned(values, self.level)

    def share_within(self, values: Floats) -> float:
        """The share of the variance that lies inside the levels, as analysis of variance estimates it."""
        return float((self.demeaned(values) ** 2).sum() / (len(values) - len(self.sizes)) / values.var())

    def likeness(self, one: Floats, other: Floats) -> tuple[float, float]:
        """The covariance of two standardised values between different rows of a level, and its standard error."""

        level = self.level

        def total(values: Floats) -> Floats:
            return group_sums(values, level)

        partners, both = np.maximum(self.sizes - 1, 1), one * other
        products = total(one) * total(other) - total(both)
        variances = total(one**2) * total(other**2) + total(both) ** 2 - 2 * total(both**2)
        error = np.sqrt(max((variances / partners**2).sum(), 1e-12))
        return float((products / partners).sum() / len(one)), float(error / len(one))

    def z_score(self, values: Floats) -> float:
        """How far beyond chance the rows of a level resemble each other."""
        likeness, error = self.likeness(standardised(values), standardised(values))
        return likeness / error


def groupings_of(covariates: pd.DataFrame, fewest_levels: int = 3) -> list[Grouping]:
    each = (
        Grouping.by(name, {str(source)}, labels)
        for source, column in covariates.items()
        for name, labels in _ways(column)
    )
    return [grouping for grouping in each if grouping.is_usable and len(grouping.sizes) >= fewest_levels]


def _ways(column: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    if pd.api.types.is_datetime64_any_dtype(column):
        ways = _by_calendar(column.dt.tz_localize(None))
    elif pd.api.types.is_numeric_dtype(column):
        ways = _by_digits(column)
    else:
        ways = _by_letters(column)
        if not is_text(column):
            yield str(column.name), column
    yield from ((f"{column.name} ({part})", labels) for part, labels in ways)


def _by_calendar(moment: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    yield "day", (day := moment.dt.normalize())
    yield "week", moment.dt.to_period("W")
    yield "month", moment.dt.to_period("M")
    yield "weekday", moment.dt.day_of_week
    yield "day of the month", moment.dt.day
    yield "month of the year", moment.dt.month
    yield "day of the year", 31 * moment.dt.month + moment.dt.day
    if (moment > day).any():
        yield from {"moment": moment, "hour": moment.dt.floor("h"), "hour of the day": moment.dt.hour}.items()


def _by_digits(column: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """The first digits of a postcode or a diagnosis often name a wider group, and a number may be a date."""
    glance = column.iloc[:: len(column) // _GLANCE + 1].dropna()
    if glance.duplicated().any():
        yield "as a code", column
    if glance.empty or not np.allclose(glance, glance.round(2), rtol=0, atol=1e-9):
        return
    whole = bool((glance % 1 == 0).all())
    for dropped in range(int(whole), int(np.log10(max(glance.max() - glance.min(), 1)))):
        yield f"first digits, less {dropped}" if dropped else "whole part", column // 10**dropped
    if whole and any(glance.between(*span).all() for span in _DATES_AS_NUMBERS):
        yield from _by_calendar(pd.Series(dates_from_numbers(column.to_numpy(float))))


def _by_letters(column: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """Short labels such as 02134 or A17-220 are codes too, whose beginnings may name a wider group."""
    code, labels = pd.factorize(column, use_na_sentinel=False)
    written = pd.Series(labels.astype(str))
    if len(labels) > DENSE_LEVELS and (longest := written.str.len().max()) <= LONGEST_CODE:
        for length in range(1, min(int(longest), 6)):
            beginning = pd.factorize(written.str[:length], use_na_sentinel=False)[0]
            if beginning.max() + 1 <= len(labels) / 2:
                yield f"first {counted(length, 'character')}", pd.Series(beginning[code])


def assigned_by(groupings: list[Grouping], treatment: Floats) -> Grouping | None:
    """The coarsest grouping whose levels each got one treatment. Its rows are not independent."""
    whole = [
        grouping
        for grouping in groupings
        if len(grouping.sizes) >= FEWEST_CLUSTERS
        and grouping.z_score(treatment) > 3
        and grouping.share_within(treatment) < LEAST_WITHIN
    ]
    return min(whole, key=lambda grouping: len(grouping.sizes), default=None)


def large_categories(groupings: list[Grouping], given: Floats, outcome: Floats) -> list[Grouping]:
    """The categories that the models would shrink, and with which the outcome and a column of `given` both vary."""
    return [
        grouping
        for grouping in groupings
        if grouping.name in grouping.columns
        and len(grouping.sizes) > DENSE_LEVELS
        and grouping.z_score(outcome) > LEAST_LIKENESS
        and any(
            grouping.z_score(values) > LEAST_LIKENESS and grouping.share_within(values) > 1e-9 for values in given.T
        )
    ]


def whole_clusters(clusters: Ints | None, treatment: Floats) -> Ints | None:
    """The clusters, if each got one treatment."""
    if clusters is None:
        return None
    return clusters if np.allclose(demeaned(treatment, clusters), 0) else None


def confounding(
    groupings: list[Grouping], treatment: Floats, outcome: Floats, units: Ints | None = None
) -> list[Grouping]:
    """Those along which the residuals of the treatment and the outcome are still alike, the clearest first.

    `units` each got one treatment. Their rows are alike by nature, and cannot be compared with each other.
    """
    from scipy.special import ndtri

    def allows_comparing(grouping: Grouping) -> bool:
        return grouping.is_usable and (units is None or grouping.spans(units))

    found: list[Grouping] = []
    groupings = list(filter(allows_comparing, groupings))
    while groupings and len(found) < MOST_FOUND:
        one, other = standardised(treatment), standardised(outcome)
        ranked = sorted(((_evidence(each, one, other), each) for each in groupings), key=lambda pair: -pair[0])
        leading: dict[frozenset[str], Grouping] = {}
        for _, each in ranked:
            leading.setdefault(each.columns, each)
        cells = [first.crossed(second) for first, second in combinations([*leading.values()][:MOST_CROSSED], 2)]
        cells = [each for each in cells if allows_comparing(each) and not any(done.lies_within(each) for done in found)]
        ranked += [(_evidence(each, one, other), each) for each in cells]
        evidence, best = max(ranked, key=lambda pair: pair[0])
        if evidence < -ndtri(FALSE_FIND / 2 / len(ranked)):
            break
        found = [*(each for each in found if not best.lies_within(each)), best]
        groupings = [each for each in groupings if each is not best]
        treatment, outcome = best.demeaned(treatment), best.demeaned(outcome)
    return found


def _evidence(grouping: Grouping, treatment: Floats, outcome: Floats) -> float:
    """A z-score; 0 where the bias cannot matter, or where the levels leave nothing to compare."""
    shared, error = grouping.likeness(treatment, outcome)
    if (abs(shared) + error) * np.sqrt(len(outcome)) < NEGLIGIBLE_BIAS:
        return 0
    if grouping.share_within(treatment) < LEAST_WITHIN:
        return 0
    return max(abs(shared) / error, grouping.z_score(outcome)) - DEARER * (grouping.company < 0.5)
