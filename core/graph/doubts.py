"""The graphs that doubtful arrows allow: each may be absent, or point the other way."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

from core.graph.dag import Cycle
from core.graph.edits import acyclic
from core.graph.graph import Edge, Graph


@dataclass(frozen=True)
class EdgeChange:
    # Either end may be the name of a group, whose arrows change together.
    edge: Edge
    how: Literal["removed", "reversed"]


@dataclass(frozen=True)
class Variant:
    changes: tuple[EdgeChange, ...]
    graph: Graph


def variants(graph: Graph) -> Iterator[Variant]:
    """Every acyclic graph but the one drawn, those with fewest changes first. There are up to 3ⁿ, so take few."""
    doubts = _doubts(graph)
    for count in range(1, len(doubts) + 1):
        for chosen in combinations(doubts, count):
            for changes in product(*map(_changes, chosen)):
                how = {edge: change.how for change in changes for edge in doubts[change.edge]}
                kept = [edge for edge in graph.edges if edge not in how]
                turned = [replace(edge, tail=edge.head, head=edge.tail) for edge in how if how[edge] == "reversed"]
                with suppress(Cycle):
                    yield Variant(changes, acyclic(graph.changed(edges=[*kept, *turned])))


def _doubts(graph: Graph) -> dict[Edge, list[Edge]]:
    """A group's arrows are one doubt if every member has the same one."""
    doubtful = [edge for edge in graph.edges if edge.doubtful]
    keys = {edge.key for edge in doubtful}
    bundles: dict[Edge, list[Edge]] = {}
    for edge in doubtful:
        tail, head = (graph.by_name[name].group or name for name in (edge.tail, edge.head))
        pairs = product(*(graph.groups.get(end, (end,)) for end in (tail, head)))
        whole = all(Edge(one, other, edge.mark).key in keys for one, other in pairs)
        ends = (tail, head) if whole else (edge.tail, edge.head)
        bundles.setdefault(Edge(*Edge(*ends, edge.mark).key, doubtful=True), []).append(edge)
    return bundles


def _changes(edge: Edge) -> list[EdgeChange]:
    return [EdgeChange(edge, "removed"), *([EdgeChange(edge, "reversed")] if edge.mark == "->" else [])]
