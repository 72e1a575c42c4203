"""Learnt covariates for the front door's two regressions. The rule is ours; `benchmarks.slopes` holds it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.work import Work
from core.estimate.fixed_effects import Within
from core.estimate.groupings import confounding, groupings_of
from core.estimate.sample import Sample
from core.learn.encoding import encode, large_categories_in, textbook_columns
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.linear import fit_linear, with_intercept

# In standard errors.
BEYOND_CHANCE = 2


def with_learnt_covariates(sample: Sample, seed: int, work: Work) -> Sample:
    """Adds the codes and dates that confound either step, as categories.

    Held-out predictions of the treatment, the mediators and the outcome join them where they add to the lines.
    """
    given = sample.treatment[:, None] if sample.is_dose else sample.in_arm[:, 1:].astype(float)
    mediators = textbook_columns(sample.mediators).values
    columns = np.column_stack([given, mediators, sample.outcome])
    learnt, left = _learnt(sample, columns, seed, work.part(0, 0.7))
    if levels := _confounding_levels(sample, left, range(given.shape[1], columns.shape[1])):
        sample = sample.with_covariates(sample.covariates.assign(**{k: pd.Categorical(v) for k, v in levels.items()}))
        learnt, _ = _learnt(sample, columns, seed, work.part(0.7, 1))
    weights = sample.weights
    free = np.hsplit(fit_linear(sample.design(), np.hstack([columns, learnt]), weights).residuals, 2)
    added = {f"(learnt {at})": learnt[:, at] for at in np.flatnonzero(still_predict(free[0], free[1], weights))}
    return sample.with_covariates(sample.covariates.assign(**added))


def still_predict(targets: Floats, predictions: Floats, weights: Floats) -> Flags:
    """For each pair of columns, once a regression's other terms are taken out of both.

    A held-out prediction that only repeats those terms differs from them by its own fold's noise, with the sign turned.
    """
    products = weights[:, None] * targets * predictions
    return products.sum(axis=0) > BEYOND_CHANCE * np.linalg.norm(products, axis=0) + 1e-9 * weights @ targets**2


def _learnt(sample: Sample, columns: Floats, seed: int, work: Work) -> tuple[Floats, Floats]:
    """Predictions and residuals, net of large categories: inside a level, other rows give a row away."""
    large = large_categories_in(sample.covariates)
    levels = [pd.factorize(sample.covariates[name], use_na_sentinel=False)[0] for name in large]
    columns = Within(levels, len(sample), None).residuals(columns, sample.weights)
    features, folds = (
        encode(sample.covariates.drop(columns=large)),
        make_folds(len(sample), seed, None, sample.clusters),
    )
    found = np.column_stack(
        work.map(lambda column: held_out(features, column, folds, sample.weights, seed=seed).values, columns.T)
    )
    return found, columns - found


def _confounding_levels(sample: Sample, left: Floats, effects: Sequence[int]) -> dict[str, Ints]:
    """Each of these columns of `left` is set against what those before it explain of it."""
    groupings = groupings_of(sample.covariates)
    found: dict[str, Ints] = {}
    for at in effects:
        unexplained = fit_linear(with_intercept(left[:, :at]), left[:, at], sample.weights).residuals
        found |= {each.name: each.level for each in confounding(groupings, left[:, at] - unexplained, unexplained)}
    return found
