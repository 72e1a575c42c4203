"""The errors of a few treated units, borrowed from the untreated and scaled to the noise of each.

The rule is ours. `benchmarks/designs.py` holds it, and `short_pasts` in the tests where the past is short.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.estimate.inference import NORMAL_REACH, Interval

# With fewer periods than this before the start, a unit's own noise is measured too roughly to scale by.
_LEAST_FOR_SCALE = 4


@dataclass(frozen=True)
class _Wobble:
    squares: float
    freedom: int

    def __add__(self, other: "_Wobble") -> "_Wobble":
        return _Wobble(self.squares + other.squares, self.freedom + other.freedom)

    def ratio(self, usual: "_Wobble") -> float:
        """Of the variances. NaN if either is unknown."""
        known = self.freedom and usual.freedom and usual.squares > 0
        return self.squares / self.freedom / (usual.squares / usual.freedom) if known else np.nan


def placebo_errors(
    gaps: Floats, weights: Floats, residuals: Floats, usable: Flags, clusters: Ints, start: int
) -> list[Floats]:
    """For each treated unit or cluster, the errors that it would have if it were as unruly as each untreated unit."""
    own = weights > 0
    if start < _LEAST_FOR_SCALE:
        unruly, sizes = condensed(residuals, usable), weights * _excess(gaps, own, residuals, usable, start)
    else:
        unruly = condensed(residuals / _noise(residuals, usable, start), usable)
        sizes = weights * _noise(gaps, own, start)
    return [unruly * sizes[clusters == cluster].sum(axis=0) for cluster in np.unique(clusters)]


def condensed(residuals: Floats, usable: Flags) -> Floats:
    """The errors of one typical unit, in no more rows than there are periods."""
    return np.asarray(np.linalg.qr(residuals / np.sqrt(np.maximum(usable.sum(axis=0), 1)), mode="r"))


def _noise(gaps: Floats, seen: Flags, start: int) -> Floats:
    """Each unit's restlessness before the treatment: a small city's is not that of a large one."""
    spread = pd.DataFrame(np.where(seen, gaps, np.nan)[:, :start]).std(axis=1)
    return spread.where(spread > 0).fillna(spread.mean() if spread.mean() > 0 else 1).to_numpy()[:, None]


def _excess(gaps: Floats, own: Flags, residuals: Floats, usable: Flags, start: int) -> float:
    """How much noisier than the others the treated must be taken to be: 1 only if the data show them to be calm."""
    sides = (gaps, own), (residuals, usable)
    before = [_wobble(values[:, :start], seen[:, :start], sloping=False) for values, seen in sides]
    # Later periods add evidence. An effect that changes can only make the treated look noisier there, never calmer.
    after = [_wobble(values[:, start:], seen[:, start:], sloping=True) for values, seen in sides]
    pooled = [early + late for early, late in zip(before, after, strict=True)]
    if not _may_be_noisier(*(before if before[0].freedom >= 2 else pooled)):
        return 1
    # The past alone sets a ceiling, so that an effect that swings widely is not all taken for noise.
    return max(float(np.fmin(_with_margin(*pooled), 2 * _with_margin(*before))), 1)


def _with_margin(treated: _Wobble, others: _Wobble) -> float:
    """The ratio of their noise, widened as Student's t is for so rough a measure."""
    margin = Interval.around(0, 1, max(treated.freedom, 1)).high / NORMAL_REACH
    return float(np.sqrt(treated.ratio(others)) * margin)


def _may_be_noisier(treated: _Wobble, others: _Wobble) -> bool:
    """A test at the 10% level, made keener where that would miss fourfold noise more than one time in ten."""
    from scipy.special import fdtri

    low, high = fdtri(treated.freedom, others.freedom, [0.1, 0.9])
    return bool(treated.ratio(others) > min(high, 4**2 * low))


def _wobble(values: Floats, seen: Flags, *, sloping: bool) -> _Wobble:
    """Around each unit's own level, or its own line."""
    counts = seen.sum(axis=1, keepdims=True)

    def centred(cells: Floats) -> Floats:
        return (cells - (cells * seen).sum(axis=1, keepdims=True) / np.maximum(counts, 1)) * seen

    left = centred(values)
    if sloping:
        time = centred(np.arange(seen.shape[1], dtype=float))
        left -= time * ((left * time).sum(axis=1) / np.maximum((time**2).sum(axis=1), 1e-9))[:, None]
    return _Wobble(float((left**2).sum()), int(np.maximum(counts - 1 - sloping, 0).sum()))
