"""Columns that look like the start of a treatment, a time of entry, or the unit of rows that follow on from each other.

Left unnamed, each gives a wrong answer that nothing else would show. The rules are ours, and held by
`tests/estimate/kinds/test_follow_up_questions.py`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal
from core.base.unsettled import Inserted, Reply, Unsettled
from core.data.expression import name_in_formula
from core.data.repeats import is_named_as_unit
from core.data.table import Table
from core.estimate.kinds.follow_up.stretches import ask_about_stretches
from core.estimate.recode import MOST_ARMS, as_amounts, flags_for
from core.graph.edits import free_name
from core.question.hints import AGE, ENTRY, START, is_time_word, says, time_units
from core.question.measures.duration import Duration
from core.question.question import Question

NEARLY_ALL, ALL_BUT_SLIPS = 0.9, 0.98
# Times lie within follow-up beyond chance if this many would not by chance, and under this share of those do not.
BY_CHANCE, SLIPS = 3, 0.25
FEWEST_JOINS, MANY_TIMES = 10, 30
_IN_DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


def ask_about_times(data: Table, question: Question, steps: int) -> None:
    """`steps` is the number of preparations, after which a reply may add one."""
    measure = Duration.read(question)
    if any(map(data.refusal_of, (*measure.ends, *measure.parts))) or data.kinds[measure.outcome] != "number":
        return
    columns = _Columns(data, question, measure, steps)
    for ask in (columns.dates, columns.clocks, columns.entries, columns.units, columns.stretches, columns.starts):
        if unsettled := next(ask(), None):
            raise unsettled


@dataclass(frozen=True)
class _Columns:
    data: Table
    question: Question
    measure: Duration
    steps: int

    @cached_property
    def end(self) -> Floats:
        return self.data.frame[self.measure.outcome].to_numpy(float)

    @cached_property
    def ended(self) -> Flags:
        return flags_for(self.data.frame[self.measure.event], self.measure.event_level, "event_level")

    def _free(self, *kinds: str) -> list[str]:
        taken = {*self.measure.ends, *self.measure.parts, self.measure.weights}
        names = (name for name, kind in self.data.kinds.items() if kind in kinds and name not in taken)
        return [name for name in names if not self.data.refusal_of(name)]

    def _numbers(self, *also: str) -> Iterator[tuple[str, Floats]]:
        for name in (*self._free("number", "ordinal", "binary"), *also):
            with suppress(Refusal):
                yield name, as_amounts(self.data.frame[name], "a time", negative=True) * self._factor(name)

    def _factor(self, name: str) -> float:
        """What brings a time to the outcome's unit, if the names of both tell theirs."""
        own, wanted = time_units(name), time_units(self.measure.outcome)
        return _IN_DAYS[own[0]] / _IN_DAYS[wanted[0]] if own and wanted and not {*own} & {*wanted} else 1

    def _naming(self, key: str, name: str, **also: None) -> dict[str, Any]:
        return {"question": {key: name, **also, **self.question.lists_without(name)}}

    def _days(self, origin: str, name: str) -> Floats:
        return ((self.data.frame[name] - self.data.frame[origin]) / pd.Timedelta(days=1)).to_numpy(float)

    def dates(self) -> Iterator[Refusal]:
        """A date must become a time on the outcome's clock."""
        for key in ("entry", "treated_at"):
            if self.data.kinds.get(name := getattr(self.measure, key)) != "date":
                continue
            seen, made = (
                f"“{name}” holds dates, and “{self.measure.outcome}” a length of time.",
                free_name(f"days to {name}", self.data.kinds),
            )
            fits = {origin: self._share_within(self._days(origin, name)) for origin in self._free("date")}
            replies = [
                Reply(f"In days from “{origin}”", {"prepare": Inserted(self.steps, step), "question": {key: made}})
                for origin in sorted(fits, key=lambda origin: -fits[origin])
                if fits[origin] > 0.5 and (step := {"step": "days_between", "name": made, "start": origin, "end": name})
            ]
            if not replies or self.measure.time_unit("") not in ("", "days"):
                yield Refusal(
                    seen, f"Under Prepare, turn it into a time with the zero and the unit of “{self.measure.outcome}”."
                )
            yield Unsettled(seen, f"How is “{self.measure.outcome}” counted?", replies)

    def clocks(self) -> Iterator[Refusal]:
        for key, what in (("entry", "entry"), ("treated_at", "treatment")):
            if (name := getattr(self.measure, key)) and (factor := self._factor(name)) != 1:
                own, wanted = time_units(name)[0], self.measure.time_unit("")
                made = free_name(f"{wanted} until {what}", self.data.kinds)
                step = {"step": "derive", "name": made, "formula": f"{name_in_formula(name)} * {factor!r}"}
                yield Unsettled(
                    f"By their names, “{name}” is in {own} and “{self.measure.outcome}” in {wanted}, but they must "
                    "have one unit. If they have, rename one under Prepare.",
                    f"Should “{name}” be turned into {wanted}?",
                    [Reply(f"Yes, into {wanted}", {"prepare": Inserted(self.steps, step), "question": {key: made}})],
                )

    def stretches(self) -> Iterator[Refusal]:
        free = self._free("number", "ordinal", "category", "text")
        names = [name for name in free if name == self.measure.cluster or is_named_as_unit(name)]
        return ask_about_stretches(self.data, self.question, self.ended, names, self.steps)

    def _share_within(self, times: Floats) -> float:
        known = ~np.isnan(times + self.end)
        return float(((times >= 0) & (times <= self.end))[known].mean()) if known.any() else 0.0

    def _is_beyond_chance(self, times: Floats, end: Floats) -> bool:
        """Whether so few rows ended before their own time that they must have had to last until it."""
        endings = np.sort(self.end[self.ended & ~np.isnan(self.end)])
        expected = np.searchsorted(endings, times).sum() / len(self.end)
        return bool(expected >= BY_CHANCE and (times > end).sum() <= SLIPS * expected)

    def entries(self) -> Iterator[Refusal]:
        measure = self.measure
        if measure.entry or measure.followed_from_start:
            return
        # The start of a row is easily taken for that of its treatment.
        for name, times in self._numbers(*measure.may_be_blank):
            known = ~np.isnan(times + self.end)
            if known.mean() < NEARLY_ALL or self._share_within(times) < ALL_BUT_SLIPS:
                continue
            is_named = says(name, ENTRY) or (says(name, AGE) and says(measure.outcome, AGE))
            is_entry = is_named and name != measure.treated_at and not self._is_start(times)
            if self._are_stretches(times) or (is_entry and self._is_beyond_chance(times[known], self.end[known])):
                keys = self._naming("entry", name, **{"treated_at": None} if name == measure.treated_at else {})
                yield Unsettled(
                    f"“{name}” looks like a time of entry: it is hardly ever greater than “{measure.outcome}”. A row "
                    "that came in late could not be seen to have the event before then.",
                    f"Was each row followed only from “{name}” on?",
                    [
                        Reply(f"Yes, from “{name}”", keys),
                        Reply("No, all from 0", {"question": {"followed_from_start": True}}),
                    ],
                )

    def _are_stretches(self, begin: Floats) -> bool:
        """Whether each row that begins late does so where another stopped, and not just because times are coarse."""
        begins, stops = pd.Series(begin[begin > 0]).value_counts(), pd.Series(self.end[~self.ended]).value_counts()
        matched = np.minimum(begins, stops.reindex(begins.index, fill_value=0)).sum()
        if matched < max(FEWEST_JOINS, ALL_BUT_SLIPS * begins.sum()) or not (begin == 0).any():
            return False
        return len(begins) >= MANY_TIMES or bool(self._owners(begin))

    def units(self) -> Iterator[Refusal]:
        measure = self.measure
        if not measure.entry or measure.unit or measure.separate_rows:
            return
        begin = as_amounts(self.data.frame[measure.entry], "a time of entry")
        separate = Reply("No, each row is a separate case", {"question": {"separate_rows": True}})
        if names := self._owners(begin):
            yield Unsettled(
                f"By “{measure.entry}” and “{measure.outcome}”, rows with the same “{names[0]}” follow one another.",
                "Are they stretches of the same case?",
                [*(Reply(f"Yes, of one “{name}”", self._naming("unit", name)) for name in names[:3]), separate],
            )
        if self._are_stretches(begin):
            yield Unsettled(
                f"Each row with a late “{measure.entry}” begins just where another stops. If they are stretches of the "
                "same cases, add a column that says whose they are, and name it (“unit”).",
                "Are they stretches of the same cases?",
                [separate],
            )

    def _owners(self, begin: Floats) -> list[str]:
        """The columns whose rows follow on from each other; only those named like a unit, if any is."""
        free = [name for name in self._free("number", "ordinal", "category", "text") if name not in self.measure.listed]
        names = [name for name in free if self._follow_on(name, begin)]
        return [name for name in names if name == self.measure.cluster or is_named_as_unit(name)] or names

    def _follow_on(self, name: str, begin: Floats) -> bool:
        codes = pd.factorize(self.data.frame[name])[0]
        if (codes >= 0).sum() - codes.max(initial=-1) - 1 < 2:
            return False
        order = np.lexsort((begin, codes))
        same = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
        gaps = (begin[order][1:] - self.end[order][:-1])[same]
        is_sure = len(gaps) >= FEWEST_JOINS or (gaps == 0).all()
        return bool(is_sure and (gaps >= 0).mean() >= NEARLY_ALL)

    @cached_property
    def _cases(self) -> pd.DataFrame:
        """For each row, its case's treatment and last time. Empty if the rows themselves say when it began."""
        frame = pd.DataFrame({"given": pd.factorize(self.data.frame[self.measure.treatment])[0], "end": self.end})
        if not self.measure.unit:
            return frame
        units = frame.groupby(pd.factorize(self.data.frame[self.measure.unit])[0])
        return frame[:0] if (units["given"].nunique() > 1).any() else frame.assign(end=units["end"].transform("max"))

    def _untreated(self) -> Iterator[Flags]:
        """Each group that could be those who never got it: any level, or a dose of 0."""
        column, given = self.data.frame[self.measure.treatment], self._cases["given"].to_numpy()
        if len(given) and self.data.kinds[self.measure.treatment] == "number":
            yield (column == 0).to_numpy()
        elif given.max(initial=MOST_ARMS * (not len(given))) < MOST_ARMS:
            yield from (given == level for level in range(given.max() + 1))

    def _is_start(self, times: Floats) -> bool:
        for never in self._untreated():
            end = self._cases["end"].to_numpy()
            others = ~never & (times >= 0) & ~np.isnan(end) & (self._cases["given"].to_numpy() >= 0)
            within = pd.Series(times[never & (times < end)]).value_counts()
            is_code = len(within) and (times[never] == within.index[0]).mean() > 0.5
            if not never.any() or within.iloc[int(is_code) :].sum() > (1 - NEARLY_ALL) * never.sum():
                continue
            if (
                others.sum() > 0.5 * (~never).sum()
                and (times < end)[others].mean() > 0.5
                and self._is_beyond_chance(times[others], end[others])
            ):
                return True
        return False

    def starts(self) -> Iterator[Refusal]:
        measure = self.measure
        if measure.treated_at or measure.treated_from_start:
            return
        names = [name for name, times in self._numbers() if self._is_start(times) or self._is_wait(name, times)]
        names += [name for name in self._free("date") if self._is_date_of_start(name)]
        if names := sorted(names, key=lambda name: not says(name, START)):
            yield Unsettled(
                f"“{names[0]}” looks like the start of “{measure.treatment}”: only the treated have one within their "
                "follow-up. If they had to last that long to get it, even a useless treatment would seem to protect.",
                f"Did “{measure.treatment}” begin during follow-up?",
                [
                    *(Reply(f"Yes, at “{name}”", self._naming("treated_at", name)) for name in names[:3]),
                    Reply("No, at the start", {"question": {"treated_from_start": True}}),
                ],
            )

    def _only_treated_have(self, filled: Flags) -> bool:
        return any(
            never.any() and filled[never].mean() < 1 - NEARLY_ALL and filled[~never].mean() > NEARLY_ALL
            for never in self._untreated()
        )

    def _is_wait(self, name: str, times: Floats) -> bool:
        """By its name, for where its unit is not the outcome's or the events are too few to tell."""
        is_named = says(name, START) and is_time_word(name)
        return is_named and bool((times > 0).any()) and self._only_treated_have(~np.isnan(times))

    def _is_date_of_start(self, name: str) -> bool:
        """Only the treated have one, and it is not just the day on which their follow-up began."""
        filled = self.data.frame[name].notna().to_numpy()
        if not self._only_treated_have(filled):
            return False
        origins = [other for other in self._free("date") if other != name]
        return not any((self._days(origin, name)[filled] == 0).mean() > ALL_BUT_SLIPS for origin in origins)
