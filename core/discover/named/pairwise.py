"""Which of two columns causes the other: a vote among four ways in which cause and effect tend to differ.

Each signal is lower when its first argument is the cause.
"""

import numpy as np
from scipy.special import ndtri

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.found import Found, MarkedEdge
from core.discover.named.assumptions import residuals
from core.discover.obey import obeying

Rng = np.random.Generator
# Ties are broken at random, so the signals are averaged over several draws.
_DRAWS = 8


def pairwise(case: SearchCase, work: Work) -> Found:
    names, (first, second) = case.columns.names, case.columns.values
    gaps = _signals(second, first, case.seed) - _signals(first, second, case.seed)
    votes = np.tanh(gaps / [2 * usual_gap for _, usual_gap in _SIGNALS])
    cause, effect = names if sum(votes) >= 0 else names[::-1]
    agreeing = sum(vote * sum(votes) > 0 for vote in votes)
    text = (
        f"This is a best guess, backed by {agreeing} of {len(votes)} signals. On real pairs such guesses are right "
        "about 7 times in 10, and one is made even if neither column causes the other. Confirm it from what you know."
    )
    return Found(obeying([MarkedEdge(cause, "->", effect)], case.knowledge, names), (Notice("best_guess", text),))


def _signals(cause: Floats, effect: Floats, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    return np.mean([[signal(cause, effect, rng) for signal, _ in _SIGNALS] for _ in range(_DRAWS)], axis=0)


def _reci(cause: Floats, effect: Floats, rng: Rng) -> float:
    """Blöbaum et al. (2018): on a common range, the effect is the easier to predict."""
    return np.log(residuals(_unit(effect), _unit(cause)[:, None] ** np.arange(1, 4)).var() + 1e-12)


def _bqcd(cause: Floats, effect: Floats, rng: Rng) -> float:
    """Tagasovska et al. (2020): so are its quantiles, whatever the scale."""
    x, y = ndtri(_ranks(cause, rng)), ndtri(_ranks(effect, rng))
    levels, weights = np.array([0.113, 0.5, 0.887]), np.array([5, 8, 5])  # Gauss–Legendre, over the levels
    errors = np.vstack([part[:, None] - np.quantile(part, levels) for part in _slices(x, residuals(y, _bumps(x)))])
    return np.log((errors * (levels - (errors < 0))).mean(axis=0) @ weights + 1e-12)


def _igci(cause: Floats, effect: Floats, rng: Rng) -> float:
    """Daniušis et al. (2010): a curve bunches values, so the cause is the more evenly spread."""
    step = np.median(np.diff(np.unique(cause)))
    values = np.sort(_unit(cause + step * rng.uniform(-0.5, 0.5, len(cause))))
    places, reach = np.arange(len(values)), int(len(values) ** 0.5)
    low, high = np.maximum(places - reach, 0), np.minimum(places + reach, len(values) - 1)
    return -np.mean(np.log((values[high] - values[low] + 1e-9) / (high - low)))


def _cds(cause: Floats, effect: Floats, rng: Rng) -> float:
    """After Fonollosa (2016): the effect's noise keeps its shape along the cause."""
    _, which, counts = np.unique(cause, return_inverse=True, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(cause))[which]
    noise = _ranks(residuals(effect, np.column_stack([_unit(cause), _bumps(scores)[:, 1:]])), rng)
    deciles = np.linspace(0.1, 0.9, 9)
    parts = _slices(_ranks(cause, rng), noise)
    return np.log(np.mean([((part[:, None] < deciles).mean(axis=0) - deciles) ** 2 for part in parts]) + 1e-12)


# With each signal, the median size of its gap between the two directions on real pairs.
_SIGNALS = ((_reci, 0.37), (_bqcd, 0.017), (_igci, 0.23), (_cds, 0.46))


def _unit(values: Floats) -> Floats:
    return (values - values.min()) / np.ptp(values)


def _ranks(values: Floats, rng: Rng) -> Floats:
    return (np.argsort(np.lexsort((rng.random(len(values)), values))) + 0.5) / len(values)


def _bumps(scores: Floats) -> Floats:
    return np.column_stack([scores, np.exp(-0.5 * ((scores[:, None] - np.linspace(-2, 2, 7)) / 0.67) ** 2)])


def _slices(along: Floats, values: Floats) -> list[Floats]:
    return np.array_split(values[np.argsort(along)], int(len(values) ** 0.4))
