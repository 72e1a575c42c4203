"""Fills gaps by chained equations (van Buuren and Groothuis-Oudshoorn, 2011), so that no row is lost."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.work import Work
from core.discover.columns import Columns
from core.estimate.imputation import nearest_donors
from core.numerics.ridge import solve_ridge

_ROUNDS = 5


def filled(columns: Columns, rng: np.random.Generator, work: Work) -> Columns:
    """Chained predictive mean matching: each column in turn is predicted from all the others."""
    values, gaps = columns.values.copy(), np.isnan(columns.values)
    incomplete = np.flatnonzero(gaps.any(axis=1))
    for column in incomplete:
        values[column, gaps[column]] = rng.choice(values[column, ~gaps[column]], gaps[column].sum())
    powers = int(np.clip(min(columns.rows / 30, 120) // len(values), 1, 3))
    blocks = [_predictors(own, levels, powers) for own, levels in zip(values, columns.levels, strict=True)]
    owner = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    design, owner = np.vstack([*blocks, np.ones(columns.rows)]), np.append(owner, -1)
    products = design @ design.T
    for done, column in enumerate(np.tile(incomplete, _ROUNDS)):
        work.report(done / (_ROUNDS * len(incomplete)))
        own, missing = owner == column, gaps[column]
        known = products - design[:, missing] @ design[:, missing].T
        targets = np.flatnonzero(own)[: max(columns.levels[column] - 1, 1)]
        slopes = np.zeros((len(design), len(targets)))
        slopes[~own] = solve_ridge(known[~own][:, ~own], known[~own][:, targets], 1)
        values[column, missing] = _borrowed(values[column], design.T @ slopes, missing, rng)
        design[own] = _predictors(values[column], columns.levels[column], powers)
        products[own] = design[own] @ design.T
        products[:, own] = products[own].T
    return replace(columns, values=values)


def _predictors(values: Floats, levels: int, powers: int) -> Floats:
    if levels:
        return (values == np.arange(1, levels)[:, None]).astype(float)
    standard = (values - values.mean()) / values.std()
    return np.array([standard, np.abs(standard), np.tanh(2 * standard)][:powers])


def _borrowed(values: Floats, predicted: Floats, missing: Flags, rng: np.random.Generator) -> Floats:
    if predicted.shape[1] > 1:  # a category: draw a level by its predicted chance
        probabilities = (
            np.column_stack([1 - predicted[missing].sum(axis=1), predicted[missing]]).clip(1e-3).cumsum(axis=1)
        )
        return (probabilities < rng.random((len(probabilities), 1)) * probabilities[:, -1:]).sum(axis=1)
    # Jitter shares out the donors among rows whose predictions tie.
    score = predicted[:, 0] + 1e-9 * rng.normal(size=len(predicted))
    return values[~missing][nearest_donors(score[~missing], score[missing], rng)]
