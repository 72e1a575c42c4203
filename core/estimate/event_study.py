"""An event study: the effect on the treated (ATT) in each period since their start, and the test of a pre-trend.

The periods are averaged by how much was treated in each, the "simple" aggregation of Callaway and Sant'Anna (2021).
The pre-trend test is ours, and `tests/designs/` holds it to drifting and to sound panels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.estimate.inference import Interval, Quantity, bonferroni

# With fewer treated units than this, their own spread says too little, and placebos give the errors.
FEW_TREATED = 10


@dataclass(frozen=True)
class EventStudy:
    # Event time: 0 is the first treated period.
    since: Ints
    effects: Sequence[Quantity]
    # How many treated units stand behind each effect, and their total weight: for a ratio, its denominator.
    counts: Floats
    weights: Floats
    # The event time, or the average of those, that the effects are measured from.
    origin: float = -1

    @property
    def treated_weights(self) -> Floats:
        return self.weights * (self.since >= 0)

    @property
    def is_well_seen(self) -> Flags:
        """A period that only a few of the treated reach is too rough to be judged alone."""
        return self.counts >= min(FEW_TREATED, self.counts.max())

    @property
    def att(self) -> Quantity:
        return self._combined(self.treated_weights / self.treated_weights.sum())

    @property
    def pre_trend(self) -> Interval | None:
        """How much the gap grew each period before the treatment."""
        weights = self.weights * (self.since < 0)
        if np.count_nonzero(weights) < 2:
            return None
        centred = self.since - np.average(self.since, weights=weights)
        return self._combined(weights * centred / (weights @ centred**2)).interval()

    @property
    def pre_trend_p(self) -> float:
        """Against parallel trends: a steady drift, or any one lead far out. NaN without two earlier periods."""
        if (drift := self.pre_trend) is None:
            return math.nan
        se = np.array([effect.se for effect in self.effects])
        tested = (self.since < 0) & (se > 1e-9 * se.max()) & self.is_well_seen
        leads = bonferroni([self.effects[at].interval().p_value for at in np.flatnonzero(tested).tolist()])
        return min(bonferroni([drift.p_value, min(leads, default=1)]))

    def table(self) -> pd.DataFrame:
        each = [effect.interval() for effect in self.effects]
        parts = (effect * weight for effect, weight in zip(self.effects, self.treated_weights, strict=True))
        totals = [total.interval() for total in accumulate(parts)]
        return pd.DataFrame(
            [
                (since, it.value, it.se, it.low, it.high, total.value, total.low, total.high)
                for since, it, total in zip(self.since, each, totals, strict=True)
            ],
            columns=["since", "effect", "se", "low", "high", "cumulative", "cumulative_low", "cumulative_high"],
        )

    def _combined(self, multipliers: Floats) -> Quantity:
        first, *rest = (self.effects[at] * multipliers[at] for at in np.flatnonzero(multipliers).tolist())
        return sum(rest, first)
