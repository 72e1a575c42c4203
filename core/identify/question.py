"""The causal question, as a study states it."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from core.base.numbers import exact
from core.base.options import Options
from core.base.refusal import Refusal

Level = bool | int | float | str
Population = Literal["all", "treated", "untreated", "overlap"]
Kind = Literal["average", "ratio", "duration", "elasticity", "design"]
# The keys that name one column each.
NAMING = ("treatment", "outcome", "cluster", "weights", "unit", "time", "running", "denominator", "event", "competing")
# What the question says of its outcome, and which another outcome does not inherit.
OF_OUTCOME = ("denominator", "event", "competing", "event_level", "competing_level", "horizon", "equal_follow_up")


def at_or_above(running: str) -> str:
    """What the treatment is called when a cutoff alone defines it."""
    return f"{running} at or above the cutoff"


def level_name(column: str, level: Level | None) -> str:
    """A name for the rows that have this level. A yes goes without saying."""
    shown = exact(level) if isinstance(level, float) else str(level)
    return column if level is None or shown.casefold() in ("1", "yes", "true", "y") else f"{column} = {shown}"


class Question(Options):
    treatment: str
    outcome: str
    treated: Level | None = None
    control: Level | None = None
    population: Population = "all"
    # None says nothing; an empty tuple declares that the treatment was randomised.
    confounders: tuple[str, ...] | None = None
    # Columns known before the treatment that played no part in assigning it. They sharpen an experiment's answer.
    baseline: tuple[str, ...] = ()
    # Columns that may or may not come before the treatment. They are adjusted for only in a second answer.
    unsure: tuple[str, ...] = ()
    # Columns known to come after the treatment.
    later: tuple[str, ...] = ()
    instruments: tuple[str, ...] = ()
    mediators: tuple[str, ...] = ()
    # What a blank in an adjusted column stands for: "none" if the column does not apply to the row, or "unknown".
    blanks: dict[str, Literal["none", "unknown"]] = Field(default_factory=dict)
    # The analyst's word on whether rows that are equal in every column used are copies of one case.
    copies: bool | None = None
    cluster: str | None = None
    weights: str | None = None
    # A ratio: the effect is on the total of the outcome over the total of this column.
    denominator: str | None = None
    # A duration: the outcome is the time followed, and `event` says whether it ended in the event. Empty: to be chosen.
    event: str | None = None
    # A column that says whether it ended in something that rules the event out. It may be the same column.
    competing: str | None = None
    # The values that mean so. By default, 1 or yes.
    event_level: Level | None = None
    competing_level: Level | None = None
    horizon: float | None = Field(default=None, gt=0)
    # The analyst's word that every row had equally long for a yes/no outcome to happen.
    equal_follow_up: bool | None = None
    # The share of rows that is capped in a second answer, beside that for an outcome with many zeros. 0 for none.
    cap: float = Field(default=0.001, ge=0, le=0.1)
    # Percent per percent, within `unit` and `time`, which then make no design.
    elasticity: bool = False
    # The analyst's word on whether prices were set in response to demand.
    prices_responded: bool | None = None
    # A design. An empty `time` or `running` says that the column has yet to be chosen.
    unit: str | None = None
    time: str | None = None
    # The first treated period, where the treatment column marks a group in the earlier periods too.
    start: int | float | str | None = None
    running: str | None = None
    cutoff: float | None = None
    # The analyst's word on whether the treatment reached the untreated, and whether something else changed with it.
    spillover: bool | None = None
    other_changes: bool | None = None

    @field_validator("start", mode="before")
    @classmethod
    def _as_text(cls, start: object) -> object:
        return start.isoformat() if isinstance(start, date) else start

    @model_validator(mode="before")
    @classmethod
    def _treated_by_cutoff(cls, values: Any) -> Any:
        if isinstance(values, dict) and "treatment" not in values and values.get("running"):
            return {**values, "treatment": at_or_above(values["running"])}
        return values

    def __hash__(self) -> int:
        """Graphs are memoised by question, and `blanks` has no hash."""
        return hash((self.treatment, self.outcome))

    @property
    def has_design(self) -> bool:
        panel = () if self.elasticity else (self.unit, self.time)
        return any(key is not None for key in (*panel, self.start, self.running, self.cutoff))

    @property
    def kind(self) -> Kind:
        """What is asked about. Keys that ask for two things at once are refused."""
        asked: dict[Kind, tuple[bool, str]] = {
            "design": (self.has_design, "a rollout or a cutoff"),
            "elasticity": (self.elasticity, "an elasticity"),
            "duration": (self.event is not None, "a duration (“event”)"),
            "ratio": (self.denominator is not None, "a ratio (“denominator”)"),
        }
        kinds = [kind for kind, (wanted, _) in asked.items() if wanted]
        if len(kinds) > 1:
            cause = f"The study asks about both {asked[kinds[0]][1]} and {asked[kinds[1]][1]}, and no method does both."
            raise Refusal(cause, "Keep one of the two.")
        for key in ("horizon", "competing", "event_level", "competing_level"):
            if getattr(self, key) is not None and self.event is None:
                raise Refusal(
                    f"The key “question.{key}” is about a duration, and the study names no event.",
                    "Name one (“event”).",
                )
        return kinds[0] if kinds else "average"

    @property
    def measured(self) -> str:
        """A name for what the effect is on."""
        if self.event:
            return level_name(self.event, self.event_level)
        return f"{self.outcome} per {self.denominator}" if self.denominator else self.outcome

    def measured_at(self, level: Level | None) -> str:
        """The same, given the one of the outcome's two values that is counted."""
        return self.measured if self.outcome_parts else level_name(self.outcome, level)

    @property
    def rival(self) -> str | None:
        """A name for the competing event."""
        return self.competing and level_name(self.competing, self.competing_level)

    @property
    def outcome_parts(self) -> tuple[str, ...]:
        """The other columns that make up what is measured. They can have no further role."""
        return tuple(dict.fromkeys(filter(None, (self.denominator, self.event, self.competing))))

    @property
    def within(self) -> tuple[str, ...]:
        """The columns within whose values an elasticity is measured."""
        return tuple(dict.fromkeys(filter(None, (self.unit, self.time)))) if self.elasticity else ()

    @property
    def design_covariates(self) -> tuple[str, ...]:
        taken = self.treatment, self.outcome, self.unit, self.time, self.running
        return tuple(name for name in dict.fromkeys([*(self.confounders or ()), *self.baseline]) if name not in taken)

    def settled(self) -> Self:
        """The question, if it says all that its design needs."""
        if self.running is None and self.cutoff is None:
            if not self.time:
                raise Refusal(
                    "The study does not say which column holds the time.", "Choose the column that says when (“time”)."
                )
            if self.time == self.unit:
                raise Refusal(f"“{self.time}” cannot be both the unit and the time.", "Choose two columns.")
        elif self.unit is not None or self.time is not None or self.start is not None:
            raise Refusal(
                "The study has both a cutoff and a rollout.",
                "Keep the cutoff (“running” and “cutoff”), or the rollout.",
            )
        elif not self.running or self.cutoff is None:
            raise Refusal("A cutoff needs a score and a value.", "Choose both (“running” and “cutoff”).")
        return self
