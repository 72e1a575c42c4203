"""A ridge head on a frozen sentence embedding, as one held-out column. Ours; `benchmarks.text` holds it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.work import Work
from core.learn.folds import cross_fit
from core.learn.task import Task
from core.numerics.ridge import FREE, bayesian_ridge
from core.text.encoder import Meanings

# The main directions are shrunk in bands that end here, each as far as the data ask.
BANDS = (8, 32, 128)
MOST_ROWS = 30_000


@dataclass(frozen=True)
class Embedding:
    # For each different text, and for a gap: its place along the main directions, the widest first.
    places: Floats
    # Each row's place.
    entries: Ints

    @classmethod
    def of(cls, column: pd.Series, meanings: Meanings) -> "Embedding":
        used, entries = np.unique(meanings.positions(column), return_inverse=True)
        known = used >= 0
        centred = np.zeros((len(used), meanings.vectors.shape[1]), np.float32)
        centred[known] = meanings.vectors[used[known]] - meanings.vectors[used[known]].mean(axis=0)
        variances, directions = np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
        scaled = directions[:, ::-1][:, : len(centred)] / (np.sqrt(variances[-1]) or 1)
        return cls(centred @ scaled.astype(np.float32), entries)


def head_score(task: Task, embedding: Embedding, folds: Ints, work: Work) -> Floats:
    """The embedding's part of a ridge fit that also holds the arms and the other columns, standardised."""
    places = embedding.places[:, : BANDS[-1]]
    bands = np.searchsorted(BANDS, np.arange(places.shape[1]), "right")
    groups = np.r_[np.full(task.arms, FREE), np.ones(task.values.shape[1], int), 2 + bands]

    def predict(train: Ints, test: Ints) -> Floats:
        train = some_of(train, task.seed)
        levels = task.with_arm(np.ones((len(train), 1)), task.arm[train])
        design = np.column_stack([levels, task.values[train], places[embedding.entries[train]]])
        exact = design if task.binary else design.astype(float)
        coefficients = bayesian_ridge(exact, task.target[train], task.weights[train], groups, task.binary)
        score = (places @ coefficients[-len(bands) :].astype(np.float32))[embedding.entries]
        return score[test] - score[train].mean()

    score = cross_fit(predict, folds, work)
    return score / (score.std() or 1)


def some_of(rows: Ints, seed: int) -> Ints:
    return rows if len(rows) <= MOST_ROWS else np.sort(np.random.default_rng(seed).choice(rows, MOST_ROWS, False))
