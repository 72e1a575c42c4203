"""The models that go inside EconML's learners, in scikit-learn's shape. Importing this module is slow."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from core.base.arrays import Floats, Ints
from core.numerics.glm import fit_logistic
from core.numerics.linear import with_intercept
from core.segments.learners.boosting import boost


class Boosting(BaseEstimator):
    def __init__(self, seed: int, leaves: int = 8, weight_column: bool = False) -> None:
        self.seed, self.leaves, self.weight_column = seed, leaves, weight_column

    def fit(self, values: Floats, target: Floats, sample_weight: Floats | None = None) -> Self:
        weights = values[:, 0] if self.weight_column else sample_weight
        weights = np.ones(len(target)) if weights is None else weights
        own, units = values[:, int(self.weight_column) :], np.arange(len(target))
        self.model_ = boost(own, np.ravel(target), weights, units, self.seed, num_leaves=self.leaves)
        return self

    def predict(self, values: Floats) -> Floats:
        return self.model_.predict(values[:, int(self.weight_column) :])


class Propensity(BaseEstimator):
    """The X-learner only mixes its two models by this, so a plain logistic fit will do. Weights come first."""

    def fit(self, values: Floats, arm: Ints) -> Self:
        self.model_ = fit_logistic(with_intercept(values[:, 1:]), np.ravel(arm).astype(int), values[:, 0], 1.0)
        return self

    def predict_proba(self, values: Floats) -> Floats:
        return self.model_.probabilities(with_intercept(values[:, 1:]))


class _AlreadyFitted(BaseEstimator):
    def fit(self, *data: Any, sample_weight: Floats | None = None) -> Self:
        return self


class Given(_AlreadyFitted):
    def __init__(self, column: int) -> None:
        self.column = column

    def predict(self, values: Floats) -> Floats:
        return values[:, self.column]


class GivenPropensity(_AlreadyFitted):
    def predict_proba(self, values: Floats) -> Floats:
        return np.column_stack([1 - values[:, -1], values[:, -1]])


class GivenOutcomes(_AlreadyFitted):
    def predict(self, values: Floats) -> Floats:
        control, effect, _, treated = values[:, -4:].T
        return control + effect * treated
