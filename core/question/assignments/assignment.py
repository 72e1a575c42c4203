"""How the treatment came about. The defaults are for one that a graph describes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from core.data.options import Kind, Preparation
from core.question.form import Row
from core.question.variant import Keys, Variant

Kinds = Mapping[str, Kind]


def confounder_keys(names: Sequence[str], randomised: bool = False) -> Keys:
    """In a study file an empty list declares an experiment, which only the analyst may do."""
    return {"confounders": tuple(names) or (() if randomised else None)}


class Assignment(Variant):
    caption: ClassVar[str]
    is_randomised: ClassVar[bool] = False
    is_over_time: ClassVar[bool] = False
    # Its `reach` limits where the answer holds, whatever is measured.
    is_local: ClassVar[bool] = False

    @property
    def defines_treatment(self) -> bool:
        """Whether the treatment is a name that no column has."""
        return False

    @property
    def is_stated(self) -> bool:
        return True

    @property
    def covariates(self) -> tuple[str, ...]:
        """The listed columns that were settled before the treatment, and have no other role."""
        taken = *self.ends, *self.columns
        return tuple(name for name in dict.fromkeys([*self.confounders, *self.baseline]) if name not in taken)

    @property
    def along(self) -> str | None:
        """The column along which the treatment sets in."""
        return None

    @property
    def comparison(self) -> tuple[str, str] | None:
        """What answers the question, and how, unless a graph says so."""
        return None

    def assumption(self, method: str = "") -> str | None:
        """To complete "It assumes that …", unless a graph says so."""
        return None

    @property
    def untestable(self) -> str | None:
        """To complete "No data can show that …", whichever method runs."""
        return self.assumption()

    def whom(self, method: str, treated_units: Sequence[str], is_fuzzy: bool) -> str | None:
        """Whom the answer speaks for, unless that is the question's population."""
        return None

    @property
    def analysts_word(self) -> tuple[str, ...]:
        return ()

    def is_likely(self, steps: Sequence[Preparation]) -> bool:
        return False

    def begun(self, kinds: Kinds, steps: Sequence[Preparation]) -> Keys:
        """The keys that ask for it, with any guess that its form then shows."""
        return {}

    def form(self, kinds: Kinds, periods: Callable[[], Sequence[str]]) -> Iterator[Row]:
        return iter(())


class Chosen(Assignment):
    choice, caption, noun = "It was chosen", "By people, rules or circumstance", "a graph"

    @property
    def is_stated(self) -> bool:
        return bool(self.confounders)


class Randomised(Assignment):
    choice, caption, noun = "It was randomised", "By chance alone, as in an A/B test", "an experiment"
    is_randomised = True

    @classmethod
    def is_asked(cls, keys: Mapping[str, Any]) -> bool:
        return keys["confounders"] == ()
