"""A super learner (van der Laan, Polley and Hubbard, 2007) of lines, searched terms, curves and boosted trees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.refusal import Refusal
from core.base.work import Work
from core.learn.encoding import Features
from core.learn.heads import head_score
from core.learn.regressions import FEWEST_FOR_CURVES, curved, straight
from core.learn.sparse import sparse_score
from core.learn.task import LEAST_SHARE, Model, Task, side_by_side
from core.learn.trees import MANY_ROWS, boosted, useful_rounds
from core.numerics.glm import sigmoid

MODELS = ("constant", "lines", "terms", "curves", "trees")
FEWEST_FOR_TREES = 300
# A model learns from at most this many rows and cells. Every row is still predicted, and enters the estimate.
MOST_ROWS, MOST_CELLS = 120_000, 8_000_000
MOST_COLUMNS = 1_500
# A column's range, as a multiple of the range of its central 90%.
LONG_TAIL = 6


@dataclass(frozen=True)
class Prediction:
    # One value a row; with `arms`, a column for each arm: what the row would show under it.
    values: Floats
    # Each model's share of the blend.
    shares: Mapping[str, float]


def held_out(
    features: Features,
    target: Floats,
    folds: Ints,
    weights: Floats | None = None,
    *,
    arms: Ints | None = None,
    clusters: Ints | None = None,
    seed: int = 0,
    work: Work | None = None,
    most_rows: int | None = None,
) -> Prediction:
    """The expected target of each row, from models fitted on the other folds. A 0/1 target gets chances."""
    work = work or Work()
    if (width := features.values.shape[1]) > MOST_COLUMNS:
        cause = f"The columns make {width:,} features, and the models take at most {MOST_COLUMNS:,}."
        raise Refusal(cause, "Use fewer columns, or merge rare levels.")
    binary = bool(((target == 0) | (target == 1)).all())
    centre, spread = (0.0, 1.0) if binary else (float(target.mean()), float(target.std()) or 1.0)
    task = _task(features, (target - centre) / spread, binary, weights, arms, clusters, seed)
    for embedding in features.embeddings:
        score = head_score(task, embedding, folds, work.part(0, 0.3))
        task, work = replace(task, values=side_by_side([task.values, score.reshape(len(task), -1)])), work.part(0.3, 1)
    if features.sparse is not None:
        score = sparse_score(task, features.sparse, folds, work.part(0, 0.3))
        task, work = replace(task, values=side_by_side([task.values, score.reshape(len(task), -1)])), work.part(0.3, 1)
    limit = min(most_rows or MOST_ROWS, MOST_CELLS // max(task.values.shape[1], 1))
    candidates = _candidates(task, _fewest_folds(task, folds, limit), limit, work)
    shares = _shares(task, candidates)
    values = centre + spread * np.einsum("iam,am->ia", candidates, shares)
    return Prediction(
        values[:, 0] if arms is None else values, dict(zip(MODELS, shares.mean(axis=0).tolist(), strict=True))
    )


def _task(
    features: Features,
    target: Floats,
    binary: bool,
    weights: Floats | None,
    arms: Ints | None,
    clusters: Ints | None,
    seed: int,
) -> Task:
    weights = np.ones(len(target)) if weights is None else weights
    # The weights sum to the number of independent rows that the data are worth, which is what shrinkage goes by.
    weights = weights * weights.sum() / (weights @ weights)
    if binary and clusters is not None and (errors := weights * (target - target.mean())).any():
        weights = weights / max((np.bincount(clusters, errors) ** 2).sum() / (errors @ errors), 1)
    arm = np.zeros(len(target), np.intp) if arms is None else arms
    return Task(_with_tamed(features.values), target, binary, weights, arm, int(arm.max()) + 1, clusters, seed)


def _with_tamed(values: Floats) -> Floats:
    """Adds a log-like copy of each column whose few huge values would otherwise decide its slope."""
    least, low, middle, high, most = np.quantile(
        values[:: len(values) // 20_000 + 1], [0.05, 0.25, 0.5, 0.75, 0.95], axis=0
    )
    tailed = np.flatnonzero((most > least) & (np.ptp(values, axis=0) > LONG_TAIL * (most - least)))
    # The room for the copies is filled in place, since a large table could not be held once more.
    joined = side_by_side([values, np.broadcast_to(np.float32(0), (len(values), len(tailed)))])
    for at, column in enumerate(tailed, values.shape[1]):
        scale = high[column] - low[column] or most[column] - least[column]
        copy = np.arcsinh((values[:, column] - middle[column]) / scale)
        joined[:, at] = (copy - copy.mean()) / copy.std()
    return joined


@dataclass(frozen=True)
class _Fold:
    # For its own rows, by arms, by every model but the trees. Log odds for a binary target.
    predicted: Floats
    # What the trees add to, on the rows that were learnt from.
    offset: Floats
    rounds: int


def _fewest_folds(task: Task, folds: Ints, limit: int) -> Ints:
    """Two, where either half has all the rows that a model would learn from, rare arms and events included."""
    halves = folds % 2
    strata = np.unique(task.strata, return_inverse=True)[1]
    counts = np.array([np.bincount(strata[halves == half], minlength=strata.max() + 1) for half in (0, 1)])
    return halves if counts.sum(axis=1).min() >= limit and counts.min() >= LEAST_SHARE * limit else folds


def _candidates(task: Task, folds: Ints, limit: int, work: Work) -> Floats:
    """Held-out predictions, as rows by arms by models."""
    width, numbers = task.values.shape[1], np.unique(folds).tolist()
    # On few rows, trees help most as a second opinion; on many, by finishing what the terms began.
    base = MODELS.index("terms" if len(task) >= MANY_ROWS else "lines")

    def seen_by(fold: int) -> Task:
        return replace(task, seed=task.seed + fold).at_most(limit, among=folds != fold)

    def at(fold: int, models: Sequence[Model]) -> Floats:
        rows = np.flatnonzero(folds == fold)
        blocks = np.array_split(rows, len(rows) // limit + 1)
        return np.concatenate([_predictions(models, task.take(block).values, task.arms) for block in blocks])

    def regressions(fold: int) -> _Fold:
        lines = straight(seen := seen_by(fold))
        bent = curved(seen, lines) if width and len(seen) >= FEWEST_FOR_CURVES else (lines, lines)
        models, rounds = [_constant(seen), lines, *bent], 0
        # One fold settles the number of trees for all, so that the folds are not each tuned to their own rows.
        if fold == numbers[0] and width and len(task) >= FEWEST_FOR_TREES:
            rounds = useful_rounds(seen, task.at_most(limit // 2, among=folds == fold), models[base], bent[0])
        return _Fold(at(fold, models), models[base](seen.values, seen.arm), rounds)

    def trees(fold: int) -> Floats:
        return at(fold, [boosted(seen_by(fold), fitted[fold].offset, rounds)])[..., 0]

    fitted = dict(zip(numbers, work.part(0, 0.7).map(regressions, numbers), strict=True))
    rounds = fitted[numbers[0]].rounds
    added = work.part(0.7, 1).map(trees, numbers) if rounds else [np.zeros(1)] * len(numbers)
    candidates = np.empty((len(task), task.arms, len(MODELS)), np.float32)
    for (fold, own), more in zip(fitted.items(), added, strict=True):
        scores = np.dstack([own.predicted, own.predicted[..., base] + more])
        candidates[folds == fold] = (
            sigmoid(scores) if task.binary else _within_reach(scores, task.target[folds != fold])
        )
    return candidates


def _constant(task: Task) -> Model:
    level = straight(replace(task, values=task.values[:, :0]))
    return lambda values, arm: level(values[:, :0], arm)


def _predictions(models: Sequence[Model], values: Floats, arms: int) -> Floats:
    distinct = {model: np.column_stack([model(values, arm) for arm in range(arms)]) for model in dict.fromkeys(models)}
    return np.stack([distinct[model] for model in models], axis=-1).astype(np.float32)


def _within_reach(predicted: Floats, seen: Floats) -> Floats:
    """One wild value in a column must not carry a prediction far beyond anything seen."""
    least, most = seen.min(), seen.max()
    return np.clip(predicted, least - (most - least) / 2, most + (most - least) / 2)


def _shares(task: Task, candidates: Floats) -> Floats:
    """Arms by models: halfway between the blend that is best for the arm and the one that is best for all rows."""
    errors = (candidates[np.arange(len(task)), task.arm] - task.target[:, None]) * np.sqrt(task.weights)[:, None]
    pooled = stacking_weights(errors)
    if task.arms == 1:
        return pooled[None]
    return np.array([(pooled + stacking_weights(errors[task.arm == arm])) / 2 for arm in range(task.arms)])


def stacking_weights(errors: Floats) -> Floats:
    """Shares that are not negative, sum to 1 and minimise the squared error. Of equal models, the simplest wins."""
    from scipy.optimize import nnls

    gram = errors.T @ errors
    gram = gram / max(gram.diagonal().min(), 1e-12 * gram.diagonal().max(), 1e-300)
    root = np.linalg.cholesky(gram + np.diag(1e-10 * 10.0 ** np.arange(len(gram)) * (gram.diagonal() + 1))).T
    mix = nnls(np.vstack([root, np.ones(len(gram))]), np.r_[np.zeros(len(gram)), 1], maxiter=200)[0]
    return mix / mix.sum()
