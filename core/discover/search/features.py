"""Each column as a block of uncorrelated features: the straight line first, then ever finer curves."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.discover.columns import Columns

WAVES = 8
_CHUNK = 4096
_MOST_COVARIANCES = 2e7


@dataclass(frozen=True)
class FeatureBlocks:
    # [feature, row], in single precision. The last feature is a constant.
    values: Floats
    start: Ints
    line: Ints
    widest: Ints
    response: Ints
    # Numbers with so many ties that the shape of their noise says nothing about direction.
    coarse: Flags
    # [column, row]: whether the value was set by hand.
    by_hand: Flags

    def covariances(self, counts: Ints | None = None) -> Floats:
        """With each row taken `counts` times: over all rows, then for each column that was set, over its others."""
        counts = np.ones(self.values.shape[1], int) if counts is None else counts
        whole = self._products(counts)
        totals = np.array([whole, *(whole - self._products(counts * own) for own in self.by_hand if own.any())])
        totals /= np.maximum(totals[:, -1:, -1:], 1)
        return totals - totals[:, -1, :, None] * totals[:, -1, None, :]

    def _products(self, counts: Ints) -> Floats:
        total, weights, rows = np.zeros((len(self.values),) * 2), np.sqrt(counts), np.flatnonzero(counts)
        for taken in np.array_split(rows, len(rows) // _CHUNK + 1):
            chunk = self.values.take(taken, axis=1) * weights[taken]
            total += chunk @ chunk.T
        return total

    def curved_only(self, curved: Flags) -> tuple["FeatureBlocks", Flags]:
        """Without the curves of the other columns, which makes every later step cheaper. Also says which were kept."""
        widest = np.where(curved, self.widest, self.line)
        kept = np.zeros(len(self.values), bool)
        for start, width in zip(self.start, widest, strict=True):
            kept[start : start + width] = True
        kept[self.response] = kept[-1] = True
        place = np.cumsum(kept) - 1
        fewer = replace(
            self, values=self.values[kept], start=place[self.start], widest=widest, response=place[self.response]
        )
        return fewer, kept


def features_of(columns: Columns, by_hand: Flags, rng: np.random.Generator) -> FeatureBlocks:
    blocks: list[Floats] = []
    layout, start = [], 0
    # Few rows cannot pay for fine curves, nor can memory when many columns were set by hand.
    room = int(np.sqrt(_MOST_COVARIANCES / (1 + by_hand.any(axis=1).sum())) / len(columns.names))
    waves = min(WAVES, columns.rows // 25, max(room, 1) - 2)
    for values, levels in zip(columns.values, columns.levels, strict=True):
        if levels:
            block = _uncorrelated((values == np.arange(1, levels)[:, None]).astype(float))
            layout.append((start, levels - 1, levels - 1, start, False))
        else:
            block, widest, coarse = _number(values, waves, rng)
            layout.append((start, 1, widest, start + widest if len(block) > widest else start, coarse))
        blocks.append(block.astype(np.float32))
        start += len(block)
    starts, line, widths, response, flags = map(np.array, zip(*layout, strict=True))
    stacked = np.concatenate([*blocks, np.ones((1, columns.rows), np.float32)])
    return FeatureBlocks(stacked, starts, line, widths, response, flags, by_hand)


def _number(values: Floats, waves: int, rng: np.random.Generator) -> tuple[Floats, int, bool]:
    rows, spread = len(values), values.std()
    standard = (values - values.mean()) / spread
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / rows
    low, high = distinct[np.searchsorted(ranks, 0.002)], distinct[np.searchsorted(ranks, 0.998) - 1]
    # Halfway between rank and value: fine where rows are dense, yet not blind in the tails.
    spaced = np.clip((distinct - low) / (high - low), 0, 1) if high > low else ranks
    wave = np.cos(np.pi / 2 * (ranks + spaced))[which]
    raw = [standard, np.clip(standard, -6, 6) ** 2, wave, 2 * wave * wave - 1]
    while len(raw) < waves + 2:
        raw.append(2 * wave * raw[-1] - raw[-2])
    block = _uncorrelated(np.array(raw[: min(waves + 2, len(distinct) - 1)]))
    coarse = len(distinct) <= 10 or counts.max() > 0.25 * rows
    if coarse or counts.max() < max(3, 0.02 * rows):
        return block, len(block), coarse
    # Rounded values would pass for sharply non-normal noise, so for judging that, each is spread over its step.
    steps = np.diff(distinct) / spread
    step = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf)).clip(max=np.median(steps))
    return np.vstack([block, standard + step[which] * rng.uniform(-0.5, 0.5, rows)]), len(block), coarse


def _uncorrelated(block: Floats) -> Floats:
    """Each feature less what the earlier ones explain, so that any first few span what they did before."""
    block = block - block.mean(axis=1, keepdims=True)
    covariances = block @ block.T / block.shape[1]
    return np.linalg.inv(np.linalg.cholesky(covariances + 1e-9 * np.eye(len(block)))) @ block
