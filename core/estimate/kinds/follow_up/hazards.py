"""Cause-specific hazards in discrete time: Cox's model with the baseline of Breslow (1972)."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.learn.encoding import Features
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.cox import RiskSets, fit_cox
from core.numerics.groups import demeaned

# How many endings it takes to fit a column at all, and to let its weight differ by arm or over time.
ENDINGS_A_COLUMN, ENDINGS_TO_VARY = 5, 30
MOST_STRETCHES = 3
FEWEST_FOR_CURVES = 60
# A score is only one column of a hazard, and more rows than this hardly sharpen it.
LEARN_ROWS = 10_000


@dataclass(frozen=True)
class AtRisk:
    """The rows, as all the ways of ending see them."""

    features: Features
    arm: Ints
    weights: Floats
    clusters: Ints | None
    steps: int
    seed: int
    # The first step at which each row was at risk.
    first: Ints


@dataclass(frozen=True)
class Hazard:
    arm: Ints
    # For each stretch of time: the baseline by arm and step, which is 0 outside it, and each row's multiple of that.
    stretches: tuple[tuple[Floats, Floats], ...]

    def at(self, step: int) -> Floats:
        total = np.zeros(len(self.arm))
        for baseline, risk in self.stretches:
            if baseline[:, step].any():
                total += baseline[self.arm, step] * risk
        return np.minimum(total, 1)

    def cumulative(self, last: Ints) -> Floats:
        """Up to and with each row's step, which may be −1."""
        each = (np.cumsum(baseline, axis=1)[self.arm, last] * risk for baseline, risk in self.stretches)
        return sum(each, np.zeros(len(self.arm))) * (last >= 0)


def fit_hazard(rows: AtRisk, last: Ints, ended: Flags) -> Hazard:
    """`last` is the last step at which a row could end this way (−1 for none), and `ended` whether it then did.

    Proportional hazards with a baseline for each arm. What they miss is sought by the flexible models, whose held-out
    score then becomes one more column.
    """
    count, values = int(ended.sum()), rows.features.values.astype(float)
    width, others = values.shape[1], range(1, rows.arm.max() + 1)
    if not count:
        return Hazard(rows.arm, ())
    # A few wild values must not decide a slope that is then exponentiated.
    design = np.clip(values[:, : width if count >= ENDINGS_A_COLUMN * width else 0], -4, 4)
    if count >= ENDINGS_TO_VARY * width * (len(others) + 1):
        design = np.column_stack([design, *(design * (rows.arm == arm)[:, None] for arm in others)])
    hazard = _by_stretch(rows, design, last, ended)
    if not width or count < FEWEST_FOR_CURVES:
        return hazard
    score = _missed(rows, ended - hazard.cumulative(last) + hazard.cumulative(np.minimum(rows.first - 1, last)))
    return hazard if score is None else _by_stretch(rows, np.column_stack([design, score]), last, ended)


def _missed(rows: AtRisk, martingale: Floats) -> Floats | None:
    folds = make_folds(len(martingale), rows.seed, rows.arm, rows.clusters)
    predicted = held_out(
        rows.features,
        martingale,
        folds,
        rows.weights,
        arms=rows.arm,
        clusters=rows.clusters,
        seed=rows.seed,
        most_rows=LEARN_ROWS,
    ).values
    score, cell = predicted[np.arange(len(folds)), rows.arm], rows.arm * (folds.max() + 1) + folds
    # A fold's mean prediction only mirrors that fold's own luck.
    score = demeaned(score, cell)
    agreement = rows.weights * score * martingale
    return score / score.std() if agreement.sum() > 2 * np.linalg.norm(agreement) + 1e-9 else None


def _by_stretch(rows: AtRisk, design: Floats, last: Ints, ended: Flags) -> Hazard:
    count = np.clip(ended.sum() // (ENDINGS_TO_VARY * design.shape[1]), 1, MOST_STRETCHES) if design.size else 1
    stretch = np.searchsorted(np.quantile(last[ended], np.arange(1, count) / count), last)
    each = (_cox(rows, design, last, ended & (stretch == at)) for at in np.unique(stretch[ended]))
    return Hazard(rows.arm, tuple(each))


def _cox(rows: AtRisk, design: Floats, last: Ints, ended: Flags) -> tuple[Floats, Floats]:
    """A baseline for each arm, and a light ridge."""
    arms, offset = rows.arm.max() + 1, rows.arm * rows.steps
    sets = RiskSets(offset + rows.first, offset + last, ended, rows.weights, arms * rows.steps)
    fit = fit_cox(sets, design, 1 + design.shape[1] / 4, 1e-3)
    return fit.baseline.reshape(arms, rows.steps), fit.risk
