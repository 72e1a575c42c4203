"""An outcome that is a logarithm, whose effect is read in percent."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.data.table import Table
from core.question.form import Columns, Control, Row
from core.question.hints import is_log_word, says
from core.question.measures.mean import Mean
from core.question.variant import Keys

Logarithm = Literal["ln", "log10", "log2", "100ln", "log1p"]
LOGARITHMS: dict[Logarithm, str] = {
    "ln": "The natural logarithm",
    "log10": "To base 10",
    "log2": "To base 2",
    "100ln": "100 times the natural one",
    "log1p": "log(1 + x), of an amount with zeros",
}
# What turns a difference into one of natural logarithms.
_TO_NATURAL = {"ln": 1.0, "log10": math.log(10), "log2": math.log(2), "100ln": 0.01}
_NAMES: dict[Logarithm, str] = {"log1p": r"log ?1p|plus ?(1|one)", "log10": r"log ?10|\blg", "log2": r"log ?2(?!\d)"}
# The natural logarithm of nothing that people measure is this large.
LARGEST = 50
MANY_ZEROS = 0.01
_GLANCE = 1000


class Logged(Mean):
    # By default, the natural one.
    logarithm: Logarithm | None = Field(default=None, title="Which logarithm")

    choice, noun = "The amount behind a logarithm", "a logarithm"
    caption = "It is already logged, as in log wage"
    marks, dependent = ("logged",), ("logarithm",)
    lasting = (*marks, *dependent)
    effect_unit, unit_hint = "log units", "A change, in percent"

    @property
    def has_total(self) -> bool:
        return False

    @property
    def to_natural_log(self) -> float | None:
        return _TO_NATURAL.get(self.logarithm or "ln")

    def suits(self, columns: Columns) -> bool:
        return columns[self.outcome].kind == "number"

    def is_likely(self, columns: Columns) -> bool:
        return self.logged is None and self.suits(columns) and is_log_word(self.outcome, columns)

    def begun(self, columns: Columns) -> Keys:
        return {"logged": True, "logarithm": self._named}

    @property
    def _named(self) -> Logarithm | None:
        return next((key for key, words in _NAMES.items() if says(self.outcome, words)), None)

    def for_another_outcome(self, *taken: str) -> Keys:
        return self.own_keys()

    def form(self, columns: Columns) -> Iterator[Row]:
        keys, chosen = {label: key for key, label in LOGARITHMS.items()}, LOGARITHMS[self.logarithm or "ln"]
        label = "Which logarithm is it?"
        yield (
            Control("one", "logarithm", label, chosen, list(keys), sets=lambda it: {"logarithm": keys.get(it)}),
            "The answer is in percent of the typical amount (the geometric mean), not of the total.",
        )

    def ask(self, data: Table) -> None:
        values = data.use([self.outcome])[self.outcome].dropna()
        if data.kinds[self.outcome] != "number":
            cause = f"“{self.outcome}” is read as {data.kinds[self.outcome]}, so it cannot be a logarithm."
            raise Refusal(cause, "Read it as a number, or ask about its average (“logged”).")
        if self.logarithm or not len(values):
            return
        if self._named:
            raise self.which(f"By its name, “{self.outcome}” may not be a natural logarithm.", self._named)
        for name in (name for name, kind in data.kinds.items() if kind == "number" and name != self.outcome):
            if base := _base_of(values, data.frame[name]):
                raise self.which(f"“{self.outcome}” is a logarithm of “{name}”, but not the natural one.", base)
        if np.abs(values).median() > LARGEST:
            raise self.which(f"“{self.outcome}” is too large to be a natural logarithm.", "100ln")
        if values.min() == 0 and (zeros := int((values == 0).sum())) > max(MANY_ZEROS * len(values), 1):
            seen = (
                f"“{self.outcome}” is 0 in {percent(zeros / len(values))} of the rows, as log(1 + x) is where x is 0."
            )
            raise self.which(seen, "log1p")

    def which(self, seen: str, likely: Logarithm) -> Unsettled:
        ordered = sorted(LOGARITHMS, key=lambda key: key != likely)
        replies = [Reply(LOGARITHMS[key], {"question": {"logarithm": key}}) for key in ordered]
        none = Reply("It is no logarithm", {"question": {"logged": False}})
        return Unsettled(seen, f"Which logarithm is “{self.outcome}”?", [*replies, none])


def _base_of(logs: pd.Series, amounts: pd.Series) -> Logarithm | None:
    """If the one column is the other's logarithm to base 10 or 2, but for rounding. A spreadsheet's LOG is to 10."""
    logs = logs.iloc[:_GLANCE]
    amounts = amounts.loc[logs.index]
    known = (amounts > 0).to_numpy()
    if known.sum() < 3:
        return None
    natural = np.log(amounts.to_numpy()[known])
    for base in ("log10", "log2"):
        if np.std(logs.to_numpy()[known] * _TO_NATURAL[base] - natural) < 0.1 * natural.std():
            return base
    return None
