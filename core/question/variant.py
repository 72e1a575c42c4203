"""What every question says, and what each variant of its two parts declares about itself."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from core.base.numbers import exact
from core.base.options import Options
from core.data.labels import answer_of

Level = bool | int | float | str
Population = Literal["all", "treated", "untreated", "overlap"]
Keys = dict[str, Any]
LISTS = ("confounders", "baseline", "instruments", "mediators", "unsure", "later")
# In a study file, a column that has yet to be chosen. It is read as None.
TO_CHOOSE = ""


class Need(Enum):
    """What a method, a check or a page may need of a question."""

    GRAPH = "a graph of causes"
    DIFFERENCE = "an effect that is a difference"
    ROW_OUTCOME = "an outcome for each row"
    FULL_OUTCOME = "an outcome that was seen in full"
    ROW_CASE = "one case in each row"
    SUMS = "figures that add up over rows"
    PLAIN_MEAN = "the average of one column"
    FROM_THE_START = "rows that were all followed from the start"
    FIXED_TREATMENT = "a treatment that each row had or lacked throughout"


def level_name(column: str, level: Level | None) -> str:
    """A name for the rows that have this level. A yes goes without saying."""
    shown = exact(level) if isinstance(level, float) else str(level)
    return column if level is None or answer_of(shown) else f"{column} = {shown}"


class Roles(Options):
    treatment: str
    outcome: str
    treated: Level | None = None
    control: Level | None = None
    # Another treatment, given or not, and the value that means given. The effect averages over it as it is.
    second_treatment: str | None = None
    second_treated: Level | None = Field(default=None, title="The second treatment’s treated value")
    population: Population = Field(default="all", title="Whom the question is about")
    # Known before the treatment, and played no part in assigning it. They sharpen an experiment's answer.
    baseline: tuple[str, ...] = Field(default=(), title="Columns settled before the experiment")
    # These may or may not come before the treatment, and are adjusted for only in a second answer.
    unsure: tuple[str, ...] = Field(default=(), title="Unsure columns")
    later: tuple[str, ...] = Field(default=(), title="Columns after the treatment")
    instruments: tuple[str, ...] = ()
    mediators: tuple[str, ...] = ()
    # For an adjusted column: "none" if it does not apply to the row.
    blanks: dict[str, Literal["none", "unknown"]] = Field(default_factory=dict, title="What blanks mean")
    copies: bool | None = Field(default=None, title="Whether equal rows are copies")
    cluster: str | None = None
    weights: str | None = Field(default=None, title="Sampling weights")

    @property
    def ends(self) -> tuple[str, str]:
        return self.treatment, self.outcome


class Variant(Roles):
    """The fields that a subclass adds become keys of the study's [question]."""

    confounders: tuple[str, ...] = ()

    # Its option in the picker, and its name in a sentence.
    choice: ClassVar[str]
    noun: ClassVar[str]
    # Of its keys: those that ask for it, those that mean nothing without it, and those that name a column.
    marks: ClassVar[tuple[str, ...]] = ()
    dependent: ClassVar[tuple[str, ...]] = ()
    naming: ClassVar[tuple[str, ...]] = ()
    # Those that still hold for another treatment.
    lasting: ClassVar[tuple[str, ...]] = ()
    # What it cannot give, and why, to complete "It needs …, but …".
    lacks: ClassVar[tuple[Need, ...]] = ()
    nature: ClassVar[str] = ""

    @classmethod
    def read(cls, question: Roles) -> Self:
        fields = cls.model_fields
        said = {key: value for key, value in vars(question).items() if key in fields and value is not None}
        return cls.model_construct(**{key: it for key, it in said.items() if it != TO_CHOOSE or key not in cls.naming})

    @classmethod
    def own_keys(cls) -> Keys:
        """Each with its default."""
        shared = Variant.model_fields
        return {key: field.default for key, field in cls.model_fields.items() if key not in shared}

    @classmethod
    def is_asked(cls, keys: Mapping[str, Any]) -> bool:
        return any(keys.get(key) is not None and keys[key] is not False for key in cls.marks)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (getattr(self, key) for key in self.naming))))

    @property
    def listed(self) -> set[str]:
        return {name for key in LISTS for name in getattr(self, key)}

    @property
    def reach(self) -> str | None:
        """What a change of this size applies to, unless each row treated."""
        return None

    def check(self) -> None:
        """Refuses it if the study has yet to say all that it needs."""
