"""EconML's S-, T- and X-learners (Künzel et al., 2019), DR-learner, R-learner, linear DML and causal forest.

EconML sees only arrays, with the treatment as 0 or 1 or as a residual dose, and every model inside it is seeded. Its
first stages are the held-out fits behind the average effect, passed in as columns. Its intervals ignore clusters, so
they are not used.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Floats
from core.segments.training import Training


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    # EconML's S, T and X learners take no weights, so those travel as a first column that `Boosting` strips.
    weight_column: bool = False

    def predict(self, values: Floats) -> Floats:
        if self.weight_column:
            values = np.column_stack([np.ones(len(values)), values])
        return np.ravel(self.estimator.effect(values))


def fit_s(rows: Training, seed: int) -> Fitted:
    from econml.metalearners import SLearner

    from core.segments.learners.stages import Boosting

    return _meta(SLearner(overall_model=Boosting(seed, weight_column=True), categories=[0, 1]), rows)


def fit_t(rows: Training, seed: int) -> Fitted:
    from econml.metalearners import TLearner

    from core.segments.learners.stages import Boosting

    return _meta(TLearner(models=Boosting(seed, weight_column=True), categories=[0, 1]), rows)


def fit_x(rows: Training, seed: int) -> Fitted:
    from econml.metalearners import XLearner

    from core.segments.learners.stages import Boosting, Propensity

    boosting = Boosting(seed, weight_column=True)
    return _meta(XLearner(models=boosting, propensity_model=Propensity(), categories=[0, 1]), rows)


def fit_dr(rows: Training, seed: int) -> Fitted:
    from econml.dr import DRLearner

    from core.segments.learners.stages import Boosting, GivenOutcomes, GivenPropensity

    stages = {"model_propensity": GivenPropensity(), "model_regression": GivenOutcomes()}
    learner = DRLearner(**stages, model_final=Boosting(seed, leaves=4), categories=[0, 1], cv=1, random_state=seed)
    control = rows.expected_outcome - rows.expected_treatment * rows.expected_effect
    given = np.column_stack([control, rows.expected_effect, rows.expected_treatment])
    return _orthogonal(learner, rows, given)


def fit_r(rows: Training, seed: int) -> Fitted:
    from econml.dml import NonParamDML

    from core.segments.learners.stages import Boosting

    return _double(NonParamDML, rows, seed, model_final=Boosting(seed, leaves=4))


def fit_linear_dml(rows: Training, seed: int) -> Fitted:
    from econml.dml import LinearDML

    with warnings.catch_warnings():
        # A category's columns add up to the intercept. That spoils only EconML's own intervals.
        warnings.filterwarnings("ignore", "Co-variance matrix is underdetermined")
        return _double(LinearDML, rows, seed)


def fit_causal_forest(rows: Training, seed: int) -> Fitted:
    from econml.dml import CausalForestDML

    # One forest is grown for each of five folds and they are averaged, so each needs fewer trees than usual.
    leaf = max(5, len(rows) // 500)
    return _double(CausalForestDML, rows, seed, n_estimators=40, min_samples_leaf=leaf, inference=False, n_jobs=1)


def _meta(learner: Any, rows: Training) -> Fitted:
    values = np.column_stack([rows.weights, rows.covariates])
    return Fitted(learner.fit(rows.outcome, rows.treatment.astype(int), X=values), weight_column=True)


def _double(kind: Any, rows: Training, seed: int, **settings: Any) -> Fitted:
    from core.segments.learners.stages import Given

    learner = kind(model_y=Given(-2), model_t=Given(-1), cv=1, random_state=seed, **settings)
    return _orthogonal(learner, rows, np.column_stack([rows.expected_outcome, rows.expected_treatment]))


def _orthogonal(learner: Any, rows: Training, given: Floats) -> Fitted:
    modifiers = rows.modifiers.astype(float)
    learner.fit(rows.outcome, rows.treatment, X=modifiers, W=given, sample_weight=rows.weights, inference=None)
    return Fitted(learner)
