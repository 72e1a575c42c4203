"""From the table to the rows of a rollout, a launch or a cutoff."""

from collections.abc import Callable

from core.base.refusal import Refusal
from core.base.work import Work
from core.data.periods import MOST_PERIODS, periods_of
from core.data.table import Table
from core.designs.arrange import arrange
from core.designs.layout import Layout
from core.designs.methods import resolve
from core.question.question import Question
from core.study.asking.stacked import ask_about_stacking
from core.study.asking.steps import DOING, about_question
from core.study.step import step
from core.study.steps.data import table


@step(DOING, lambda study: (table, study.asked.checked(), len(study.prepare)))
def about_stacking(data: Table, question: Question, steps: int, work: Work) -> bool:
    ask_about_stacking(data, question, steps)
    return True


@step(
    "Arranging the rows",
    lambda study: (table, study.asked.checked(), study.seed, study.estimate.bandwidth),
    after=lambda study: (about_question, about_stacking),
)
def arranged(data: Table, question: Question, seed: int, bandwidth: float | None, work: Work) -> Layout:
    return arrange(data, question, seed, bandwidth)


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
