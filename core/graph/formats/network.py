"""A networkx graph."""

from collections.abc import Callable, Hashable
from typing import Any

import networkx as nx

from core.base.refusal import Refusal
from core.graph.edits import acyclic
from core.graph.formats.dagitty import edge_between, operator_of
from core.graph.graph import Graph, Node


def read(network: "nx.Graph[Any]", name_of: Callable[[Hashable], str]) -> Graph:
    """A node may be `latent`, `adjusted` or `selected`, or have DoWhy's `observed="no"`. An edge may have a `mark`."""
    if not network.is_directed():
        raise Refusal("The graph’s edges have no direction.", "Use a networkx.DiGraph, with arrows from causes.")
    nodes = [
        Node(
            name_of(node),
            latent=bool(said.get("latent")) or said.get("observed") in ("no", False),
            adjusted=bool(said.get("adjusted")),
            selected=bool(said.get("selected")),
        )
        for node, said in network.nodes(data=True)
    ]
    edges = []
    for tail, head, mark in network.edges(data="mark", default="->"):
        if (operator := operator_of(str(mark))) is None:
            raise Refusal(f"The edge from “{tail}” to “{head}” has the mark “{mark}”.", "Use “->” or “<->”.")
        edges.append(edge_between(name_of(tail), operator, name_of(head)))
    return acyclic(Graph.of(nodes, edges))
