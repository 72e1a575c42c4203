"""A study's graph and the verdict on it. These are plain, memoised functions, as every view of a page calls them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TypeGuard

from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import listed
from core.base.work import Work
from core.data.options import Kind
from core.data.table import Table
from core.estimate.bounded import bound_effect
from core.graph import edits
from core.graph.formats import dagitty
from core.graph.frame import framed
from core.graph.graph import Edge, Graph, Node, ordered
from core.identify.assumed import LISTS, assumed, has_shorthand
from core.identify.bounds import Bounds
from core.identify.estimand import Estimand, Strategy
from core.identify.identification import MOST_SETS, Identification
from core.identify.instruments import Instrument
from core.identify.problem import Problem
from core.identify.question import NAMING, Question
from core.study.analysis import Analysis
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.study import Study
from core.whatif.written import written_graph

Model = tuple[tuple[tuple[str, str], ...], tuple[str, ...]]

# Asking for one of these methods asks for its strategy, even where adjusting would work too.
_STRATEGY_OF: dict[str, Strategy] = {"iv": "instrument", "flexible_iv": "instrument", "frontdoor": "frontdoor"}
_remembered = lru_cache(maxsize=32)
# These mark a text that assumes nothing. It says where the nodes of the question's lists were dragged, or which
# variables await their first arrow: putting a column on the canvas must not declare that the treatment has no cause.
_POSITIONS_ONLY, _VARIABLES_ONLY = (("holds", "positions only"),), (("holds", "variables only"),)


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
    return (study.question.treatment, study.question.outcome) if study.question else ()


def canvas_of(study: Study) -> Graph:
    """What an edit starts from: the drawing, which holds the treatment and the outcome if there are any."""
    graph, ends = drawing_of(study), ends_of(study)
    if graph is None:
        begun = _read(study.graph) if study.graph else Graph()
        nodes = begun.nodes if begun.extras == _VARIABLES_ONLY else ()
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


def identification(study: Study) -> Identification:
    question, graph = study.asked, graph_of(study)
    if question.has_design:
        raise Refusal("This study rests on a rollout or a cutoff, not on a graph.", "Change that on the Graph page.")
    if graph is None:
        raise Refusal(
            f"The study does not say how “{question.treatment}” came about.",
            "List the earlier columns as confounders, draw a graph, or declare it randomised (confounders = []).",
        )
    choices = study.identify.adjust, question.mediators, question.instruments, _STRATEGY_OF.get(study.estimate.method)
    return _identification(graph, question.treatment, question.outcome, *choices)


def estimand_of(study: Study) -> Estimand | None:
    """None when the effect is not identified."""
    if study.asked.kind == "design":
        return Estimand("design", study.asked.settled().design_covariates)
    check_ignored(study)
    found = identification(study)
    if study.estimate.method == "mediation" and found.mediators and isinstance(found.mediation, Refusal):
        raise Refusal(found.mediation.cause, found.mediation.remedy)
    return found.estimand


def check_ignored(study: Study) -> None:
    """Refuses a study that an ignored column stands in the way of. The data could answer it, so that is no verdict."""
    asked_for = (*ends_of(study), *(study.identify.adjust or ()))
    needed = [name for name in asked_for if study.columns.get(name) == "ignore"]
    if not needed and (ignored := ignored_nodes(study)) and (found := identification(study)).estimand is None:
        heeding = study.changed(columns={name: kind for name, kind in study.columns.items() if name not in ignored})
        if identification(heeding).estimand:
            needed = next((list(names) for names in found.measure if set(names) <= set(ignored)), list(ignored))
    if needed:
        raise Refusal(
            f"The answer needs {listed(needed)}, which {'is' if len(needed) == 1 else 'are'} set to be ignored.",
            "Choose another kind on the Data page, or change the question, the graph or the chosen set.",
        )


def after_treatment(study: Study) -> set[str]:
    """What the graph says that the treatment changes, and any other column that the analyst put after it."""
    question, graph = study.asked, graph_of(study) or Graph()
    affected = identification(study).problem.affected & graph.by_name.keys() if graph.nodes else set()
    return affected | {name for name in question.later if name not in graph}


def before_treatment(study: Study) -> tuple[str, ...]:
    """Measured columns of the graph that neither the treatment nor the outcome affects."""
    problem, graph = identification(study).problem, graph_of(study) or Graph()
    earlier = problem.earlier - problem.dag.descendants([problem.outcome])
    return tuple(name for name in graph.measured if name in earlier)


def with_unsure(study: Study) -> Study | None:
    """The variant that takes the unsure columns to come before the treatment. None if there are none."""
    question, graph = study.asked, graph_of(study)
    unsure = tuple(
        name for name in question.unsure if graph and name not in graph and study.columns.get(name) != "ignore"
    )
    if not unsure or question.has_design:
        return None
    key = "baseline" if (estimand := identification(study).estimand) and estimand.randomised else "confounders"
    variant = study.changed_in("question", unsure=(), **{key: (*(getattr(question, key) or ()), *unsure)})
    chosen = study.identify.adjust
    return variant if chosen is None else variant.changed_in("identify", adjust=chosen + unsure)


def renamed(study: Study, old: str, new: str) -> Study:
    """Follows a column's new name through the graph, the question and the chosen set."""

    def following(value: object) -> object:
        return tuple(map(following, value)) if isinstance(value, tuple) else new if value == old else value

    if study.graph is not None and old in (graph := _read(study.graph)):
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
        return study.changed(graph=dagitty.write(Graph.of(after.nodes, extras=_VARIABLES_ONLY)))
    positions = {node.drawn_as: node.position for node in after.nodes if node.position}
    if is_drawn(study) or after != edits.move(before, positions):
        return redrawn(study, after)
    nodes = [Node(name, position=position) for name, position in positions.items()]
    return study.changed(graph=dagitty.write(Graph.of(nodes, extras=_POSITIONS_ONLY))) if nodes else study


def redrawn(study: Study, graph: Graph) -> Study:
    """The study with this graph as its only assumption. A chosen set that it no longer allows is dropped."""
    # Reading it back refuses a text that could not be opened again, before it is saved.
    _read(text := dagitty.write(graph))
    study = study.changed(graph=text)
    if (question := study.question) and not question.has_design:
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
        declared = question.confounders == () and uncaused and (question.treatment, question.outcome) in graph.arrows
        study = study.changed_in("question", confounders=() if declared else None, baseline=(), **named, **undrawn)
    return with_valid_choice(study)


def with_valid_choice(study: Study) -> Study:
    if study.identify.adjust is not None:
        try:
            _ = identification(study).estimand
        except Refusal:
            return study.changed_in("identify", adjust=None)
    return study


@step("Reading the columns", lambda study: (table,))
def column_kinds(data: Table, work: Work) -> dict[str, Kind]:
    """All that the Graph page needs of the data, so that an edit does not wait for the table to load."""
    return dict(data.kinds)


def unknown_nodes(study: Study, columns: Collection[str]) -> list[str]:
    return [name for name in (graph_of(study) or Graph()).measured if name not in columns]


def check_columns(study: Study, columns: Collection[str]) -> None:
    if unknown := unknown_nodes(study, columns):
        otherwise = "Check its spelling, or mark it as not measured in the graph (“graph” with [latent])."
        raise Refusal(f"The data have no column “{unknown[0]}”.", suggestion(unknown[0], columns, otherwise))


def needs_bounds(study: Study, kinds: Mapping[str, Kind]) -> bool:
    if study.asked.kind != "average":
        return False
    found, question = identification(study), study.asked
    unanswered = (
        found.strategy in (None, "instrument") and not found.spoilers and found.problem.among_selected is not None
    )
    return unanswered and kinds.get(question.outcome) == "binary" and kinds.get(question.treatment) != "number"


def _open_questions(study: Study) -> tuple[object, ...]:
    from core.study.asking.steps import about_question

    return (about_question,)


@step("Bounding the effect", lambda study: (table, study.asked, identification(study).instruments), _open_questions)
def bounds(data: Table, question: Question, instruments: tuple[Instrument, ...], work: Work) -> Bounds:
    return bound_effect(data, question, instruments)


def notices(study: Study) -> tuple[Notice, ...]:
    found, question = identification(study), study.asked
    problem, adjusted = found.problem, set(found.estimand.adjust if found.estimand else ())
    texts = []
    if used := ordered(problem.affected & (problem.forced | adjusted)):
        texts.append(
            f"{listed(used)} is to be adjusted for, but by the graph “{problem.treatment}” changes it, and holding it "
            "fixed can hide part of the effect or create a false one. Leave it out, or correct the arrows."
        )
    if dropped := ordered(
        problem.affected.intersection([*(question.confounders or ()), *question.baseline]) - set(used)
    ):
        texts.append(
            f"{listed(dropped)} is listed as known before “{problem.treatment}”, but the graph puts it after, so it is "
            "not adjusted for. If it did come first, correct the arrows."
        )
    found_notices = [Notice("post_treatment", text) for text in texts]
    if ignored := ignored_nodes(study):
        text = f"Set to be ignored, and so counted as unmeasured: {listed(ignored)}."
        found_notices.append(Notice("ignored", text, serious=found.strategy != "backdoor"))
    return tuple(found_notices)


def output(analysis: Analysis) -> Output:
    study, limits = analysis.study, None
    if study.asked.has_design:
        adjust = study.asked.settled().design_covariates
        return Output({"identify": {"status": "identified", "strategy": "design", "adjust": adjust}})
    check_ignored(study)
    found = identification(study)
    if study.has_data:
        check_columns(study, kinds := analysis.get(column_kinds))
        limits = analysis.get(bounds) if needs_bounds(study, kinds) else None
    estimand = found.estimand
    values = {
        "status": "identified" if estimand else "not_identified",
        "strategy": found.strategy,
        "adjust": estimand and estimand.adjust,
        "minimal_sets": found.minimal_sets,
        "all_sets_listed": len(found.minimal_sets) < MOST_SETS,
        "instruments": [instrument.name for instrument in found.instruments],
        "instruments_given": {instrument.name: instrument.given for instrument in found.instruments},
        "mediators": estimand and estimand.mediators,
        "expression": estimand and estimand.expression,
        "measure": found.measure,
        "bounds": limits and (limits.low, limits.high),
    }
    files = {"graph.txt": lambda: dagitty.write(marked(study)).encode()}
    return Output({"identify": values}, (*notices(study), *(limits.notices if limits else ())), files)


@_remembered
def _read(text: str) -> Graph:
    return dagitty.read(text)


@_remembered
def _drawing(text: str | None, question: Question | None, model: Model) -> Graph | None:
    if _is_drawing(text):
        return assumed(_read(text), question) if question else _read(text)
    if question and has_shorthand(question):
        return _arranged(assumed(Graph(), question), text)
    mechanisms, hidden = model
    return _arranged(written_graph(dict(mechanisms), hidden), text) if mechanisms else None


def _model(study: Study) -> Model:
    return tuple(study.mechanisms.items()), study.hidden


def _is_drawing(text: str | None) -> TypeGuard[str]:
    return text is not None and _read(text).extras not in (_POSITIONS_ONLY, _VARIABLES_ONLY)


def _arranged(graph: Graph, text: str | None) -> Graph:
    return (
        edits.move(graph, {node.name: node.position for node in _read(text).nodes if node.position}) if text else graph
    )


@_remembered
def _bare(text: str | None, question: Question | None, model: Model, ignored: tuple[str, ...]) -> Graph | None:
    if (drawing := _drawing(text, question, model)) is None:
        return None
    hidden = (replace(drawing.by_name[name], latent=True) for name in ignored)
    return (drawing.changed(nodes=[*drawing.nodes, *hidden]) if ignored else drawing).bare()


@_remembered
def _identification(
    graph: Graph,
    treatment: str,
    outcome: str,
    chosen: tuple[str, ...] | None,
    mediators: tuple[str, ...],
    instruments: tuple[str, ...],
    wanted: Strategy | None,
) -> Identification:
    return Identification(Problem.of(graph, treatment, outcome), chosen, mediators, instruments, wanted)
