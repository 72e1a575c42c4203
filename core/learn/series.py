"""An unshrunk series regression on what a blend left over.

With few rows for each column, the models of the treatment and of the outcome both shrink a real slope or bend, and
the product of their errors is a bias. Least squares on a few fixed terms is noisier, but it shrinks nothing.
The rule is ours; `benchmarks.accuracy` holds it.
"""

from itertools import combinations

import numpy as np

from core.base.arrays import Floats, Ints
from core.learn.folds import cross_fit
from core.numerics.linear import with_intercept

# From these many rows for each column, and rows in all, the blend shrinks lines and bends too little to matter.
ROWS_FOR_LINES, ROWS_FOR_BENDS = 50, 500
ROWS_PER_TERM, MOST_LINES, MOST_WITH_BENDS = 5, 100, 30
# In standard deviations. A line is not followed further, since one far row would then decide it.
REACH = 4


def series_terms(values: Floats) -> Floats | None:
    """Lines, then bends, then products, as far as the rows allow. `values` is standardised."""
    rows, width = values.shape
    room = min(rows // ROWS_PER_TERM, MOST_LINES)
    if not 0 < width <= room or rows >= max(ROWS_FOR_LINES * width, ROWS_FOR_BENDS):
        return None
    terms = values.astype(float).clip(-REACH, REACH)
    if rows >= ROWS_FOR_BENDS:
        return terms
    tame = np.tanh(terms / 2)
    smooth = tame[:, [len(np.unique(column)) > 2 for column in terms.T]]
    products = np.array([one * other for one, other in combinations(tame.T, 2)]).reshape(-1, rows).T
    for block in (smooth**2, smooth**3, products):
        if terms.shape[1] + block.shape[1] > min(room, MOST_WITH_BENDS):
            break
        terms = np.column_stack([terms, block])
    return terms


def left_in_series(terms: Floats, given: Floats, left: Floats, folds: Ints, weights: Floats) -> Floats:
    """The held-out part of `left` that the terms explain, beside the columns of `given`."""
    design, root = with_intercept(given, terms), np.sqrt(weights)
    terms = terms - np.average(terms, axis=0, weights=weights)

    def predict(train: Ints, test: Ints) -> Floats:
        slopes = np.linalg.lstsq(design[train] * root[train, None], (left * root)[train], rcond=1e-3)[0]
        return terms[test] @ slopes[-terms.shape[1] :]

    return cross_fit(predict, folds)
