"""Moves each step from the grid on which it was found to where it fits best. Ours; `benchmarks.accuracy` holds it.

Rows on the wrong side of a step are missed by the models of the treatment and of the outcome alike, which is a bias.
"""

from collections.abc import Sequence

import numpy as np

from core.base.arrays import Floats
from core.learn.terms import BINS, Evaluator, Shape, Term
from core.numerics.ridge import ridge


def sharpened_cuts(
    values: Floats, cuts: Sequence[Floats], terms: Sequence[Term], target: Floats, weights: Floats
) -> list[Floats]:
    factors = {factor for term in terms for factor in term if len(cuts[factor.column]) >= BINS // 2}
    steps = {(factor.column, factor.cut) for factor in factors if factor.shape in (Shape.ABOVE, Shape.BELOW)}
    steps -= {(factor.column, factor.cut) for factor in factors if factor.shape >= Shape.RAMP_UP}
    sharp = [cut.copy() for cut in cuts]
    if not steps:
        return sharp
    design = Evaluator(values, cuts)(terms).astype(float)
    slopes = ridge(design.T, target, 1e-30, weights, relative=1e-9)
    for column, cut in sorted(steps):
        low, high = sharp[column][max(cut - 1, 0)], sharp[column][min(cut + 1, len(sharp[column]) - 1)]
        rows = np.flatnonzero((values[:, column] > low) & (values[:, column] < high))
        rows = rows[np.argsort(values[rows, column])]
        places = values[rows, column]
        if not (between := np.flatnonzero(np.diff(places))).size:
            continue
        errors = []
        for threshold in (high, low):
            sharp[column][cut] = threshold
            errors.append(weights[rows] * (target[rows] - slopes @ Evaluator(values[rows], sharp)(terms)) ** 2)
        best = between[np.cumsum(errors[0] - errors[1])[between].argmin()]
        sharp[column][cut] = (places[best] + places[best + 1]) / 2
    return sharp
