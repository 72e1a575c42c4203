"""A quantile of one column, such as the median wait or the 95th percentile of load time."""

from collections.abc import Iterator

from core.question.form import Columns, Control, Row
from core.question.hints import says
from core.question.measures.measure import Measure
from core.question.percentiles import MEDIAN, Share, choices, quantile_name
from core.question.variant import Keys, Level, Need

_WAITS = r"\b(latency|load time|response time|wait|waiting|delay|ms)\b"


class Quantile(Measure):
    quantile: Share | None = None

    choice, noun = "Its median or a percentile", "a quantile"
    caption = "The typical wait, or the slowest loads"
    marks = lasting = ("quantile",)
    lacks, nature = (Need.ROW_OUTCOME, Need.SUMS, Need.PLAIN_MEAN), "a quantile belongs to a group of rows"

    @property
    def level(self) -> float:
        return self.quantile or MEDIAN

    @property
    def at_quantile(self) -> float:
        return self.level

    @property
    def target(self) -> tuple[object, ...]:
        return *super().target, self.level

    def name(self, counted: Level | None = None) -> str:
        return f"{quantile_name(self.level)} of {self.outcome}"

    def phrase(self, unit: str) -> str:
        return f"the {quantile_name(self.level)} of “{self.outcome}”"

    @property
    def reach(self) -> str:
        return f"in {self.phrase('')}"

    def suits(self, columns: Columns) -> bool:
        return columns[self.outcome].is_amount and columns[self.outcome].kind != "binary"

    def is_likely(self, columns: Columns) -> bool:
        return says(self.outcome, _WAITS) and self.suits(columns)

    def begun(self, columns: Columns) -> Keys:
        return {"quantile": MEDIAN}

    def for_another_outcome(self, *taken: str) -> Keys:
        return {}

    @property
    def beside_answer(self) -> dict[str, Control]:
        levels, chosen = choices(self.level), quantile_name(self.level).capitalize()

        def sets(name: str | None) -> Keys:
            return {"quantile": levels.get(name or "", MEDIAN)}

        return {"Percentile": Control("one", "quantile", "Which percentile?", chosen, list(levels), sets=sets)}

    def form(self, columns: Columns) -> Iterator[Row]:
        remark = "Half of the rows lie below the median, and 95 in 100 below the 95th percentile."
        yield *self.beside_answer.values(), remark
