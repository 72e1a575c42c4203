"""GML, as networkx and DoWhy write it: `label` is the variable, and edges refer to `id`.

networkx parses it, as it does for DoWhy, whose own text has no space in `directed 1node[`.
"""

import re

import networkx as nx

from core.base.refusal import Refusal
from core.graph.formats.dagitty import edge_between, operator_of
from core.graph.formats.hidden_causes import STANDS_FOR, spelt_out
from core.graph.graph import Edge, Graph, Node

# A key with its value, quoted or bare. The rest is to be dropped.
_PAIR = re.compile(r'#[^\n]*|\ufeff|\bdirected\s+[01]|\b(\w++)\s*+(?:"([^"]*)"|([^\s\[\]"]+))')
_FLAGS = ("latent", "adjusted", "selected", "exposure", "outcome", "apart")
_EXAMPLE = (
    'Write it like this: graph [ node [ id 0 label "age" ] node [ id 1 label "pay" ] edge [ source 0 target 1 ] ].'
)


def recognises(text: str) -> bool:
    return bool(re.match(r"(?:[\s\ufeff]++|(?:#|Creator|Version)[^\n]*+)*+graph\s*+\[", text))


def is_directed(text: str) -> bool:
    return bool(re.search(r"\bdirected\s+1(?!\d)", text))


def read(text: str) -> Graph:
    # Unaided, networkx refuses most bare words and a line break in quotes, and reads the label 007 as 7.
    plain = _PAIR.sub(_quoted, text)
    # It also loses the order of an undirected edge, and refuses a repeated one.
    plain = re.sub(r"graph\s*\[", r"\g<0> directed 1 multigraph 1 ", plain, count=1)
    try:
        parsed = nx.parse_gml(plain, label=None)
    # Where a block or a value has the wrong shape, it raises whatever Python does.
    except (nx.NetworkXError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise Refusal(f"The graph cannot be read as GML: {str(error)[:200]}.", _EXAMPLE) from None
    nodes = {key: _node(key, _texts(values)) for key, values in parsed.nodes(data=True)}
    edges = [
        _edge(nodes[tail].name, nodes[head].name, _texts(values)) for tail, head, values in parsed.edges(data=True)
    ]
    return Graph.of(nodes.values(), edges)


def write(graph: Graph) -> str:
    graph = spelt_out(graph)
    ids = {name: number for number, name in enumerate(graph.by_name)}
    lines = ["graph [", "  directed 1"]
    if len({edge.key[:2] for edge in graph.edges}) < len(graph.edges):
        lines.append("  multigraph 1")
    for node in graph.nodes:
        texts = _pairs(label=node.name, observed="no" * node.latent, group=node.group, note=node.note)
        texts += _pairs(**{STANDS_FOR: dict(node.extras).get(STANDS_FOR) or ""})
        flags = "".join(f" {flag} 1" for flag in _FLAGS if getattr(node, flag))
        lines.append(f"  node [ id {ids[node.name]}{texts}{flags} ]")
    for edge in graph.edges:
        texts = _pairs(mark="" if edge.mark == "->" else edge.mark, note=edge.note, origin=edge.origin)
        lines.append(
            f"  edge [ source {ids[edge.tail]} target {ids[edge.head]}{texts}{' doubtful 1' * edge.doubtful} ]"
        )
    return "\n".join([*lines, "]", ""])


def _pairs(**texts: str) -> str:
    return "".join(f' {key} "{_coded(text)}"' for key, text in texts.items() if text)


def _coded(text: str, characters: str = '[^ -~]|["&]') -> str:
    return re.sub(characters, lambda match: f"&#{ord(match[0])};", text)


def _quoted(pair: re.Match[str]) -> str:
    value = _coded(pair[2] or pair[3] or "", "[^ -~]")
    return f'{pair[1]} "{value}"' if pair[1] else ""


def _texts(values: dict[str, object]) -> dict[str, str]:
    return {key: re.sub("[\0\ud800-\udfff]", "\ufffd", str(value)) for key, value in values.items()}


def _node(key: object, values: dict[str, str]) -> Node:
    # igraph writes `name`.
    if not (name := values.get("label") or values.get("name") or _texts({"id": key})["id"]):
        raise Refusal("The graph has a node without a name.", _EXAMPLE)
    flags = {flag: values.get(flag) == "1" for flag in _FLAGS}
    flags["latent"] |= values.get("observed") == "no"
    extras = ((STANDS_FOR, values[STANDS_FOR]),) if STANDS_FOR in values else ()
    return Node(name, group=values.get("group", ""), position=None, note=values.get("note", ""), extras=extras, **flags)


def _edge(tail: str, head: str, values: dict[str, str]) -> Edge:
    if (operator := operator_of(values.get("mark", "->"))) is None:
        raise Refusal(f"The edge between “{tail}” and “{head}” has an unknown mark.", _EXAMPLE)
    key = edge_between(tail, operator, head).key
    return Edge(*key, values.get("doubtful") == "1", values.get("note", ""), values.get("origin", ""))
