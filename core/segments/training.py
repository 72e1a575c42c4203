"""What a CATE learner is given, and what it gives back. The R-loss is that of Nie and Wager (2017)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.methods import Method
from core.base.work import Work
from core.estimate.sample import Sample


@dataclass(frozen=True)
class Training:
    """The rows of one comparison: one arm against control, or a dose. Columns are finite and standardised."""

    # The columns that the CATE may vary with (X), and those that are only adjusted for (W).
    modifiers: Floats
    controls: Floats
    # 0 or 1. For a dose, treatment and outcome are already residuals, and the expectations are 0.
    treatment: Floats
    outcome: Floats
    # The held-out nuisances, from the fits behind the average effect.
    expected_treatment: Floats
    expected_outcome: Floats
    expected_effect: Floats
    weights: Floats
    # Each row's cluster, or its own number: rows that share one stay on the same side of any split.
    units: Ints
    # For a slow fit to report to.
    work: Work = field(default_factory=Work)

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def covariates(self) -> Floats:
        return np.hstack([self.modifiers, self.controls]) if self.controls.size else self.modifiers

    @property
    def treatment_residual(self) -> Floats:
        return self.treatment - self.expected_treatment

    @property
    def outcome_residual(self) -> Floats:
        return self.outcome - self.expected_outcome

    def slope(self) -> float:
        """The one effect for all rows that has the least R-loss."""
        leverage = self.weights * self.treatment_residual
        return float(leverage @ self.outcome_residual) / max(float(leverage @ self.treatment_residual), 1e-300)

    def r_losses(self, effects: Floats | float) -> Floats:
        """Each row's R-loss. Up to a constant, its mean is the squared error of `effects`, weighted by overlap."""
        return (self.outcome_residual - self.treatment_residual * effects) ** 2

    def take(self, rows: Ints | Flags) -> "Training":
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if name != "work"})

    def at_most(self, rows: int, seed: int) -> "Training":
        return self if len(self) <= rows else self.take(some_rows(len(self), rows, seed))


class CateModel(Protocol):
    """It must pickle."""

    def predict(self, modifiers: Floats, /) -> Floats:
        """Each row's effect."""


# From rows and a seed to a model.
Fit = Callable[[Training, int], CateModel]


@dataclass(frozen=True)
class Member:
    """One model of a learner. A learner with several blends them."""

    name: str
    fit: Fit
    # It sits out when there are more rows than this.
    most_rows: float = math.inf
    library: str | None = None


Learner = Method[Sample, tuple[Member, ...]]


@dataclass(frozen=True)
class Constant:
    effect: float

    def predict(self, modifiers: Floats) -> Floats:
        return np.full(len(modifiers), self.effect)


def some_rows(count: int, most: int, seed: int) -> Ints:
    """Positions of all the rows, or of a random `most` of them, in order."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(seed).choice(count, most, False))
