"""Multiple imputation by chained equations (van Buuren and Groothuis-Oudshoorn, 2011), by predictive mean matching.

Each blank takes the value of a donor: a row that has one, and is like it in everything else, the treatment and the
outcome included. The flexible models are too slow to fit to every imputation. So they get the one for which least
squares gives the most typical effect, and the spread over all of them widens the interval by Rubin's rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.work import Work

BURN_IN, FEWEST_DRAWS, MOST_DRAWS = 4, 10, 40
# Multiplications for all the draws together, beyond which there are fewer of them.
MOST_ARITHMETIC = 2e10
NEIGHBOURS, MOST_DONORS = 5, 20_000


@dataclass(frozen=True)
class Imputation:
    # For each column, the row that each row takes its value from: itself, unless it is blank.
    donors: Sequence[Ints]
    # What standard errors are multiplied by.
    widening: float


def impute(
    gappy: Floats, complete: Floats, treatment: Floats, outcome: Floats, weights: Floats, seed: int, work: Work
) -> Imputation:
    """`gappy` has NaN for blanks, and is on a scale on which it acts in a straight line."""
    rng, count = np.random.default_rng(seed), gappy.shape[1]
    blanks = [np.flatnonzero(np.isnan(column)) for column in gappy.T]
    known = [np.flatnonzero(~np.isnan(column) & (weights > 0)) for column in gappy.T]
    table = np.column_stack([gappy, complete, treatment, outcome])
    table = (table - np.nanmean(table, axis=0)) / (np.nanstd(table, axis=0) + 1e-12)
    for at in range(count):
        table[blanks[at], at] = table[rng.choice(known[at], len(blanks[at])), at]
    draws = int(np.clip(MOST_ARITHMETIC / table.size / table.shape[1], FEWEST_DRAWS, MOST_DRAWS))
    picks, effects = [], []
    for sweep in range(BURN_IN + draws):
        work.report(sweep / (BURN_IN + draws), "Filling in blanks")
        # A Bayesian bootstrap, so that the imputations carry the doubt about their own model.
        reweighted = weights * rng.exponential(size=len(table))
        precision, picked = _precision(table, reweighted), []
        for at in range(count):
            slopes = np.where(np.arange(len(precision)) == at, 0, precision[at])
            pool = rng.choice(known[at], min(len(known[at]), MOST_DONORS), p=_shares(reweighted[known[at]]))
            picked.append(pool[nearest_donors(table[pool] @ slopes, table[blanks[at]] @ slopes, rng)].astype(np.int32))
            table[blanks[at], at] = table[picked[-1], at]
        if sweep >= BURN_IN:
            picks.append(picked)
            effects.append(_effect(table, weights))
    values, variances = np.array(effects).T
    donors = [np.arange(len(table)) for _ in range(count)]
    for own, blank, typical in zip(donors, blanks, picks[np.abs(values - values.mean()).argmin()], strict=True):
        own[blank] = typical
    return Imputation(donors, float(np.sqrt(1 + (1 + 1 / draws) * values.var(ddof=1) / variances.mean())))


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum()


def _precision(table: Floats, weights: Floats) -> Floats:
    """Each row of it is proportional to the regression of that column on all the others."""
    shares = _shares(weights)
    centred = (table - shares @ table) * np.sqrt(shares)[:, None]
    return np.linalg.inv(centred.T @ centred + 1e-6 * np.eye(table.shape[1]))


def nearest_donors(offered: Floats, wanted: Floats, rng: np.random.Generator) -> Ints:
    """For each of `wanted`, the position of one of the nearest of `offered`."""
    order = np.argsort(offered)
    place = np.searchsorted(offered[order], wanted) + rng.integers(-NEIGHBOURS, NEIGHBOURS, len(wanted))
    return order[place.clip(0, len(order) - 1)]


def _effect(table: Floats, weights: Floats) -> tuple[float, float]:
    """The last column's slope on the one before it, given the others, and its variance."""
    (of_treatment, shared), (_, of_outcome) = np.linalg.inv(_precision(table, weights)[-2:, -2:])
    slope, rows = shared / of_treatment, weights.sum() ** 2 / (weights @ weights)
    return slope, (of_outcome / of_treatment - slope**2) / max(rows - table.shape[1], 1)
