"""A scorecard as pages, reports and the command read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from core.base.notice import Notice
from core.checks.result import Result
from core.estimate.inference import Interval
from core.question.variant import level_name
from core.scorecard.options import Better, Metric

# "flat" is too small to matter either way, "open" is unsettled, and "void" follows a failed check.
# "rose" and "fell" are for a metric of which nobody has said which way is good.
Verdict = Literal["win", "loss", "rose", "fell", "flat", "open", "void"]
MOVED: tuple[Verdict, ...] = ("rose", "fell")


def judged(verdict: Verdict, better: Better | None) -> Verdict:
    if better is None or verdict not in MOVED:
        return verdict
    return "win" if (verdict == "rose") == (better == "higher") else "loss"


@dataclass(frozen=True)
class Cell:
    """One arm against the control, on one metric. Its intervals are already corrected for the others."""

    # The treatment's value, and what to call it: a bare “1” or “yes” comes with its column's name.
    level: str
    arm: str
    mean: float
    difference: Interval
    # As a share of the control's mean. None for a logarithm, and unless that mean is clearly above 0.
    lift: Interval | None
    verdict: Verdict
    # How many more rows would settle an open result. None if no number would.
    more_rows: int | None


@dataclass(frozen=True)
class Line:
    metric: Metric
    rows: int
    # A chance, and so shown in percent.
    is_binary: bool
    control_mean: float
    cells: tuple[Cell, ...]
    # Of a metric's two values, the one that is counted.
    level: str | None = None

    @property
    def name(self) -> str:
        return self.metric.model_copy(update={"column": level_name(self.metric.column, self.level)}).name


@dataclass(frozen=True)
class Scorecard:
    control_level: str
    control: str
    primary: Line
    others: tuple[Line, ...]
    # The tests of an experiment's split and earlier values, or of what a design assumes about the primary metric.
    audit: tuple[Result, ...]
    # Metrics that could not be compared, and why.
    skipped: Mapping[str, str]
    notices: tuple[Notice, ...]
    # The share by which the baseline columns narrowed the primary metric's interval.
    narrowed: float | None = None

    @property
    def split(self) -> Result | None:
        """Only an experiment has one."""
        return next((result for result in self.audit if result.name == "split"), None)

    @property
    def lines(self) -> tuple[Line, ...]:
        return self.primary, *self.others

    @property
    def flaws(self) -> list[Result]:
        return [result for result in self.audit if result.status == "fail"]
