"""The edits of the Discover page: stating what is known, and taking found arrows into the graph."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from core.base.numbers import percent
from core.discover.classes import candidates
from core.discover.found import Found, MarkedEdge
from core.discover.knowledge import Knowledge, knowledge_in
from core.discover.methods import METHODS
from core.discover.options import Arrow
from core.graph import graph as drawn
from core.graph.dag import Cycle, Dag
from core.graph.edits import add_arrow, remove_arrow
from core.study.assumed_graph import canvas_of, graph_of
from core.study.steps.discover import no_effect_from, options_of
from core.study.steps.graph_edits import redrawn
from core.study.study import Study
from core.study.tiers import with_choice

DRAWN_MARKS: dict[str, drawn.Mark] = {"->": "->", "--": "--", "<->": "<->", "o->": "@->", "o-o": "@-@"}
_OWN_DIRECTION = "a search of the data, directed by you"
_EITHER_WAY = "a search of the data, which allows either direction; the effect does not depend on it"


def knowing(study: Study, **changes: Any) -> Study:
    """Changes the required arrows, the forbidden ones or the tiers. A contradiction is refused."""
    study = study.changed_in("discover", **changes)
    knowledge_in(options_of(study)).check()
    return study


def stating(study: Study, key: str, arrows: Iterable[Arrow]) -> Study:
    """Adds to the arrows that are "required" or "forbidden"."""
    return knowing(study, **{key: tuple(dict.fromkeys([*getattr(options_of(study), key), *arrows]))})


def with_tier(study: Study, chosen: Sequence[str], shown: Sequence[str] = ()) -> Study:
    return knowing(study, tiers=with_choice(options_of(study).tiers, shown, chosen))


def with_knowledge(study: Study, knowledge: Knowledge) -> Study:
    """Its arrows add to those stated. Its tiers, if it has any, replace them."""
    study = knowing(study, tiers=knowledge.tiers or options_of(study).tiers)
    return stating(stating(study, "required", knowledge.required), "forbidden", knowledge.forbidden)


def drawn_arrows(study: Study, columns: Sequence[str]) -> list[Arrow]:
    """The arrows between columns that the analyst drew and does not doubt."""
    edges = (graph_of(study) or drawn.Graph()).edges
    sure = [(edge.tail, edge.head) for edge in edges if edge.mark == "->" and not edge.doubtful]
    return [arrow for arrow in sure if set(arrow) <= set(columns)]


def against_drawn_order(study: Study, columns: Sequence[str]) -> list[Arrow]:
    """Every arrow that would lead back along the drawn ones, or from a later column to the treatment."""
    dag = Dag({}, {}).with_arrows(drawn_arrows(study, columns), columns)
    backward = [(later, name) for name in columns for later in sorted(dag.descendants([name]) - {name})]
    if question := study.question:
        backward += [(name, question.treatment) for name in question.later if name in columns]
    return backward


def is_accepted(study: Study, edge: MarkedEdge) -> bool:
    key = drawn.Edge(edge.a, edge.b, DRAWN_MARKS[edge.mark]).key
    return any(old.key == key for old in (graph_of(study) or drawn.Graph()).edges)


def accepting(study: Study, found: Found, edge: MarkedEdge) -> Study:
    """Puts one edge into the graph, in place of an arrow that points the other way."""
    graph = _start(study)
    if edge.mark == "->" and (edge.b, edge.a) in graph.arrows:
        graph = remove_arrow(graph, edge.b, edge.a)
    elif (
        graph_of(study) is None and (question := study.question) and edge.pair != {question.treatment, question.outcome}
    ):
        graph = canvas_of(study)
    return _recorded(study, _with_edge(graph, edge, _origins(found).get(edge, _OWN_DIRECTION)))


def accepting_all(study: Study, found: Found) -> Study:
    """Adds every edge that the graph has room for. What is already drawn wins."""
    graph, origins = _start(study), _origins(found)
    edges = _settled(study, found) or found.edges
    for edge in sorted(edges, key=lambda edge: edge not in origins):
        decided = [old for old in graph.edges if {old.tail, old.head} == edge.pair and not old.undecided]
        if not decided:
            with suppress(Cycle):
                linked = any(edge.pair == other.pair for other in origins)
                graph = _with_edge(graph, edge, origins.get(edge, _EITHER_WAY if linked else "the question"))
    return _recorded(study, graph)


def _settled(study: Study, found: Found) -> tuple[MarkedEdge, ...]:
    """The found graph with every edge directed, if no choice of directions changes the question's effect."""
    question = study.question
    if question is None or no_effect_from(found, question):
        return ()
    first, *others = islice(candidates(found.edges, found.columns, question.treatment, question.outcome), 2)
    return () if others else tuple(MarkedEdge(a, "->", b) for a, b in first.graph.arrows)


def _start(study: Study) -> drawn.Graph:
    return drawn.Graph() if graph_of(study) is None else canvas_of(study)


def _origins(found: Found) -> dict[MarkedEdge, str]:
    origins = dict.fromkeys(found.edges, f"a search of the data by “{METHODS[found.method].title}”")
    for edge, stability in found.support().items():
        origins[edge] += f", in {percent(stability.of(edge))} of {'sampled graphs' if found.sampled else 'resamples'}"
    return origins | dict.fromkeys(found.required, "required by you")


def _with_edge(graph: drawn.Graph, edge: MarkedEdge, origin: str) -> drawn.Graph:
    return add_arrow(graph, edge.a, edge.b, DRAWN_MARKS[edge.mark], origin=origin)


def _recorded(study: Study, graph: drawn.Graph) -> Study:
    """The search that gave the arrows becomes part of the study, so that a replay repeats it."""
    return redrawn(study.changed_in("discover"), graph)
