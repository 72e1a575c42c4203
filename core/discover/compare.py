"""A found graph beside the drawn one, and beside those of other methods."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from core.discover.found import Found, MarkedEdge
from core.graph.graph import Graph


@dataclass(frozen=True)
class Differences:
    """Over the columns searched. Edges are as found, except those that are only drawn."""

    shared: tuple[MarkedEdge, ...]
    only_found: tuple[MarkedEdge, ...]
    only_drawn: tuple[MarkedEdge, ...]
    opposite: tuple[MarkedEdge, ...]

    @property
    def count(self) -> int:
        return len(self.only_found) + len(self.only_drawn) + len(self.opposite)


def differences(found: Found, drawn: Graph) -> Differences:
    """An undirected link agrees with an arrow either way, and any link agrees with a drawn hidden cause."""
    arrows = {arrow for arrow in drawn.arrows if set(arrow) <= set(found.columns)}
    related = [*drawn.groups.values(), *((edge.tail, edge.head) for edge in drawn.edges if edge.mark != "->")]
    related += [tuple(b for a, b in drawn.arrows if a == node.name) for node in drawn.nodes if node.latent]
    explained = {frozenset(pair) for names in related for pair in combinations(set(names) & set(found.columns), 2)}
    explained |= {frozenset(arrow) for arrow in arrows}
    opposite = tuple(edge for edge in found.edges if edge.mark in ("->", "o->") and (edge.b, edge.a) in arrows)
    joined = {edge.pair for edge in found.edges}
    return Differences(
        shared=tuple(edge for edge in found.edges if edge.pair in explained and edge not in opposite),
        only_found=tuple(edge for edge in found.edges if edge.pair not in explained),
        only_drawn=tuple(MarkedEdge(a, "->", b) for a, b in sorted(arrows) if frozenset((a, b)) not in joined),
        opposite=opposite,
    )


@dataclass(frozen=True)
class Vote:
    # Directed only if some method directs it and none directs it the other way.
    edge: MarkedEdge
    # For each method, its edge between the two, if any.
    found: tuple[MarkedEdge | None, ...]
    clash: bool

    @property
    def support(self) -> int:
        return sum(edge is not None for edge in self.found)


def votes(results: Sequence[Found]) -> list[Vote]:
    """For every pair that any method joins, the best supported first."""
    by_pair = [{edge.pair: edge for edge in result.edges} for result in results]
    tally = []
    for pair, _ in Counter(pair for edges in by_pair for pair in edges).most_common():
        found = tuple(edges.get(pair) for edges in by_pair)
        ways = {(edge.a, edge.b) for edge in found if edge and edge.mark in ("->", "o->")}
        a, b = next(iter(ways)) if len(ways) == 1 else sorted(pair)
        tally.append(Vote(MarkedEdge(a, "->" if len(ways) == 1 else "--", b), found, len(ways) > 1))
    return tally
