"""Words and the levels of large categories as one held-out ridge score. Ours; `benchmarks.text` holds it."""

from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.work import Work
from core.learn.folds import cross_fit
from core.learn.task import Task
from core.numerics.glm import sigmoid

PENALTIES = (300.0, 60.0, 12.0, 2.5, 0.5, 0.1)


def sparse_score(task: Task, sparse: Any, folds: Ints, work: Work) -> Floats:
    """The sparse columns' part of a ridge fit that also holds the dense ones, standardised."""
    from scipy.sparse import csr_matrix, hstack

    dense = np.column_stack([np.ones(len(task)), task.with_arm(task.values, task.arm)])
    design = hstack([csr_matrix(dense), sparse], format="csr")
    is_sparse = np.arange(design.shape[1]) >= dense.shape[1]

    def fit(train: Ints, penalty: float) -> Floats:
        return _ridge(
            design[train], task.target[train], task.weights[train], np.where(is_sparse, penalty, 0.01), task.binary
        )

    train, test = np.flatnonzero(folds != folds[0]), np.flatnonzero(folds == folds[0])
    best, least = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        predicted = design[test] @ fit(train, penalty)
        error = task.weights[test] @ (task.target[test] - (sigmoid(predicted) if task.binary else predicted)) ** 2
        if error >= least:
            break
        best, least = penalty, error

    def predict(train: Ints, test: Ints) -> Floats:
        score = sparse @ fit(train, best)[is_sparse]
        return score[test] - score[train].mean()

    score = cross_fit(predict, folds, work)
    return (score / (score.std() or 1)).astype(np.float32)


def _ridge(design: Any, target: Floats, weights: Floats, penalties: Floats, binary: bool) -> Floats:
    from scipy.optimize import minimize

    # Scaling each column by its curvature lets rare and common words converge together.
    scale = 1 / np.sqrt(design.power(2).T @ weights * (0.2 if binary else 1) + penalties)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        coefficients = scaled * scale
        at = design @ coefficients
        losses = np.logaddexp(0, at) - target * at if binary else (at - target) ** 2 / 2
        gradient = design.T @ (weights * ((sigmoid(at) if binary else at) - target)) + penalties * coefficients
        return weights @ losses + penalties @ coefficients**2 / 2, gradient * scale

    options = {"maxiter": 100, "ftol": 1e-6}
    return minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options).x * scale
