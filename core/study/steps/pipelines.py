"""How the steps answer a question, for each way in which its treatment can have come about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from core.base.methods import MethodTable
from core.base.work import Work
from core.checks.case import Answered, Case
from core.checks.methods.table import BY_GRAPH
from core.checks.result import Check
from core.designs import effect as by_design
from core.designs.checks.table import AT_CUTOFF, OVER_TIME
from core.designs.methods import DESIGNS
from core.estimate.compare import distinct_methods
from core.estimate.effect import estimate_effect, find
from core.estimate.kinds.table import kind_of
from core.estimate.method import Finding
from core.estimate.nuisance import NuisanceFits
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.question.assignments.assignment import Assignment, Chosen, Randomised
from core.question.assignments.designs import AtCutoff, OverTime
from core.question.question import Question
from core.study.step import Step
from core.study.steps.designs import arranged
from core.study.steps.sample import fits, sample
from core.study.study import Study

Fitted = Callable[[], NuisanceFits] | None


@dataclass(frozen=True)
class Pipeline:
    rows: Step[Any]
    # The models that its methods and checks share, if any.
    fits: Step[NuisanceFits] | None
    methods: Callable[[Question], MethodTable[Any, Any]]
    # Those that are compared, unless the study names some.
    compared: Callable[[Any], list[str]]
    # Each takes the rows, the method's name, the seed, the work and the fits.
    find: Callable[[Any, str, int, Work, Fitted], Finding]
    estimate: Callable[[Any, str, int, Work, Fitted], Estimate]
    checks: tuple[Check[Any], ...]
    # From the rows, a scorecard's other metrics, and the rest of a `Case`.
    case: Callable[..., Answered[Any]]


def _case(rows: Sample, metrics: tuple[str, ...], *rest: Any, unit: str) -> Case:
    """The other metrics come after the treatment, so the arms may differ in them."""
    return Case(replace(rows, question=rows.question.changed(later=(*rows.question.later, *metrics))), *rest, unit=unit)


_BY_GRAPH = Pipeline(
    sample, fits, lambda asked: kind_of(asked).methods, distinct_methods, find, estimate_effect, BY_GRAPH, _case
)
_OVER_TIME = Pipeline(
    arranged,
    None,
    lambda asked: DESIGNS,
    lambda rows: [method.name for method in DESIGNS.applicable(rows) if method.name != "auto"],
    lambda rows, method, seed, work, fitted: by_design.find(rows, method, work),
    lambda rows, method, seed, work, fitted: by_design.estimate_of(rows, method, by_design.find(rows, method, work)),
    OVER_TIME,
    lambda rows, metrics, answer, *_, unit: Answered(rows, answer, unit=unit),
)
_PIPELINES: dict[type[Assignment], Pipeline] = {
    Chosen: _BY_GRAPH,
    Randomised: _BY_GRAPH,
    OverTime: _OVER_TIME,
    AtCutoff: replace(_OVER_TIME, checks=AT_CUTOFF),
}


def pipeline_of(question: Question) -> Pipeline:
    return _PIPELINES[type(question.assignment)]


def rows_and_fits(study: Study) -> tuple[object, object]:
    pipeline = pipeline_of(study.asked)
    return pipeline.rows, pipeline.fits and pipeline.fits.lazily(study)
