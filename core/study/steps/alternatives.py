"""The answer in other ways: by other methods, and adjusting for the columns that the analyst is unsure of."""

from collections.abc import Callable
from typing import Any

from core.base.methods import MethodTable
from core.base.refusal import Refusal
from core.base.work import Work
from core.designs.layout import Layout
from core.estimate.compare import Compared, each_method
from core.estimate.options import CompareOptions
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.question.question import Question
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.output import Output
from core.study.step import StepInput, step
from core.study.steps.estimate import estimate
from core.study.steps.graph_edits import with_unsure
from core.study.steps.pipelines import Fitted, pipeline_of, rows_and_fits
from core.study.study import Study


def methods_of(study: Study) -> MethodTable[Any, Any]:
    return pipeline_of(study.asked).methods(study.asked)


def _sample_for(study: Study, method: str) -> StepInput | str:
    """A method may call for another strategy, and so for other columns. Text says why the graph rules it out."""
    variant = study.changed_in("estimate", method=method)
    try:
        estimand_of(variant)
    except Refusal as refusal:
        return refusal.cause
    return pipeline_of(study.asked).rows.lazily(variant)


@step(
    "Seeing which methods apply",
    lambda study: ({one.name: _sample_for(study, one.name) for one in methods_of(study)}, study.asked),
)
def obstacles(samples: dict[str, Callable[[], Any] | str], question: Question, work: Work) -> dict[str, str | None]:
    """For each method, why it does not apply; None if it does."""

    def obstacle(name: str, rows: Callable[[], Any] | str) -> str | None:
        try:
            return rows if isinstance(rows, str) else pipeline_of(question).methods(question)[name].obstacle(rows())
        except Refusal as refusal:
            return refusal.cause

    return {name: obstacle(name, rows) for name, rows in samples.items()}


@step("Comparing methods", lambda study: (*rows_and_fits(study), study.compare or CompareOptions(), study.seed))
def comparison(
    rows: Sample | Layout, fitted: Fitted, options: CompareOptions, seed: int, work: Work
) -> tuple[Compared, ...]:
    pipeline = pipeline_of(rows.question)
    methods = [
        pipeline.methods(rows.question).choose(name, rows) for name in options.methods or pipeline.compared(rows)
    ]
    return each_method(
        methods, lambda method, part: pipeline.find(rows, method.name, seed, part, fitted).interval, work
    )


@step("Adjusting for the unsure columns too", lambda study: (estimate.lazily(with_unsure(study) or study),))
def unsure_answer(variant: Callable[[], Estimate], work: Work) -> Compared:
    try:
        found = variant()
    except Refusal as refusal:
        # A column that is only an afterthought must not cost the main answer.
        return Compared("", "", None, refusal.cause)
    return Compared(found.method, found.title, found.interval)


def has_unsure_answer(study: Study) -> bool:
    variant = with_unsure(study)
    return variant is not None and estimand_of(variant) not in (None, estimand_of(study))


def output(analysis: Analysis) -> Output:
    study, values = analysis.study, {}
    if estimand_of(study) is None:
        return Output()
    if has_unsure_answer(study):
        values["with_unsure"] = _values(analysis.get(unsure_answer))
    if study.compare is not None:
        values["compare"] = {compared.method: _values(compared) for compared in analysis.get(comparison)}
    return Output(values)


def _values(compared: Compared) -> dict[str, Any]:
    if (found := compared.interval) is None:
        return {"refused": compared.refusal}
    return {"effect": found.value, "se": found.se, "low": found.low, "high": found.high}
