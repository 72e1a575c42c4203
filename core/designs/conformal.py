"""A conformal interval for a constant effect (Chernozhukov, Wüthrich and Zhu, 2021).

An effect is kept if, once it is taken out and a blend is fitted to all periods, the treated periods' mean residual is
not unusual among those of all blocks of as many periods. It borrows nothing from other units' errors.
"""

import math

import numpy as np

from core.base.arrays import Floats
from core.estimate.inference import TAIL, Interval
from core.numerics.simplex import simplex_weights

# With fewer blocks, even the most unusual is not rare enough.
LEAST_PERIODS = round(1 / (2 * TAIL))


def conformal_interval(actual: Floats, donors: Floats, start: int, near: Interval) -> Interval | None:
    """Looks outwards from an estimate. None if no constant effect near it fits."""
    periods, on = len(actual), np.arange(len(actual)) >= start
    columns = (donors - donors.mean(axis=1, keepdims=True)).T
    # Many donors would otherwise fit any series. It treats all periods alike, as the test needs.
    ridge = float(np.diff(donors - donors.mean(axis=0)).std()) * math.sqrt(periods)
    blocks = (np.arange(periods)[:, None] + np.flatnonzero(on)) % periods

    def p_value(effect: float) -> float:
        untreated = actual - effect * on
        untreated = untreated - untreated.mean()
        sizes = np.abs((untreated - columns @ simplex_weights(columns, untreated, ridge))[blocks].mean(axis=1))
        return float(np.mean(sizes >= sizes[0]))

    def is_kept(effect: float) -> bool:
        return p_value(effect) > 2 * TAIL + 1e-9

    def end(inside: float, step: float) -> float:
        outside = next((at for at in inside + step * 2.0 ** np.arange(12) if not is_kept(at)), None)
        if outside is None:
            return math.copysign(math.inf, step)
        for _ in range(12):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_kept(middle) else (inside, middle)
        return float(inside)

    if not (kept := [at for at in near.value + near.se * np.linspace(-8, 8, 33) if is_kept(at)]):
        return None
    low, high = end(kept[0], -near.se / 2), end(kept[-1], near.se / 2)
    return Interval(float(np.median(kept)), math.nan, low, high, p_value(0))
