"""Treating rows in order of priority, and the Qini curve of doing so (Yadlowsky et al., 2021)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.estimate.inference import Interval
from core.segments.cate_data import CateData


@dataclass(frozen=True)
class Priority:
    # For each row, the share of the weight that ranks ahead of it, without and with the rows that it ties with.
    ahead: Floats
    through: Floats

    @classmethod
    def by(cls, merit: Floats, weights: Floats) -> "Priority":
        rank = np.unique(-merit, return_inverse=True)[1]
        edges = np.r_[0, np.cumsum(np.bincount(rank, weights))] / weights.sum()
        return cls(edges[rank], edges[rank + 1])

    def top(self, share: float) -> Floats:
        """How much of each row is among the best `share`: 1 or 0, or a fraction where rows tie at the edge."""
        return np.clip((share - self.ahead) / np.maximum(self.through - self.ahead, 1e-300), 0, 1)


def qini_curve(data: CateData, ranking: Priority, rewards: Floats, everybody: float) -> pd.DataFrame:
    """By the share treated, best first: the gain for each row of all, its interval, and a random pick's gain."""
    shares = np.linspace(0, 1, 21)
    curve = interval_frame([data.mean(ranking.top(share) * rewards).interval() for share in shares])
    return curve.assign(share=shares, random=shares * everybody)


def interval_frame(intervals: list[Interval]) -> pd.DataFrame:
    return pd.DataFrame(
        [(one.value, one.low, one.high) for one in intervals], columns=["value", "low", "high"], dtype=float
    )
