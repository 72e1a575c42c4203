"""The column to set by hand, where nobody knows the order.

As in active Bayesian causal inference (Toth et al., 2022), it is the one expected to tell most about what is asked:
first the links that decide the effect, then the whole graph. Their posterior is over graphs and Gaussian processes.
Ours is over orders that agree with what is known, and takes an experiment to be large enough to direct the column's
links without error.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Flags
from core.discover.options import Arrow
from core.discover.order import PartialOrder

_ORDERS = 1000


@dataclass(frozen=True)
class Experiment:
    column: str
    # The open links that it directs however it comes out, and how many of them decide the effect.
    directs: tuple[Arrow, ...]
    deciding: int


def best_experiment(
    order: PartialOrder, lines: Sequence[Arrow], deciding: Sequence[Arrow], columns: Iterable[str]
) -> Experiment | None:
    """The best of `columns`, if there are any."""
    own = {name: np.array([name in line for line in lines]) for name in sorted(set(columns))}
    if not own:
        return None
    draws = np.random.default_rng(0).random((_ORDERS, len(order.place)))
    # A column comes just after the last of those known to precede it.
    times = {
        name: draws[:, order.reach[:, at]].max(axis=1) + 1e-9 * order.reach[:, at].sum()
        for name, at in order.place.items()
    }
    forwards = np.column_stack([times[a] < times[b] for a, b in lines])
    asked = np.array([line in deciding for line in lines])
    about_effect = _entropy(forwards[:, asked])

    def information(name: str) -> tuple[float, float, int]:
        seen = _entropy(forwards[:, own[name]])
        shared = seen + about_effect - _entropy(forwards[:, own[name] | asked])
        return round(shared, 1), round(seen, 1), int(own[name].sum())

    best = max(own, key=information)
    return Experiment(best, tuple(line for line in lines if best in line), int((own[best] & asked).sum()))


def _entropy(directions: Flags) -> float:
    """In bits, of the patterns in these rows."""
    shares = np.unique(directions, axis=0, return_counts=True)[1] / len(directions)
    return float(-shares @ np.log2(shares))
