"""Permutation importance from a quick fit. It is not held out, so it only guides. `benchmarks.awkward` holds it."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.learn.encoding import Features
from core.learn.regressions import FEWEST_FOR_CURVES, curved, straight
from core.learn.task import Model, Task
from core.numerics.glm import sigmoid

MOST_ROWS = 20_000


@dataclass(frozen=True)
class Pilot:
    model: Model
    binary: bool

    @classmethod
    def fit(cls, features: Features, target: Floats, seed: int) -> "Pilot":
        """A target other than 0/1 must be standardised."""
        binary, rows = bool(((target == 0) | (target == 1)).all()), len(target)
        values = np.ascontiguousarray(features.values)
        task = Task(values, target, binary, np.ones(rows), np.zeros(rows, np.intp), 1, None, seed).at_most(MOST_ROWS)
        lines = straight(task)
        return cls(curved(task, lines)[0] if rows >= FEWEST_FOR_CURVES else lines, binary)

    def __call__(self, values: Floats) -> Floats:
        predicted = self.model(values, 0).astype(float)
        return sigmoid(predicted) if self.binary else predicted

    def importance(self, values: Floats, columns: Ints, rng: np.random.Generator) -> float:
        """The variance of the predictions that these columns account for, by permuting them."""
        shuffled = values.copy()
        shuffled[:, columns] = rng.permutation(values[:, columns])
        return float(np.mean((self(values) - self(shuffled)) ** 2) / 2)

    def alone(self, values: Floats, columns: Ints) -> Floats:
        """The predictions with every other column at its mean."""
        own = np.zeros_like(values)
        own[:, columns] = values[:, columns]
        return self(own)
