"""Boosted trees: the R-learner of `auto`, and the flexible regression that other learners build on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints
from core.learn.folds import make_folds
from core.segments.training import CateModel, Fit, Training

_SETTINGS = {"num_threads": 1, "verbose": -1, "max_bin": 63, "force_col_wise": True, "deterministic": True}


@dataclass(frozen=True)
class Boosted:
    level: float
    scale: float = 0.0
    booster: Any = None

    def predict(self, values: Floats) -> Floats:
        if self.booster is None:
            return np.full(len(values), self.level)
        return self.level + self.scale * self.booster.predict(values, num_threads=1)


def boost(values: Floats, target: Floats, weights: Floats, units: Ints, seed: int, **settings: Any) -> Boosted:
    """Weighted least squares. A fifth of the `units` is kept back to say when to stop."""
    import lightgbm

    level = float(np.average(target, weights=weights))
    scale = float(np.sqrt(np.average((target - level) ** 2, weights=weights)))
    back = make_folds(len(target), seed, clusters=units) == 0
    if not scale or not values.size or (~back).sum() < 20 or not weights[back].any():
        return Boosted(level)
    label, weights = (target - level) / scale, weights / weights.mean()
    least = int(np.clip(len(target) // 50, 5, 20))
    settings = {"num_leaves": 6, "learning_rate": 0.15, "min_data_in_leaf": least, "lambda_l2": 5, **settings}
    settings |= {**_SETTINGS, "seed": seed, "feature_pre_filter": False, "bin_construct_sample_cnt": 5000}
    train, check = (lightgbm.Dataset(values[part], label[part], weight=weights[part]) for part in (~back, back))
    stop = lightgbm.early_stopping(10, verbose=False, min_delta=1e-4)
    return Boosted(level, scale, lightgbm.train(settings, train, 400, [check], callbacks=[stop]))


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
