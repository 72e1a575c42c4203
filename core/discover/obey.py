"""Makes any method's edges agree with what the analyst knows."""

from collections.abc import Iterable, Sequence

import networkx as nx

from core.discover.found import MarkedEdge
from core.discover.knowledge import Knowledge


def obeying(edges: Iterable[MarkedEdge], knowledge: Knowledge, names: Sequence[str]) -> tuple[MarkedEdge, ...]:
    """A link that may not point the way it was found is turned round, since the link itself is in the data.

    Where arrows would close a loop, the earlier in `edges` keep their direction.
    """
    order = nx.DiGraph(knowledge.precedence)
    order.add_nodes_from(names)

    def possible(cause: str, effect: str) -> bool:
        return knowledge.allows(cause, effect) and not nx.has_path(order, effect, cause)

    kept = {frozenset(arrow): MarkedEdge(arrow[0], "->", arrow[1]) for arrow in knowledge.required_among(names)}
    for edge in sorted(edges, key=lambda edge: edge.mark != "->"):
        if edge.pair in kept:
            continue
        ways = [way for way in ((edge.a, edge.b), (edge.b, edge.a)) if possible(*way)]
        if edge.mark == "--" and len(ways) == 2:
            kept[edge.pair] = edge
        elif ways:
            kept[edge.pair] = MarkedEdge(ways[0][0], "->", ways[0][1])
            order.add_edge(*ways[0])
    return tuple(sorted(kept.values()))


def obeying_with_hidden_causes(
    edges: Iterable[MarkedEdge], knowledge: Knowledge, names: Sequence[str]
) -> tuple[MarkedEdge, ...]:
    """That a cannot cause b puts an arrowhead at a, and no more: the link may still be a hidden cause's."""
    kept = {frozenset(arrow): MarkedEdge(arrow[0], "->", arrow[1]) for arrow in knowledge.required_among(names)}
    for edge in edges:
        forward, backward = knowledge.allows(edge.a, edge.b), knowledge.allows(edge.b, edge.a)
        if edge.pair in kept or not (forward or backward):
            continue
        head_at_a, head_at_b = edge.mark == "<->" or not forward, edge.mark.endswith(">") or not backward
        if head_at_a:
            edge = MarkedEdge.of(edge.b, "<->" if head_at_b else "o->", edge.a)
        elif head_at_b and edge.mark != "->":
            edge = MarkedEdge(edge.a, "o->", edge.b)
        kept[edge.pair] = edge
    return tuple(sorted(kept.values()))
