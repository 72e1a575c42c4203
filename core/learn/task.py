"""One thing to predict, in the form that every model in the blend reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Flags, Floats, Ints

# From values and an arm (or each row's arm) to predictions; log odds for a binary target.
Model = Callable[[Floats, Ints | int], Floats]
# Of a sample of the rows: what it keeps for a rare arm or event.
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Task:
    values: Floats
    # 0 or 1 if `binary`, and otherwise standardised.
    target: Floats
    binary: bool
    weights: Floats
    # Each row's arm, from 0, and the number of arms. Without arms, every row is in the only one.
    arm: Ints
    arms: int
    clusters: Ints | None
    seed: int

    def __len__(self) -> int:
        return len(self.target)

    @property
    def strata(self) -> Ints:
        return 2 * self.arm + (self.target.astype(int) if self.binary else 0)

    def take(self, rows: Ints) -> "Task":
        clusters = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        taken = {name: getattr(self, name)[rows] for name in ("target", "weights", "arm")}
        return replace(self, values=self.values.T.take(rows, axis=1).T, clusters=clusters, **taken)

    def at_most(self, limit: int, among: Flags | None = None) -> "Task":
        """About `limit` of the rows at most. A rare arm or event is kept whole, and events are reweighted to match."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= limit:
            return self.take(rows)
        stratum = self.strata[rows]
        inclusion = np.clip(LEAST_SHARE * limit / np.maximum(np.bincount(stratum), 1), limit / len(rows), 1)[stratum]
        drawn = np.random.default_rng(self.seed).random(len(rows)) < inclusion
        part = self.take(rows[drawn])
        weights = part.weights / inclusion[drawn] if self.binary else part.weights
        return replace(part, weights=weights * (self.weights.mean() / weights.mean()))

    def with_arm(self, values: Floats, arm: Ints | int) -> Floats:
        """The values, then an indicator for each arm but the first."""
        indicators = np.broadcast_to(arm, len(values))[:, None] == np.arange(1, self.arms)
        return side_by_side([values, indicators])


def side_by_side(blocks: Sequence[Floats]) -> Floats:
    """In single precision, with each column in one piece: the models work column by column."""
    joined = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), np.float32, "F")
    return np.concatenate(blocks, axis=1, out=joined)
