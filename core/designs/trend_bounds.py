"""The effect if trends are not quite parallel: the relative magnitudes of Rambachan and Roth (2023).

From one period to the next after the start, the gap may move by up to a multiple of its largest such move before.
The bounds are theirs, and the tests hold them to `diff-diff`. The interval is a union: whichever earlier move was truly
the largest, the bound that it gives is a plain sum of estimates, and that sum's interval is among those joined.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.base.arrays import Floats
from core.estimate.event_study import EventStudy
from core.estimate.inference import Interval


@dataclass(frozen=True)
class TrendBounds:
    effect: float
    variance: float
    # For each earlier move, either way: the bias if it came in every later period, its variance, and its covariance
    # with the effect.
    biases: Floats
    variances: Floats
    covariances: Floats
    # In standard errors, to an end of an interval.
    reach: float

    @classmethod
    def of(cls, study: EventStudy) -> "TrendBounds | None":
        """None without two earlier periods in a row, or if the effects are not measured from the last of them."""
        earlier = np.flatnonzero((study.since < 0) & study.is_well_seen).tolist()
        pairs = [(a, b) for a, b in pairwise(earlier) if study.since[b] == study.since[a] + 1]
        if not pairs or study.origin != -1:
            return None
        att, elapsed = study.att, float(np.average(study.since + 1, weights=study.treated_weights))
        moves = [(study.effects[b] - study.effects[a]) * (side * elapsed) for a, b in pairs for side in (-1, 1)]
        own = att.contributions()
        figures = np.array([(move.value, move.se**2, move.contributions() @ own) for move in moves]).T
        return cls(att.value, att.se**2, figures[0], figures[1], figures[2], Interval.around(0, 1, att.freedom()).high)

    def interval(self, multiple: float) -> Interval:
        ends = self.effect + multiple * self.biases
        variances = self.variance + 2 * multiple * self.covariances + multiple**2 * self.variances
        margins = self.reach * np.sqrt(np.maximum(variances, 0))
        return Interval(self.effect, math.nan, float((ends - margins).min()), float((ends + margins).max()))

    @property
    def breakdown(self) -> float:
        """The least multiple that leaves no clear effect. Infinite if the gap never moved."""
        from scipy.optimize import brentq

        def clearance(multiple: float) -> float:
            return max((it := self.interval(multiple)).low, -it.high)

        if clearance(0) <= 0:
            return 0
        return float(brentq(clearance, 0, 1e6)) if clearance(1e6) < 0 else math.inf
