"""What the verdict says of each node and arrow, as colour."""

from collections.abc import Iterator
from itertools import pairwise

from core.base.refusal import Refusal
from core.graph.dag import is_unnamed, joined_by
from core.graph.graph import Edge, Graph, Mark
from core.identify.identification import Identification
from core.identify.paths import open_back_doors
from core.present import theme
from core.present.graph.scene import Role, Stroke
from core.present.graph.svg import svg
from core.study.assumed_graph import canvas_of, ignored_nodes
from core.study.identified import check_ignored, identification
from core.study.study import Study

Key = tuple[str, str, Mark]


def picture(study: Study) -> str:
    """The study's graph as SVG, with its roles, causal paths and open back doors."""
    return svg(canvas_of(study), roles_of(study), strokes_of(study))


def end_roles(study: Study) -> dict[str, Role]:
    return {study.question.treatment: "treatment", study.question.outcome: "outcome"} if study.question else {}


def roles_of(study: Study) -> dict[str, Role]:
    found = verdict_if_any(study)
    roles: dict[str, Role] = dict.fromkeys(ignored_nodes(study), "ignored")
    if found and (estimand := found.estimand):
        roles |= dict.fromkeys(estimand.adjust, "adjusted")
        roles |= dict.fromkeys(estimand.instruments if estimand.strategy == "instrument" else (), "instrument")
    return roles | end_roles(study)


def strokes_of(study: Study) -> dict[Key, Stroke]:
    if (found := verdict_if_any(study)) is None:
        return {}
    problem, graph = found.problem, canvas_of(study)
    on_path = {problem.treatment, *problem.causal}
    strokes = {
        edge.key: Stroke(theme.TREATMENT, 2.6)
        for edge in graph.edges
        if edge.mark == "->" and {edge.tail, edge.head} <= on_path
    }
    biased = {key for path in open_back_doors(found) for key in _edges_along(graph, path)}
    return strokes | {edge.key: Stroke(theme.FAIL, 2.6) for edge in graph.edges if edge.key in biased}


def _edges_along(graph: Graph, path: tuple[str, ...]) -> Iterator[Key]:
    """The keys of the edges that a path may use. A step through a group's hub is a step to any of its members."""
    for step in pairwise(path):
        if ends := next((joined_by(name) for name in step if len(joined_by(name)) == 2), None):
            yield Edge(ends[0], ends[1], "<->").key
            continue
        ones, others = (graph.groups[joined_by(name)[0]] if is_unnamed(name) else (name,) for name in step)
        for one in ones:
            yield from (key for other in others for key in (Edge(one, other).key, Edge(other, one).key))


def verdict_if_any(study: Study) -> Identification | None:
    """None for a study that has none yet, whose graph is still worth drawing."""
    try:
        check_ignored(study)
        found = identification(study)
        _ = found.estimand
    except Refusal:
        return None
    return found
