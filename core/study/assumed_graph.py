"""A study's graph. These are plain, memoised functions, as every view of a page calls them."""

from dataclasses import replace
from functools import lru_cache
from typing import TypeGuard

from core.graph import edits
from core.graph.formats import dagitty
from core.graph.frame import framed
from core.graph.graph import Edge, Graph, Node
from core.identify.assumed import assumed, has_shorthand
from core.question.question import Question
from core.study.study import Study
from core.whatif.written import written_graph

Model = tuple[tuple[tuple[str, str], ...], tuple[str, ...]]
_remembered = lru_cache(maxsize=32)
# These mark a text that assumes nothing. It says where the nodes of the question's lists were dragged, or which
# variables await their first arrow: putting a column on the canvas must not declare that the treatment has no cause.
POSITIONS_ONLY, VARIABLES_ONLY = (("holds", "positions only"),), (("holds", "variables only"),)


def graph_of(study: Study) -> Graph | None:
    """The assumed graph: drawn, from the question's lists, or both; failing those, the one that the mechanisms imply.

    It has no positions or notes, so steps may read it. A column that is set to be ignored counts as unmeasured.
    """
    return _bare(study.graph, study.question, _model(study), ignored_nodes(study))


def ignored_nodes(study: Study) -> tuple[str, ...]:
    ignored = {name for name, kind in study.columns.items() if kind == "ignore"}.difference(ends_of(study))
    return tuple(name for name in (drawing_of(study) or Graph()).measured if name in ignored) if ignored else ()


def drawing_of(study: Study) -> Graph | None:
    """The assumed graph with its positions and notes. For showing only: it must not enter a fingerprint."""
    return _drawing(study.graph, study.question, _model(study))


def ends_of(study: Study) -> tuple[str, ...]:
    """The treatment and the outcome, once there is a question."""
    return study.question.ends if study.question else ()


def canvas_of(study: Study) -> Graph:
    """What an edit starts from: the drawing, which holds the treatment and the outcome if there are any."""
    graph, ends = drawing_of(study), ends_of(study)
    if graph is None:
        begun = read_graph(study.graph) if study.graph else Graph()
        nodes = begun.nodes if begun.extras == VARIABLES_ONLY else ()
        return Graph.of(nodes, [Edge(ends[0], ends[1])] if ends else [])
    missing = [Node(name) for name in ends if name not in graph]
    return graph.changed(nodes=[*graph.nodes, *missing]) if missing else graph


def marked(study: Study) -> Graph:
    """The drawing for other tools, which learn the question from its marks."""
    graph, (treatment, outcome) = canvas_of(study), ends_of(study) or (None, None)
    nodes = [replace(node, exposure=node.name == treatment, outcome=node.name == outcome) for node in graph.nodes]
    return framed(graph.changed(nodes=nodes))


def is_drawn(study: Study) -> bool:
    """False while the question's lists say everything, even if their nodes have been moved."""
    return _is_drawing(study.graph)


@_remembered
def read_graph(text: str) -> Graph:
    return dagitty.read(text)


@_remembered
def _drawing(text: str | None, question: Question | None, model: Model) -> Graph | None:
    if _is_drawing(text):
        return assumed(read_graph(text), question) if question else read_graph(text)
    if question and has_shorthand(question):
        return _arranged(assumed(Graph(), question), text)
    mechanisms, hidden = model
    return _arranged(written_graph(dict(mechanisms), hidden), text) if mechanisms else None


def _model(study: Study) -> Model:
    return tuple(study.mechanisms.items()), study.hidden


def _is_drawing(text: str | None) -> TypeGuard[str]:
    return text is not None and read_graph(text).extras not in (POSITIONS_ONLY, VARIABLES_ONLY)


def _arranged(graph: Graph, text: str | None) -> Graph:
    if not text:
        return graph
    return edits.move(graph, {node.name: node.position for node in read_graph(text).nodes if node.position})


@_remembered
def _bare(text: str | None, question: Question | None, model: Model, ignored: tuple[str, ...]) -> Graph | None:
    if (drawing := _drawing(text, question, model)) is None:
        return None
    hidden = (replace(drawing.by_name[name], latent=True) for name in ignored)
    return (drawing.changed(nodes=[*drawing.nodes, *hidden]) if ignored else drawing).bare()
