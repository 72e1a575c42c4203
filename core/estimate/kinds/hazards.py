"""Cause-specific hazards in discrete time: Cox's model with the baseline of Breslow (1972)."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.learn.encoding import Features
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.groups import demeaned
from core.numerics.ridge import solve_ridge

# How many endings it takes to fit a column at all, and to let its weight differ by arm or over time.
ENDINGS_A_COLUMN, ENDINGS_TO_VARY = 5, 30
MOST_STRETCHES = 3
FEWEST_FOR_CURVES = 60


@dataclass(frozen=True)
class AtRisk:
    """The rows, as all the ways of ending see them."""

    features: Features
    arm: Ints
    weights: Floats
    clusters: Ints | None
    steps: int
    seed: int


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
    score = _missed(rows, ended - hazard.cumulative(last))
    return hazard if score is None else _by_stretch(rows, np.column_stack([design, score]), last, ended)


def _missed(rows: AtRisk, martingale: Floats) -> Floats | None:
    folds = make_folds(len(martingale), rows.seed, rows.arm, rows.clusters)
    predicted = held_out(
        rows.features, martingale, folds, rows.weights, arms=rows.arm, clusters=rows.clusters, seed=rows.seed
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
    """Cox's model with Breslow's baseline and a light ridge, by Newton's method."""
    shape, width = (rows.arm.max() + 1, rows.steps), design.shape[1]
    weights, cell = rows.weights * (last >= 0), rows.arm * rows.steps + np.maximum(last, 0)

    def totals(values: Floats) -> Floats:
        return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)

    def at_risk(values: Floats) -> Floats:
        return np.cumsum(totals(values)[:, ::-1], axis=1)[:, ::-1]

    endings, slopes, ridge = totals(weights * ended), np.zeros(width), 1 + width / 4
    for _ in range(25):
        risk = np.exp(np.clip(design @ slopes, -30, 30))
        risk_set = np.maximum(at_risk(weights * risk), 1e-300)
        baseline = endings / risk_set
        if not width:
            break
        expected = weights * risk * np.cumsum(baseline, axis=1).ravel()[cell]
        typical = np.array([(at_risk(weights * risk * column) / risk_set).ravel() for column in design.T])
        information = design.T @ (design * expected[:, None]) - (typical * endings.ravel()) @ typical.T
        gradient = design.T @ (weights * ended - expected) - ridge * slopes
        step = solve_ridge(information, gradient, ridge)
        if step @ gradient < 1e-3:
            break
        slopes += step / max((design @ step).std(), 1)
    return baseline, risk
