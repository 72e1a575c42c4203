"""What treated units would have done: each one's own forecast, plus what surprised the donors that resemble it.

The surprises are a Gaussian process over units (kriging), whose kernel says that units of a like size, or with like
pasts, are surprised alike. Models in amounts and in logarithms, with more or less trust in the past, are averaged by
how well they foretell each donor from the others. The rule is ours. Its constants were set on real panels, and
`benchmarks/launches.py` holds it. Nothing here sees a treated unit after its start.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.base.arrays import Floats
from core.designs.persistence import Persistence
from core.numerics.linear import fit_linear, with_intercept

# How far the surprises follow from the past, against each unit's own noise.
_STRENGTHS = (0.1, 0.6, 4, 25)
# Of its noise, as the scale of a unit. At 1, a large unit would be foretold by the smallest.
_POWERS = (0.3, 0.8)
# What is learnt among the donors is carried at most this many times as far as the furthest of them lies.
_REACH = 3
# A period below this share of its unit's median would rule the logarithms.
_LEAST_FOR_LOGS = 0.1
# Of the Student's t that scores a model, so that one wild donor does not choose it.
_FREEDOM = 5
# Each donor helps to foretell the others, so their errors are not as much evidence as their number.
_EVIDENCE = 0.5
# A unit's own noise is pulled towards what is usual at its size, as if by so many periods.
_PRIOR_PERIODS = 6


@dataclass(frozen=True)
class Counterfactual:
    # Units by periods, the treated first. Each donor is foretold from the other donors.
    expected: Floats
    # Units by donors. Each row sums to one, and may have negative weights.
    weights: Floats
    # How far each unit's expected outcome moves with each donor's, in amounts. In logarithms, that is not its weight.
    loadings: Floats
    # In amounts: how movements last, and the size of each unit's innovations.
    persistence: Persistence
    noise: Floats


@dataclass(frozen=True)
class _Model:
    expected: Floats
    weights: Floats
    loadings: Floats
    score: float


def counterfactual(treated: Floats, donors: Floats) -> Counterfactual:
    """`treated` has only the periods before the start, and `donors` has all."""
    past = np.vstack([treated, donors[:, : treated.shape[1]]])
    sizes = np.abs(past).mean(axis=1)
    persistence, noise = _dynamics(past, sizes, donors.shape[1])
    models = list(_models(past, donors, persistence, noise, in_logs=False))
    if all((part > _LEAST_FOR_LOGS * np.abs(np.median(part, axis=1))[:, None]).all() for part in (treated, donors)):
        logs = np.log(past)
        models += _models(logs, np.log(donors), *_dynamics(logs, sizes, donors.shape[1]), in_logs=True)
    scores = _EVIDENCE * np.array([model.score for model in models])
    shares = np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum()
    parts = zip(*((model.expected, model.weights, model.loadings) for model in models), strict=True)
    expected, weights, loadings = (np.tensordot(shares, part, 1) for part in parts)
    return Counterfactual(expected, weights, loadings, persistence, noise)


def recency(count: int, span: float) -> Floats:
    """Weights for the periods up to the start, which fall by a factor of e over each span."""
    weights = np.exp((np.arange(count) - count) / span)
    return weights / weights.sum()


def _dynamics(past: Floats, sizes: Floats, periods: int) -> tuple[Persistence, Floats]:
    """Of what is left when shocks to all units, by an amount or by a percentage, are taken out."""
    changes, ahead = np.diff(past), periods - past.shape[1]
    shared, recent = with_intercept(_levels(past, ahead)), recency(changes.shape[1], 5 * ahead)
    seen = 1 / (recent @ recent)
    by_size = with_intercept(np.log(sizes + 1e-3 * sizes.mean() + 1e-100))
    least = (1e-6 * (changes.std() or 1)) ** 2

    def own(values: Floats, noise: Floats) -> Floats:
        axes, lengths, _ = np.linalg.svd(shared / noise[:, None], full_matrices=False)
        axes = axes[:, lengths > 1e-9 * lengths[0]]
        left = values - noise[:, None] * (axes @ (axes.T @ (values / noise[:, None])))
        return left / np.sqrt(np.maximum(1 - (axes**2).sum(axis=1), 0.05))[:, None]

    def noise_of(left: Floats) -> Floats:
        variances = left**2 @ recent + least
        usual = variances * np.exp(-fit_linear(by_size, np.log(variances)).residuals)
        return np.sqrt((seen * variances + _PRIOR_PERIODS * usual) / (seen + _PRIOR_PERIODS))

    noise = noise_of(changes - np.median(changes, axis=0))
    noise = noise_of(left := own(changes, noise))
    persistence = Persistence.fit(left / noise[:, None], periods)
    return persistence, noise_of(own(persistence.innovations(past), noise))


def _levels(past: Floats, ahead: int) -> Floats:
    levels = past @ recency(past.shape[1], ahead / 2)
    return (levels - levels.mean()) / (levels.std() or 1)


def _models(past: Floats, donors: Floats, persistence: Persistence, noise: Floats, in_logs: bool) -> Iterator[_Model]:
    start, count = past.shape[1], len(past) - len(donors)
    ahead = donors.shape[1] - start
    level = past @ recency(start, ahead)
    alone = np.hstack([np.repeat(level[:, None], start, axis=1), persistence.forecast(past)])
    forecast, scales = alone[:, start:].mean(axis=1), [(noise / np.median(noise)) ** power for power in _POWERS]
    kernels = [(scale, *_kernels(past, forecast, persistence, noise, scale, ahead, count)) for scale in scales]
    actual = np.exp(donors[:, start:]) if in_logs else donors[:, start:]
    stretch = np.exp(level[:, None] - level[count:]) if in_logs else 1
    for (scale, steady, learnt), strength in product(kernels, _STRENGTHS):
        weights, spread = _kriging_weights(steady + strength * learnt, scale)
        expected = alone + weights @ (donors - alone[count:])
        if in_logs:
            # The mean of a log-normal is above its median, which would pass for an effect over many cells.
            variances = (persistence.innovations(past - expected[:, :start]) ** 2).mean(axis=1) + 1e-12
            growth = ((donors - expected[count:]) ** 2).sum(axis=0) / variances[count:].sum()
            expected = np.exp(expected + np.minimum(np.outer(variances, growth), 1) / 2)
            spread = spread * actual.mean(axis=1)
        misses = actual - expected[count:, start:]
        yield _Model(expected, weights, weights * stretch, _score(misses.mean(axis=1), spread))


def _kernels(
    past: Floats, forecast: Floats, persistence: Persistence, noise: Floats, scale: Floats, ahead: int, count: int
) -> tuple[Floats, Floats]:
    """Units by donors: the part that every model has, and the part whose strength differs."""
    pooling = scale[count:] ** -2 / np.sum(scale[count:] ** -2)

    def features(values: Floats, weights: Floats | float = 1) -> Floats:
        values = values.reshape(len(past), -1)
        left = (values - pooling @ values[count:]) / scale[:, None] * np.sqrt(weights)
        lengths = np.sqrt((left**2).sum(axis=1) + 1e-12 * np.mean(values**2) + 1e-300)
        return left * np.minimum(_REACH * lengths[count:].max() / lengths, 1)[:, None] / np.median(lengths)

    def linear(values: Floats) -> Floats:
        return values @ values[count:].T

    start = past.shape[1]
    shocks = features(persistence.innovations(past), recency(start - 1, 15 * ahead))
    paths = features(past - forecast[:, None], recency(start, 2.5 * ahead))
    by_shocks, by_paths = linear(shocks), linear(paths)
    lengths = (shocks**2).sum(axis=1) + (paths**2).sum(axis=1)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths[count:] - 2 * (by_shocks + by_paths), 0))
    steady = 0.1 * linear(features(noise)) + 0.6 * np.exp(-distances / 1.2)
    return steady, 0.3 * by_shocks + 0.1 * by_paths + 0.6 * linear(features(_levels(past, ahead)))


def _kriging_weights(kernel: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Ordinary kriging, each donor from the others in closed form. Also the size of each donor's error, to a factor."""
    count = len(kernel) - kernel.shape[1]
    inverse = np.linalg.inv(kernel[count:] + np.eye(kernel.shape[1]))
    theirs = scale[count:]
    inverse /= np.outer(theirs, theirs)
    # A shock to all units has no prior, so the weights sum to one.
    pooling = inverse.sum(axis=0) / inverse.sum()
    precision = inverse - np.outer(inverse.sum(axis=0), pooling)
    treated = (kernel[:count] * np.outer(scale[:count], theirs)) @ precision + pooling
    others = np.eye(len(theirs)) - precision / precision.diagonal()[:, None]
    return np.vstack([treated, others]), precision.diagonal() ** -0.5


def _score(errors: Floats, spread: Floats) -> float:
    """Their log likelihood, at the size that fits them."""
    spread = spread * np.sqrt(np.mean((errors / spread) ** 2) + 1e-200)
    return -float(np.sum(np.log(spread) + (_FREEDOM + 1) / 2 * np.log1p((errors / spread) ** 2 / (_FREEDOM - 2))))
