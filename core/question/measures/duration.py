"""The risk of an event by a horizon. The outcome is the time followed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed
from core.data.labels import find_level, label_of, says_yes_or_no
from core.data.table import Table
from core.question.form import Columns, Control, Row, column, yes_or_no
from core.question.hints import EVENT, NO_EVENT, is_time_word, says, time_units
from core.question.measures.measure import Measure
from core.question.variant import TO_CHOOSE, Keys, Level, Need, level_name

_MOST_ENDINGS = 6
_TIMES = (0.0, None, 1.0)
_ENDINGS = {"event": "it happened", "competing": "it was ruled out"}
_ROLES = {"entry": "when follow-up began", "treated_at": "when the treatment began", "unit": "whose row it is"}


class Duration(Measure):
    # Whether follow-up ended in the event, or in something that rules it out. Both may be the same column.
    event: str | None = None
    competing: str | None = Field(default=None, title="Competing event")
    # By default, 1 or yes.
    event_level: Level | None = Field(default=None, title="Value that means the event")
    competing_level: Level | None = Field(default=None, title="Value that means the competing event")
    horizon: float | None = Field(default=None, gt=0, title="Risk by when")
    # The risk is that of the rows that got this far without an ending.
    since: float | None = Field(default=None, ge=0, title="Risk from when")
    # On the outcome's clock: from when a row was in the records, and when its treatment began.
    entry: str | None = Field(default=None, title="When the row came into the records")
    treated_at: str | None = Field(default=None, title="When the treatment began")
    # Whose row it is, where each has several that run from `entry` to the outcome.
    unit: str | None = None
    # The analyst's replies, where a column looked like one of those three, or did not fit them.
    followed_from_start: bool | None = Field(default=None, title="Whether all were followed from the start")
    treated_from_start: bool | None = Field(default=None, title="Whether the treated had it from the start")
    separate_rows: bool | None = Field(default=None, title="Whether each row is a separate case")
    starts_after_end: bool | None = Field(default=None, title="Whether a treatment can begin after follow-up")
    time_varying: bool | None = Field(default=None, title="Whether later values swayed the treatment")

    choice, noun = "Time until something happens", "a duration"
    caption = "Some were still waiting, as with churn"
    marks, naming = ("event",), ("event", "competing", *_ROLES)
    dependent = ("horizon", "competing", "event_level", "competing_level", "since", "entry", "treated_at")
    lasting = (*marks, *dependent[:-1], "unit", "followed_from_start", "separate_rows")
    lacks: ClassVar[tuple[Need, ...]] = (Need.FULL_OUTCOME, Need.PLAIN_MEAN)
    nature = "follow-up stops early for some rows"
    prompts = ("Treatment: what was done?", "Outcome: how long until it happened, or until last seen?")
    entrance, unit_hint, is_risk = "duration", "days, months", True
    untestable = "rows lost early were at the same risk as similar rows that stayed"

    @classmethod
    def narrowed(cls, keys: Mapping[str, Any]) -> type[Measure]:
        # Beside a `time`, the unit is that of a rollout.
        if keys.get("treated_at") or (keys.get("unit") and keys.get("time") is None):
            return LateStart
        return LateEntry if keys.get("entry") or keys.get("since") else Duration

    def check(self) -> None:
        if self.event is None:
            raise Refusal("The study does not say which column is the event.", "Choose it, or name it as “event”.")
        if self.since and self.horizon and self.since >= self.horizon:
            cause = f"The risk cannot count from {exact(self.since)} up to {exact(self.horizon)}."
            raise Refusal(cause, "Choose a horizon that comes later than the time from which it counts (“since”).")
        for key in _ROLES:
            if (name := getattr(self, key)) and [getattr(self, other) for other in self.naming].count(name) > 1:
                raise Refusal(f"“{name}” has two roles in the question.", "Choose a different column for each.")

    def role_of(self, name: str) -> str:
        """To complete "It says …"."""
        return next((role for key, role in _ROLES.items() if getattr(self, key) == name), "how follow-up ended")

    @property
    def may_be_blank(self) -> tuple[str, ...]:
        return (self.treated_at,) if self.treated_at else ()

    @property
    def span(self) -> float:
        """For how long the risk counts."""
        return (self.horizon or 0) - (self.since or 0)

    @property
    def target(self) -> tuple[object, ...]:
        return *super().target, self.horizon, *filter(None, [self.since])

    def name(self, counted: Level | None = None) -> str:
        return level_name(self.event, self.event_level) if self.event else self.outcome

    @property
    def rival(self) -> str | None:
        return self.competing and level_name(self.competing, self.competing_level)

    def time_unit(self, unit: str) -> str:
        """As the analyst gave it, or as the column's name tells it."""
        return unit or next(iter(time_units(self.outcome)), "")

    def phrase(self, unit: str, event: str | None = None) -> str:
        """Such as: the risk of “churned” within 90 days."""
        horizon, unit = exact(self.horizon or 0), self.time_unit(unit).removesuffix("s" * (self.horizon == 1))
        by = f"within {horizon} {unit}" if unit else f"by the time “{self.outcome}” is {horizon}"
        if self.since:
            between = f"between {exact(self.since)} and {horizon}"
            by = f"{between} {unit}" if unit else f"while “{self.outcome}” is {between}"
        return f"the risk of “{event or self.name()}” {by}"

    def suits(self, columns: Columns) -> bool:
        return columns[self.outcome].kind != "binary"

    def is_likely(self, columns: Columns) -> bool:
        is_time = columns[self.outcome].kind == "number" and is_time_word(self.outcome)
        return is_time and self._likely_event(columns) is not None

    def begun(self, columns: Columns) -> Keys:
        if not self.suits(columns):  # The outcome is then the event, and the time has yet to be named.
            return {"equal_follow_up": False}
        return {"event": self._likely_event(columns) or TO_CHOOSE}

    def _likely_event(self, columns: Columns) -> str | None:
        names = [name for name, it in columns.items() if it.kind == "binary" and name != self.treatment]
        likely = (name for name in names if says(name, rf"{EVENT}|\bcens(or\w*)?\b"))
        return min(likely, key=lambda name: says(name, NO_EVENT), default=None)

    def for_another_outcome(self, *taken: str) -> Keys:
        if self.event in taken:
            return self.own_keys()
        rival = (
            {} if self.competing in taken else {"competing": self.competing, "competing_level": self.competing_level}
        )
        return {**self.own_keys(), "event": TO_CHOOSE, **rival}

    @property
    def beside_answer(self) -> dict[str, Control]:
        horizon = Control("number", "horizon", "Risk by when?", self.horizon, placeholder="Automatic")
        controls = {"Horizon": replace(horizon, span=_TIMES, sets=lambda time: {"horizon": time or None})}
        if self.entry or self.treated_at or self.since is not None:
            since = Control("number", "since", "Risk from when?", self.since, placeholder="The start")
            controls["From when"] = replace(since, span=_TIMES)
        return controls

    def form(self, columns: Columns) -> Iterator[Row]:
        names = [
            name for name, it in columns.items() if it.distinct <= _MOST_ENDINGS and it.kind not in ("text", "date")
        ]
        ruled_out = "Could something else rule it out, such as death?"
        yield (
            column(self, "event", "Which column says that it happened?", names, event_level=None),
            column(self, "competing", ruled_out, names, "Nothing does", competing_level=None),
            self.beside_answer["Horizon"],
        )
        if any(levels := [self._level(key, columns) for key in _ENDINGS]):
            yield levels
        yield from self._timing(columns)

    def _timing(self, columns: Columns) -> Iterator[Row]:
        free = {name: it for name, it in columns.items() if name not in (self.event, self.competing)}
        times = [name for name, it in free.items() if it.kind in ("number", "date") or it.is_amount]
        yield (
            column(self, "treated_at", "Did the treatment begin later? When?", times, "No, at the start"),
            column(self, "entry", "Did some rows come into the records late? When?", times, "No, all at the start"),
            self.beside_answer.get("From when", ""),
        )
        if self.entry or self.unit:
            names = [name for name, it in free.items() if it.kind not in ("binary", "date", "ignore")]
            unit = column(self, "unit", "Does a case have several rows? Whose are they?", names, "No, one row each")
            swayed = "Did later values sway the treatment?"
            yield unit, "" if self.time_varying is None else yes_or_no(self, "time_varying", swayed)
        if self.entry or self.treated_at:
            yield f"These times must count from the same start as “{self.outcome}”, in the same unit."

    def _level(self, key: str, columns: Columns) -> Control | str:
        """It is shown even where yes is taken to mark the ending, since some columns mark its absence."""
        ending, named = columns.get(getattr(self, key)), getattr(self, f"{key}_level")
        if ending is None:
            return ""
        levels = [level for level, _ in ending.levels]
        if not levels and ending.spread:
            levels = [*map(float, range(int(ending.spread[0]), int(ending.spread[2]) + 1)[: 2 * _MOST_ENDINGS])]
        chosen = None if named is None else find_level(levels, named)
        if named is None and self.event != self.competing and self._yes_marks(key, levels):
            if len(levels) < 2:
                return ""
            chosen = levels[-1]
        return Control(
            "one", f"{key}_level", f"Which value means that {_ENDINGS[key]}?", chosen, levels, "Choose", True
        )

    def _yes_marks(self, key: str, levels: list[Any]) -> bool:
        return says_yes_or_no(levels) and not (key == "event" and says(getattr(self, key), NO_EVENT))

    def ask(self, data: Table) -> None:
        """Which column says how follow-up ended, and by which values?"""
        if self.event is None:
            raise self._which_column(data)
        for key, what in _ENDINGS.items():
            name = getattr(self, key)
            if not name or getattr(self, f"{key}_level") is not None or data.refusal_of(name):
                continue
            levels: list[Any] = data.frame[name].dropna().drop_duplicates().sort_values().tolist()
            if len(levels) > _MOST_ENDINGS or self._yes_marks(key, levels):
                continue
            hint = " By its name, a yes may mean that the event had not happened." * says_yes_or_no(levels)
            raise Unsettled(
                f"“{name}” has the values {listed(map(label_of, levels))}.{hint}",
                f"Which value of “{name}” means that {what}?",
                [Reply(label_of(level), {"question": {f"{key}_level": level}}) for level in levels],
            )

    def _which_column(self, data: Table) -> Unsettled:
        taken, is_time = {*self.ends, self.competing, *self.listed}, data.kinds.get(self.outcome) == "number"
        names = [name for name, kind in data.kinds.items() if is_time and kind == "binary" and name not in taken]
        names.sort(key=lambda name: not says(name, EVENT))
        average = dict.fromkeys(["event", *(key for key in self.dependent if getattr(self, key) is not None)])
        return Unsettled(
            f"The study asks how long something takes, and names no event for “{self.outcome}”.",
            f"Is “{self.outcome}” the time until something happened?",
            [
                *(Reply(f"Yes, until “{name}”", {"question": {"event": name}}) for name in names[:4]),
                Reply("No, take its average", {"question": average}),
            ],
        )


class LateEntry(Duration):
    """Some rows came into the records late, or the risk counts only from some time on."""

    lacks = (*Duration.lacks, Need.FROM_THE_START)
    nature = "follow-up begins late or stops early for some rows"
    untestable = "rows that came in late or were lost early were at the same risk as similar rows in the records"


class LateStart(Duration):
    """The treatment began during follow-up, by a column or by rows of start and stop."""

    lacks = (*LateEntry.lacks, Need.FIXED_TREATMENT)
    nature = "this treatment begins during follow-up"
    untestable = "rows that began the treatment were, just then, at the same risk as similar rows that did not"

    def check(self) -> None:
        super().check()
        if self.unit and not self.entry:
            cause = f"The study has several rows for each “{self.unit}”, and does not say when each begins."
            raise Refusal(cause, "Choose the column with each row’s start (“entry”). The outcome is its stop.")
