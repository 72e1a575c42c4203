"""Whether rows are as dense just below a cutoff as just above it.

`diff-diff` runs the test of Cattaneo, Jansson and Ma (2020). It needs a continuous score, so where each value has many
rows their counts are compared, as in McCrary (2008). The allowance for heaps at round numbers is ours, and
`tests/designs/test_cutoffs.py` holds it.
"""

import math
import warnings

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.designs.discontinuity import MOST_SEARCHED
from core.designs.layout import Cutoff
from core.estimate.inference import Interval, bonferroni
from core.numerics.linear import gram_inverse

# Values on each side: from a nudge over the line to a shift of the whole side.
_REACHES = (2, 5, 12, 30, 75)
_MANY_ROWS = 20


def bunching_p(cutoff: Cutoff) -> float:
    """NaN if too few values lie near the cutoff."""
    values, counts = np.unique(cutoff.distance, return_counts=True)
    below = int(np.searchsorted(values, cutoff.distance[cutoff.above].min()))
    if np.median(counts[max(below - 10, 0) : below + 10]) >= _MANY_ROWS:
        # A score's ends often collect all that lies beyond them.
        return _of_counts(2 * np.sqrt(counts[1:-1] + 3 / 8), below - 1)
    from diff_diff import RDDensityTest

    distance = cutoff.distance - (values[below] / 2 if (cutoff.distance[~cutoff.above] == 0).any() else 0)
    nearest = distance[np.argsort(np.abs(distance))[:MOST_SEARCHED]]
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(RDDensityTest().fit(pd.DataFrame({"x": nearest}), "x").p_value)
    except ValueError:
        return math.nan


def _of_counts(roots: Floats, below: int) -> float:
    """`roots` are the counts on a scale where chance alone gives each a variance of 1."""
    p_values = []
    for reach in _REACHES:
        if reach > min(below, len(roots) - below, max(len(roots) / 8, 2)):
            break
        places = np.arange(-reach, reach) + 0.5
        design = np.column_stack([places > 0, np.vander(places, 3)])
        contrast = (gram_inverse(design.T @ design) @ design.T)[0]
        steps = np.correlate(roots, contrast / np.linalg.norm(contrast))
        apart = np.abs(np.arange(len(steps)) + reach - below)
        # Heaps and bumps make steps where there is no cutoff too.
        elsewhere = steps[(apart >= reach + 3) & (apart < 6 * reach + 25)]
        squares, freedom = float(np.mean(elsewhere**2)) if len(elsewhere) else 0, max(len(elsewhere) / reach, 2)
        spread = (1, math.inf) if squares < 1 else (math.sqrt(squares), freedom * (1 - 1 / squares + 1e-9) ** -2)
        p_values.append(Interval.around(steps[below - reach], *spread).p_value)
    return min(bonferroni(p_values), default=math.nan)
