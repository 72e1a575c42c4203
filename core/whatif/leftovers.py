"""Terms that no smooth curve can stand in for, looked for in a fit's residuals: a threshold, a weekday, a code."""

from collections.abc import Iterator, Mapping

import numpy as np

from core.base.arrays import Floats
from core.numerics.linear import gram_inverse
from core.whatif.basis import CALENDAR, Basis, Term

# What the best of all thresholds gains by chance, beyond one that was named beforehand. It is on the scale of χ².
SEARCH_COST = 10
_FEWEST_ON_A_SIDE, _MOST_SCANNED = 15, 12
# A z-score, for the quick look that spares most wide terms their test.
_PROMISING = 3


def suggested_terms(
    basis: Basis, values: Mapping[str, Floats], design: Floats, scores: Floats, curvatures: Floats
) -> Iterator[Term]:
    """`scores` are the weighted residuals, and `curvatures` the weights of the fit's last step."""
    numbers = {name: known for name, known in basis.inputs.items() if known.indicators is None}
    for name, known in numbers.items():
        for shape in ("values", *CALENDAR):
            if known.width(shape) and _alike_within(known.codes(values[name], shape), scores) > _PROMISING:
                yield ((name, shape),)
    orders = {name: np.argsort(values[name]) for name, known in numbers.items() if known.width("curve")}
    weighted = (design * curvatures).T
    inverse = gram_inverse(design @ weighted)
    strongest = sorted(orders, key=lambda name: -np.abs(scores[orders[name]].cumsum()).max())[:_MOST_SCANNED]
    for name in strongest:
        order = orders[name]
        below = weighted[order].cumsum(axis=0)
        left = curvatures[order].cumsum() - ((below @ inverse) * below).sum(axis=1)
        gains = scores[order].cumsum() ** 2 / np.maximum(left, 1e-3 * curvatures.mean())
        if (threshold := _best_threshold(values[name][order], gains)) is not None:
            yield ((name, threshold),)


def _alike_within(codes: Floats, scores: Floats) -> float:
    level = np.unique(codes, return_inverse=True)[1]
    squares = np.bincount(level, scores**2)
    statistic = (np.bincount(level, scores) ** 2 / np.maximum(squares, 1e-300)).sum()
    return float((statistic - len(squares)) / np.sqrt(2 * len(squares)))


def _best_threshold(ranked: Floats, gains: Floats) -> float | None:
    places = np.flatnonzero(np.diff(ranked))
    places = places[(places >= _FEWEST_ON_A_SIDE) & (places < len(ranked) - _FEWEST_ON_A_SIDE)]
    if not len(places):
        return None
    best = places[gains[places].argmax()]
    return float(ranked[best] + ranked[best + 1]) / 2
