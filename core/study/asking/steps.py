"""The steps that ask. Each looks only at the columns of one answer, so that no other edit outdates that answer."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Work
from core.data.table import Table
from core.discover.options import DiscoverOptions
from core.drivers.options import DriversOptions
from core.drivers.plan import about_all
from core.estimate.kinds.follow_up.questions import ask_about_times
from core.graph.graph import Graph
from core.question.measures.measure import Measure
from core.question.question import Question
from core.question.variant import Need
from core.study.asking.codes import ask_about_codes, code_reads
from core.study.asking.events import ask_what_counts, outcome_reads
from core.study.asking.margins import ask_about_margins, margin_reads
from core.study.asking.sizes import ask_about_sizes, size_reads
from core.study.asking.words import ask_about_words, word_reads
from core.study.assumed_graph import graph_of
from core.study.identified import estimand_of
from core.study.step import step
from core.study.steps.data import table
from core.study.study import Study

DOING = "Looking for open questions"
Reads = tuple[Any, ...]


def column_reads(study: Study, outcomes: Iterable[str | None], others: Iterable[str | None]) -> Reads:
    outcomes = list(outcomes)
    return code_reads(study, [*outcomes, *others]), (
        table,
        word_reads(study, outcomes),
        *outcome_reads(study, outcomes),
    )


def ask_about_columns(codes: Reads, outcomes: Reads) -> bool:
    """Codes come first: without one, a column may have only two values."""
    data, sources, *counting = outcomes
    ask_about_codes(*codes)
    ask_about_words(data, sources)
    ask_what_counts(data, *counting)
    return True


def _question_reads(study: Study) -> Reads:
    asked = study.asked
    names = [asked.treatment, *asked.measure.parts, asked.weights, asked.assignment.along, *asked.unsure]
    # The Data page asks before there is a graph.
    with suppress(Refusal):
        if estimand := estimand_of(study):
            names += [*estimand.adjust, *estimand.instruments, *estimand.mediators, *estimand.variables]
    return (
        *column_reads(study, [asked.outcome], names),
        table,
        asked.measure if type(asked.measure).ask is not Measure.ask else None,
        size_reads(study),
        margin_reads(study),
        None if asked.has(Need.FULL_OUTCOME) else (asked, len(study.prepare)),
    )


@step(DOING, _question_reads)
def about_question(
    codes: Reads,
    outcomes: Reads,
    data: Table,
    measure: Measure | None,
    sizes: Reads | None,
    margins: Reads | None,
    timed: tuple[Question, int] | None,
    work: Work,
) -> bool:
    ask_about_columns(codes, outcomes)
    if sizes:
        ask_about_sizes(data, *sizes)
    if measure:
        measure.ask(data)
    if margins:
        ask_about_margins(data, *margins)
    if timed:
        ask_about_times(data, *timed)
    return True


def _metric_reads(study: Study) -> Reads:
    metrics = study.scorecard.metrics if study.scorecard else ()
    others = [name for metric in metrics for name in (*metric.parts, *metric.baseline)]
    return column_reads(study, [metric.column for metric in metrics], others)


@step(DOING, _metric_reads)
def about_metrics(codes: Reads, outcomes: Reads, work: Work) -> bool:
    return ask_about_columns(codes, outcomes)


def _driver_reads(study: Study) -> Reads:
    options = study.drivers or DriversOptions()
    others = [*options.measured[1:], *options.changeable, *options.background, options.weights]
    return *column_reads(study, [options.outcome], others), table, options.measure if options.outcome else None


@step(DOING, _driver_reads)
def about_drivers(codes: Reads, outcomes: Reads, data: Table, measure: Measure | None, work: Work) -> bool:
    ask_about_columns(codes, outcomes)
    try:
        if measure:
            measure.ask(data)
    except Unsettled as asked:
        raise about_all(asked) from None
    return True


def _model_reads(study: Study) -> Reads:
    weights = study.question.weights if study.question else None
    return code_reads(study, [*(graph_of(study) or Graph()).measured, weights])


@step(DOING, lambda study: (_model_reads(study),))
def about_model(codes: Reads, work: Work) -> bool:
    return ask_about_codes(*codes)


def _search_reads(study: Study) -> Reads:
    options = study.discover or DiscoverOptions()
    return code_reads(study, options.columns), table, options.leave_out


@step(DOING, _search_reads)
def about_search(codes: Reads, data: Table, leave_out: tuple[str, ...], work: Work) -> bool:
    chosen, *rest = codes
    return ask_about_codes([name for name in chosen or data.kinds if name not in leave_out], *rest)
