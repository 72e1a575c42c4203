"""What the analyst assumed, apart from whatever was accepted from a search."""

from dataclasses import replace
from functools import lru_cache

from core.discover.assumptions import Assumptions
from core.discover.own_graph import FROM_QUESTION
from core.graph.edits import IN_TIME
from core.graph.formats import dagitty
from core.graph.graph import Edge, Graph
from core.identify.assumed import assumed
from core.question.question import Question
from core.study.assumed_graph import is_drawn, read_graph
from core.study.study import Study

SEARCHED, REQUIRED = "a search of the data", "required by you"
OWN_DIRECTION = f"{SEARCHED}, directed by you"
LISTED = "your sorting of the columns"


def is_found(edge: Edge) -> bool:
    """Whether it came with a search, and so gives way to the next one."""
    return edge.origin in (REQUIRED, FROM_QUESTION) or (
        edge.origin.startswith(SEARCHED) and edge.origin != OWN_DIRECTION
    )


def without_found(study: Study) -> Study:
    """A written model goes too: its graph is the truth that a search is to find."""
    graph = _without_found(study.graph) if study.graph and is_drawn(study) else study.graph
    return study.model_copy(update={"graph": graph, "mechanisms": {}})


def with_lists(study: Study) -> Graph:
    """The drawing and the arrows that the question's lists stand for, which say so in their origin."""
    return _with_lists(study.graph if is_drawn(study) else None, study.question)


def own_drawing(study: Study) -> Graph:
    return with_lists(without_found(study))


def assumptions_of(study: Study) -> Assumptions:
    graph, question = own_drawing(study), study.question
    sure = [edge for edge in graph.edges if edge.mark == "->" and not edge.doubtful]
    # A hidden cause of a background column contradicts nothing.
    roots = {node.name for node in graph.nodes if node.latent} - {edge.head for edge in sure}
    earlier = [(edge.tail, edge.head) for edge in sure if edge.tail not in roots]
    required = tuple((edge.tail, edge.head) for edge in sure if _claims_a_link(graph, edge))
    if question is None:
        return Assumptions(required, tuple(earlier))
    treatment, outcome = question.ends
    earlier += [(treatment, name) for name in (outcome, *question.later) if name != treatment]
    earlier += [(name, treatment) for name in question.baseline]
    return Assumptions(
        required,
        tuple(dict.fromkeys(earlier)),
        tuple((name, outcome) for name in question.instruments),
        (treatment,) * question.assignment.is_randomised,
    )


def _claims_a_link(graph: Graph, edge: Edge) -> bool:
    """A list, an order in time or a group says only what may cause what."""
    ends = graph.by_name[edge.tail], graph.by_name[edge.head]
    return edge.origin not in (LISTED, IN_TIME) and not any(end.group or end.latent for end in ends)


@lru_cache(maxsize=32)
def _without_found(text: str) -> str | None:
    graph = read_graph(text)
    if not any(map(is_found, graph.edges)):
        return text
    kept = [edge for edge in graph.edges if not is_found(edge)]
    brought = {name for edge in graph.edges for name in edge.key[:2]} - {name for edge in kept for name in edge.key[:2]}
    nodes = [node for node in graph.nodes if node.name not in brought or node.group or node.adjusted or node.selected]
    return dagitty.write(graph.changed(nodes, kept)) if nodes else None


@lru_cache(maxsize=32)
def _with_lists(text: str | None, question: Question | None) -> Graph:
    drawn = read_graph(text) if text else Graph()
    if question is None:
        return drawn
    whole, by_hand = assumed(drawn, question), {edge.key for edge in drawn.edges}
    return whole.changed(edges=[edge if edge.key in by_hand else replace(edge, origin=LISTED) for edge in whole.edges])
