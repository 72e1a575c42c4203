"""The learners that EconML is given: a smooth regression, then boosted trees on what it misses, while they help.

The last column of their input is each row's independent unit, so that a cluster is never judged by its own rows.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from core.base.arrays import Flags, Floats
from core.learn.folds import make_folds
from core.numerics.boosting import Examples, Trees
from core.numerics.glm import fit_logistic
from core.numerics.linear import with_intercept
from core.numerics.ridge import ridge
from core.numerics.splines import has_middle

Predictor = Callable[[Floats], Floats]
TREES = {"learning_rate": 0.1, "num_leaves": 8, "max_bin": 63, "lambda_l2": 5, "early_stopping_round": 10}
MOST_TREES, PENALTY = 400, 1.0


class _Boosted(BaseEstimator):
    def __init__(self, seed: int = 0, constant: bool = False) -> None:
        """`constant` is for a target that is known not to depend on the columns."""
        self.seed = seed
        self.constant = constant

    def _learn(self, X: Floats, targets: Floats, weights: Floats | None, binary: bool) -> Self:
        weights = np.ones(len(X)) if weights is None else weights
        judging = make_folds(len(X), self.seed, clusters=X[:, -1].astype(int)) == 0
        columns = self._columns(X)
        self.predictors_ = [_predictor(columns, target, weights, judging, binary, self.seed) for target in targets.T]
        return self

    def _answers(self, X: Floats) -> Floats:
        return np.column_stack([predictor(self._columns(X)) for predictor in self.predictors_])

    def _columns(self, X: Floats) -> Floats:
        return X[:, : 0 if self.constant else -1].astype(float)


class BoostedRegressor(RegressorMixin, _Boosted):
    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        self.shape_ = y.shape[1:]
        return self._learn(X, y.reshape(len(y), -1), sample_weight, binary=False)

    def predict(self, X: Floats) -> Floats:
        return self._answers(X).reshape(len(X), *self.shape_)


class BoostedClassifier(ClassifierMixin, _Boosted):
    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        self.classes_ = np.unique(y)
        learnt = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        return self._learn(X, (y.reshape(-1, 1) == learnt).astype(float), sample_weight, binary=True)

    def predict_proba(self, X: Floats) -> Floats:
        probabilities = np.clip(self._answers(X), 1e-9, 1 - 1e-9)
        if len(self.classes_) == 2:
            return np.column_stack([1 - probabilities, probabilities])
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Floats) -> Floats:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _predictor(columns: Floats, target: Floats, weights: Floats, judging: Flags, binary: bool, seed: int) -> Predictor:
    centre, spread = (0.0, 1.0) if binary else (target.mean(), target.std() or 1.0)
    target = (target - centre) / spread
    smooth = _smooth(columns, target, weights, judging, binary)
    trees = None
    if np.ptp(columns[~judging], axis=0).any():
        parts = (
            Examples(columns[rows], target[rows], weights[rows], smooth(columns[rows])) for rows in (~judging, judging)
        )
        trees = Trees({**TREES, "objective": "binary" if binary else "l2", "seed": seed}, MOST_TREES, *parts)

    def predict(rows: Floats) -> Floats:
        score = smooth(rows) + (trees.predict(rows) if trees else 0)
        return expit(score) if binary else centre + spread * score

    return predict


def _smooth(columns: Floats, target: Floats, weights: Floats, judging: Flags, binary: bool) -> Predictor:
    """Straight lines, or gentle curves if those predict better. Trees are slow to mend a line in a long tail."""

    def fitted(expand: Predictor, rows: Flags) -> Predictor:
        design = expand(columns[rows])
        if binary:
            line = fit_logistic(design, target[rows].astype(int), weights[rows], PENALTY).coefficients[:, 0]
        else:
            line = ridge(design, target[rows], np.r_[0, np.full(design.shape[1] - 1, PENALTY)], weights[rows])
        return lambda new: expand(new) @ line

    def error(expand: Predictor) -> float:
        score = fitted(expand, ~judging)(columns[judging])
        losses = np.logaddexp(0, score) - target[judging] * score if binary else (target[judging] - score) ** 2
        return float(weights[judging] @ losses)

    graded = has_middle(columns)

    def curved(rows: Floats) -> Floats:
        return with_intercept(rows, np.sqrt(1 + rows[:, graded] ** 2), np.tanh(rows[:, graded]))

    candidates: list[Predictor] = [with_intercept, curved]
    return fitted(min(candidates, key=error), np.ones(len(target), bool))
