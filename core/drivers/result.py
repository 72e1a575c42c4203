"""The ranked drivers, as pages, reports and the command read them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from core.base.notice import Notice
from core.checks.result import Result
from core.estimate.inference import Interval
from core.question.measures.measure import Measure
from core.question.question import Question

# "doubtful" failed a check, so its figure says little either way.
Standing = Literal["lead", "doubtful", "unclear"]


@dataclass(frozen=True)
class Driver:
    # Asked as a study, it gives `alone`.
    question: Question
    # Corrected for every comparison that was made.
    effect: Interval
    alone: Interval
    # The plain comparison for the same change, and the plain correlation.
    naive: Interval
    correlation: float
    rows: int
    # Empty for a driver that neither stands out nor fails one.
    checks: tuple[Result, ...]

    @property
    def name(self) -> str:
        return self.question.treatment

    @property
    def standing(self) -> Standing:
        if any(result.status == "fail" for result in self.checks):
            return "doubtful"
        return "unclear" if self.effect.low <= 0 <= self.effect.high else "lead"


@dataclass(frozen=True)
class Ranking:
    measure: Measure
    # Of an outcome's two values, the one that is counted.
    level: str | None
    is_binary: bool
    # Leads first, and the largest effect first.
    drivers: tuple[Driver, ...]
    # With each level of a category counted.
    comparisons: int
    # Columns that could not be judged, and why.
    skipped: Mapping[str, str]
    learn_rows: int | None
    notices: tuple[Notice, ...]

    @property
    def measured(self) -> str:
        return self.measure.name(self.level)

    @property
    def leads(self) -> list[Driver]:
        return [driver for driver in self.drivers if driver.standing == "lead"]
