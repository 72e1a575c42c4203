"""Whether units move by the same amount or by the same percentage. Both cannot hold (Roth and Sant'Anna, 2023).

The test is Tukey's (1949) for non-additivity, on untreated cells and with errors by unit. The thresholds are ours, and
`benchmarks/rollouts.py` holds them.
"""

import numpy as np

from core.base.arrays import Flags, Floats
from core.designs.layout import effective_count
from core.estimate.inference import Interval, from_errors
from core.numerics.groups import FixedEffects, group_sums

_MOST_UNITS = 1000


def has_sizes(outcome: Floats, weights: Floats | Flags) -> bool:
    """Whether a percentage means anything: nothing is negative, and few units are all zeros in the cells that count."""
    is_above = ((outcome > 0) & (weights > 0))[weights.any(axis=1)].sum(axis=1) > 0
    return bool(len(is_above) and not (outcome < 0).any() and is_above.mean() >= 0.9)


def unit_sizes(outcome: Floats, weights: Floats) -> Floats:
    """Each unit's factor, where a cell is its unit's times its period's (Poisson's fit). Their mean is 1."""
    totals, periods = np.nan_to_num(outcome) * weights, np.ones(outcome.shape[1])
    by_unit, by_period = totals.sum(axis=1), totals.sum(axis=0)
    for _ in range(200):
        sizes = by_unit / np.maximum(weights @ periods, 1e-300)
        old, periods = periods, by_period / np.maximum(sizes @ weights, 1e-300)
        if np.allclose(old, periods):
            break
    sizes = np.maximum(sizes, sizes[sizes > 0].min() if sizes.any() else 1)
    return (sizes / sizes.mean())[:, None]


def proportionality(outcome: Floats, weights: Floats) -> Interval | None:
    """0 if the cells with weight move by the same amounts, and 1 if by the same percentages. None if none can tell."""
    units = np.flatnonzero(np.count_nonzero(weights, axis=1) > 1)
    units = units[:: len(units) // _MOST_UNITS + 1]
    if len(units) < 4 or not has_sizes(outcome, weights):
        return None
    outcome, weights = np.nan_to_num(outcome[units]), weights[units]
    sizes, cells = unit_sizes(outcome, weights), np.nonzero(weights)
    # Each unit has the same say, or the noise of the largest would pass for a common swing.
    swings = (weights * outcome / sizes).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
    weights = (weights / sizes)[cells]
    apart, left = FixedEffects(cells).residuals(np.column_stack([(sizes * swings)[cells], outcome[cells]]), weights).T
    if not apart.any():
        return None
    loadings = weights * apart / (weights @ apart**2)
    value, leverage = loadings @ left, group_sums(loadings * apart, cells[0])
    errors = group_sums(loadings * (left - value * apart), cells[0]) / np.maximum(1 - leverage, 1e-6)
    return from_errors(value, errors, max(float(effective_count(np.sqrt(leverage))) - 2, 1)).interval()


def favours_percentages(found: Interval | None) -> bool:
    return found is not None and found.value > 0.5 and found.low > 0
