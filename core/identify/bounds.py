"""Bounds on the ATE for a yes/no outcome: Manski's, and with an instrument those of Balke and Pearl (1997)."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.notice import Notice

# Bounds take extremes over an instrument's levels, so a level of few rows would narrow them by chance alone.
FEWEST_ROWS = 30


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    # The instruments that narrowed them.
    instruments: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()


def mean_bounds(arm: Ints, outcome: Floats, weights: Floats, level: Ints, stratum: Ints) -> tuple[Floats, bool]:
    """The least and the most that the mean outcome can be, a row for control and one for treated.

    `level` codes an instrument that is valid within each `stratum`. Arms above 1 are other treatments. The flag says
    that somewhere the data break an inequality that every valid instrument obeys, so it was not used there.
    """
    shape = (stratum.max() + 1, level.max() + 1, 3, 2)
    cell = np.ravel_multi_index((stratum, level, np.minimum(arm, 2), outcome.astype(int)), shape)
    counts, masses = (np.bincount(cell, each, np.prod(shape)).reshape(shape) for each in (None, weights))
    upper, contradicted = np.zeros((2, 2)), False
    for count, mass in zip(counts, masses, strict=True):
        pooled = mass.sum(axis=0, keepdims=True)
        bound, usable = _upper_bounds(pooled / pooled.sum()), mass[count.sum(axis=(1, 2)) >= FEWEST_ROWS]
        if len(usable) > 1:
            joint = usable / usable.sum(axis=(1, 2), keepdims=True)
            if joint[:, :2].max(axis=0).sum(axis=1).max() > 1 + 1e-9:
                contradicted = True
            else:
                bound = np.minimum(bound, _upper_bounds(joint))
        upper += bound * pooled.sum() / masses.sum()
    return np.column_stack([1 - upper[:, 0], upper[:, 1]]), contradicted


def _upper_bounds(joint: Floats) -> Floats:
    """The most that P(outcome under an arm = a value) can be, from P(arm, outcome | level).

    This is Richardson and Robins' (2014) closed form of the linear programme. With one level it is Manski's.
    """
    found = np.empty((2, 2))
    for arm, value in np.ndindex(2, 2):
        possible, rival = joint[:, arm, value] + joint[:, 2].sum(axis=1), joint[:, 1 - arm]
        alone = (possible + rival.sum(axis=1)).min()
        found[arm, value] = min(alone, (possible + rival[:, 0]).min() + (possible + rival[:, 1]).min())
    return found
