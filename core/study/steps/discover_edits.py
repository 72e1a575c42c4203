"""The edits of the Discover page: stating what is known, and taking found arrows into the graph."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from core.base.numbers import percent
from core.base.refusal import Refusal
from core.discover.classes import candidates
from core.discover.found import Found, MarkedEdge
from core.discover.knowledge import Knowledge, knowledge_in
from core.discover.methods import METHODS
from core.discover.own_graph import FROM_QUESTION, with_found
from core.discover.proposal import TimeOrder
from core.discover.questions import answer_pairs
from core.graph import graph as drawn
from core.graph.dag import Dag
from core.graph.edits import add_arrow, move, remove_arrow
from core.study.assumed_graph import drawing_of, ends_of, graph_of
from core.study.steps.discover import no_effect_from, options_of
from core.study.steps.discover_own import OWN_DIRECTION, REQUIRED, SEARCHED, is_found, own_drawing, with_lists
from core.study.steps.graph_edits import redrawn
from core.study.study import Study

DRAWN_MARKS: dict[str, drawn.Mark] = {"->": "->", "--": "--", "<->": "<->", "o->": "@->", "o-o": "@-@"}


def knowing(study: Study, **changes: Any) -> Study:
    """Changes what the search is told. A contradiction is refused."""
    study = study.changed_in("discover", **changes)
    knowledge_in(options_of(study))
    return study


def stating(study: Study, key: str, stated: Iterable[tuple[str, ...]]) -> Study:
    """Adds to what is "required", "forbidden", "earlier" or "unknown"."""
    return knowing(study, **{key: tuple(dict.fromkeys([*getattr(options_of(study), key), *stated]))})


def answering(study: Study, first: str, asked: Sequence[str]) -> Study:
    return stating(study, "earlier", answer_pairs(first, asked))


def time_order(study: Study) -> TimeOrder:
    options = options_of(study)
    return TimeOrder(options.background, tuple(filter(None, options.tiers)))


def with_order(study: Study, order: TimeOrder, seen: TimeOrder) -> Study:
    """It replaces the order `seen`, and any earlier answers that it contradicts."""
    if time_order(study) != seen:
        raise Refusal("The order in time was changed just before, so nothing was done.", "Look at it as it is now.")
    answers = options_of(study).earlier
    study = knowing(study, background=order.background, tiers=order.tiers, earlier=())
    for pair in answers:
        with suppress(Refusal):
            study = stating(study, "earlier", [pair])
    return study


def with_knowledge(study: Study, knowledge: Knowledge) -> Study:
    """Its arrows add to those stated. Its tiers, if it has any, replace the order."""
    study = with_order(study, TimeOrder((), knowledge.tiers), time_order(study)) if knowledge.tiers else study
    return stating(stating(study, "required", knowledge.required), "forbidden", knowledge.forbidden)


def with_method(study: Study, method: str) -> Study:
    """The named methods are far slower, so none inherits another's repeats."""
    return study.changed_in("discover", method=method, resamples=None)


def is_accepted(study: Study, edge: MarkedEdge) -> bool:
    return any(old.key == _drawn(edge).key for old in (graph_of(study) or drawn.Graph()).edges)


def brings_the_question(study: Study) -> bool:
    """Without an arrow from the treatment to the outcome, a first link would declare that there is no effect."""
    return study.question is not None and not with_lists(study).edges


def accepting(study: Study, found: Found, edge: MarkedEdge) -> Study:
    """Puts one edge into the graph, in place of an arrow that points the other way, and of outdated ones."""
    graph = _without_outdated(with_lists(study), found, edge)
    if edge.mark == "->" and (edge.b, edge.a) in graph.arrows:
        graph = remove_arrow(graph, edge.b, edge.a)
    elif brings_the_question(study) and edge.pair != set(study.asked.ends):
        graph = add_arrow(graph, *study.asked.ends, origin=FROM_QUESTION)
    origin = _origins(found).get(edge, OWN_DIRECTION)
    return _recorded(study, add_arrow(graph, edge.a, edge.b, DRAWN_MARKS[edge.mark], origin=origin))


def accepting_all(study: Study, found: Found) -> Study:
    """Replaces whatever came from an earlier search, but for the analyst's notes and doubts. What is drawn wins."""
    own, question = own_drawing(study), study.question
    origins = {_drawn(edge).key: origin for edge, origin in _origins(found).items()}
    graph = with_found(own, map(_drawn, found.edges))
    if question and not no_effect_from(found, question):
        first, *others = islice(candidates(found, *question.ends, own), 2)
        graph = graph if others else first.graph
    old, by_hand = {edge.key: edge for edge in with_lists(study).edges}, {edge.key for edge in own.edges}
    new = [
        replace(old.get(edge.key, edge), origin=edge.origin or origins.get(edge.key, SEARCHED))
        for edge in graph.edges
        if edge.key not in by_hand
    ]
    return _recorded(study, graph.changed(edges=[*graph.edges, *new]))


def _without_outdated(graph: drawn.Graph, found: Found, new: MarkedEdge) -> drawn.Graph:
    """Less the arrows of an earlier search that this one lacks, and that would close a loop with the new one."""
    if new.mark != "->" or new.a not in graph or new.b not in graph:
        return graph
    dag, current = Dag({}, {}).with_arrows(graph.arrows, graph.by_name), {_drawn(edge).key for edge in found.edges}
    between = dag.ancestors([new.a]) & dag.descendants([new.b])
    outdated = (edge for edge in graph.edges if is_found(edge) and edge.origin != FROM_QUESTION)
    dropped = {edge.key for edge in outdated if edge.tail in between and edge.head in between} - current
    return graph.changed(edges=[edge for edge in graph.edges if edge.key not in dropped])


def _drawn(edge: MarkedEdge) -> drawn.Edge:
    return drawn.Edge(edge.a, edge.b, DRAWN_MARKS[edge.mark])


def _origins(found: Found) -> dict[MarkedEdge, str]:
    origins = dict.fromkeys(found.edges, f"{SEARCHED} by “{METHODS[found.method].title}”")
    for edge, stability in found.support().items():
        origins[edge] += f", in {percent(stability.of(edge))} of {'sampled graphs' if found.sampled else 'resamples'}"
    return origins | dict.fromkeys(found.required, REQUIRED)


def _recorded(study: Study, graph: drawn.Graph) -> Study:
    """The search becomes part of the study, so that a replay repeats it, and the sorting that bound it stays."""
    nodes = [drawn.Node(name) for name in ends_of(study) if name not in graph]
    places = {node.drawn_as: node.position for node in (drawing_of(study) or graph).nodes if node.position}
    accepted = redrawn(study.changed_in("discover"), move(graph.changed(nodes=[*graph.nodes, *nodes]), places))
    if (question := study.question) is None:
        return accepted
    causes = Dag({}, {}).with_arrows(graph.arrows, [*graph.by_name, *question.ends]).ancestors([question.treatment])
    later = [name for name in question.later if name not in causes]
    return accepted.changed_in("question", later=later, baseline=question.baseline)
