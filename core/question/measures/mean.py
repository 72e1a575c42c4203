"""The average of one column, which for a yes or no is a chance."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from core.question.form import Columns, Control, Row, yes_or_no
from core.question.hints import EVENT, is_time_word, says
from core.question.measures.measure import Measure
from core.question.variant import Keys


class Mean(Measure):
    # The analyst's word that every row had equally long for a yes/no outcome to happen.
    equal_follow_up: bool | None = None
    # For an outcome with many zeros. 0 for no second answer.
    cap: float = Field(default=0.001, ge=0, le=0.1, title="Rows capped in the second answer")
    # The analyst's word on whether the outcome is a logarithm, and on whether a sum of it means anything.
    logged: bool | None = Field(default=None, title="Whether the outcome is a logarithm")
    adds_up: bool | None = Field(default=None, title="Whether the outcome adds up")

    choice, noun, caption = "Its average", "an average", "Each row is one case"
    lasting: ClassVar[tuple[str, ...]] = ("equal_follow_up", "logged", "adds_up")

    @property
    def has_total(self) -> bool | None:
        return self.adds_up

    def for_another_outcome(self, *taken: str) -> Keys:
        return dict.fromkeys(self.lasting)

    def times_followed(self, numbers: Iterable[str]) -> list[str]:
        """Those that may be the time followed: by their names, and by having no other role."""
        taken = {*self.ends, *self.confounders, *self.baseline}
        return [name for name in numbers if is_time_word(name) and name not in taken]

    def followed_for(self, time: str) -> Keys:
        """The yes/no outcome becomes the event of a duration."""
        return {"outcome": time, "event": self.outcome, "equal_follow_up": None}

    def workings(self, figures: Collection[str]) -> Iterator[Row]:
        if "zeros" in figures:
            cap = Control("number", "cap", "Rows capped in the second answer (%)", 100 * self.cap)
            about = "The answer itself is never capped, and 0 leaves the second out."
            yield replace(cap, span=(0.0, 10.0, 0.1), sets=lambda top: {"cap": round((top or 0) / 100, 9)}), about
        if not self.logged:
            yield (
                yes_or_no(self, "adds_up", f"Does “{self.outcome}” add up over rows, as sales do and a rate does not?"),
                yes_or_no(self, "logged", "Is it a logarithm?"),
            )

    def form(self, columns: Columns) -> Iterator[Row]:
        numbers = [name for name, it in columns.items() if it.kind == "number" and name != self.treatment]
        likely = self.times_followed(numbers)
        takes_time = says(self.outcome, EVENT) or likely or self.equal_follow_up is False
        if columns[self.outcome].kind != "binary" or not takes_time:
            return
        equal = yes_or_no(self, "equal_follow_up", f"Did every row have equally long for “{self.outcome}” to happen?")
        if self.equal_follow_up is False:
            label, names = "Which column says how long?", list(dict.fromkeys([*likely, *numbers]))
            yield equal, Control("one", "followed", label, None, names, "Choose a column", sets=self.followed_for)
            yield (
                "The time until it happened, or until the row was last seen. From two dates, make it under Prepare "
                "with “Days between”, and say until when a blank end counts."
            )
            return
        yield (equal,)
        if self.equal_follow_up is None:
            yield "If not, a treatment whose rows were followed for less long seems to prevent it, even a useless one."
