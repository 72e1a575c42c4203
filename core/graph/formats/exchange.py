"""Reads a graph in whichever format it comes, and ties its names to the data's columns."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from core.base.refusal import Refusal
from core.base.words import listed
from core.graph.edits import acyclic, rename
from core.graph.formats import dagitty, gml, legacy, tabular, tetrad
from core.graph.formats.hidden_causes import put_away
from core.graph.formats.tokens import check_length
from core.graph.graph import Graph


@dataclass(frozen=True)
class Imported:
    graph: Graph
    # What was assumed or changed on the way in.
    remarks: tuple[str, ...] = ()
    # Tools differ on whether a matrix's rows are causes or effects.
    is_matrix: bool = False


def import_graph(text: str, columns: Collection[str] = (), *, transposed: bool = False) -> Imported:
    check_length(text)
    found = _read(text)
    graph, remarks = put_away(found.graph), list(found.remarks)
    if not graph.nodes:
        raise Refusal("The text holds no variable.", "Write it like this: dag { age -> treatment -> outcome }.")
    if transposed and found.is_matrix:
        graph = graph.changed(edges=[replace(edge, tail=edge.head, head=edge.tail) for edge in graph.edges])
    if graph.kind in ("mag", "pag"):
        remarks.append(
            f"A {graph.kind.upper()}’s marks describe ancestry, not direct causes, so every edge is marked doubtful."
        )
        graph = graph.changed(edges=[replace(edge, doubtful=True) for edge in graph.edges])
    if matched := matching_columns(graph, columns):
        remarks.append(f"Matched to columns by spelling: {listed(f'{old} → {new}' for old, new in matched.items())}.")
    return Imported(acyclic(replace(rename(graph, matched), kind="dag")), tuple(remarks), found.is_matrix)


def matching_columns(graph: Graph, columns: Collection[str]) -> dict[str, str]:
    """For names that differ from exactly one free column by case or spacing alone."""
    free = [column for column in columns if column not in graph]
    unknown = [name for name in graph.measured if name not in columns]
    by_spelling, among_free, among_unknown = (
        {_folded(name): name for name in free},
        Counter(map(_folded, free)),
        Counter(map(_folded, unknown)),
    )
    return {name: by_spelling[key] for name in unknown if among_free[key := _folded(name)] == among_unknown[key] == 1}


def _read(text: str) -> Imported:
    if tetrad.recognises(text):
        return Imported(tetrad.read(text))
    if gml.recognises(text):
        remark = "The file does not say that it is directed, so each edge is taken to run from source to target."
        return Imported(gml.read(text), () if gml.is_directed(text) else (remark,))
    if tabular.recognises(text) and not legacy.recognises(text):
        return Imported(tabular.read(text), is_matrix=tabular.is_matrix(text))
    return Imported(_by_labels(dagitty.read(text)))


def _by_labels(graph: Graph) -> Graph:
    """Some programs number the nodes of a DOT file, and put the variables' names in their labels."""
    labels = {node.name: dict(node.extras).get("label") or "" for node in graph.nodes}
    numbered = all(name.isdigit() and label for name, label in labels.items())
    return rename(graph, labels) if numbered and len(set(labels.values())) == len(labels) else graph


def _folded(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())
