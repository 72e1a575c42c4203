"""A quantile of one column, such as the median wait or the 95th percentile of load time."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator

from core.base.numbers import exact
from core.question.form import Columns, Control, Row
from core.question.hints import says
from core.question.measures.measure import Measure
from core.question.variant import Keys, Level, Need

MEDIAN = 0.5
_OFFERED = (0.01, 0.05, 0.1, 0.25, MEDIAN, 0.75, 0.8, 0.9, 0.95, 0.99, 0.999)
_WAITS = r"\b(latency|load time|response time|wait|waiting|delay|ms)\b"


def _as_share(level: float) -> float:
    if 0 < level < 1:
        return level
    example = level / 100 if 1 < level < 100 else 0.95
    raise ValueError(f"Give a share above 0 and below 1, such as {exact(example)} for the {quantile_name(example)}")


Share = Annotated[float, AfterValidator(_as_share)]


def quantile_name(level: float) -> str:
    """Such as: median, or 99th percentile."""
    if level == MEDIAN:
        return "median"
    rank = exact(100 * level)
    ending = "th" if rank[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(rank[-1], "th")
    return f"{rank}{ending} percentile"


def choices(*also: float | None) -> dict[str, float]:
    """By name. A box for a number could not tell 0.9 meant as a share from 0.9 meant as a percentile."""
    return {quantile_name(level).capitalize(): level for level in sorted({*_OFFERED, *filter(None, also)})}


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
