"""What the signs and functions of a formula do. A gap in gives a gap out, unless the answer is the same either way."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.words import quoted
from core.data.dates import NO_DATE, has_times, may_be_date, span_of
from core.data.kinds import Values, as_numbers, as_text, days_of
from core.data.labels import answer_of, find_level, in_order, label_key

ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
# The days from 1970 within which a date has a four-digit year.
_CALENDAR = (-354_285, 2_932_896)


class Mismatch(Exception):
    """A value of the wrong kind. The message completes “The formula …”."""


@dataclass(frozen=True)
class Function:
    """`apply` gets floats, arrays, labels or lists of them; `numbers` turns one into floats or raises `Mismatch`."""

    apply: Callable[..., Any]
    arguments: range = range(1, 2)


def numbers(value: Any) -> Floats:
    if isinstance(value, list):
        raise Mismatch("has a list where one value is needed")
    found = None if isinstance(value, str) else as_numbers(value if hasattr(value, "dtype") else np.asarray(value))
    if found is None:
        raise Mismatch(f"has {'a date' if _is_date(value) else 'words'} where a number is needed")
    return found


def truth(value: Any) -> Floats:
    return np.abs(np.sign(numbers(value)))


def both(first: Any, second: Any) -> Floats:
    first, second = truth(first), truth(second)
    return np.where((first == 0) | (second == 0), 0.0, first * second)


def either(first: Any, second: Any) -> Floats:
    return 1 - both(1 - truth(first), 1 - truth(second))


def calculate(operator: type, left: Any, right: Any) -> Values:
    if _is_date(left) and operator is ast.Sub and (_is_date(right) or isinstance(right, str)):
        return _days(left) - _days(right)
    if isinstance(left, str) and operator is ast.Sub and _is_date(right):
        return _days(left) - _days(right)
    if _is_date(left) and operator in (ast.Add, ast.Sub):
        return _dates(ARITHMETIC[operator](_days(left), numbers(right)))
    left, right = numbers(left), numbers(right)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, _finite(ARITHMETIC[operator](left, right)))


def compare(operator: type, left: Any, right: Any, unmatched: Callable[[str], None]) -> Floats:
    if operator in (ast.In, ast.NotIn):
        items = right if isinstance(right, list) else [right]
        found = reduce(either, [truth(0.0), *(compare(ast.Eq, left, item, unmatched) for item in items)])
        return found if operator is ast.In else 1 - found
    if _is_blank(left) or _is_blank(right):
        if operator not in (ast.Eq, ast.NotEq):
            raise Mismatch("asks whether a value is above or below a blank")
        return 1.0 * COMPARISONS[operator](_gaps(left), _gaps(right))
    if _is_date(left) or _is_date(right):
        left, right = _comparable(left, right)
    elif isinstance(left, str) or isinstance(right, str) or _has_words(left) or _has_words(right):
        left, right = _ranks(left, right, operator not in (ast.Eq, ast.NotEq), unmatched)
    else:
        left, right = numbers(left), numbers(right)
    return np.where(np.isnan(left) | np.isnan(right), np.nan, COMPARISONS[operator](left, right))


def choose(condition: Any, when_true: Any, otherwise: Any) -> Values:
    holds, sides = truth(condition), (when_true, otherwise)
    if any(map(_is_date, sides)):
        return _dates(choose(holds, *(np.nan if _is_blank(side) else _days(side) for side in sides)))
    if any(isinstance(side, str) or _has_words(side) for side in sides):
        chosen = np.where(np.isnan(holds), np.array(None), np.where(holds == 1, *map(_words, sides)))
        if not chosen.ndim:
            return np.nan if pd.isna(chosen.item()) else chosen.item()
        return pd.Categorical(chosen, pd.Index(in_order(pd.Series(chosen).dropna().unique()), dtype="str"))
    return np.where(np.isnan(holds), np.nan, np.where(holds == 1, *map(numbers, sides)))


def as_column(value: Any, rows: int) -> Values:
    if isinstance(value, str):
        return pd.Categorical.from_codes(np.zeros(rows, int), [value])
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value
    return np.broadcast_to(value if _is_date(value) else _finite(numbers(value)), rows).copy()


def _ranks(left: Any, right: Any, ordering: bool, unmatched: Callable[[str], None]) -> tuple[Floats, Floats]:
    """Labels as numbers that compare as the labels do."""
    if isinstance(left, list) or isinstance(right, list):
        raise Mismatch("compares with a list, for which the word is “in”")
    if np.ndim(left) == 0 and np.ndim(right):
        second, first = _ranks(right, left, ordering, unmatched)
        return first, second
    column = _labels(left)
    if isinstance(right, str) and column.categories.dtype.kind in "iuf" and may_be_date(right):
        raise Mismatch(f"compares the date {quoted(right)} with a column that is read as numbers, not as dates")
    codes = np.where(column.codes < 0, np.nan, column.codes)
    if ordering and not (column.ordered and np.ndim(right) == 0):
        raise Mismatch("asks which of two labels is larger, and they have no order")
    levels = column.categories.tolist()
    if np.ndim(right):
        other, position = _labels(right), {label_key(level): at for at, level in enumerate(levels)}
        return codes, np.array([*(position.get(label_key(x), -1) for x in other.categories), np.nan])[other.codes]
    wanted = right if isinstance(right, str) else float(right)
    if (level := find_level(levels, wanted)) is None:
        if ordering:
            raise Mismatch(f"compares with {quoted(wanted)}, which is not one of the levels")
        unmatched(label_key(wanted) if isinstance(wanted, float) else wanted)
    return codes if np.ndim(left) else codes[0], np.array(-1.0 if level is None else levels.index(level))


def _labels(value: Any) -> pd.Categorical:
    return (
        value
        if isinstance(value, pd.Categorical)
        else pd.Categorical(value if np.ndim(value) else [np.asarray(value).item()])
    )


def _words(value: Any) -> np.ndarray:
    if isinstance(value, str):
        return np.array(value or None, object)
    if isinstance(value, list) or not np.ndim(value):
        return np.array(None if np.isnan(numbers(value)) else label_key(float(value)), object)
    return np.asarray(as_text(value), object)


def _has_words(value: Any) -> bool:
    if isinstance(value, pd.Categorical):
        return value.categories.dtype.kind not in "biuf" and None in map(answer_of, value.categories[:3])
    return isinstance(value, pd.api.extensions.ExtensionArray)


def _is_date(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "M"


def _is_blank(value: Any) -> bool:
    """The word `blank` or an empty text, as written in the formula."""
    return isinstance(value, float | str) and (value != value or value == "")


def _gaps(value: Any) -> Floats:
    return 1.0 * np.asarray(
        value == "" if isinstance(value, str) else pd.isna(numbers(value) if isinstance(value, list) else value)
    )


def _days(value: Any) -> Floats:
    return days_of(value if _is_date(value) else _span(value)[0])


def _span(value: Any) -> tuple[Any, Any]:
    if not isinstance(value, str) or (span := span_of(value.encode(errors="replace").decode())) is None:
        raise Mismatch('needs a date there: a column of dates, or one written like "2026-03-31"')
    return span


def _comparable(left: Any, right: Any) -> tuple[Floats, Floats]:
    """Dates as days, no finer than the coarser side: every moment of 31 January equals "2026-01-31"."""
    if not _is_date(left):
        second, first = _comparable(right, left)
        return first, second
    if not _is_date(right):
        start, after = _span(right)
        return days_of(np.where((left >= start) & (left < after), start, left)), days_of(start)
    if has_times(left) and has_times(right):
        return days_of(left), days_of(right)
    return np.floor(days_of(left)), np.floor(days_of(right))


def _dates(days: Floats) -> np.ndarray:
    known = (_CALENDAR[0] <= days) & (days <= _CALENDAR[1])
    return np.where(known, np.round(np.where(known, days, 0) * 86_400).astype("datetime64[s]"), NO_DATE)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _numeric(function: Callable[..., Floats], arguments: range = range(1, 2)) -> Function:
    return Function(lambda *values: _finite(function(*map(numbers, values))), arguments)


def _of_date(part: str, first: int = 0) -> Function:
    def apply(value: Any) -> Floats:
        dates = _dates(_days(value))
        return (getattr(pd.DatetimeIndex(dates.ravel()), part).to_numpy(float) + first).reshape(dates.shape)

    return Function(apply)


def _rounded(values: Floats, digits: Floats | float = 0.0) -> Floats:
    """Halves go away from zero, as in a spreadsheet."""
    return np.sign(values) * np.floor(np.round(np.abs(values) * 10.0**digits, 9) + 0.5) / 10.0**digits


def _contains(value: Any, part: Any) -> Floats:
    if not isinstance(part, str) or isinstance(value, list) or not np.ndim(value):
        raise Mismatch('needs a column and a text in quotes, as in contains(note, "refund")')
    text = pd.Series(as_text(value))
    return np.where(text.isna(), np.nan, text.str.lower().str.contains(part.lower(), regex=False))


FUNCTIONS = {
    "exp": _numeric(np.exp),
    "log": _numeric(np.log),
    "sqrt": _numeric(np.sqrt),
    "abs": _numeric(np.abs),
    "min": _numeric(lambda *values: reduce(np.minimum, values), range(2, 1000)),
    "max": _numeric(lambda *values: reduce(np.maximum, values), range(2, 1000)),
    "sin": _numeric(np.sin),
    "tanh": _numeric(np.tanh),
    "sigmoid": _numeric(lambda values: 1 / (1 + np.exp(-values))),
    "round": _numeric(_rounded, range(1, 3)),
    "floor": _numeric(np.floor),
    "year": _of_date("year"),
    "month": _of_date("month"),
    "weekday": _of_date("day_of_week", first=1),
    "contains": Function(_contains, range(2, 3)),
}
