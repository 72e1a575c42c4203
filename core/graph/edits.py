"""Changes to a graph. Each gives a new graph or refuses, and takes a group's name wherever it takes a variable's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, count, product
from typing import Any

from core.base.refusal import Refusal
from core.graph.dag import causal_order
from core.graph.graph import Edge, Graph, Mark, Node, Point, check_size

Edit = Callable[[Graph], Graph]
IN_TIME = "the order in time"


def add_arrow(graph: Graph, tail: str, head: str, mark: Mark = "->", **details: Any) -> Graph:
    """Adds any end that is missing, and settles an undecided edge between the two. `details` are fields of `Edge`."""
    pairs = _pairs(graph, tail, head)
    joined = set(map(frozenset, pairs))
    kept = [edge for edge in graph.edges if not (edge.undecided and {edge.tail, edge.head} in joined)]
    return acyclic(graph.changed(edges=[*(Edge(*pair, mark, **details) for pair in pairs), *kept]))


def remove_arrow(graph: Graph, tail: str, head: str, mark: Mark = "->") -> Graph:
    bundle = _bundle(graph, tail, head, mark)
    return graph.changed(edges=[edge for edge in graph.edges if edge.key not in bundle])


def reverse_arrow(graph: Graph, tail: str, head: str) -> Graph:
    return change_arrow(graph, tail, head, reverse=True)


def change_arrow(
    graph: Graph, tail: str, head: str, mark: Mark = "->", *, reverse: bool = False, **details: Any
) -> Graph:
    bundle = _bundle(graph, tail, head, mark)
    edges = [replace(edge, **details) if edge.key in bundle else edge for edge in graph.edges]
    if reverse:
        # Wherever it came from, it is now the analyst's own.
        edges = [replace(it, tail=it.head, head=it.tail, origin="") if it.key in bundle else it for it in edges]
    return acyclic(graph.changed(edges=edges))


def with_edges(graph: Graph, wanted: Iterable[Edge]) -> Graph:
    """Makes the edges that are drawn exactly these. One that is unchanged keeps its origin and its members' details."""
    by_key, drawn = {edge.key: edge for edge in wanted}, {edge.key: edge for edge in graph.folded().edges}
    edges = []
    for edge in graph.edges:
        key = Edge(graph.by_name[edge.tail].drawn_as, graph.by_name[edge.head].drawn_as, edge.mark).key
        if key not in drawn:
            edges.append(edge)
        elif new := by_key.get(key):
            changes = {
                name: getattr(new, name)
                for name in ("doubtful", "note")
                if getattr(new, name) != getattr(drawn[key], name)
            }
            edges.append(replace(edge, **changes))
    for new in (new for key, new in by_key.items() if key not in drawn):
        edges += [replace(new, tail=tail, head=head) for tail, head in _pairs(graph, new.tail, new.head)]
    return acyclic(graph.changed(edges=edges))


def add_variables(graph: Graph, names: Sequence[str], *, latent: bool = False) -> Graph:
    for name in names:
        _check_new(graph, name)
    return graph.changed(nodes=[*graph.nodes, *(Node(name, latent) for name in names)])


def remove_variable(graph: Graph, name: str) -> Graph:
    gone = set(graph.behind(name))
    nodes = [node for node in graph.nodes if node.name not in gone]
    return graph.changed(nodes, [edge for edge in graph.edges if gone.isdisjoint((edge.tail, edge.head))])


def change_variable(graph: Graph, name: str, **details: Any) -> Graph:
    """`details` are fields of `Node`."""
    chosen = set(graph.behind(name))
    return graph.changed(nodes=[replace(node, **details) if node.name in chosen else node for node in graph.nodes])


def rename(graph: Graph, names: Mapping[str, str]) -> Graph:
    nodes = [replace(node, name=names.get(node.name, node.name)) for node in graph.nodes]
    taken: set[str] = set()
    for node in nodes:
        if node.name in taken:
            raise Refusal(f"Two variables of the graph would be called “{node.name}”.", "Choose another name for one.")
        taken.add(node.name)
    edges = [
        replace(edge, tail=names.get(edge.tail, edge.tail), head=names.get(edge.head, edge.head))
        for edge in graph.edges
    ]
    return graph.changed(nodes, edges)


def merge(graph: Graph, name: str, into: str) -> Graph:
    """Says that two variables are one. It is called `into`, keeps the details of `name`, and has the arrows of both."""
    moved = [
        replace(edge, tail=name if edge.tail == into else edge.tail, head=name if edge.head == into else edge.head)
        for edge in graph.edges
        if {edge.tail, edge.head} != {name, into}
    ]
    return acyclic(rename(graph.changed([node for node in graph.nodes if node.name != into], moved), {name: into}))


def move(graph: Graph, positions: Mapping[str, Point]) -> Graph:
    """Positions are by the names drawn."""
    return graph.changed(
        nodes=[replace(node, position=positions.get(node.drawn_as, node.position)) for node in graph.nodes]
    )


def group(graph: Graph, name: str, members: Iterable[str]) -> Graph:
    """Draws variables as one node. Each gains the others' arrows, so that the drawing shows all that is assumed."""
    inside = {one for member in members for one in (graph.behind(member) if member in graph.groups else (member,))}
    if len(inside) < 2:
        raise Refusal("A group needs at least two variables.", "Choose more of them.")
    if name not in graph.groups or not inside.issuperset(graph.groups[name]):
        _check_new(graph, name)
    old = [graph.by_name.get(member, Node(member)) for member in sorted(inside)]
    position = next((node.position for node in old if node.position), None)
    nodes = [replace(node, group=name, apart=False, position=position) for node in old]
    outward = {replace(edge, tail="") for edge in graph.edges if edge.tail in inside and edge.head not in inside}
    inward = {replace(edge, head="") for edge in graph.edges if edge.head in inside and edge.tail not in inside}
    shared = [
        replace(edge, tail=edge.tail or member, head=edge.head or member)
        for edge in sorted(outward | inward, key=repr)
        for member in inside
    ]
    return acyclic(graph.changed([*graph.nodes, *nodes], [*shared, *graph.edges]))


def unfold(graph: Graph, name: str) -> Graph:
    """Draws a group's members one by one. They may still be related in any way."""
    return change_variable(graph, name, apart=True, position=None)


def order_in_time(graph: Graph, tiers: Sequence[Sequence[str]], single: Sequence[str] = ()) -> Graph:
    """A first graph: every column may cause all later ones, and those of one time may be related in any way.

    Each of `single` needs a time of its own, since nothing says which way it would be related to the others there.
    """
    names = [name for tier in tiers for name in tier]
    if len(set(names)) < len(names):
        raise Refusal("A column appears at two times.", "Give each column one time.")
    for name in single:
        if [name] not in map(list, tiers):
            raise Refusal(f"“{name}” needs a point in time of its own.", "Put each other column before it or after it.")
    check_size(len(names), sum(len(early) * len(late) for early, late in combinations(tiers, 2)))
    titles = [free_name(f"Time {number + 1}", names) for number in range(len(tiers))]
    nodes = [
        Node(name, group=title if len(tier) > 1 else "", apart=1 < len(tier) <= 3)
        for title, tier in zip(titles, tiers, strict=True)
        for name in tier
    ]
    pairs = (pair for early, late in combinations(tiers, 2) for pair in product(early, late))
    return graph.changed(nodes, [Edge(*pair, origin=IN_TIME) for pair in pairs])


def free_name(wanted: str, taken: Iterable[str]) -> str:
    names = set(taken)
    candidates = chain([wanted], (f"{wanted} ({number})" for number in count(2)))
    return next(name for name in candidates if name not in names)


def acyclic(graph: Graph) -> Graph:
    causal_order(graph)
    return graph


def _pairs(graph: Graph, tail: str, head: str) -> list[tuple[str, str]]:
    tails, heads = (graph.behind(end) if end in graph.groups else (end,) for end in (tail, head))
    if not set(tails).isdisjoint(heads):
        raise Refusal(f"An arrow cannot join “{tail}” to itself.", "Choose two different variables.")
    check_size(0, len(tails) * len(heads))
    return list(product(tails, heads))


def _bundle(graph: Graph, tail: str, head: str, mark: Mark) -> set[tuple[str, str, Mark]]:
    keys = {Edge(*pair, mark).key for pair in product(graph.behind(tail), graph.behind(head))}
    if keys.isdisjoint(edge.key for edge in graph.edges):
        raise Refusal(f"The graph has no such arrow from “{tail}” to “{head}”.", "Choose one that is drawn.")
    return keys


def _check_new(graph: Graph, name: str) -> None:
    if not name.strip() or "\0" in name:
        raise Refusal("The name is empty or is not plain text.", "Type a name.")
    if name in graph or name in graph.groups:
        raise Refusal(f"The graph already has “{name}”.", "Choose another name.")
