"""Boosted trees for whatever the straight fit leaves unexplained."""

from typing import Any

from core.learn.task import Model, Task
from core.numerics.boosting import Examples, Trees

MOST_ROUNDS = 500
PATIENCE = 20
# From this many rows, larger trees with finer thresholds pay for themselves.
MANY_ROWS = 20_000


def useful_rounds(train: Task, test: Task, plain: Model) -> int:
    """How many trees improve on `plain` for the rows of `test`."""
    settings = {**_settings(train), "early_stopping_round": PATIENCE}
    rounds = Trees(settings, MOST_ROUNDS, _examples(train, plain), _examples(test, plain)).best_rounds
    return rounds if rounds > 2 else 0


def boosted(task: Task, plain: Model, rounds: int) -> Model:
    trees = Trees(_settings(task), rounds, _examples(task, plain))
    return lambda values, arm: plain(values, arm) + trees.predict(task.with_arm(values, arm))


def _examples(task: Task, plain: Model) -> Examples:
    values, weights = task.with_arm(task.values, task.arm), task.weights / task.weights.mean()
    return Examples(values, task.target, weights, plain(task.values, task.arm))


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
        "bin_construct_sample_cnt": 20_000,
        "seed": task.seed % 2**31,
    }
