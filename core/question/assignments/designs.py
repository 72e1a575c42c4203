"""Treatments that set in at a date or at a cutoff. The design then stands in for a graph."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.words import listed
from core.data.options import Launch, Preparation, WideToLong
from core.question.assignments.assignment import Assignment, Kinds, confounder_keys
from core.question.form import Control, Row, column, yes_or_no
from core.question.hints import likely_period
from core.question.variant import TO_CHOOSE, Keys, Need

Period = Annotated[int | float | str, BeforeValidator(lambda it: it.isoformat() if isinstance(it, date) else it)]
_SAID = {None: "The analyst has not said.", True: "The analyst says that it may be so.", False: "The analyst says no."}
_COMPARED = {"never": "Never got it", "not_yet": "Never got it, or not yet"}
_AVERAGED = {"units": "Each unit", "event_times": "Each length of time since the start"}


def _named(key: str, label: str, value: str | None, names: dict[str, str], otherwise: str) -> Control:
    def sets(chosen: Any) -> Keys:
        return {key: next((it for it, name in names.items() if name == chosen), None)}

    return Control("one", key, label, names.get(value or ""), list(names.values()), otherwise, sets=sets)


def at_or_above(running: str) -> str:
    """What the treatment is called when a cutoff alone defines it."""
    return f"{running} at or above the cutoff"


def _whole(periods: float | None) -> Keys:
    return {"cooling_off": None if periods is None else round(periods)}


class Design(Assignment):
    # The analyst's word on whether the treatment reached the untreated, and whether something else changed with it.
    spillover: bool | None = None
    other_changes: bool | None = None

    lacks = (Need.GRAPH,)

    @property
    def analysts_word(self) -> tuple[str, ...]:
        return (
            f"Could the treatment have reached the untreated? {_SAID[self.spillover]}",
            f"Did anything else change at the same point? {_SAID[self.other_changes]}",
        )

    def _free(self, kinds: Kinds) -> list[str]:
        return [name for name, kind in kinds.items() if kind != "ignore" and name not in self.ends]

    def _shared_form(self, kinds: Kinds, earlier: str, where: str) -> Iterator[Row]:
        def sets(names: list[str]) -> Keys:
            return {**confounder_keys(names), "baseline": ()}

        names = [name for name in self._free(kinds) if name not in self.columns]
        yield (Control("several", "covariates", f"{earlier} (optional)", self.covariates, names, "None", sets=sets),)
        reached = "Could it have reached those who did not get it, such as neighbours or rivals?"
        yield (yes_or_no(self, "spillover", reached, "Yes, or perhaps"),)
        yield (yes_or_no(self, "other_changes", f"Did anything else change {where}?", "Yes, or perhaps"),)


class OverTime(Design):
    unit: str | None = None
    time: str | None = None
    # For a time that holds dates or moments: the periods to gather them into, and whether to add up the rows of each.
    period: Literal["day", "week", "month"] | None = Field(default=None, title="Length of a period")
    summed: bool | None = Field(default=None, title="Whether a period’s rows are added up")
    # The first treated period, where the treatment column marks a group in the earlier periods too.
    start: Period | None = Field(default=None, title="When it began")
    # The last treated period, where the treatment column stays on after it.
    end: Period | None = Field(default=None, title="When it ended")
    # So many periods after each end still count as treated, for an effect that lingers or is paid back.
    cooling_off: int | None = Field(default=None, ge=0, title="Periods to count after the end")
    # Units that are never treated, or also those that are not treated yet. None lets their number decide.
    compare_with: Literal["never", "not_yet"] | None = Field(default=None, title="Units to compare with")
    # What counts once in the average. None is each treated unit in each of its treated periods.
    average: Literal["units", "event_times"] | None = Field(default=None, title="What is averaged over")
    by_cohort: bool | None = Field(default=None, title="An effect for each start")
    subgroup: str | None = Field(default=None, title="Column of subgroups")

    choice, caption, noun = "It began on a date", "A launch, or a rollout over time", "a rollout"
    marks = ("time", "unit", "start")
    lasting = (*marks, "period", "summed", "end", "cooling_off", "compare_with", "average", "by_cohort", "subgroup")
    naming = ("unit", "time", "subgroup")
    is_over_time = True
    nature = "a rollout or a launch gives one effect for a group, from how it changed over time"

    def check(self) -> None:
        if self.time is None:
            cause = "The study does not say which column holds the time."
            raise Refusal(cause, "Choose the column that says when (“time”).")
        if self.time == self.unit:
            raise Refusal(f"“{self.time}” cannot be both the unit and the time.", "Choose two columns.")
        if self.summed and not self.period:
            raise Refusal("A total needs periods to be taken over.", "Choose days, weeks or months (“period”).")

    @property
    def is_two_groups(self) -> bool:
        return self.unit is None and self.start is not None

    @property
    def along(self) -> str | None:
        return self.time

    @property
    def comparison(self) -> tuple[str, str]:
        if self.unit:
            return "the rollout", f"Compare how “{self.outcome}” changed in each “{self.unit}”, treated or not."
        if self.is_two_groups:
            return "two groups", f"Compare how “{self.outcome}” changed with and without “{self.treatment}”."
        return "the launch", f"Compare “{self.outcome}” after the start with what its past foretold."

    def assumption(self, method: str = "") -> str:
        if method == "two_groups" or (not method and self.is_two_groups):
            return "the group that got it, left alone, would have moved in step with the other"
        if self.unit is None or method in ("forecast", "interrupted_series"):
            return f"“{self.outcome}” would have kept to its earlier pattern, and nothing else changed on the date"
        how = "by the same percentage as" if method == "proportional_did" else "in step with"
        return f"the treated units, left alone, would have moved {how} those they are compared with"

    @property
    def untestable(self) -> str:
        return "nothing else moved the treated from that date on"

    def whom(self, method: str, treated_units: Sequence[str], is_fuzzy: bool) -> str:
        if method == "two_groups":
            until = "on" if self.end is None else f"to {self.end}{' and in the cooling-off' * bool(self.cooling_off)}"
            return f"among those who got it, from “{self.time}” {self.start} {until}"
        if self.unit is None:
            return f"in an average {self._each} since it began"
        units = listed(treated_units) if len(treated_units) <= 2 else f"the {len(treated_units):,} units that got it"
        evenly = {"units": ", each unit counting once", "event_times": ", each length of time counting once"}
        return f"on average for {units}, per {self._each} since it began{evenly.get(self.average or '', '')}"

    @property
    def reach(self) -> str | None:
        if self.unit:
            return f"a {self._each} for each treated “{self.unit}”"
        return None if self.is_two_groups and not self.summed else f"a {self._each}"

    @property
    def _each(self) -> str:
        return self.period if self.period and self.summed else "period"

    def is_likely(self, steps: Sequence[Preparation]) -> bool:
        return any(isinstance(step, Launch) and step.name == self.treatment for step in steps)

    def begun(self, kinds: Kinds, steps: Sequence[Preparation]) -> Keys:
        free = {name: kind for name, kind in kinds.items() if name not in self.ends}
        dated = next((name for name, kind in free.items() if kind == "date"), None)
        keys: Keys = {"unit": None, "time": dated or likely_period(free) or TO_CHOOSE}
        for made in steps:
            if isinstance(made, WideToLong):
                # Sheets run from the coarse to the fine: country, then region.
                labels = [name for name in made.keep if kinds.get(name) != "number"]
                keys = {"unit": labels[-1] if labels else made.keep[0], "time": made.time}
            elif isinstance(made, Launch):
                keys = {"unit": made.unit or keys["unit"], "time": made.time}
        return keys

    def _periods_form(self) -> Row:
        def sets(period: Any) -> Keys:
            return {"period": period, "summed": self.summed if period else None}

        lengths, label = ["day", "week", "month"], f"Is it the total “{self.outcome}” of each {self.period}?"
        length = Control("one", "period", "Compare by", self.period, lengths, "Its own dates", sets=sets)
        total = Control("yes or no", "summed", label, self.summed, ("Yes", "No: the average row"))
        return length, total if self.period else ""

    def form(self, kinds: Kinds, periods: Callable[[], Sequence[str]]) -> Iterator[Row]:
        names, start = self._free(kinds), None if self.start is None else str(self.start)
        yield (
            column(self, "time", "Which column says when?", names, start=None, end=None, period=None, summed=None),
            column(self, "unit", "Which says who or where?", names, "None"),
        )
        if self.period or kinds.get(self.time or "") == "date":
            yield self._periods_form()
        label = f"When did it begin? Needed if “{self.treatment}” marks a group, even before it got anything."
        starts = list(dict.fromkeys([*periods(), *filter(None, [start])]))
        yield (Control("one", "start", label, start, starts, f"When “{self.treatment}” switches on"),)
        end = None if self.end is None else str(self.end)
        ends, label = list(dict.fromkeys([*periods(), *filter(None, [end])])), "Periods to count after an end"
        yield (
            Control("one", "end", "Its last period, if it ended", end, ends, f"As “{self.treatment}” says"),
            Control("number", "cooling_off", label, self.cooling_off, (), "None", sets=_whole, span=(0.0, None, 1.0)),
        )
        is_series = self.unit is None and start is None
        earlier = "Control series that it cannot have changed" if is_series else "Columns to compare like with like"
        yield from self._shared_form(kinds, earlier, "for the treated at the same time")
        if self.unit or self.compare_with or self.average or self.by_cohort or self.subgroup:
            yield (
                _named("compare_with", "Compare with units that", self.compare_with, _COMPARED, "Suit the data"),
                _named("average", "In the average, count once", self.average, _AVERAGED, "Each unit in each period"),
            )
            yield (
                column(self, "subgroup", "Also give an effect for each", names, "No subgroups"),
                yes_or_no(self, "by_cohort", "Also give an effect for each start?"),
            )


class AtCutoff(Design):
    running: str | None = Field(default=None, title="Score")
    cutoff: float | None = None
    # The analyst's word that this cutoff is right, though the treatment seems to jump elsewhere.
    confirmed_cutoff: float | None = Field(default=None, title="The cutoff that you confirmed")

    choice, caption, noun = "A cutoff decided it", "Above or below some score", "a cutoff"
    marks, naming = ("running", "cutoff"), ("running",)
    nature = "a cutoff gives one effect for the rows at it, from the jump there"
    is_local = True

    def check(self) -> None:
        # A treatment column shows where it jumps.
        if self.running is None or (self.cutoff is None and self.defines_treatment):
            raise Refusal("A cutoff needs a score and a value.", "Choose both (“running” and “cutoff”).")

    @property
    def defines_treatment(self) -> bool:
        return self.treatment == at_or_above(str(self.running))

    @property
    def at(self) -> float:
        return self.cutoff or 0

    @property
    def along(self) -> str | None:
        return self.running

    @property
    def comparison(self) -> tuple[str, str]:
        where = "the cutoff" if self.cutoff is None else exact(self.at)
        return "the cutoff", f"Compare rows whose “{self.running}” is just either side of {where}."

    def assumption(self, method: str = "") -> str:
        return f"nothing but the treatment changes abruptly at the cutoff in “{self.running}”"

    def whom(self, method: str, treated_units: Sequence[str], is_fuzzy: bool) -> str:
        return f"where “{self.running}” is {exact(self.at)}{' and the cutoff decides the treatment' * is_fuzzy}"

    @property
    def reach(self) -> str:
        return f"for rows whose “{self.running}” is near {exact(self.at)}; further away it may differ"

    def begun(self, kinds: Kinds, steps: Sequence[Preparation]) -> Keys:
        return {"running": TO_CHOOSE}

    def form(self, kinds: Kinds, periods: Callable[[], Sequence[str]]) -> Iterator[Row]:
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        value = Control("number", "cutoff", "At what value?", self.cutoff)
        yield column(self, "running", "Which score decided it?", numbers), value
        earlier = "Columns settled beforehand, to sharpen the answer"
        yield from self._shared_form(kinds, earlier, "at the same cutoff")
