"""The short way to state a graph: sort the columns by whether they were known before the treatment."""

from collections.abc import Mapping, Sequence
from typing import Literal

from core.base.work import Work
from core.data.options import Kind
from core.data.profile import Profile
from core.question.assignments.assignment import confounder_keys
from core.study.assumed_graph import is_drawn
from core.study.step import step
from core.study.steps.data import profile
from core.study.steps.graph_edits import with_valid_choice
from core.study.study import Study

Side = Literal["before", "after", "unsure"]


def sortable(study: Study, kinds: Mapping[str, Kind]) -> list[str]:
    question = study.asked
    taken = {question.treatment, question.outcome, *question.instruments, *question.mediators}
    taken |= {*question.measure.parts, *question.measure.within, *filter(None, [question.second_treatment])}
    return [name for name, kind in kinds.items() if name not in taken and kind != "ignore"]


def design_columns(study: Study) -> dict[str, str]:
    """These can be adjusted for too, as a village may be, but seldom should be: they are sorted only one by one."""
    named = {"cluster": study.asked.cluster, "weights": study.asked.weights}
    return {name: part for part, name in named.items() if name is not None}


@step("Reading the columns", lambda study: (profile,))
def identifiers(columns: Profile, work: Work) -> tuple[str, ...]:
    """These too are sorted only one by one."""
    return tuple(name for name, column in columns.columns.items() if column.is_identifier)


def sides_of(study: Study) -> dict[str, Side]:
    question = study.asked
    lists: dict[Side, tuple[str, ...]] = {
        "before": (*question.assignment.confounders, *question.baseline),
        "after": question.later,
        "unsure": question.unsure,
    }
    return {name: side for side, names in lists.items() for name in names}


def sorted_as(study: Study, changes: Mapping[str, Side | None], *, randomised: bool | None = None) -> Study:
    """Moves columns between the lists, which then replace any drawing. An empty list never comes to mean randomised."""
    question = study.asked
    sides = {**sides_of(study), **changes}
    for name in (question.treatment, question.outcome, *question.instruments, *question.mediators):
        sides.pop(name, None)
    before, after, unsure = ([name for name in sides if sides[name] == side] for side in ("before", "after", "unsure"))
    by_chance = question.assignment.is_randomised if randomised is None else randomised
    earlier = confounder_keys(() if by_chance else before, by_chance) | {"baseline": before if by_chance else ()}
    return with_valid_choice(study.changed(graph=None).changed_in("question", later=after, unsure=unsure, **earlier))


def sorted_like(study: Study, earlier: Study) -> Study:
    """With the sorting of an earlier question. That one treatment was randomised says nothing of another."""
    randomised = earlier.asked.assignment.is_randomised and earlier.asked.treatment == study.asked.treatment
    return sorted_as(study, sides_of(earlier), randomised=randomised)


def with_special(study: Study, names: Sequence[str], key: str) -> Study:
    """Names the question's instruments or mediators, which then leave the other lists."""
    question = study.asked
    rest = {other: [name for name in getattr(question, other) if name not in names] for other in ("later", "unsure")}
    changed = study.changed_in("question", **{key: names}, **rest)
    return with_valid_choice(changed) if is_drawn(study) else sorted_as(changed, {})
