"""The question as a study stores it, and the one place where its flat keys are read into variants."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, create_model, model_validator

from core.base.refusal import Refusal
from core.question.assignments.assignment import Assignment, Chosen, Randomised, confounder_keys
from core.question.assignments.designs import AtCutoff, OverTime, at_or_above
from core.question.measures import duration, elasticity, grouped, logged, mean, quantile, ratio
from core.question.measures.measure import Measure
from core.question.variant import LISTS, Keys, Need, Roles

# In the pickers' order. The first is what a study means by saying nothing.
MEASURES: tuple[type[Measure], ...] = (
    mean.Mean,
    grouped.Grouped,
    ratio.Ratio,
    logged.Logged,
    quantile.Quantile,
    duration.Duration,
    elasticity.Elasticity,
)
ASSIGNMENTS: tuple[type[Assignment], ...] = (Chosen, Randomised, OverTime, AtCutoff)
_VARIANTS = (*MEASURES, *ASSIGNMENTS)
# The keys that name one column each.
NAMING = (
    *("treatment", "outcome", "cluster", "weights", "second_treatment"),
    *dict.fromkeys(key for it in _VARIANTS for key in it.naming),
)

# The type checker does not see the variants' keys, so no code can read them but through a variant.
if TYPE_CHECKING:
    _Stored = Roles
else:
    _Stored = create_model(
        "Keys",
        __base__=Roles,
        confounders=(tuple[str, ...] | None, Field(default=None, title="Columns settled before the treatment")),
        **{key: (it.model_fields[key].annotation, it.model_fields[key]) for it in _VARIANTS for key in it.own_keys()},
    )


class Question(_Stored):
    @model_validator(mode="before")
    @classmethod
    def _treated_by_cutoff(cls, values: Any) -> Any:
        if isinstance(values, dict) and "treatment" not in values and values.get("running"):
            return {**values, "treatment": at_or_above(values["running"])}
        return values

    def __hash__(self) -> int:
        """Graphs are memoised by question, and `blanks` has no hash."""
        return hash(self.ends)

    @property
    def measure(self) -> Measure:
        return self._measures()[-1].read(self)

    @property
    def assignment(self) -> Assignment:
        return self._assignments()[-1].read(self)

    def _measures(self) -> list[type[Measure]]:
        return [it.narrowed(vars(self)) for it in MEASURES if it.is_asked(vars(self))] or [MEASURES[0]]

    def _assignments(self) -> list[type[Assignment]]:
        """A key that the measure owns, as an elasticity does its unit, asks for no design."""
        keys = {**vars(self), **self._measures()[-1].own_keys()}
        return [it for it in ASSIGNMENTS if it.is_asked(keys)] or [ASSIGNMENTS[0]]

    @property
    def measured(self) -> str:
        return self.measure.name()

    @property
    def reach(self) -> str:
        """What a change of the answer's size applies to."""
        own, where = self.measure.reach, self.assignment.reach
        return f"{own} {where}" if own and self.assignment.is_local else own or where or "for each row treated"

    def has(self, *needs: Need) -> bool:
        return not {*self._measures()[-1].lacks, *self._assignments()[-1].lacks}.intersection(needs)

    def obstacle(self, *needs: Need, who: str = "It") -> str | None:
        """Why it cannot give what is needed, as a sentence."""
        parts = self._assignments()[-1], self._measures()[-1]
        return next((f"{who} needs {n.value}, but {it.nature}." for n in needs for it in parts if n in it.lacks), None)

    def require(self, *needs: Need, who: str, remedy: str) -> None:
        if cause := self.obstacle(*needs, who=who):
            raise Refusal(cause, remedy)

    def checked(self) -> Self:
        """Refuses keys that ask for two things at once, and a design that lacks what it needs."""
        for asked in (self._measures(), [it for it in self._assignments() if it.marks]):
            if len(asked) > 1:
                one, other = asked[-1], asked[-2]
                cause = f"The study has both {one.noun} and {other.noun}, and no method does both."
                raise Refusal(cause, f"Keep one of the two (“{one.marks[0]}” or “{other.marks[0]}”).")
        for it in MEASURES:
            if not it.is_asked(vars(self)) and (stray := [key for key in it.dependent if vars(self)[key] is not None]):
                cause = f"The key “question.{stray[0]}” is about {it.noun}, and the study names no {it.marks[0]}."
                raise Refusal(cause, f"Name one (“{it.marks[0]}”).")
        self.assignment.check()
        return self

    def plain(self) -> Self:
        """The same question about the outcome's own average."""
        return self.changed(**self.measure.own_keys())

    def for_method(self, method: str) -> Self:
        """Naming that method asks that question."""
        return self.changed(elasticity=True) if method == "elasticity" else self

    def lists_without(self, *names: str) -> Keys:
        """The lists that change when these columns leave them."""
        old: Mapping[str, tuple[str, ...]] = dict(self.assignment)
        keys = {key: [it for it in old[key] if it not in names] for key in LISTS if set(old[key]).intersection(names)}
        return keys | confounder_keys(keys["confounders"]) if "confounders" in keys else keys
