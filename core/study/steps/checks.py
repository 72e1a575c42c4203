"""From the estimate to the checks. Each check is cached apart, so an edit repeats only those that it bears on."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks import chosen_rows
from core.checks.case import Case
from core.checks.claims import Claims, untestable
from core.checks.methods import dowhy
from core.checks.methods.graph import CHECK as GRAPH_CHECK
from core.checks.methods.table import NET, can_fail, chosen
from core.checks.options import ChecksOptions
from core.checks.result import Check, Remedy, Result, Results
from core.data.options import Kind
from core.data.table import Table
from core.designs.layout import Layout
from core.estimate.nuisance import NuisanceFits
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.graph.edits import add_arrow
from core.graph.graph import Graph
from core.identify.estimand import Estimand
from core.question.question import Question
from core.study.analysis import Analysis
from core.study.assumed_graph import graph_of
from core.study.identified import after_treatment, estimand_of
from core.study.output import Output
from core.study.step import StepInput, step
from core.study.steps.data import late_filters, table
from core.study.steps.estimate import estimate
from core.study.steps.graph_edits import edited
from core.study.steps.pipelines import Fitted, pipeline_of, rows_and_fits
from core.study.steps.sample import fits, sample
from core.study.steps.scorecard import audit_checks
from core.study.study import Study


def options_of(study: Study) -> ChecksOptions:
    return study.checks or ChecksOptions()


def _offered(question: Question) -> tuple[Check[Any], ...]:
    return pipeline_of(question).checks


def _inputs(study: Study) -> tuple[object, ...]:
    (check,) = chosen(options_of(study), _offered(study.asked))
    graph = graph_of(study) if "graph" in check.reads else None
    metrics = study.scorecard.measured if study.scorecard else ()
    settings = study.estimate.method, study.seed, study.checks
    return *rows_and_fits(study), estimate, *settings, table.lazily(study), graph, study.outcome_unit, metrics


@step("Checking the answer", _inputs)
def one_check(
    rows: Sample | Layout,
    fitted: Fitted,
    answer: Estimate,
    method: str,
    seed: int,
    options: ChecksOptions,
    data: Callable[[], Table],
    graph: Graph | None,
    unit: str,
    metrics: tuple[str, ...],
    work: Work,
) -> Result:
    (check,) = chosen(options, _offered(rows.question))
    _refuse_unknown_columns(options, rows.question, data)
    case = pipeline_of(rows.question).case(rows, metrics, answer, method, seed, options, fitted, data, graph, unit=unit)
    return check.examine(case, _stretch(work, check, rows.question))


@step("Checking the answer", lambda study: (sample, estimate, fits.lazily(study), table.lazily(study)))
def suits_dowhy(
    rows: Sample, answer: Estimate, fitted: Callable[[], NuisanceFits], data: Callable[[], Table], work: Work
) -> bool:
    return dowhy.CHECK.why_not(Case(rows, answer, answer.method, 0, ChecksOptions(), fitted, data)) is None


@step("Checking the graph", lambda study: (study.asked, graph_of(study), table, study.seed, estimand_of(study)))
def graph_check(
    question: Question, graph: Graph, data: Table, seed: int, estimand: Estimand | None, work: Work
) -> Result:
    return GRAPH_CHECK.examine(Claims(question, graph, data, seed, estimand), _stretch(work, GRAPH_CHECK, question))


def _filter_reads(study: Study) -> tuple[object, ...]:
    filters, columns = zip(*late_filters(study), strict=True)
    unfiltered = table.lazily(study.changed(prepare=[it for it in study.prepare if it not in filters]))
    return table, unfiltered, study.asked.outcome, tuple(it.keep for it in filters), tuple(dict.fromkeys(columns))


@step("Checking how the rows were chosen", _filter_reads)
def filter_check(
    data: Table,
    unfiltered: Callable[[], Table],
    outcome: str,
    filters: tuple[str, ...],
    columns: tuple[str, ...],
    work: Work,
) -> Result:
    try:
        offered = int(unfiltered().frame[outcome].count())
    except Refusal:
        offered = None
    return chosen_rows.examine(filters, columns, offered, int(data.frame[outcome].count()))


def _stretch(work: Work, check: Check[Any], question: Question) -> Work:
    """The check's own part of the progress bar."""
    names = [other.name for other in _offered(question)]
    stretch = work.part(names.index(check.name) / len(names), (names.index(check.name) + 1) / len(names))
    stretch.report(0, f"Checking: {check.title}")
    return stretch


def _refuse_unknown_columns(options: ChecksOptions, question: Question, data: Callable[[], Table]) -> None:
    for key in ("benchmark", "negative_outcome"):
        if (name := getattr(options, key)) in (question.treatment, question.outcome, *question.measure.parts):
            raise Refusal(
                f"“{name}” is part of the question, so it cannot be the {key.replace('_', ' ')}.",
                "Choose another column.",
            )
        if name is not None:
            data().use([name])


def _each(study: Study, options: ChecksOptions) -> tuple[dict[str, StepInput], str]:
    """Each chosen check by title, and what none can test. Where there is no answer, only the graph is left to check."""
    needs, estimand = audit_checks(study), estimand_of(study)
    if estimand is not None and late_filters(study):
        needs[chosen_rows.TITLE] = filter_check.lazily(study)
    for check in chosen(options, _offered(study.asked)):
        if check is GRAPH_CHECK:
            needs[check.title] = graph_check.lazily(study)
        elif estimand is not None:
            needs[check.title] = one_check.lazily(_alone(study, check))
    return needs, untestable(study.asked, estimand)


def _alone(study: Study, check: Check[Any]) -> Study:
    read = {key: value for key, value in options_of(study) if key in check.reads}
    return study.model_copy(update={"checks": ChecksOptions(run=(check.name,), **read)})


def _quick(study: Study) -> ChecksOptions:
    return ChecksOptions(run=tuple(check.name for check in _offered(study.asked) if check.quick))


def _left_out(study: Study) -> tuple[str, ...]:
    """The titles of checks that the study switches off, and whose failure nothing else would show."""
    options = options_of(study)
    if options.run is None:
        return ()
    offered = [check for check in _offered(study.asked) if can_fail(check, options)]
    return tuple(it.title for it in offered if not (it.quick or it.scope == "method" or it.name in options.run))


def _gathered(each: Mapping[str, Callable[[], Result]], assumed: str, work: Work) -> Results:
    done: tuple[Result, ...] = ()
    for examine in each.values():
        work.share(Results(done, assumed, tuple(each)[len(done) :]))
        done += (examine(),)
    return Results(done, assumed)


@step("Running the quick checks", lambda study: _each(study, _quick(study)))
def quick_checks(each: Mapping[str, Callable[[], Result]], assumed: str, work: Work) -> Results:
    return _gathered(each, assumed, work)


@step("Running the checks", lambda study: (*_each(study, options_of(study)), _left_out(study)))
def checks(each: Mapping[str, Callable[[], Result]], assumed: str, left_out: tuple[str, ...], work: Work) -> Results:
    return replace(_gathered(each, assumed, work), left_out=left_out)


def standing(analysis: Analysis) -> Results:
    """The study's checks, and any quick one that fails even if it was left out: a failure cannot be hidden that way."""
    quick = analysis.get(quick_checks)
    return quick if analysis.study.checks is None else analysis.get(checks).with_failures(quick.results)


def already_run(analysis: Analysis) -> list[Result]:
    """Those of the study's checks that are cached for its present inputs. It starts none."""
    found = []
    # A choice of checks that is refused is the Checks page's to report, and must not withhold the answer.
    with suppress(Refusal):
        for need in _each(analysis.study, options_of(analysis.study))[0].values():
            with suppress(KeyError):
                found.append(analysis.results[analysis.of(need.study).fingerprint(need.step)])
    return found


def negative_outcomes(study: Study, kinds: Mapping[str, Kind]) -> list[str]:
    """The columns that could serve: numbers or yes/no, neither used in the answer nor said to follow the treatment."""
    asked, estimand = study.asked, estimand_of(study)
    used = {asked.treatment, asked.outcome, asked.cluster, asked.weights, *after_treatment(study)}
    used |= set(asked.measure.parts)
    used |= {*estimand.adjust, *estimand.instruments} if estimand else set()
    return [name for name, kind in kinds.items() if kind in ("number", "binary", "ordinal") and name not in used]


def remedied(study: Study, remedy: Remedy) -> Study:
    for section, changes in remedy.changes.items():
        study = study.changed_in(section, **changes)
    if remedy.arrow is None:
        return study
    tail, head = remedy.arrow
    return edited(study, lambda graph: add_arrow(graph, tail, head))


def output(analysis: Analysis) -> Output:
    study = analysis.study
    found = [] if study.checks is None else list(analysis.get(checks).results)
    if NET in _offered(study.asked) and estimand_of(study) is not None:
        net = analysis.of(_alone(study, NET)).get(one_check)
        found += [net] * (net.status != "skipped")
    values = {one.name: {"status": one.status, "text": one.evidence.text, **one.evidence.figures} for one in found}
    return Output({"checks": values} if values or study.checks is not None else {})
