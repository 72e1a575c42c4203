"""Boosted trees: the R-learner of `auto` (Nie and Wager, 2017), and the regression that other learners build on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints
from core.learn.folds import make_folds
from core.numerics.boosting import Examples, Trees
from core.segments.training import CateModel, Fit, Training

_SETTINGS = {
    "max_bin": 63,
    "bin_construct_sample_cnt": 5000,
    "early_stopping_round": 10,
    "early_stopping_min_delta": 1e-4,
}


@dataclass(frozen=True)
class Boosted:
    level: float
    scale: float = 0.0
    trees: Trees | None = None

    def predict(self, values: Floats) -> Floats:
        if self.trees is None:
            return np.full(len(values), self.level)
        return self.level + self.scale * self.trees.predict(values)


def boost(values: Floats, target: Floats, weights: Floats, units: Ints, seed: int, **settings: Any) -> Boosted:
    """Weighted least squares. A fifth of the `units` is kept back to say when to stop."""
    level = float(np.average(target, weights=weights))
    scale = float(np.sqrt(np.average((target - level) ** 2, weights=weights)))
    back = make_folds(len(target), seed, clusters=units) == 0
    if not scale or not values.size or (~back).sum() < 20 or not weights[back].any():
        return Boosted(level)
    label, weights = (target - level) / scale, weights / weights.mean()
    least = int(np.clip(len(target) // 50, 5, 20))
    settings = {"num_leaves": 6, "learning_rate": 0.15, "min_data_in_leaf": least, "lambda_l2": 5, **settings}
    parts = (Examples(values[part], label[part], weights[part]) for part in (~back, back))
    return Boosted(level, scale, Trees({**settings, **_SETTINGS, "seed": seed}, 400, *parts))


def fit_trees(rows: Training, seed: int) -> Boosted:
    """Least R-loss is a regression of one residual over the other, weighted by the square of the second."""
    residual = np.where(np.abs(rows.treatment_residual) > 1e-6, rows.treatment_residual, 1e-6)
    weights = rows.weights * residual**2
    return boost(
        rows.modifiers, rows.outcome_residual / residual, weights, rows.units, seed, num_leaves=4, lambda_l2=20
    )


def onto_modifiers(fit: Fit) -> Fit:
    """For a learner that models the outcome, and so reads `covariates`: averages its effects over the other columns."""

    def fit_and_average(rows: Training, seed: int) -> CateModel:
        model = fit(rows, seed)
        if not rows.controls.size:
            return model
        return boost(rows.modifiers, model.predict(rows.covariates), rows.weights, rows.units, seed, learning_rate=0.25)

    return fit_and_average
