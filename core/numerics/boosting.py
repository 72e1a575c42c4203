"""Gradient-boosted trees, by LightGBM: on one thread, silent and repeatable."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from core.base.arrays import Floats

_FIXED = {"num_threads": 1, "verbose": -1, "force_col_wise": True, "deterministic": True, "feature_pre_filter": False}


class Examples(NamedTuple):
    values: Floats
    target: Floats
    weights: Floats
    # What the trees add to.
    offset: Floats | None = None


class Trees:
    def __init__(
        self, settings: Mapping[str, Any], rounds: int, train: Examples, validation: Examples | None = None
    ) -> None:
        """`settings` are LightGBM's. Its `early_stopping_round` goes by the loss on `validation`."""
        import lightgbm

        data, *held = (
            lightgbm.Dataset(it.values, it.target, weight=it.weights, init_score=it.offset)
            for it in filter(None, (train, validation))
        )
        self._booster = lightgbm.train({**settings, **_FIXED}, data, rounds, held, keep_training_booster=not held)
        self.best_rounds = self._booster.best_iteration

    def predict(self, values: Floats) -> Any:
        """Without the offset. Log odds, for a binary objective."""
        return self._booster.predict(values, raw_score=True, num_threads=1)
