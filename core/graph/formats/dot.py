"""Writes DOT, as Graphviz and DoWhy read it. The DAGitty reader reads it back."""

from core.graph.formats.dagitty import DOT_ENDS, Settings, bracketed, edge_settings, node_settings
from core.graph.formats.hidden_causes import spelt_out
from core.graph.formats.tokens import quote
from core.graph.graph import Edge, Graph, Node


def write(graph: Graph) -> str:
    graph = spelt_out(graph)
    lines = [f"  {quote(node.name)}{_options(_of_node(node))};" for node in graph.nodes]
    lines += [f"  {quote(edge.tail)} -> {quote(edge.head)}{_options(_of_edge(edge))};" for edge in graph.edges]
    return "\n".join(["digraph {", *lines, "}", ""])


def _of_node(node: Node) -> Settings:
    return node_settings(node) | ({"observed": "no"} if node.latent else {})


def _of_edge(edge: Edge) -> Settings:
    tail, head = DOT_ENDS[edge.mark]
    return edge_settings(edge) | ({} if edge.mark == "->" else {"dir": "both", "arrowtail": tail, "arrowhead": head})


def _options(settings: Settings) -> str:
    """DOT has no bare flags."""
    return bracketed({key: "true" if value is None else value for key, value in settings.items()})
