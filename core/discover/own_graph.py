"""Found edges beside the analyst's own graph, which always wins."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations

import networkx as nx

from core.discover.found import Found, MarkedEdge
from core.graph.dag import Cycle
from core.graph.edits import acyclic
from core.graph.graph import Edge, Graph

# The origins of edges that no search claims.
EITHER_WAY = "a search of the data, which allows either direction; the effect does not depend on it"
FROM_QUESTION = "the question"
PRECAUTION = "a search of the data, whose open links might lead from this cause of the treatment to the outcome"


def with_found(own: Graph, edges: Iterable[Edge]) -> Graph:
    """Adds those that it has room for, the first ones first. An arrow settles an edge that was left undecided."""
    hidden = [[b for a, b in own.arrows if a == node.name] for node in own.nodes if node.latent]
    taken = {frozenset(pair) for effects in hidden for pair in combinations(effects, 2)}
    taken |= {_pair(edge) for edge in own.edges if not edge.undecided}
    grouped = {frozenset(pair) for members in own.groups.values() for pair in combinations(members, 2)}
    new = [
        edge
        for edge in edges
        if _pair(edge) not in taken and not (_pair(edge) in grouped and (edge.origin == EITHER_WAY or edge.undecided))
    ]
    with suppress(Cycle):
        return _with(own, new)
    for edge in new:
        with suppress(Cycle):
            own = _with(own, [edge])
    return own


def conflicts(found: Found, own: Graph) -> list[MarkedEdge]:
    """The found arrows that run against the graph's own."""
    arrows = nx.DiGraph(own.arrows)
    shared = (edge for edge in found.edges if edge.mark == "->" and edge.a in arrows and edge.b in arrows)
    return [edge for edge in shared if nx.has_path(arrows, edge.b, edge.a)]


def _with(graph: Graph, new: list[Edge]) -> Graph:
    pairs = set(map(_pair, new))
    return acyclic(graph.changed(edges=[*new, *(edge for edge in graph.edges if _pair(edge) not in pairs)]))


def _pair(edge: Edge) -> frozenset[str]:
    return frozenset((edge.tail, edge.head))
