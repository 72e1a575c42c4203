"""A logarithm has no total, and its effect is a percentage only once it is known which logarithm it is."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.numbers import percent
from core.data.options import Derive, Preparation, Rename
from core.question.hints import is_log_word
from core.question.measures.logged import MANY_ZEROS, Logged
from core.question.question import Question

# "shifted" is the log of something plus a number, "other" is any other formula that is not a plain natural log, and
# "named" is known by its name alone.
Origin = Literal["plain", "shifted", "other", "named"] | None
_FORMULA = re.compile(r"[\d.\s*]*log\w*\s*\(")
_PLAIN = re.compile(r"\s*log\s*\([^()]*\)\s*")
_SHIFT = re.compile(r"log1p|\+\s*[\d.]|[\d.]\s*\+")


def logged_by(steps: Sequence[Preparation], column: str) -> Origin:
    name = column
    for step in reversed(steps):
        if isinstance(step, Rename) and step.to == name:
            name = step.column
        elif isinstance(step, Derive) and step.name == name and _FORMULA.match(step.formula):
            return "shifted" if _SHIFT.search(step.formula) else "plain" if _PLAIN.fullmatch(step.formula) else "other"
    return "named" if is_log_word(name) or is_log_word(column) else None


def read_as_log(question: Question, origin: Origin, outcome: Floats) -> tuple[float | None, tuple[Notice, ...]] | None:
    """What turns the effect into a natural logarithm, if known, and what is to be said. None for no logarithm."""
    measure, name = Logged.read(question), question.outcome
    if measure.logged is False:
        return None
    if measure.logged is None:
        if (notices := log_notices(name, origin, outcome)) is None:
            return None
        text = (
            f"“{name}” looks like a logarithm, so its relative change is left out. Say whether it is one (“logged”) to "
            "get the effect in percent."
        )
        return None, notices or (Notice("logged", text, False),)
    if measure.logarithm is None and origin in ("shifted", "other"):
        seen = f"The formula for “{name}” is not a plain natural logarithm."
        raise measure.which(seen, "log1p" if origin == "shifted" else "ln")
    if measure.logarithm is None and _undoes(outcome[np.isfinite(outcome)], 0, bases=(10,)):
        raise measure.which(f"Ten to the power of “{name}” gives whole units or cents.", "log10")
    return measure.to_natural_log, (log_notices(name, "shifted", outcome) or ()) * (measure.logarithm == "log1p")


def log_notices(name: str, origin: Origin, outcome: Floats) -> tuple[Notice, ...] | None:
    """None if the outcome is no logarithm."""
    values = outcome[np.isfinite(outcome)]
    # Whole numbers are counts, such as of log-ins, whatever their name.
    if (values == np.round(values)).all():
        return None
    lowest = float((values == values.min()).mean())
    has_zeros = lowest >= MANY_ZEROS and lowest * len(values) > 1.5
    may_be_shifted = origin in ("named", None) and bool(values.min() == 0)
    shifted = has_zeros and (origin == "shifted" or (may_be_shifted and bool(origin or _undoes(values, 1))))
    if not origin and not shifted and not _undoes(values, 0):
        return None
    text = (
        f"“{name}” {'is' if origin == 'shifted' else 'looks like'} log(1 + x) of something that is 0 in "
        f"{percent(lowest)} of the rows. Its effect is then no percentage: it comes out differently in dollars and "
        "in cents. Use the amount itself as the outcome, and read its relative change."
    )
    return (Notice("log_of_zeros", text),) * shifted


def _undoes(values: Floats, shift: int, bases: Sequence[float] = (np.e, 10)) -> bool:
    """Whether undoing a logarithm gives whole units or cents, as far as single precision can tell."""
    distinct = np.unique(values[:10_000])
    for base in bases:
        amounts = base ** distinct[(distinct > 0) & (distinct < np.log(2e4) / np.log(base))] - shift
        for units in (amounts, 100 * amounts[amounts < 200]):
            if len(np.unique(np.round(units))) > 10 and np.abs(units - np.round(units)).max() < 0.03:
                return True
    return False
