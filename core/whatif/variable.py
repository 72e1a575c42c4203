"""A variable, and the way between its values as people write them and the floats that the engine holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.numbers import number
from core.base.refusal import Refusal, suggestion
from core.base.words import listed, quoted
from core.data.kinds import Values, as_numbers, days_of, values_of
from core.data.labels import answer_of, find_level, label_of
from core.whatif.options import Range, Value

Kind = Literal["number", "date", "binary", "ordinal", "category"]
# A variable with no more values than this has a chance for each.
FEW = 30


@dataclass(frozen=True)
class Seen:
    """Evidence on one variable: a range, which is one value when its ends meet."""

    low: float
    high: float

    @property
    def exact(self) -> bool:
        return self.low == self.high

    def holds(self, values: Floats) -> Flags:
        low, high = (end + side * 1e-12 * (1 + abs(end)) for end, side in ((self.low, -1), (self.high, 1)))
        return (values >= low) & (values <= high)


Evidence = Mapping[str, Seen]


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    # Where there are levels, the engine holds positions among them. A date is held as days.
    levels: tuple[Any, ...]
    # The values that were met, if they are few.
    few: tuple[float, ...]
    low: float
    high: float
    mean: float
    sd: float
    whole: bool

    @classmethod
    def of(cls, name: str, kind: Kind, values: Floats, levels: tuple[Any, ...] = ()) -> "Variable":
        distinct = np.unique(values)
        few = distinct if levels or len(distinct) <= min(FEW, len(values) // 3) else distinct[:0]
        figures = distinct[0], distinct[-1], values.mean(), values.std()
        low, high, mean, sd = map(float, figures)
        return cls(name, kind, levels, tuple(few.tolist()), low, high, mean, sd, bool((distinct % 1 == 0).all()))

    @property
    def has_mean(self) -> bool:
        return self.kind != "category"

    @property
    def step(self) -> float:
        """From the first of two levels to the second: 1, unless they are amounts, as two prices are."""
        are_amounts = len(self.levels) == 2 and not isinstance(self.levels[0], str)
        return float(self.levels[1]) - float(self.levels[0]) if are_amounts else 1.0

    def scores(self, values: Floats) -> Floats:
        """What is averaged: the number, 1 for the second of two levels, or an ordered level's number or rank."""
        if self.kind != "ordinal":
            return values
        return values + 1 if isinstance(self.levels[0], str) else np.array(self.levels, float)[values.astype(int)]

    def measure(self, values: Floats, level: float | None) -> Floats:
        """The scores, or else whether each case has that level."""
        return self.scores(values) if level is None else 1.0 * (values == level)

    def text(self, value: float) -> str:
        """The value in full, as a key of the output."""
        return label_of(self.levels[int(value)] if self.levels else float(f"{value + 0.0:.12g}"))

    def shown(self, value: float) -> str:
        if self.kind == "date":
            return str(np.datetime64(math.floor(value), "D"))
        return self.text(value) if self.levels or len(self.text(value)) <= 7 else number(value, self.sd / 10)

    def written(self, value: float) -> Value:
        """The value as a study would state it."""
        return self.levels[int(value)] if self.levels else self.shown(value) if self.kind == "date" else float(value)

    def held(self, written: Value) -> float:
        if self.levels:
            if (level := find_level(self.levels, written)) is None:
                labels = [label_of(level) for level in self.levels]
                remedy = suggestion(label_of(written), labels, f"Choose among {listed(labels)}.")
                raise Refusal(f"{quoted(self.name)} has no value {quoted(label_of(written))}.", remedy)
            return float(self.levels.index(level))
        if self.kind == "date":
            return self._period(written).low
        if self.kind == "binary" and (answer := answer_of(written)) is not None:
            return float(answer)
        if not isinstance(written, int | float):
            raise Refusal(f"{quoted(self.name)} is a number, and {quoted(written)} is not.", "Write it without quotes.")
        return float(written)

    def seen(self, written: Value | Range) -> Seen:
        if not isinstance(written, Range):
            return self._period(written) if self.kind == "date" else Seen(*[self.held(written)] * 2)
        if self.kind == "category":
            raise Refusal(f"The values of {quoted(self.name)} have no order, so no range.", "Give one of its values.")
        low = -math.inf if written.low is None else self.seen(written.low).low
        high = math.inf if written.high is None else self.seen(written.high).high
        if low > high:
            raise Refusal(f"The range given for {quoted(self.name)} ends before it begins.", "Swap low and high.")
        return Seen(low, high)

    def column(self, values: Floats) -> Values:
        """As a formula reads it."""
        if self.kind == "date":
            return (values * 86_400).astype("datetime64[s]")
        if not self.levels:
            return values
        return pd.Categorical.from_codes(values.astype(int), pd.Index(self.levels), self.kind != "category")

    def from_column(self, column: Values) -> Floats:
        """Gaps stay gaps."""
        if not self.levels:
            numbers = days_of(column) if column.dtype.kind == "M" else as_numbers(column)
            if numbers is None:
                raise Refusal(f"{quoted(self.name)} is a number, and was given words.", "Give it a number.")
            return numbers
        labels = pd.Categorical(column).remove_unused_categories()
        return np.array([*map(self.held, labels.categories.tolist()), np.nan])[labels.codes]

    def _period(self, written: Value) -> Seen:
        """A day, or a whole month or year."""
        try:
            period = pd.Period(str(written))
            ends = np.array([period.start_time, period.end_time], "datetime64[s]")
        except (ValueError, AttributeError):
            cause = f"{quoted(self.name)} holds dates, and {quoted(written)} is not one."
            raise Refusal(cause, 'Write it like "2026-03-31", or "2026-03" for a month.') from None
        return Seen(*days_of(ends).tolist())


def measured(column: pd.Series, kind: str) -> tuple[Variable, Floats]:
    """A column without gaps as a variable, and its values."""
    name = str(column.name)
    if kind == "text":
        raise Refusal(
            f"{quoted(name)} is free text, which a model of mechanisms cannot use.",
            "Read it as a category, or derive a column from it.",
        )
    if kind in ("number", "date"):
        values = days_of(values_of(column)) if kind == "date" else column.to_numpy(float)
        return Variable.of(name, "date" if kind == "date" else "number", values), values
    levels, values = tuple(column.cat.categories.tolist()), column.cat.codes.to_numpy(float)
    held_as: Kind = "binary" if len(levels) == 2 else "ordinal" if kind == "ordinal" else "category"
    return Variable.of(name, held_as, values, levels), values
