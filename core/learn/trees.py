"""Boosted trees for whatever the straight fit leaves unexplained."""

from typing import Any

import numpy as np

from core.base.arrays import Floats
from core.learn.task import Model, Task
from core.numerics.boosting import Examples, Trees
from core.numerics.glm import sigmoid

MOST_ROUNDS = 500
PATIENCE = 20
# From this many rows, larger trees with finer thresholds pay for themselves.
MANY_ROWS = 20_000
# In standard errors. The best of many rounds gains a little by chance.
CLEAR = 1.5


def useful_rounds(train: Task, test: Task, plain: Model, searched: Model) -> int:
    """How many trees improve on `plain` for the rows of `test`. None, if they find nothing that `searched` missed."""
    settings = {**_settings(train), "early_stopping_round": PATIENCE}
    for model in dict.fromkeys([searched, plain]):
        seen, unseen = (_examples(rows, model(rows.values, rows.arm)) for rows in (train, test))
        trees = Trees(settings, MOST_ROUNDS, seen, unseen)
        if trees.best_rounds <= 2 or (model is searched and not _gains_clearly(trees, unseen, test.binary)):
            return 0
    return trees.best_rounds


def _gains_clearly(trees: Trees, unseen: Examples, binary: bool) -> bool:
    scores = unseen.offset + np.array([[0], [1]]) * trees.predict(unseen.values)
    before, after = unseen.weights * (unseen.target - (sigmoid(scores) if binary else scores)) ** 2
    return bool((before - after).sum() > CLEAR * np.linalg.norm(before - after))


def boosted(task: Task, offset: Floats, rounds: int) -> Model:
    """What the trees add to the offset."""
    trees = Trees(_settings(task), rounds, _examples(task, offset))
    return lambda values, arm: trees.predict(task.with_arm(values, arm))


def _examples(task: Task, offset: Floats) -> Examples:
    return Examples(task.with_arm(task.values, task.arm), task.target, task.weights / task.weights.mean(), offset)


def _settings(task: Task) -> dict[str, Any]:
    many = len(task) >= MANY_ROWS
    return {
        "objective": "binary" if task.binary else "l2",
        # Chances must stay smooth, because they are divided by.
        "num_leaves": (4 if task.binary else 6) * (2 if many else 1),
        "min_data_in_leaf": 20 if task.binary else 10,
        "lambda_l2": 1.0,
        "learning_rate": 0.15,
        "max_bin": 255 if many else 63,
        "bin_construct_sample_cnt": 20_000 if many else 2_000,
        "seed": task.seed % 2**31,
    }
