"""Rows that each stand for many people, trials or years at risk."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from core.base.arrays import Floats
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted
from core.data.crossed import tallies
from core.data.kinds import as_numbers, values_of
from core.data.profile import ColumnProfile
from core.data.table import Table
from core.question.form import Columns, Control, Row, column, yes_or_no
from core.question.hints import COUNT, EXPOSURE, MONEY, RATE, REPEATED, SIZE, says
from core.question.measures.measure import Measure
from core.question.variant import TO_CHOOSE, Keys, Level, Need

Holds = Literal["cases", "events", "amount", "share", "percent", "average", "each"]
HOLDINGS: dict[Holds, str] = {
    "cases": "How many of them had it",
    "events": "Events, of which one may have several",
    "amount": "A total amount, such as revenue",
    "share": "The share who had it, from 0 to 1",
    "percent": "The percentage who had it",
    "average": "An average or a rate",
    "each": "A value that all of them have",
}
TOTALS = ("cases", "events", "amount", None)
# A column of smaller numbers is more likely a trait of one case than the size of a group.
LIKELY_SIZE = 10
# Above this rate, a binomial error is over an eighth smaller than a Poisson one.
COMMON = 0.25


class Grouped(Measure):
    size: str | None = Field(default=None, title="How many each row stands for")
    # By default a total, of the kind that its values show.
    holds: Holds | None = Field(default=None, title="What the outcome holds")
    # Whether the treatment was given to rows as wholes. By default, the error is the larger of the two readings'.
    whole_rows: bool | None = Field(default=None, title="Whether whole rows got the treatment")
    blank_is_zero: bool | None = Field(default=None, title="Whether a blank total is 0")
    # The analyst's reply, where the rows looked like running totals.
    separate_periods: bool | None = Field(default=None, title="Whether each row counts its own period only")

    choice, noun = "Its rate, from rows of totals", "grouped rows"
    caption = "A row stands for many, as in a pivot table"
    marks = naming = ("size",)
    dependent = ("holds", "whole_rows", "blank_is_zero", "separate_periods")
    lasting = ("size", "holds", "blank_is_zero")
    lacks, nature = (Need.ROW_CASE, Need.PLAIN_MEAN), "each row here stands for many"

    def check(self) -> None:
        if self.size is None:
            raise Refusal("The study does not say how many each row stands for.", "Choose that column (“size”).")
        if self.size == self.weights:
            raise Refusal(
                f"“{self.size}” is both the size and the weight, and would count twice.", "Remove the weight."
            )

    @property
    def per(self) -> str | None:
        return self.size

    @property
    def is_chance(self) -> bool:
        return self.holds in ("cases", "share", "percent")

    @property
    def has_total(self) -> bool | None:
        return None if self.holds == "each" else self.holds != "average"

    @property
    def cases(self) -> str:
        return f"“{self.size}”"

    @property
    def reach(self) -> str:
        return f"in {self.phrase('') or f'“{self.outcome}”'}"

    def name(self, counted: Level | None = None) -> str:
        return " per ".join([self.outcome, *self.parts]) if self.holds in TOTALS else self.outcome

    def phrase(self, unit: str) -> str | None:
        return f"“{self.outcome}” per “{self.size}”" if self.holds in TOTALS else None

    def is_likely(self, columns: Columns) -> bool:
        return self._likely_size(columns) is not None

    def _likely_size(self, columns: Columns) -> str | None:
        least = max(_typical(columns[self.outcome]), LIKELY_SIZE)
        free = (it for name, it in columns.items() if name not in {*self.ends, *self.listed})
        return next((it.name for it in free if says(it.name, SIZE) and _typical(it) >= least), None)

    def begun(self, columns: Columns) -> Keys:
        return {"size": self._likely_size(columns) or TO_CHOOSE}

    def for_another_outcome(self, *taken: str) -> Keys:
        return {"size": TO_CHOOSE if self.size in (None, *taken) else self.size, "holds": None, "blank_is_zero": None}

    def form(self, columns: Columns) -> Iterator[Row]:
        amounts = [name for name, it in columns.items() if it.is_amount]
        keys = {label: key for key, label in HOLDINGS.items()}
        yield (
            column(self, "size", "How many does each row stand for?", amounts),
            Control(
                "one",
                "holds",
                f"What does “{self.outcome}” hold?",
                self.holds and HOLDINGS[self.holds],
                list(keys),
                "Their total",
                sets=lambda label: {"holds": keys.get(label)},
            ),
        )
        whole = yes_or_no(self, "whole_rows", "Is each row one store, city or the like, treated as a whole?")
        blank = yes_or_no(self, "blank_is_zero", f"Does a blank in “{self.outcome}” mean 0?")
        yield (whole, blank) if columns[self.outcome].gaps else (whole,)

    def ask(self, data: Table) -> None:
        if self.size is None:
            return
        if self.holds is None and self._may_be_tallied(data, self.size):
            seen = f"Each value of “{self.outcome}” has its own row in each group, as in a table of frequencies."
            raise self.what_it_holds(seen, "each", "cases", "events", "amount")
        self.rates(data)

    def _may_be_tallied(self, data: Table, size: str) -> bool:
        """A yes or no has a rule of its own."""
        if any(map(data.refusal_of, (*self.ends, size))):
            return False
        return data.frame[self.outcome].nunique() > 2 and tallies(data, self.treatment, self.outcome, size) is not None

    def rates(self, data: Table) -> tuple[Holds | None, Floats, Floats]:
        """What the outcome holds, each row's outcome for one of those it stands for, and its size.

        The first is None for whole totals that may be counts or amounts.
        """
        values, sizes = (_numbers(data, str(name)) for name in (self.outcome, self.size))
        if count := int((sizes < 0).sum()):
            cause = f"“{self.size}” is negative in {counted(count, 'row')}, and a size cannot be."
            raise Refusal(cause, "Correct those rows, or filter them out.")
        known = (sizes > 0) & ~np.isnan(values)
        if not known.any():
            raise Refusal(f"No row has both “{self.outcome}” and a “{self.size}” above 0.", "Check those columns.")
        holds = self.holds or self._holding(values[known], sizes[known])
        if holds in TOTALS:
            values = self._totals(values, sizes) / np.where(sizes > 0, sizes, np.nan)
        rates = values / 100 if holds == "percent" else values
        self._refuse_impossible(holds, rates[sizes > 0])
        return holds, rates, sizes

    def _holding(self, values: Floats, sizes: Floats) -> Holds | None:
        """A name can only raise the question, or lead to the reading with the wider interval."""
        are_people = _are_whole(sizes) and not says(str(self.size), EXPOSURE)
        if are_people and _is_a_label(values, sizes):
            seen = f"“{self.outcome}” is only ever 0 or 1, or no or yes, in rows that stand for many."
            raise self.what_it_holds(seen, "each", "cases")
        is_named_total = says(self.outcome, f"{MONEY}|{COUNT}|{REPEATED}")
        if says(self.outcome, RATE) or not _are_totals(values, sizes, is_named_total):
            span = f"{exact(values.min())} to {exact(values.max())}"
            seen = f"“{self.outcome}” runs from {span}, and may be for one of “{self.size}” rather than their total."
            fit: dict[Holds, bool] = {"share": values.max() <= 1, "percent": values.max() <= 100}
            shares = [key for key, fits in fit.items() if fits and values.min() >= 0]
            totals: list[Holds] = ["cases", "events"] if _are_whole(values) else []
            raise self.what_it_holds(seen, *shares, "average", *totals, "amount", "each")
        if values.min() < 0 or not _are_whole(values):
            return "amount"
        if values.sum() > sizes.sum() or says(self.outcome, MONEY):
            return None
        if not are_people or (values > sizes).any():
            return "events"
        if says(self.outcome, REPEATED) and values.sum() > COMMON * sizes.sum():
            seen = f"If one of “{self.size}” can have several “{self.outcome}”, the answer is less sure."
            raise self.what_it_holds(seen, "events", "cases")
        return "cases"

    def what_it_holds(self, seen: str, *readings: Holds) -> Unsettled:
        replies = [Reply(HOLDINGS[it], {"question": {"holds": it}}) for it in readings]
        return Unsettled(seen, f"What does “{self.outcome}” hold for a row’s “{self.size}”?", replies)

    def _totals(self, values: Floats, sizes: Floats) -> Floats:
        if count := int(((sizes == 0) & (np.abs(values) > 0)).sum()):
            cause = (
                f"“{self.size}” is 0 in {counted(count, 'row')} where “{self.outcome}” is not, so they have no rate."
            )
            raise Refusal(cause, "Correct those rows, or filter them out.")
        blank = np.isnan(values) & (sizes > 0)
        if self.blank_is_zero is None and blank.any() and not (values[sizes > 0] == 0).any():
            raise Unsettled(
                f"“{self.outcome}” is blank in {counted(int(blank.sum()), 'row')} and is never 0. A pivot table leaves "
                "a blank where there was nothing to count.",
                f"Does a blank in “{self.outcome}” mean 0?",
                [
                    Reply("Yes, there were none", {"question": {"blank_is_zero": True}}),
                    Reply("No, it is not known", {"question": {"blank_is_zero": False}}),
                ],
            )
        return np.where(blank, 0, values) if self.blank_is_zero else values

    def _refuse_impossible(self, holds: Holds | None, rates: Floats) -> None:
        most = {"cases": f"“{self.size}”", "share": "1", "percent": "100"}.get(str(holds))
        if count := int(((rates < 0) & bool(most or holds == "events")).sum()):
            wrong = "negative"
        elif most and (count := int((rates > 1).sum())):
            wrong = f"above {most}"
        else:
            return
        cause = f"“{self.outcome}” is {wrong} in {counted(count, 'row')}, so it cannot be what the study says it is."
        raise Refusal(cause, "Correct those rows, or say again what it holds (“holds”).")


def _numbers(data: Table, name: str) -> Floats:
    if (values := as_numbers(values_of(data.use([name])[name]))) is None:
        remedy = "Choose a column of numbers. For two words, derive a column that is 1 for the one to count."
        raise Refusal(f"“{name}” does not hold numbers, so it cannot be counted.", remedy)
    return values


def _typical(it: ColumnProfile) -> float:
    if it.kind == "number":
        return it.spread[1] if it.spread else 0
    return float(np.median([level for level, _ in it.levels])) if it.is_amount else 0


def _are_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _is_a_label(values: Floats, sizes: Floats) -> bool:
    """As in a table of frequencies. Among counts, a 1 this common would come with some 2s."""
    return bool(np.isin(values, (0, 1)).all() and values[sizes > 1].sum() > len(values) / 4)


def _are_totals(values: Floats, sizes: Floats, is_named_total: bool) -> bool:
    """Totals grow with the size. Likely counts are believed unless they plainly do not, and others if they do."""
    some = values != 0
    level, size = np.log(np.abs(values[some])), np.log(sizes[some])
    if not some.any() or sizes.max() == sizes.min() == 1:
        return True
    may_be_scores = not is_named_total and len(level) >= 4 and some.all() and values.sum() > sizes.sum()
    if _are_whole(values) and not may_be_scores:
        could_be_rates = some.mean() > 0.9 and len(level) >= 4 and np.median(values) >= 3
        return not (could_be_rates and 3 * level.var() < (level - size).var())
    if len(level) < 4 or not size.var() or np.abs(values).max() <= 1:
        return False
    slope = np.cov(level, size, ddof=0)[0, 1] / size.var()
    return bool(slope > max(0.5, 3 * np.sqrt((level - slope * size).var() / size.var() / (len(level) - 2))))
