"""An additive R-learner (Nie and Wager, 2017). Its ramps and shrinkage are ours; `benchmarks.segments` holds them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.base.arrays import Floats, Ints
from core.segments.training import Training

MOST_BENT = 60
MOST_PAIRED, MOST_PAIRS = 200, 10
_BLOCK = 20_000


@dataclass(frozen=True)
class Ramps:
    """Each rises from 0 to 1 as one column goes from `low` to `high`. Then come the products of `pairs` of columns."""

    column: Ints
    low: Floats
    high: Floats
    pairs: Ints

    def design(self, modifiers: Floats) -> Floats:
        ramps = np.clip((modifiers[:, self.column] - self.low) / (self.high - self.low), 0, 1)
        return np.hstack([ramps, np.tanh(modifiers[:, self.pairs[0]]) * np.tanh(modifiers[:, self.pairs[1]])])


@dataclass(frozen=True)
class Curves:
    ramps: Ramps
    level: float
    rises: Floats

    def predict(self, modifiers: Floats) -> Floats:
        blocks = (modifiers[start : start + _BLOCK] for start in range(0, len(modifiers), _BLOCK))
        return self.level + np.concatenate([self.ramps.design(block) @ self.rises for block in blocks])


def fit_curves(rows: Training, seed: int) -> Curves:
    root = np.sqrt(rows.weights / rows.weights.mean())
    residual, slope = root * rows.treatment_residual, rows.slope()
    target = root * rows.outcome_residual - slope * residual
    ramps, groups = _ramps(rows.modifiers[:: len(rows) // 5000 + 1], _pairs(rows.modifiers, residual * target))
    gram = np.zeros((len(groups) + 2,) * 2)
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        design = np.column_stack(
            [residual[block], ramps.design(rows.modifiers[block]) * residual[block, None], target[block]]
        )
        gram += design.T @ design
    information = max(gram[0, 0], 1e-300)
    centre = gram[0, 1:-1] / information
    spread = gram[1:-1, 1:-1] - np.outer(centre, gram[0, 1:-1])
    # The noise in what the rows say of the effect, allowing for unequal variances.
    noise = max(float(residual**2 @ target**2) / information, 1e-300)
    rises = _shrunk(spread / noise, gram[1:-1, -1] / noise, groups)
    return Curves(ramps, slope - float(centre @ rises), rises.astype(np.float32))


def _pairs(modifiers: Floats, pulls: Floats) -> Ints:
    """The pairs of columns whose product goes with the effect more than the best of so many would by chance."""
    values = np.tanh(modifiers[:, :MOST_PAIRED])
    pulled = values * (pulls / (pulls.std() or 1)).astype(np.float32)[:, None]
    strength = np.triu((pulled.T @ values) ** 2 / ((pulled**2).T @ values**2 + 1e-12), 1)
    best = np.argsort(-strength, axis=None)[:MOST_PAIRS]
    return np.array(np.divmod(best[strength.flat[best] > 4 + 2 * np.log(strength.size)], len(strength)))


def _ramps(modifiers: Floats, pairs: Ints) -> tuple[Ramps, Ints]:
    """One long ramp a column, then short ones that let it bend; and for each ramp, the group that it is shrunk with."""
    shares = np.array([0.005, 0.1, 0.26, 0.42, 0.58, 0.74, 0.9, 0.995])
    found: list[tuple[int, float, float, int]] = []
    for column, values in enumerate(np.sort(modifiers, axis=0).T):
        knots = np.unique(values[(shares * len(values)).astype(int)])
        if len(knots) > 1:
            found.append((column, knots[0], knots[-1], 2 * column))
        if len(knots) > 2 and len(found) < MOST_BENT * len(shares):
            found += [(column, *ends, 2 * column + 1) for ends in pairwise(knots)]
    columns, low, high, groups = np.array(found, np.float32).reshape(-1, 4).T
    groups = np.r_[groups, -1 - np.arange(pairs.shape[1])]
    return Ramps(columns.astype(int), low, high, pairs), np.unique(groups, return_inverse=True)[1]


def _shrunk(information: Floats, score: Floats, groups: Ints) -> Floats:
    """The posterior mean under a normal prior for each group, whose variance is learnt by MacKay's updates."""
    if not len(groups):
        return np.empty(0)
    unit = 1 / np.maximum(np.bincount(groups, information.diagonal()), 1e-12)
    variance = 4 * unit
    for _ in range(12):
        root = np.sqrt(variance[groups])
        posterior = np.linalg.inv(information * root * root[:, None] + np.eye(len(root)))
        rises = root * (posterior @ (root * score))
        size, used = np.bincount(groups, rises**2) / unit, np.bincount(groups, 1 - posterior.diagonal())
        # Each group leans a little on the rest, or a third of the idle ones would be kept by chance.
        typical = np.exp(np.log(variance / unit).mean())
        variance = unit * np.maximum((size + 0.3 * typical) / (used + 0.45), 1e-4)
    return rises
