"""Hidden causes as unobserved nodes, for readers such as DoWhy that take every edge for an arrow and know no groups."""

from collections.abc import Set
from dataclasses import replace

from core.graph.dag import Dag
from core.graph.edits import free_name
from core.graph.graph import Edge, Graph, Node

# The option that marks such a node, so that it is put away again on import.
STANDS_FOR = "stands_for"
_BIDIRECTED, _GROUP = "bidirected", "group"


def spelt_out(graph: Graph) -> Graph:
    nodes, edges = list(graph.nodes), [edge for edge in graph.edges if edge.mark != "<->"]
    taken = {*graph.by_name, *graph.groups}

    def hidden(wanted: str, meaning: str) -> str:
        taken.add(name := free_name(wanted, taken))
        nodes.append(Node(name, latent=True, extras=((STANDS_FOR, meaning),)))
        return name

    for edge in graph.edges:
        if edge.mark == "<->":
            cause = hidden(f"hidden cause of {edge.tail} and {edge.head}", _BIDIRECTED)
            edges += [Edge(cause, end, "->", edge.doubtful, edge.note, edge.origin) for end in (edge.tail, edge.head)]
    dag = Dag({}, {}).with_arrows([edge.key[:2] for edge in edges if edge.mark == "->"], [node.name for node in nodes])
    for group, members in graph.groups.items():
        if len(members) > 1:
            hub = hidden(f"hidden links within {group}", _GROUP)
            edges += [Edge(*arrow) for arrow in dag.arrows_of_hub(hub, members)]
    return graph.changed(nodes, edges)


def put_away(graph: Graph) -> Graph:
    """The reverse. A node that has since been measured, or given other effects, stays."""
    hubs = _standing_for(graph, _GROUP)
    groups = set(graph.groups.values())
    graph = _without(graph, {hub for hub, out in hubs.items() if tuple(edge.head for edge in out) in groups})
    caused = {edge.head for edge in graph.edges}
    pairs = {
        name: out for name, out in _standing_for(graph, _BIDIRECTED).items() if len(out) == 2 and name not in caused
    }
    bidirected = (replace(first, tail=second.head, mark="<->") for first, second in pairs.values())
    return _without(graph.changed(edges=[*graph.edges, *bidirected]), pairs.keys())


def _standing_for(graph: Graph, meaning: str) -> dict[str, list[Edge]]:
    """Each such node, with the edges out of it."""
    found: dict[str, list[Edge]] = {
        node.name: [] for node in graph.nodes if node.latent and (STANDS_FOR, meaning) in node.extras
    }
    for edge in graph.edges:
        if edge.tail in found:
            found[edge.tail].append(edge)
    return found


def _without(graph: Graph, names: Set[str]) -> Graph:
    nodes = [node for node in graph.nodes if node.name not in names]
    return graph.changed(nodes, [edge for edge in graph.edges if names.isdisjoint((edge.tail, edge.head))])
