"""A graph as a file, in each format that is offered."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from core.data.export import to_csv
from core.graph.formats import dagitty, dot, gml, tabular, tetrad
from core.graph.graph import Graph


@dataclass(frozen=True)
class TextFormat:
    title: str
    file: str
    write: Callable[[Graph], str]
    # What the format cannot hold.
    caveat: str = ""


def _edge_list(graph: Graph) -> str:
    return to_csv(pd.DataFrame(tabular.as_rows(graph))).decode()


_FOR_DOWHY = (
    "Each hidden cause, and the links within each group, become an unobserved node. "
    "DoWhy knows no “selected on”, and takes an undecided edge for an arrow."
)
TEXT_FORMATS = (
    TextFormat("DAGitty", "graph.txt", dagitty.write, "DAGitty takes the members of a group to be unrelated."),
    TextFormat(
        "Tetrad",
        "graph.tetrad.txt",
        tetrad.write,
        "Tetrad’s text holds no groups, doubts, “always adjust” marks, notes or positions. "
        "Spaces and separators in names become codes such as %20.",
    ),
    TextFormat("DOT", "graph.dot", dot.write, _FOR_DOWHY),
    TextFormat("GML", "graph.gml", gml.write, f"{_FOR_DOWHY} GML is written without positions."),
    TextFormat(
        "Edge list",
        "graph.csv",
        _edge_list,
        "The list holds arrows, their notes and the marks on variables, but no groups.",
    ),
)
