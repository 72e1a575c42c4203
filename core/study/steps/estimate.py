"""From the table and the estimand to the average effect."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from core.base.refusal import Refusal
from core.base.work import Work
from core.data.repeats import Unit
from core.data.table import Table
from core.designs.effect import estimate_of
from core.designs.layout import Layout
from core.estimate.build import build_sample
from core.estimate.effect import estimate_effect
from core.estimate.inference import Interval
from core.estimate.kinds.table import kind_of
from core.estimate.method import Finding
from core.estimate.nuisance import NuisanceFits, fit_nuisances
from core.estimate.options import EstimateOptions
from core.estimate.outcome_parts import overlooked_part
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.identify.estimand import Estimand
from core.question.question import Question
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.asking.assignment import ask_who_was_assigned
from core.study.asking.follow_up import ask_about_follow_up, follow_up_reads, may_need_asking
from core.study.asking.steps import DOING, about_question
from core.study.assumed_graph import graph_of
from core.study.identified import estimand_of
from core.study.logged import Logged, as_logged, logged_by
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import asks_for_unit, table, units
from core.study.steps.designs import arranged, finding
from core.study.steps.text import Texts, texts_of, with_texts
from core.study.study import Study


def _identified(study: Study) -> Estimand:
    study.asked.require(Need.GRAPH, who="This", remedy="See the Effect and Checks pages.")
    if (estimand := estimand_of(study)) is None:
        raise Refusal("By the graph, these data cannot answer the question.", "See what would have to be measured.")
    if (graph := graph_of(study)) and (refusal := overlooked_part(graph, study.asked, estimand)):
        raise refusal
    return estimand


def _about_everyone(study: Study) -> Study:
    """The fits are the same for every population, so asking about another one reuses them."""
    return study if study.asked.population == "all" else study.changed_in("question", population="all")


@step(
    "Choosing the rows",
    lambda study: (table, study.asked, _identified(study), texts_of(study), study.seed),
    after=lambda study: (about_question,),
)
def sample(data: Table, question: Question, estimand: Estimand, texts: Texts, seed: int, work: Work) -> Sample:
    return build_sample(data, question, estimand, lambda rows: with_texts(rows, data, texts, work), seed)


@step(DOING, lambda study: (sample, table, *follow_up_reads(study)))
def about_follow_up(rows: Sample, data: Table, drawn: bool, graph: str | None, work: Work) -> bool:
    ask_about_follow_up(rows, data, drawn, graph)
    return True


@step(DOING, lambda study: (sample, table, units))
def about_assignment(rows: Sample, data: Table, repeated: list[Unit], work: Work) -> bool:
    ask_who_was_assigned(rows, data, repeated)
    return True


@step(DOING, lambda study: (sample, table, not study.reading.independent_rows))
def about_measure(rows: Sample, data: Table, may_be_related: bool, work: Work) -> bool:
    if ask := kind_of(rows.question).ask:
        ask(rows, data, may_be_related)
    return True


def about_rows(study: Study) -> tuple[object, ...]:
    """What is asked once the rows are chosen."""
    own = (about_measure,) * (study.asked.has(Need.GRAPH) and kind_of(study.asked).ask is not None)
    return own + (about_follow_up,) * may_need_asking(study) + (about_assignment,) * asks_for_unit(study)


@step("Fitting the models", lambda study: (sample.on(_about_everyone(study)), study.seed, study.estimate.learn_rows))
def fits(rows: Sample, seed: int, learn_rows: int | None, work: Work) -> NuisanceFits:
    return fit_nuisances(rows, seed, work, learn_rows)


def _rows_and_fits(study: Study) -> tuple[object, object]:
    return (arranged, finding) if study.lacks(Need.GRAPH) else (sample, fits.lazily(study))


def _outcome_of(study: Study) -> tuple[str, Logged] | None:
    """None where the sample's outcome is not the column itself."""
    return (
        (study.asked.outcome, logged_by(study.prepare, study.asked.outcome))
        if study.asked.has(Need.PLAIN_MEAN)
        else None
    )


@step(
    "Estimating the effect",
    lambda study: (*_rows_and_fits(study), study.estimate, study.seed, _outcome_of(study)),
    after=about_rows,
)
def estimate(
    rows: Sample | Layout,
    fitted: Callable[[], NuisanceFits] | Finding,
    options: EstimateOptions,
    seed: int,
    outcome: tuple[str, Logged] | None,
    work: Work,
) -> Estimate:
    if isinstance(fitted, Finding):
        assert not isinstance(rows, Sample)
        found = estimate_of(rows, options.method, fitted)
    else:
        assert isinstance(rows, Sample)
        found = estimate_effect(rows, options.method, seed, work, fitted)
    return found if outcome is None else as_logged(found, *outcome, rows.outcome)


def output(analysis: Analysis) -> Output:
    study = analysis.study
    if estimand_of(study) is None:
        columns = analysis.get(table).use([study.asked.treatment, study.asked.outcome])
        return Output({"rows": len(columns.dropna())})
    result = analysis.get(estimate)
    return Output({"rows": len(result.rows), "estimate": _values(result)}, result.notices)


def _values(result: Estimate) -> dict[str, Any]:
    values: dict[str, Any] = {
        "method": result.method,
        "reason": result.reason or None,
        "library": result.library,
        "population": result.population,
        **_effect(result.interval),
        "left_out": dict(result.left_out),
    }
    for name, figure in {"naive": result.naive, **vars(result.scales), **result.figures}.items():
        if isinstance(figure, Interval):
            values |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
        elif figure is not None:
            values[name] = figure
    if result.means:
        values |= {"mean_control": result.means[0].value, "mean_treated": result.means[1].value}
    if result.against_control:
        values["arms"] = {label: _effect(interval) for label, interval in result.against_control.items()}
    for name in ("curve", "survival", "overlap_population", "details"):
        if (frame := getattr(result, name)) is not None:
            values[name] = frame.to_dict("records")
    if result.design and result.design.treated_units:
        values["treated_units"] = result.design.treated_units
    if result.design and result.design.by_period is not None:
        values["by_period"] = result.design.by_period.to_dict("records")
    return values


def _effect(interval: Interval) -> dict[str, float]:
    figures = asdict(interval)
    return {"effect": figures.pop("value"), **figures}
