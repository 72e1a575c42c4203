"""Scores a column's possible sets of causes by the likelihood of held-out rows, with a fresh network for each."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from core.base.arrays import Flags, Floats
from core.base.work import Work
from core.discover.neural.mechanisms import Mechanisms, Targets, TrainingRows, negative_log_likelihood, new_mechanisms
from core.learn.folds import make_folds
from core.neural.layers import Array
from core.neural.training import Descent, draw_batches

_TOGETHER, _BATCH, _UNITS, _FOLDS, _BLOCK = 8, 64, 32, 3, 512
_RATE, _DECAY = 0.03, 1.0
_nll = jax.jit(negative_log_likelihood)


class Family(NamedTuple):
    child: int
    parents: frozenset[int]


def held_out_likelihoods(rows: TrainingRows, families: Sequence[Family], seed: int, work: Work) -> Floats:
    """[family, row], as logarithms. All start alike and see the same batches, so that luck cancels between them."""
    folds = make_folds(len(rows), seed, count=_FOLDS)
    stretches = int(np.clip(len(rows) ** 0.5 / 2.5, 6, 30))

    def judged(group: Sequence[Family]) -> Floats:
        filled = [group[at % len(group)] for at in range(_TOGETHER)]
        reads = np.array([[column in one.parents for column in range(rows.width)] for one in filled])
        targets = rows.targets(np.array([one.child for one in filled]))
        found = np.empty((_TOGETHER, len(rows)), np.float32)
        for fold in range(_FOLDS):
            rng, own = np.random.default_rng([seed, fold]), np.flatnonzero(folds != fold)
            descent = Descent(_loss, _alike(new_mechanisms(rng, 1, rows.width, _UNITS)))
            for stretch in range(stretches):
                batches = rows.values[draw_batches(rng, own, _BATCH)]
                descent.advance(batches, (reads, targets, float(len(own))), _RATE * (1 - stretch / stretches) ** 2)
            found[:, folds == fold] = -_nll_in_blocks(descent.weights, rows.values[folds == fold], reads, targets)
        return found[: len(group)]

    return np.vstack(work.map(judged, [families[at : at + _TOGETHER] for at in range(0, len(families), _TOGETHER)]))


def _alike(one: Mechanisms) -> Mechanisms:
    layers = jax.tree.map(lambda part: part.repeat(_TOGETHER, axis=0), (one.hidden, one.output))
    return Mechanisms(layers[0], layers[1], one.noise.repeat(_TOGETHER, axis=2))


def _loss(mechanisms: Mechanisms, values: Array, shared: tuple[Array, Targets, Array]) -> Array:
    reads, targets, rows = shared
    sizes = (mechanisms.hidden.weights**2).sum() + (mechanisms.output.weights**2).sum()
    return negative_log_likelihood(mechanisms, values, reads, targets).mean(axis=1).sum() + _DECAY * sizes / rows


def _nll_in_blocks(mechanisms: Mechanisms, values: Floats, reads: Flags, targets: Targets) -> Floats:
    """In blocks of one size, which compile once."""
    blocks = np.resize(values, (-(-len(values) // _BLOCK), _BLOCK, values.shape[1]))
    return np.hstack([_nll(mechanisms, block, reads, targets) for block in blocks])[:, : len(values)]
