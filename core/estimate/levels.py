"""Compares rows within the levels of a grouping that confounds, such as a shop, a customer or a day.

With few rows in a level, both models would shrink its effect towards 0. Their errors then point the same way, and
more levels do not lessen the bias. The mean of a level's other rows is noisier, but it is not shrunk.
The rule, leave-one-out fixed effects, is ours; `benchmarks.awkward` holds it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import listed
from core.estimate.groupings import Grouping
from core.learn.encoding import DENSE_LEVELS
from core.numerics.groups import group_means, indicators, leave_one_out_sums
from core.numerics.linear import fit_linear, with_intercept

# Rows in a level.
SMALL = 20
_SWEEPS = 10


@dataclass(frozen=True)
class Levels:
    # Each row's level, by the name of the grouping.
    codes: Mapping[str, Ints]

    @classmethod
    def of(cls, groupings: Sequence[Grouping]) -> "Levels | None":
        return cls({grouping.name: grouping.level for grouping in groupings}) if groupings else None

    def weighted(self, weights: Floats) -> Floats:
        """A row that is alone in its level has nothing to be compared with, so it counts for next to nothing."""
        compared = is_compared(weights)
        alone = np.any([np.bincount(level, compared)[level] <= 1 for level in self.codes.values()], axis=0)
        weights = np.where(alone, 1e-6 * weights, weights)
        return weights / weights.mean()

    @property
    def notices(self) -> tuple[Notice, ...]:
        if (share := float(self._alone.mean())) < 0.01:
            return ()
        text = (
            f"{percent(share)} of the rows share their {listed(self.codes, last='or')} with no other row. They cannot "
            "be compared like with like, so the answer is for the rest. To include them, adjust for a wider grouping."
        )
        return (Notice("alone", text, share > 0.2),)

    @cached_property
    def clusters(self) -> Ints | None:
        """The rows of a small level enter each other's predictions, so their errors are not independent."""
        finest = max(self.codes.values(), key=np.max)
        return finest if len(finest) < SMALL * (finest.max() + 1) else None

    @property
    def _alone(self) -> Flags:
        return np.any([np.bincount(level)[level] == 1 for level in self.codes.values()], axis=0)

    def commonest_only(self, covariates: pd.DataFrame) -> pd.DataFrame:
        """Adds the large levels. What a model learnt of a small one from other rows would distort `explain`."""
        large = {name: _largest(level) for name, level in self.codes.items()}
        return covariates.assign(**large)

    def indicators(self) -> Any:
        """A SciPy CSR matrix with a column for each level."""
        return indicators(*self.codes.values())

    def uptake(self, given: Floats, weights: Floats) -> Floats:
        """For each grouping, how much more of the treatment than usual each row's level got."""
        shares = np.column_stack([group_means(given, level, weights)[level] for level in self.codes.values()])
        return shares - np.average(shares, axis=0, weights=weights)

    def corrections(self, left: Floats, given: Floats, weights: Floats) -> Floats:
        """What to add to each row's expected outcome under each arm. `given` flags every arm but control."""
        # The effect may be larger where more were treated, which decides how the levels' effects average out.
        modifiers = with_intercept(self.uptake(given[:, 0], weights))
        crossed = (given[:, :, None] * modifiers[:, None, :]).reshape(len(left), -1)
        slopes, shifts = self.explain(left, crossed, weights)
        effects = np.column_stack([np.zeros(len(left)), modifiers @ slopes.reshape(given.shape[1], -1).T])
        return effects + shifts[:, None]

    def explain(self, left: Floats, given: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Splits what a model left over into slopes on the columns of `given`, and a shift for each row's levels."""
        columns, groupings = np.column_stack([left, given]), list(self.codes.values())
        fitted = np.zeros((len(groupings), *columns.shape))
        for _ in range(_SWEEPS if len(groupings) > 1 else 1):
            for at, level in enumerate(groupings):
                rest = columns - fitted.sum(axis=0) + fitted[at]
                fitted[at] = group_means(rest, level, weights)[level]
        within = columns - fitted.sum(axis=0)
        slopes = fit_linear(within[:, 1:], within[:, 0], weights).coefficients
        net = np.r_[1, -slopes]
        shifts = [
            _of_others((within + own) @ net, level, weights) for own, level in zip(fitted, groupings, strict=True)
        ]
        return slopes, np.sum(shifts, axis=0)


def is_compared(weights: Floats) -> Flags:
    """A row that has no like to be compared with keeps its place, with next to no weight."""
    return weights > 1e-4 * weights.mean()


def _largest(level: Ints) -> pd.Categorical:
    large = np.flatnonzero(np.bincount(level) >= len(level) / DENSE_LEVELS / 1.5)
    return pd.Categorical(np.where(np.isin(level, large), level, -1))


def _of_others(values: Floats, level: Ints, weights: Floats) -> Floats:
    """The mean of the other rows in each row's level; 0 for a row that is alone."""
    total, others = leave_one_out_sums(weights * values, level), leave_one_out_sums(weights, level)
    return np.divide(total, others, out=np.zeros(len(level)), where=others > 1e-9)
