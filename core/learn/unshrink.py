"""Gives back to the outcome's model what shrinkage took from its text.

A trait that can be put in many words is learnt only in part by models that are tuned to predict. The treatment's model
and the outcome's then miss the same part, and being doubly robust does not help. So what the outcome's model leaves is
fitted again by a ridge that barely shrinks: noisier, which the interval shows, but far less biased.

Where two traits matter only together, the outcome bends with the text's linear score. The second fit is therefore one
Gauss-Newton step of a single-index model: each row's words count by the slope of that bend at its score.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.work import Work
from core.learn.encoding import Features
from core.learn.folds import cross_fit
from core.learn.heads import Embedding, some_of
from core.numerics.linear import fit_linear, standardised

# Penalties, for text columns whose variances sum to 1: those that may predict best, the first leaving the text out.
TUNED, LIGHT = np.array([1e9, 100, 30, 10, 3, 1, 0.3]), np.array([0.03])
STEPS_IF_TUNED, STEPS_IF_LIGHT = 30, 100
# A text that explains less of the outcome than this can confound little, and the noise is spared in proportion.
LEAST_GAIN = 0.02
# As a multiple of the slope at the mean score.
STEEPEST = 3
# What even the second fit misses, as a multiple of what it finds: 1 at this many rows, and less with more.
ROWS_TO_FIND_HALF, LEAST_MISSED, MOST_MISSED = 1250, 0.5, 2.5


def unshrinking(
    features: Features, treatment: Floats, outcome: Floats, left: Floats, folds: Ints, weights: Floats, work: Work
) -> tuple[Floats, Floats]:
    """What to add to each row's held-out outcome, which missed by `left`; and what may be missing even then.

    `treatment` has arms or a dose's terms. The rule for what is missing is ours, and `benchmarks.text` holds it.
    """
    texts = [(_evened(embedding), embedding.entries) for embedding in features.embeddings]
    if features.words is not None:
        texts.append((features.words, np.arange(len(outcome))))
    ones = np.ones(len(outcome))
    ridge = _Ridge(texts, np.column_stack([ones, treatment, features.values]), weights, folds, ones)
    scores, misses = ridge.held_out(outcome, TUNED, STEPS_IF_TUNED, work.part(0, 0.3))
    errors = weights @ misses**2
    share = min(1 - errors.min() / errors[0], LEAST_GAIN) / LEAST_GAIN if errors[0] else 0.0
    if share:
        ridge = replace(ridge, slopes=_slopes(scores[:, errors.argmin()], ridge.free, outcome, weights))
    found = ridge.held_out(left, LIGHT, STEPS_IF_LIGHT, work.part(0.3, 1))[0][:, 0]
    missed = np.clip(ROWS_TO_FIND_HALF / len(outcome), LEAST_MISSED, MOST_MISSED)
    return share * found, (1 - share + missed) * found


def _slopes(score: Floats, free: Floats, outcome: Floats, weights: Floats) -> Floats:
    """Of a parabola in the score, at each row, with a mean square of 1."""
    score = standardised(score)
    line, bend = fit_linear(np.column_stack([score, score**2, free]), outcome, weights).coefficients[:2]
    slopes = np.clip(1 + 2 * bend / line * score, 0, STEEPEST) if line > 0 else np.ones(len(score))
    return slopes / np.sqrt(np.mean(slopes**2))


@dataclass(frozen=True)
class _Ridge:
    # Each is a matrix, and every row's place in it.
    texts: list[tuple[Any, Ints]]
    # The columns that are not shrunk.
    free: Floats
    weights: Floats
    folds: Ints
    # What each row's text is multiplied by.
    slopes: Floats

    def held_out(self, target: Floats, penalties: Floats, steps: int, work: Work) -> Floats:
        """The text's part of the fit, and the whole fit's misses, each with a column for each penalty."""

        def predict(train: Ints, test: Ints) -> Floats:
            train = some_of(train, 0)
            seen = [block[own[train]] for block, own in self.texts]
            scales = [1 / np.sqrt(len(seen) * _variance(block) or np.inf) for block in seen]
            centres = [scale * np.ravel(block.mean(axis=0)) for block, scale in zip(seen, scales, strict=True)]
            design = _SideBySide(seen, scales, np.concatenate(centres), self.slopes[train])
            free, weights = self.free[train], self.weights[train]
            solver = np.linalg.pinv(free * np.sqrt(weights)[:, None], 1e-6) * np.sqrt(weights)

            def moment(values: Floats) -> Floats:
                return design.against(weights * (values - free @ (solver @ values)))

            path = _ridge_path(lambda it: moment(design.times(it)), moment(target[train]), penalties, steps)
            fitted = design.times(path)
            by_text = replace(
                design, blocks=[block[own[test]] for block, own in self.texts], rows=self.slopes[test]
            ).times(path)
            by_others = self.free[test] @ (solver @ (target[train, None] - fitted))
            return np.stack([by_text - fitted.mean(axis=0), target[test, None] - by_text - by_others], axis=1)

        return cross_fit(predict, self.folds, work).transpose(1, 0, 2)


def _evened(embedding: Embedding) -> Floats:
    """Halfway to equal spreads: what confounds, such as a mood, need not be what the texts differ in most."""
    return embedding.places / np.sqrt(embedding.places.std(axis=0) + 1e-3)


def _variance(block: Any) -> float:
    squares = block**2 if isinstance(block, np.ndarray) else block.power(2)
    return max(float(squares.sum() / block.shape[0] - np.square(block.mean(axis=0)).sum()), 0)


@dataclass(frozen=True)
class _SideBySide:
    """Sparse and dense blocks as one matrix: each block is scaled, then each column centred, then each row scaled."""

    blocks: list[Any]
    scales: list[float]
    centres: Floats
    rows: Floats

    def times(self, coefficients: Floats) -> Floats:
        ends = np.cumsum([block.shape[1] for block in self.blocks])[:-1]
        pieces = zip(self.blocks, self.scales, np.split(coefficients, ends), strict=True)
        total = np.sum([scale * (block @ own.astype(block.dtype)) for block, scale, own in pieces], axis=0)
        return (self.rows * (total - self.centres @ coefficients).T).T

    def against(self, values: Floats) -> Floats:
        values, pieces = self.rows * values, zip(self.blocks, self.scales, strict=True)
        totals = np.concatenate([scale * (block.T @ values.astype(block.dtype)) for block, scale in pieces])
        return totals - self.centres * values.sum()


def _ridge_path(gram: Callable[[Floats], Floats], moment: Floats, penalties: Floats, steps: int) -> Floats:
    """Coefficients, a column for each penalty. One Lanczos basis serves them all."""
    basis, images = np.zeros((2, steps, len(moment)))
    direction = moment.astype(float)
    for step in range(steps):
        before = np.linalg.norm(direction)
        for _ in range(2):
            direction = direction - (basis[:step] @ direction) @ basis[:step]
        if (size := np.linalg.norm(direction)) <= 1e-5 * before:
            break
        basis[step] = direction / size
        direction = images[step] = gram(basis[step])
    values, vectors = np.linalg.eigh(basis @ images.T)
    along = vectors.T @ (basis @ moment)
    return basis.T @ (vectors @ (along[:, None] / (np.maximum(values, 0)[:, None] + penalties)))
