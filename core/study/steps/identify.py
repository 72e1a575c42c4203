"""The graph held against the data: its columns, bounds where it identifies nothing, and the command's verdict."""

from collections.abc import Collection, Mapping

from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import listed
from core.base.work import Work
from core.data.options import Kind
from core.data.table import Table
from core.estimate.bounded import bound_effect
from core.graph.formats import dagitty
from core.graph.graph import Graph, ordered
from core.identify.bounds import Bounds
from core.identify.identification import MOST_SETS
from core.identify.instruments import Instrument
from core.question.question import Question
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.asking.steps import about_question
from core.study.assumed_graph import graph_of, ignored_nodes, marked
from core.study.identified import check_ignored, identification
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.study import Study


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
    if not study.asked.has(Need.GRAPH, Need.PLAIN_MEAN):
        return False
    found, question = identification(study), study.asked
    unanswered = (
        found.strategy in (None, "instrument") and not found.spoilers and found.problem.among_selected is not None
    )
    return unanswered and kinds.get(question.outcome) == "binary" and kinds.get(question.treatment) != "number"


@step(
    "Bounding the effect",
    lambda study: (table, study.asked, identification(study).instruments),
    lambda study: (about_question,),
)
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
        problem.affected.intersection([*question.assignment.confounders, *question.baseline]) - set(used)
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


def by_design(study: Study, adjusted: tuple[str, ...] = ()) -> dict[str, object]:
    """A design stands in for the graph's verdict. Only its estimate tells what it adjusts for."""
    verdict = {"status": "identified", "strategy": "design", "adjust": adjusted}
    return {} if study.asked.checked().has(Need.GRAPH) else {"identify": verdict}


def output(analysis: Analysis) -> Output:
    study, limits = analysis.study, None
    if not study.asked.has(Need.GRAPH):
        return Output(by_design(study))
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
