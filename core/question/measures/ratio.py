"""One total over another, such as clicks per visit."""

from collections.abc import Iterator

from pydantic import Field

from core.base.refusal import Refusal
from core.question.form import Columns, Row, column
from core.question.measures.measure import Measure
from core.question.variant import TO_CHOOSE, Keys, Level, Need


class Ratio(Measure):
    denominator: str | None = Field(default=None, title="Divided by")
    # The analyst's word that it is no size.
    denominator_moves: bool | None = Field(default=None, title="Whether the treatment may move the denominator")

    choice, noun = "A rate, such as per visit", "a ratio"
    caption = "Each row is one case, with its own visits"
    marks = naming = lasting = ("denominator",)
    lacks, nature = (Need.ROW_OUTCOME, Need.PLAIN_MEAN), "one total over another belongs to a group of rows"

    def check(self) -> None:
        if self.denominator is None:
            cause = "The study does not say which column is the denominator."
            raise Refusal(cause, "Choose it, or name it as “denominator”.")

    @property
    def per(self) -> str | None:
        return self.denominator

    def name(self, counted: Level | None = None) -> str:
        return " per ".join([self.outcome, *self.parts])

    def phrase(self, unit: str) -> str:
        return f"“{self.outcome}” per “{self.denominator}”"

    @property
    def reach(self) -> str:
        return f"in {self.phrase('')}"

    def begun(self, columns: Columns) -> Keys:
        return self.for_another_outcome()

    def for_another_outcome(self, *taken: str) -> Keys:
        return {"denominator": TO_CHOOSE, "denominator_moves": None}

    def form(self, columns: Columns) -> Iterator[Row]:
        amounts = [name for name, it in columns.items() if it.is_amount or (it.kind == "binary" and it.ordered)]
        remark = "One total is divided by the other, so a row with ten times as much counts ten times."
        yield column(self, "denominator", "Per what?", amounts, denominator_moves=None), remark
