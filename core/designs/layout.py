"""The rows of a design, arranged: units by periods, or along the column that has the cutoff."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.estimate.sample import Sample
from core.numerics.groups import group_means
from core.question.question import Question


@dataclass(frozen=True)
class Rows:
    question: Question
    # The source's numbers of the rows used.
    rows: Ints
    arms: tuple[str, ...]
    # The level that counts as 1, for a yes/no outcome.
    outcome_level: str | None
    notices: tuple[Notice, ...]
    left_out: Mapping[str, int]


@dataclass(frozen=True)
class Members:
    """The rows behind a panel of two groups, whose cells are averages of different rows in each period."""

    group: Ints
    period: Ints
    # What is measured is the total of the first over the total of the second.
    outcome: Floats
    weights: Floats
    covariates: Floats
    clusters: Ints | None


@dataclass(frozen=True)
class Arranged:
    about: Rows

    @property
    def question(self) -> Question:
        return self.about.question


@dataclass(frozen=True)
class Panel(Arranged):
    units: np.ndarray
    periods: np.ndarray
    # Units by periods, with NaN for gaps.
    outcome: Floats
    # Of each cell's rate, and 1 for a plain outcome. 0 for gaps.
    denominators: Floats
    # Each unit's first treated period; the number of periods if it has none.
    start: Ints
    # Units by columns, as first seen. For one series: periods by columns.
    covariates: Floats
    # Counted from 0 without gaps.
    clusters: Ints
    members: Members | None = None

    @property
    def treated(self) -> Flags:
        return self.start < len(self.periods)

    @property
    def treated_units(self) -> tuple[str, ...]:
        return tuple(self.units[self.treated].tolist())

    @property
    def on(self) -> Flags:
        return np.arange(len(self.periods)) >= self.start[:, None]

    @property
    def complete(self) -> Flags:
        return np.isnan(self.outcome).sum(axis=1) == 0

    @property
    def starts(self) -> Ints:
        return np.unique(self.start[self.treated])

    @cached_property
    def weights(self) -> Floats:
        """What each cell counts for: its unit's usual denominator, times how busy the period was for all units.

        A cell's own would count the days on which stray visits dilute a rate for most, and pass that off as an effect.
        The rule is ours; `stray_visits` in the tests holds it. The treated cells keep their total.
        """
        seen = self.denominators > 0
        logs = np.log(np.where(seen, self.denominators, 1))
        usual = np.exp(logs.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
        weights = seen * usual * (self.denominators / usual).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        treated = weights[self.on].sum()
        return weights * self.denominators[self.on].sum() / treated if treated else weights

    @property
    def sizes(self) -> Floats:
        """Each unit's usual weight."""
        return self.weights.sum(axis=1) / np.maximum(np.count_nonzero(self.weights, axis=1), 1)

    @property
    def treated_count(self) -> int:
        """Independent ones: units of one cluster count once, and units of unequal size as fewer."""
        return round(float(effective_count(group_means(self.sizes[self.treated], self.clusters[self.treated]))))

    def pooled(self, units: Flags) -> Floats:
        """These units as one series, with a gap wherever any of them has one."""
        return (self.outcome[units] * self.weights[units]).sum(axis=0) / self.weights[units].sum(axis=0)

    def earlier(self, by: int) -> "Panel":
        """The untreated periods alone, as if each unit had started this much sooner."""
        end = int(self.starts[-1])
        outcome, below = np.where(self.on, np.nan, self.outcome)[:, :end], (self.denominators * ~self.on)[:, :end]
        start = np.where(self.treated, self.start - by, end)
        covariates = self.covariates if len(self.units) > 1 else self.covariates[:end]
        periods = self.periods[:end]
        return replace(self, periods=periods, outcome=outcome, denominators=below, start=start, covariates=covariates)


@dataclass(frozen=True)
class Cutoff(Arranged):
    at: float
    # From the cutoff.
    distance: Floats
    above: Flags
    treatment: Floats
    # What is measured is the total of the first over the total of the second, whose mean is 1.
    outcome: Floats
    weights: Floats
    covariates: pd.DataFrame
    clusters: Ints | None
    # Where follow-up stops early: the sample whose outcome makes up for that.
    restated: Sample | None = None

    @property
    def is_sharp(self) -> bool:
        return len(np.unique(self.treatment == self.above)) == 1


Layout = Panel | Cutoff


def effective_count(weights: Floats) -> Floats:
    """Kish's effective sample size, of each column."""
    return weights.sum(axis=0) ** 2 / np.maximum((weights**2).sum(axis=0), 1e-300)
