"""A treatment's and an outcome's values as numbers, by the question's contrast and never by order of appearance."""

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal, suggestion
from core.base.words import counted, listed
from core.data.labels import folded, label_of, level_number, says_yes_or_no
from core.data.options import Kind
from core.estimate.contrast import which_control, which_treated
from core.question.question import Question
from core.question.variant import Level

MOST_ARMS = 20


def recode_treatment(column: pd.Series, kind: Kind, question: Question) -> tuple[Floats, tuple[str, ...]]:
    """The values, with NaN for gaps, and the arms' labels: control, treated, then the others. A dose has no labels."""
    name = question.treatment
    if column.nunique() < 2:
        has = "only one value" if column.notna().any() else "no values"
        raise Refusal(f"“{name}” has {has}, so there is nothing to compare.", "Choose a treatment that varies.")
    if kind == "number":
        return column.to_numpy(float), ()
    if kind not in ("binary", "ordinal", "category"):
        raise Refusal(f"“{name}” is read as {kind}, which cannot be a treatment.", "Read it as a number or a category.")
    column = column.cat.remove_unused_categories()
    levels = list(column.cat.categories)
    if len(levels) > MOST_ARMS:
        cause = f"“{name}” has {len(levels):,} levels, and a treatment can have at most {MOST_ARMS}."
        raise Refusal(cause, "Merge levels, or read it as a number.")
    control, treated = _contrast(levels, column.cat.ordered, question)
    order = [control, treated, *(at for at in range(len(levels)) if at not in (control, treated))]
    return np.append(np.argsort(order), np.nan)[column.cat.codes], tuple(label_of(levels[at]) for at in order)


def doses_of(question: Question) -> tuple[float, float] | None:
    if question.treated is None and question.control is None:
        return None
    control, treated = level_number(question.control), level_number(question.treated)
    if control is None or treated is None or control == treated:
        raise Refusal(
            f"“{question.treatment}” is a number, so “treated” and “control” must be two different numbers.",
            "Give both, or neither for the effect of one more unit.",
        )
    return control, treated


def recode_outcome(column: pd.Series, kind: Kind) -> tuple[Floats, str | None]:
    """The values, with NaN for gaps, and the level that counts as 1 if there are two."""
    if kind == "number":
        return column.to_numpy(float), None
    if kind in ("binary", "ordinal", "category"):
        levels = column.cat.categories
        if len(levels) <= 2:
            return np.array([*range(len(levels)), np.nan])[column.cat.codes], label_of(levels[-1]) if len(
                levels
            ) else None
        if kind == "ordinal":
            scores = levels if pd.api.types.is_numeric_dtype(levels) else range(1, len(levels) + 1)
            return np.array([*scores, np.nan])[column.cat.codes], None
    raise Refusal(
        f"“{column.name}” is read as {kind}, so it has no average to compare.",
        "Choose an outcome that is a number or has two values, or derive one from it.",
    )


def as_amounts(column: pd.Series, role: str, *, negative: bool = False) -> Floats:
    """The numbers themselves, also where there are only two of them. Yes and no are 1 and 0."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [level_number(level) for level in column.cat.categories]
        values = None if None in levels else np.array([*levels, np.nan], float)[column.cat.codes]
    else:
        values = column.to_numpy(float) if pd.api.types.is_numeric_dtype(column) else None
    if values is None:
        remedy = "Choose a column of numbers. Two dates can be turned into days under Prepare."
        raise Refusal(f"“{column.name}” does not hold numbers, so it cannot be {role}.", remedy)
    if not negative and (count := int((values < 0).sum())):
        cause = f"“{column.name}” is negative in {counted(count, 'row')}, and {role} cannot be."
        raise Refusal(cause, "Correct those rows, or filter them out.")
    return values


def flags_for(column: pd.Series, level: Level | None, key: str) -> Flags:
    """Where the column has this level; without one, where it says yes. `key` is the study's name for the level."""
    column, name = column.astype("category"), str(column.name)
    levels = list(column.cat.categories)
    if (position := _position(level, levels, name)) is not None:
        return (column.cat.codes == position).to_numpy()
    if says_yes_or_no(levels):
        return as_amounts(column, "an event") == 1
    cause = f"“{name}” has the values {listed(map(label_of, levels))}, and the study does not say which is the event."
    raise Refusal(cause, f"Set “{key}”.")


def _contrast(levels: list[object], ordered: bool, question: Question) -> tuple[int, int]:
    name = question.treatment
    control, treated = (_position(asked, levels, name) for asked in (question.control, question.treated))
    if len(levels) == 2:
        if treated is None and control is None and (ordered or None not in map(level_number, levels)):
            treated = 1 if ordered else int(np.argmax([level_number(level) or 0 for level in levels]))
        if control is None and treated is not None:
            control = 1 - treated
        if treated is None and control is not None:
            treated = 1 - control
    if control is None:
        raise which_control(name, levels, None if treated is None else levels[treated])
    if treated is None:
        raise which_treated(name, levels, levels[control])
    if control == treated:
        raise Refusal(f"“treated” and “control” are the same level of “{name}”.", "Choose two different levels.")
    return control, treated


def _position(asked: Level | None, levels: list[object], name: str) -> int | None:
    if asked is None:
        return None
    # The exact label first, then whatever the spelling, then the value: 1, 1.0, "yes" and true are alike.
    for key in (label_of, folded, level_number):
        found = [at for at, level in enumerate(levels) if key(level) == key(asked) and key(level) is not None]
        if len(found) == 1:
            return found[0]
    labels = [label_of(level) for level in levels]
    remedy = suggestion(label_of(asked), labels, f"Choose among {listed(labels)}.")
    raise Refusal(f"“{name}” has no level “{label_of(asked)}”.", remedy)
