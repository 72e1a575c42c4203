"""Edits to a study's graph. Each keeps the question and the chosen set in step with it."""

from core.base.refusal import Refusal
from core.graph import edits
from core.graph.formats import dagitty
from core.graph.graph import Graph, Node
from core.question.assignments.assignment import confounder_keys
from core.question.question import NAMING
from core.question.variant import LISTS, Need
from core.study.assumed_graph import POSITIONS_ONLY, VARIABLES_ONLY, canvas_of, graph_of, is_drawn, read_graph
from core.study.identified import identification
from core.study.study import Study


def with_unsure(study: Study) -> Study | None:
    """The variant that takes the unsure columns to come before the treatment. None if there are none."""
    question, graph = study.asked, graph_of(study)
    unsure = tuple(
        name for name in question.unsure if graph and name not in graph and study.columns.get(name) != "ignore"
    )
    if not unsure or not question.has(Need.GRAPH):
        return None
    key = "baseline" if (estimand := identification(study).estimand) and estimand.randomised else "confounders"
    variant = study.changed_in("question", unsure=(), **{key: (*getattr(question.assignment, key), *unsure)})
    chosen = study.identify.adjust
    return variant if chosen is None else variant.changed_in("identify", adjust=chosen + unsure)


def renamed(study: Study, old: str, new: str) -> Study:
    """Follows a column's new name through the graph, the question and the chosen set."""

    def following(value: object) -> object:
        return tuple(map(following, value)) if isinstance(value, tuple) else new if value == old else value

    if study.graph is not None and old in (graph := read_graph(study.graph)):
        study = study.changed(graph=dagitty.write(edits.rename(graph, {old: new})))
    if study.question:
        keys = (*NAMING, *LISTS)
        blanks = {following(name): meaning for name, meaning in study.question.blanks.items()}
        study = study.changed_in(
            "question", blanks=blanks, **{key: following(getattr(study.question, key)) for key in keys}
        )
    return study.changed_in("identify", adjust=following(study.identify.adjust))


def edited(study: Study, edit: edits.Edit) -> Study:
    """Applies a function from `core.graph.edits`, as in `edited(study, lambda graph: add_arrow(graph, "a", "b"))`."""
    before = canvas_of(study)
    after = edit(before)
    if graph_of(study) is None and after.edges == before.edges:
        return study.changed(graph=dagitty.write(Graph.of(after.nodes, extras=VARIABLES_ONLY)))
    positions = {node.drawn_as: node.position for node in after.nodes if node.position}
    if is_drawn(study) or after != edits.move(before, positions):
        return redrawn(study, after)
    nodes = [Node(name, position=position) for name, position in positions.items()]
    return study.changed(graph=dagitty.write(Graph.of(nodes, extras=POSITIONS_ONLY))) if nodes else study


def redrawn(study: Study, graph: Graph) -> Study:
    """The study with this graph as its only assumption. A chosen set that it no longer allows is dropped."""
    # Reading it back refuses a text that could not be opened again, before it is saved.
    read_graph(text := dagitty.write(graph))
    study = study.changed(graph=text)
    if (question := study.question) and question.has(Need.GRAPH):
        linked = {name for edge in graph.edges for name in (edge.tail, edge.head)}
        named = {
            key: [name for name in getattr(question, key) if name in linked] for key in ("mediators", "instruments")
        }
        undrawn = {key: [name for name in getattr(question, key) if name not in graph] for key in ("unsure", "later")}
        uncaused = all(
            edge.mark == "->" and edge.tail == question.treatment
            for edge in graph.edges
            if question.treatment in edge.key[:2]
        )
        declared = (
            question.assignment.is_randomised and uncaused and (question.treatment, question.outcome) in graph.arrows
        )
        study = study.changed_in("question", **confounder_keys((), declared), baseline=(), **named, **undrawn)
    return with_valid_choice(study)


def with_valid_choice(study: Study) -> Study:
    if study.identify.adjust is not None:
        try:
            _ = identification(study).estimand
        except Refusal:
            return study.changed_in("identify", adjust=None)
    return study
