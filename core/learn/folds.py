"""Cross-fitting (Chernozhukov et al., 2018): each row is answered by a model that never saw it, nor its cluster."""

from collections.abc import Callable

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.work import Work


def make_folds(rows: int, seed: int, strata: Ints | None = None, clusters: Ints | None = None, count: int = 5) -> Ints:
    """Each row's fold, from 0. Every stratum is dealt evenly among the folds, and clusters stay whole."""
    unit = np.arange(rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    sizes = np.bincount(unit)
    mix = np.zeros(len(sizes)) if strata is None else np.bincount(unit, strata) / sizes
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), mix))
    fold = np.empty(len(sizes), np.int8)
    fold[order] = np.arange(len(sizes)) % count
    return fold[unit]


def cross_fit(fit_and_predict: Callable[[Ints, Ints], Floats], folds: Ints, work: Work | None = None) -> Floats:
    """Calls `fit_and_predict(train, test)` with row positions for each fold, and puts its answers in row order."""
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    answers = np.concatenate((work or Work()).map(lambda split: fit_and_predict(*split), splits))
    ordered = np.empty_like(answers)
    ordered[np.concatenate([test for _, test in splits])] = answers
    return ordered
