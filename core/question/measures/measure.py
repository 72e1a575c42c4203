"""What is measured. The defaults are those of one column's average."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar

from core.data.table import Table
from core.question.form import Columns, Control, Row
from core.question.variant import Keys, Level, Variant, level_name


class Measure(Variant):
    # Under its option in the picker.
    caption: ClassVar[str]
    # The labels of the two pickers, the Start page's entrance that leads to it, and a hint for the outcome's unit.
    prompts: ClassVar[tuple[str, str]] = ("Treatment: what was done?", "Outcome: what might it have changed?")
    entrance: ClassVar[str | None] = None
    unit_hint: ClassVar[str] = "kg, $, visits"
    # Of the effect, unless it is the outcome's own.
    effect_unit: ClassVar[str | None] = None
    # The chance of something unwanted, whatever the outcome's column holds.
    is_risk: ClassVar[bool] = False
    # The change in a dose that its effect is for, unless the question names two.
    step: ClassVar[str] = "one more unit of"
    stake: ClassVar[str] = "the cost of treating"
    # What it takes on trust, to complete "No data can show that …".
    untestable: ClassVar[str | None] = None

    @classmethod
    def narrowed(cls, keys: Mapping[str, Any]) -> type["Measure"]:
        """Itself, or the special case of it that these keys ask for."""
        return cls

    @property
    def may_be_blank(self) -> tuple[str, ...]:
        """Those of its parts in which a blank has a meaning, and so costs no row."""
        return ()

    @property
    def parts(self) -> tuple[str, ...]:
        """The other columns that make it up. They can have no further role."""
        return self.columns

    @property
    def per(self) -> str | None:
        """The column by whose total the outcome's is divided, unless by the number of rows."""
        return None

    @property
    def is_chance(self) -> bool:
        """Whatever the values that stand for it in the sample."""
        return self.is_risk

    @property
    def has_total(self) -> bool | None:
        """Whether the effect may be summed over the rows. None leaves that to the outcome's name and values."""
        return True

    @property
    def to_natural_log(self) -> float | None:
        """For a logarithm whose effect is a percentage: what the effect is multiplied by."""
        return None

    @property
    def cases(self) -> str:
        """What a share of the population is a share of."""
        return "rows"

    @property
    def at_quantile(self) -> float | None:
        """The share of rows that lie below what is measured, unless that is an average."""
        return None

    @property
    def within(self) -> tuple[str, ...]:
        """The columns within whose values it is measured."""
        return ()

    @property
    def own_cluster(self) -> str | None:
        return None

    @property
    def target(self) -> tuple[object, ...]:
        """Equal for two measures that have the same true effect."""
        return self.noun, self.outcome, *self.parts

    def name(self, counted: Level | None = None) -> str:
        """For what the effect is on, given the one of the outcome's two values that is counted."""
        return level_name(self.outcome, counted)

    def phrase(self, unit: str) -> str | None:
        """For it in a sentence, unless that is the outcome's column."""
        return None

    def suits(self, columns: Columns) -> bool:
        return True

    def is_likely(self, columns: Columns) -> bool:
        """By the columns' names."""
        return False

    def begun(self, columns: Columns) -> Keys:
        """The keys that ask for it, with any guess that its form then shows."""
        return {}

    def for_another_outcome(self, *taken: str) -> Keys:
        """Its keys when the outcome changes, and the question's ends become these columns."""
        return self.own_keys()

    def form(self, columns: Columns) -> Iterator[Row]:
        return iter(())

    @property
    def beside_answer(self) -> dict[str, Control]:
        """The controls that the Effect page shows too, by title."""
        return {}

    def workings(self, figures: Collection[str]) -> Iterator[Row]:
        """The controls that stand beside the method, given the names of the answer's figures."""
        return iter(())

    def ask(self, data: Table) -> None:
        """Raises `Unsettled` for what only the analyst knows of its columns."""
