"""Adding, changing, moving and removing preparations. Later steps, the question and the graph follow a new name."""

from collections.abc import Collection, Sequence

from core.base.refusal import Refusal, suggestion
from core.base.words import quoted
from core.data.lineage import inputs_of, kinds_before, made_by, names_made, reading_instead
from core.data.options import Join, Preparation, Rename
from core.study.steps.data_edits import following
from core.study.study import Study


def before_step(study: Study, position: int) -> Study:
    """The study whose table is what that step finds."""
    kinds = kinds_before(study.prepare[position:], study.columns)
    return study.changed(prepare=study.prepare[:position], columns=kinds, question=None)


def with_step(study: Study, step: Preparation, columns: Collection[str]) -> Study:
    """Adds the step at the end, unless it can be seen from the `columns` alone that it would fail."""
    _check(step, columns, None)
    study = study.changed(prepare=(*study.prepare, step))
    return following(study, step.column, step.to) if isinstance(step, Rename) else study


def with_step_replaced(study: Study, position: int, step: Preparation, columns: Collection[str]) -> Study:
    """`columns` are those that the step finds. It is of the same kind as the one that it replaces."""
    old, later = study.prepare[position], list(study.prepare[position + 1 :])
    _check(step, columns, old)
    names = dict(zip(names_made(old), names_made(step), strict=False))
    if gone := set(names_made(old)) - names.keys():
        _check_unused(gone, later, position + 2)
    taken = {name for other in later for name in names_made(other)}
    for was, now in names.items():
        if was == now:
            continue
        if now in taken:
            raise Refusal(f"A later step makes a column called {quoted(now)}.", "Choose another name.")
        study = _followed(study, later, was, now)
    if isinstance(old, Rename) and isinstance(step, Rename) and old.column != step.column and step.column in columns:
        _check_unused({step.column}, later, position + 2, "renames")
    return study.changed(prepare=(*study.prepare[:position], step, *later))


def with_step_moved(study: Study, position: int, by: int, file_columns: Collection[str]) -> Study:
    """One place up (−1) or down (1). A step that passes a rename goes on reading the same column."""
    at, steps = min(position, position + by), list(study.prepare)
    if not 0 <= at < len(steps) - 1:
        return study
    first, second = steps[at : at + 2]
    needed = set(inputs_of(second)) & set(names_made(first))
    if isinstance(first, Join) and not any(isinstance(step, Join) for step in steps[:at]):
        needed = set(inputs_of(second)) - {*file_columns, *(name for step in steps[:at] for name in names_made(step))}
    if isinstance(first, Rename) and not isinstance(second, Rename):
        second, needed = reading_instead(second, first.to, first.column), set()
    elif isinstance(second, Rename) and not needed:
        first = reading_instead(first, second.column, second.to)
    if needed:
        cause = f"Step {at + 2} uses {quoted(min(needed))}, which step {at + 1} makes, so it cannot come first."
        raise Refusal(cause, "Leave the two in this order.")
    return study.changed(prepare=(*steps[:at], second, first, *steps[at + 2 :]))


def without_step(study: Study, position: int) -> Study:
    step, later = study.prepare[position], list(study.prepare[position + 1 :])
    if isinstance(step, Rename):
        study = _followed(study, later, step.to, step.column)
    else:
        _check_unused(names_made(step), later, position + 2)
        study = study.changed(columns={name: kind for name, kind in study.columns.items() if name != made_by(step)})
    return study.changed(prepare=(*study.prepare[:position], *later))


def _check(step: Preparation, columns: Collection[str], replaced: Preparation | None) -> None:
    for name in inputs_of(step):
        if name not in columns:
            remedy = suggestion(name, columns, 'Put a label in "quotes", and a name with spaces in `backticks`.')
            raise Refusal(f"The data have no column {quoted(name)}.", remedy)
    # In a study file, a formula may overwrite a column.
    if (made := made_by(step) or "") in columns and not (replaced and made_by(replaced) == made):
        raise Refusal(f"There is already a column called {quoted(made)}.", "Choose another name.")


def _check_unused(names: Collection[str], later: Sequence[Preparation], first: int, verb: str = "makes") -> None:
    for number, other in enumerate(later, first):
        if used := [name for name in inputs_of(other) if name in names]:
            cause = f"Step {number} uses {quoted(used[0])}, which this step {verb}."
            raise Refusal(cause, "Change or remove that step first.")


def _followed(study: Study, later: list[Preparation], old: str, new: str) -> Study:
    """Gives the column its new name in `later`, in place; and in the study, if it keeps that name to the end."""
    for position, step in enumerate(later):
        later[position] = reading_instead(step, old, new)
        if old in names_made(step) or (isinstance(step, Rename) and step.column == old):
            return study
    return following(study, old, new)
