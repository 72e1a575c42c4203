"""From the table to the answer of a rollout, a launch or a cutoff."""

from collections.abc import Callable
from typing import Any

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.case import Answered
from core.checks.options import ChecksOptions
from core.checks.result import Result
from core.data.periods import periods_of
from core.data.table import Table
from core.designs.checks.table import chosen
from core.designs.effect import estimate_of, find
from core.designs.layout import MOST_PERIODS, Layout, arrange
from core.designs.methods import resolve
from core.estimate.method import Finding
from core.question.question import Question
from core.study.asking.steps import about_question
from core.study.step import step
from core.study.steps.data import table


@step("Arranging the rows", lambda study: (table, study.asked.checked()), after=lambda study: (about_question,))
def arranged(data: Table, question: Question, work: Work) -> Layout:
    return arrange(data, question)


@step("Arranging the rows", lambda study: (arranged.lazily(study),))
def suited(layout: Callable[[], Layout], work: Work) -> tuple[str, str] | Refusal:
    """The method that suits and why; or what the analyst has yet to say, which trying again would not mend."""
    try:
        return resolve(layout(), "auto")
    except Refusal as refusal:
        return refusal


@step("Arranging the rows", lambda study: (table, study.asked.assignment.along))
def possible_starts(data: Table, time: str | None, work: Work) -> tuple[str, ...]:
    """Every period but the first. None of a column that holds no times, which `suited` says."""
    try:
        return tuple(periods_of(data.use([time])[time])[1:MOST_PERIODS]) if time else ()
    except Refusal:
        return ()


@step("Estimating the effect", lambda study: (arranged, study.estimate.method))
def finding(layout: Layout, method: str, work: Work) -> Finding:
    return find(layout, method, work)


@step("Checking the answer", lambda study: (arranged, finding, study.estimate.method, study.checks, study.outcome_unit))
def design_check(layout: Layout, found: Finding, method: str, options: ChecksOptions, unit: str, work: Work) -> Result:
    (check,) = chosen(layout.about.question, options)
    case = Answered(layout, estimate_of(layout, method, found), method, 0, options, _unused, _unused, None, unit)
    return check.examine(case, work)


def _unused() -> Any:
    raise NotImplementedError
