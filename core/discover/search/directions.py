"""Keeps an arrow's direction only where something speaks for it. Ours; `tests/discover/test_search.py` holds it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from core.discover.classes import consistent_extension
from core.discover.found import MarkedEdge, edges_of
from core.discover.search.climb import Climber
from core.discover.search.compiled import Ordering
from core.graph.equivalence import equivalence_class, meek

Pair = tuple[int, int]


def directed_by_evidence(climber: Climber, best: Ordering, names: Sequence[str]) -> tuple[MarkedEdge, ...]:
    """An arrow stands if knowledge or the pattern of independences compels it, or if turning it fits clearly worse."""
    problem = climber.problem
    arrows = [(parent, child) for child, parent in np.argwhere(best.terms).tolist()]
    known = [(a, b) for a, b in arrows if problem.required[b, a] or not problem.allowed[a, b]]
    compelled, free = equivalence_class(arrows, known)
    shown = _shown_by_fit(climber, best, compelled, free)
    directed, lines = meek(compelled + shown, [arrow for arrow in free if arrow not in shown])
    return edges_of(*([(names[a], names[b]) for a, b in pairs] for pairs in (directed, lines)))


def _shown_by_fit(climber: Climber, best: Ordering, compelled: list[Pair], free: list[Pair]) -> list[Pair]:
    """Compares the graph with its nearest equivalent in which the arrow is turned."""
    fixed: dict[int, list[int]] = {column: [] for arrow in free for column in arrow}
    for parent, child in compelled:
        fixed.get(child, []).append(parent)
    order = [column for column in best.order.tolist() if column in fixed]
    among = [(a, b) for a, b in compelled if a in fixed and b in fixed]

    @cache
    def family_cost(child: int, *parents: int) -> float:
        return climber.cost(child, [*fixed[child], *parents])

    def cost(arrows: list[Pair]) -> float:
        parents: dict[int, list[int]] = {column: [] for column in fixed}
        for parent, child in sorted(arrows):
            parents[child].append(parent)
        return sum(family_cost(child, *own) for child, own in parents.items())

    problem = climber.problem
    now, shown, discrete, shaped = cost(free), [], problem.discrete, problem.shaped
    for a, b in free:
        # Between two discrete columns, or where a number's noise is not to be trusted, a better fit is an artefact.
        if not ((shaped[a] and (shaped[b] or discrete[b])) or (shaped[b] and discrete[a])):
            continue
        settled, rest = meek([*among, (b, a)], [arrow for arrow in free if arrow != (a, b)])
        turned = settled[len(among) :] + consistent_extension(settled, rest, order)
        # A curve can mimic a straight line that points the other way, and rounds off sharp-edged noise as it does.
        curved = best.terms[b, a] > problem.line[a]
        if cost(turned) - now > problem.arrow_price[a, b] + 0.05 * curved * problem.sample.shape[1]:
            shown.append((a, b))
    return shown
