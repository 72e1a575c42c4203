"""A bootstrap of the best graph on held-out rows. The rule is ours; `benchmarks.deep` holds it.

Training by gradient keeps spare links and turns others round, differently for each seed. Here each is tried again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.work import Work
from core.discover.neural.judge import Family, held_out_likelihoods
from core.discover.neural.mechanisms import TrainingRows

DRAWS = 200
_ROUNDS, _MOST_LEADERS, _LEADING = 6, 2, 0.15
# Reweighting shows the chance in the held-out rows. The chance in the training rows adds about as much variance.
_WIDENING = 1.5


@dataclass(frozen=True)
class Space:
    """The graphs that may be drawn. Matrices are [effect, cause]."""

    # The arrows that may come and go, and those that stay.
    open: Flags
    required: Flags
    # Whether the cause is known to come first.
    earlier: Flags


def sampled_graphs(
    rows: TrainingRows, space: Space, starts: Sequence[Flags], orders: Ints, seed: int, work: Work
) -> tuple[list[list[Family]], float]:
    """The graphs and their mean score. `starts` are the proposed graphs, and `orders` each column's place in each."""
    rng = np.random.default_rng(seed)
    reweighting = (1 + _WIDENING * rng.normal(size=(len(rows), DRAWS))).astype(np.float32)
    places = orders[np.arange(DRAWS) % len(orders)]
    leaders = {Family(at, _members(own)) for graph in (*starts, space.required) for at, own in enumerate(graph)}
    scores: dict[Family, Floats] = {}
    for turn in range(_ROUNDS):
        if not (new := sorted({one for leader in leaders for one in _near(leader, space)} - set(scores), key=_key)):
            break
        part = work.part(1 - 0.5**turn, 1 - 0.5 ** (turn + 1))
        for family, likelihoods in zip(new, held_out_likelihoods(rows, new, seed, part) @ reweighting, strict=True):
            scores[family] = likelihoods - np.log(len(rows)) * len(family.parents)
        places, graphs = _best_graphs(scores, space, places, rng)
        leaders = set(_leaders(graphs))
    return graphs, float(np.mean([sum(scores[one][at] for one in graph) for at, graph in enumerate(graphs)]))


def _members(flags: Flags) -> frozenset[int]:
    return frozenset(np.flatnonzero(flags).tolist())


def _key(family: Family) -> tuple[int, list[int]]:
    return family.child, sorted(family.parents)


def _near(family: Family, space: Space) -> Iterator[Family]:
    yield family
    yield from (Family(family.child, family.parents ^ {other}) for other in _members(space.open[family.child]))


def _leaders(graphs: list[list[Family]]) -> Iterator[Family]:
    for own in zip(*graphs, strict=True):
        yield from (one for one, count in Counter(own).most_common(_MOST_LEADERS) if count >= _LEADING * DRAWS)


def _best_graphs(
    scores: dict[Family, Floats], space: Space, places: Ints, rng: np.random.Generator
) -> tuple[Ints, list[list[Family]]]:
    """For all draws at once: moves one column at a time in the order, each taking its best causes from before it."""
    families, count = sorted(scores, key=_key), places.shape[1]
    table, children = np.array([scores[one] for one in families]).T, np.array([one.child for one in families])
    bits = 1 << np.arange(count)
    needs = (
        np.array([sum(1 << parent for parent in one.parents) for one in families]) | (space.earlier @ bits)[children]
    )
    firsts = np.searchsorted(children, np.arange(count))

    def possible(places: Ints) -> Floats:
        before = (places[:, None, :] < places[:, :, None]) @ bits
        return np.where(needs & ~before[:, children], -np.inf, table)

    def totals(places: Ints) -> Floats:
        return np.maximum.reduceat(possible(places), firsts, axis=1).sum(axis=1)

    best = totals(places)
    for _ in range(4 * count**2):
        moved = 2 * places
        moved[np.arange(DRAWS), rng.integers(count, size=DRAWS)] = 2 * rng.integers(count + 1, size=DRAWS) - 1
        moved = moved.argsort(axis=1).argsort(axis=1)
        total = totals(moved)
        places, best = np.where((total >= best)[:, None], moved, places), np.maximum(total, best)
    each = np.split(possible(places), firsts[1:], axis=1)
    chosen = np.array([own.argmax(axis=1) for own in each]).T + firsts
    return places, [[families[at] for at in graph] for graph in chosen]
