"""Left truncation: who was in the records at each time, and how many each row stands for that never got there.

The pseudo-outcomes of `censoring` then divide by the chance of being in the records, which covers entry and loss
alike, so that loss may depend on entry. The rule is ours; `benchmarks.outcomes` holds it.
"""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.estimate.kinds.follow_up.hazards import ENDINGS_A_COLUMN, AtRisk
from core.numerics.glm import fit_logistic, fit_poisson
from core.numerics.linear import standardised, with_intercept

# No row stands for more than 20 that did not last until their entry.
LEAST_SURVIVAL = 0.05
# Nor does one count for more than ten times as much as is typical of its arm at the time.
LEAST_PRESENCE = 0.1
ANCHORS, LEARN_ROWS = 5, 10_000


@dataclass(frozen=True)
class Presence:
    """Logistic models of being at risk, for each arm at a few steps, of which the nearest serves."""

    rows: AtRisk
    anchors: Ints
    # Over each row's chance of being at risk, by anchor.
    inverses: Floats
    # How many rows each stands for, relative to the others.
    weights: Floats

    @classmethod
    def fit(cls, rows: AtRisk, last: Ints, frailty: Floats, survival: Floats) -> "Presence":
        """`frailty` is each row's cumulative hazard by the horizon, and `survival` its chance to last until entry."""
        anchors = np.unique(np.linspace(0, rows.steps - 1, 2 * ANCHORS + 1)[1::2].astype(np.intp))
        inverses, weights = np.ones((len(anchors), len(last))), np.ones(len(last))
        stands_for = 1 / np.maximum(survival, LEAST_SURVIVAL)
        for own in (np.flatnonzero(rows.arm == arm) for arm in range(rows.arm.max() + 1)):
            design, some = _design(rows, own, frailty), slice(None, None, len(own) // LEARN_ROWS + 1)
            seen, sampled = design[some], rows.weights[own][some]
            weights[own] = np.exp(design @ fit_poisson(seen, stands_for[own][some], sampled)[0])
            for at, step in enumerate(anchors if design.shape[1] > 1 else ()):
                present = ((rows.first[own] <= step) & (last[own] >= step))[some]
                chance = fit_logistic(seen, present * 1, sampled, design.shape[1]).probabilities(design)[:, 1]
                inverses[at, own] = 1 / np.maximum(chance, LEAST_PRESENCE * chance.mean())
        return cls(rows, anchors, inverses, weights / np.average(weights, weights=rows.weights))

    def inverse(self, step: int, exposure: Floats) -> Floats:
        """Scaled so that each arm's rows at risk stand for exactly all of its rows."""
        arm, weights = self.rows.arm, self.rows.weights * self.weights
        inverse = self.inverses[np.abs(self.anchors - step).argmin()]
        present = np.bincount(arm, weights * exposure * inverse)
        return inverse * (np.bincount(arm, weights) / np.where(present > 0, present, np.inf))[arm]


def _design(rows: AtRisk, own: Ints, frailty: Floats) -> Floats:
    values, score = np.clip(rows.features.values[own].astype(float), -4, 4), np.log(frailty[own] + 1e-9)
    values = values[:, : values.shape[1] * (len(own) >= 4 * ENDINGS_A_COLUMN * values.shape[1])]
    return with_intercept(values, *([np.clip(standardised(score), -4, 4)] if np.ptp(score) > 1e-6 else []))
