"""From the table to the answer of a rollout, a launch or a cutoff."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.case import Answered
from core.checks.options import ChecksOptions
from core.checks.result import Result
from core.data.options import Kind, Launch, WideToLong
from core.data.periods import periods_of
from core.data.table import Table
from core.designs.checks.table import chosen
from core.designs.effect import estimate_of, find
from core.designs.layout import MOST_PERIODS, Layout, arrange
from core.designs.methods import resolve
from core.estimate.method import Finding
from core.identify.assumed import LISTS
from core.identify.question import OF_OUTCOME, Question
from core.study.asking.steps import about_question
from core.study.step import step
from core.study.steps.data import table
from core.study.steps.kind_edits import likely_period
from core.study.study import Study

_DESIGN_KEYS = ("unit", "time", "start", "running", "cutoff", "spillover", "other_changes")


@step("Arranging the rows", lambda study: (table, study.asked.settled()), after=lambda study: (about_question,))
def arranged(data: Table, question: Question, work: Work) -> Layout:
    return arrange(data, question)


@step("Arranging the rows", lambda study: (arranged.lazily(study),))
def suited(layout: Callable[[], Layout], work: Work) -> tuple[str, str] | Refusal:
    """The method that suits and why; or what the analyst has yet to say, which trying again would not mend."""
    try:
        return resolve(layout(), "auto")
    except Refusal as refusal:
        return refusal


@step("Arranging the rows", lambda study: (table, study.asked.time))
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


def with_design(study: Study, design: Literal["time", "cutoff"] | None, kinds: Mapping[str, Kind]) -> Study:
    """Starts a design from what the study already shows of it, or ends one. Outdated choices are dropped."""
    if design is None and not study.asked.has_design:
        return study
    keys: dict[str, Any] = {**dict.fromkeys(_DESIGN_KEYS), **dict.fromkeys(LISTS, ()), "confounders": None}
    keys |= {**dict.fromkeys((*OF_OUTCOME, "prices_responded")), "elasticity": False}
    if design == "cutoff":
        keys["running"] = ""
    elif design == "time":
        keys["time"] = _likely_time(study.asked, kinds)
        for made in study.prepare:
            if isinstance(made, WideToLong):
                # Sheets run from the coarse to the fine: country, then region.
                labels = [name for name in made.keep if kinds.get(name) != "number"]
                keys |= {"unit": labels[-1] if labels else made.keep[0], "time": made.time}
            elif isinstance(made, Launch):
                keys |= {"unit": made.unit or keys["unit"], "time": made.time}
    study = study.changed(graph=None, identify={}, estimate={}, compare=None, segments=None)
    return study.changed(checks=study.checks and {}).changed_in("question", population="all", **keys)


def _likely_time(question: Question, kinds: Mapping[str, Kind]) -> str:
    free = {name: kind for name, kind in kinds.items() if name not in (question.treatment, question.outcome)}
    return next((name for name, kind in free.items() if kind == "date"), None) or likely_period(free) or ""
