"""Splits rows that stand for many into parts, as dealing their people out at random would.

The parts are independent samples, so models can be fitted on some and judged on the others. It is known as data
thinning: hypergeometric for a binomial count, and multinomial for a Poisson one.
"""

from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.estimate.sample import Sample
from core.question.measures.grouped import Grouped

PARTS, PARTS_OF_A_SMALL_ROW = 5_000, 20
# NumPy's limit. With so many people, dealing with replacement is the same.
_MOST_DEALT = 10**9


def thinned(sample: Sample) -> Sample:
    """A row's parts share its number in `rows`."""
    assert sample.sizes is not None
    holds, random = Grouped.read(sample.question).holds, np.random.default_rng(sample.seed)
    sizes, are_people = sample.sizes, holds != "events"
    counts = np.maximum(np.ceil(sizes * PARTS / sizes.sum()), min(PARTS_OF_A_SMALL_ROW, PARTS // len(sample)))
    counts = np.minimum(counts, np.maximum(np.floor(sizes), 1) if are_people else counts).astype(int)
    row, starts = np.repeat(np.arange(len(sample)), counts), np.cumsum(counts) - counts
    parts, rates = (sizes / counts)[row], sample.outcome[row]
    for at in np.flatnonzero(counts > 1) if holds != "each" else ():
        own = slice(starts[at], starts[at] + counts[at])
        if are_people:
            parts[own] = np.diff(np.linspace(0, round(sizes[at]), counts[at] + 1).round())
        events = round(sample.outcome[at] * parts[own].sum())
        rates[own] = _dealt(events, parts[own], are_people, random) / parts[own]
    split = sample.take(row).with_outcome(rates)
    weights = (sample.weights / sizes)[row] * parts
    split = replace(split, covariates=split.covariates.reset_index(drop=True), sizes=parts)
    return replace(split, weights=weights / weights.mean(), weight_unit=sample.weight_unit * float(weights.mean()))


def _dealt(events: int, parts: Floats, are_people: bool, random: np.random.Generator) -> Floats:
    if are_people and parts.sum() < _MOST_DEALT:
        return random.multivariate_hypergeometric(parts.astype(np.int64), events).astype(float)
    return random.multinomial(events, parts / parts.sum()).astype(float)
