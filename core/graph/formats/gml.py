"""GML, as networkx and DoWhy write it: `label` is the variable, and edges refer to `id`."""

import html
import re
from dataclasses import dataclass, field

from core.graph.formats.dagitty import edge_between, operator_of
from core.graph.formats.hidden_causes import STANDS_FOR, spelt_out
from core.graph.formats.tokens import fault
from core.graph.graph import Edge, Graph, Node

_TOKEN = re.compile(r'#[^\n]*|"[^"]*"|[\[\]"]|[^\s\ufeff\[\]"]+')
_FLAGS = ("latent", "adjusted", "selected", "exposure", "outcome", "apart")
_EXAMPLE = (
    'Write it like this: graph [ node [ id 0 label "age" ] node [ id 1 label "pay" ] edge [ source 0 target 1 ] ].'
)


@dataclass
class _Block:
    key: str
    offset: int
    values: dict[str, str] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)


def recognises(text: str) -> bool:
    return bool(re.match(r"(?:[\s\ufeff]++|(?:#|Creator|Version)[^\n]*+)*+graph\s*+\[", text))


def is_directed(text: str) -> bool:
    return bool(re.search(r"\bdirected\s+1\b", text))


def read(text: str) -> Graph:
    blocks = [block for graph in _parsed(text).blocks for block in graph.blocks]
    nodes: dict[str, Node] = {}
    for block in (block for block in blocks if block.key == "node"):
        values = block.values
        name, key = values.get("label") or values.get("id"), values.get("id")
        if not name or "\0" in name or key is None or key in nodes:
            raise fault(text, block.offset, "a node has no id of its own", _EXAMPLE)
        flags = {flag: values.get(flag) == "1" for flag in _FLAGS}
        flags["latent"] |= values.get("observed") == "no"
        extras = ((STANDS_FOR, values[STANDS_FOR]),) if STANDS_FOR in values else ()
        nodes[key] = Node(
            name, group=values.get("group", ""), position=None, note=values.get("note", ""), extras=extras, **flags
        )
    return Graph.of(nodes.values(), [_edge(text, block, nodes) for block in blocks if block.key == "edge"])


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
    def coded(text: str) -> str:
        return re.sub(r'[^ -~]|["&]', lambda match: f"&#{ord(match[0])};", text)

    return "".join(f' {key} "{coded(text)}"' for key, text in texts.items() if text)


def _edge(text: str, block: _Block, nodes: dict[str, Node]) -> Edge:
    values = block.values
    source, target, operator = values.get("source"), values.get("target"), operator_of(values.get("mark", "->"))
    if source not in nodes or target not in nodes or operator is None:
        raise fault(text, block.offset, "an edge does not join the ids of two nodes by a known mark", _EXAMPLE)
    key = edge_between(nodes[source].name, operator, nodes[target].name).key
    return Edge(*key, values.get("doubtful") == "1", values.get("note", ""), values.get("origin", ""))


def _parsed(text: str) -> _Block:
    open_blocks = [_Block("", 0)]
    words = (match for match in _TOKEN.finditer(text) if not match[0].startswith("#"))
    for key in words:
        if key[0] == "]" and len(open_blocks) > 1:
            open_blocks.pop()
            continue
        value = next(words, None)
        if not key[0].isidentifier() or value is None or value[0] in ("]", '"'):
            raise fault(text, key.start(), "a key and its value should come here", _EXAMPLE)
        if value[0] == "[":
            open_blocks[-1].blocks.append(block := _Block(key[0], key.start()))
            open_blocks.append(block)
        else:
            open_blocks[-1].values[key[0]] = re.sub(
                r"&#?\w{1,8};", lambda code: html.unescape(code[0]), value[0].strip('"')
            )
    if len(open_blocks) > 1:
        raise fault(text, open_blocks[-1].offset, "a bracket is never closed", _EXAMPLE)
    return open_blocks[0]
