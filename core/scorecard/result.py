"""A scorecard as pages, reports and the command read it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from core.base.notice import Notice
from core.checks.result import Result
from core.estimate.attrition import Bounds
from core.estimate.inference import Interval
from core.question.variant import level_name
from core.scorecard.looks import ONE_LOOK, Looks
from core.scorecard.options import Better, Metric

# "flat" is too small to matter, "open" is unsettled, and "void" follows a failed check.
# "rose" and "fell" are for a metric of which nobody has said which way is good.
Verdict = Literal["win", "loss", "rose", "fell", "flat", "open", "void"]
MOVED: tuple[Verdict, ...] = ("rose", "fell")


@dataclass(frozen=True)
class LiftScale:
    # A share of a logarithm means nothing.
    is_log: bool = False
    # Where the study says which logarithm it is, the lift is that of the geometric mean.
    to_natural_log: float | None = None


@dataclass(frozen=True)
class Cap:
    limit: float
    # Those above it.
    rows: int


@dataclass(frozen=True)
class Loss:
    """What lost outcomes leave possible: the bounds, and the cell's intervals stretched to hold them."""

    bounds: Bounds
    difference: Interval
    lift: Interval | None
    # Whether the verdict would be firmer without them.
    holds_back: bool


@dataclass(frozen=True)
class Compliance:
    # The share that got the treatment, in the control and in the arm.
    take_up: tuple[float, float]
    # None unless the arm clearly raised that share.
    effect: Interval | None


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
    # What a clear change comes to if it is in the good direction: it may be too small, or not surely large enough.
    as_gain: Verdict
    # How many more rows would settle an open result. None if no number would.
    more_rows: int | None
    loss: Loss | None = None
    compliance: Compliance | None = None

    def judged(self, better: Better | None) -> "Cell":
        if better is None or self.verdict not in MOVED:
            return self
        verdict = self.as_gain if (self.verdict == "rose") == (better == "higher") else "loss"
        return replace(self, verdict=verdict, more_rows=self.more_rows if verdict == "open" else None)

    @property
    def is_held_back(self) -> bool:
        """Open only because of lost outcomes."""
        return self.verdict == "open" and self.loss is not None and self.loss.holds_back

    @property
    def shown(self) -> "Cell":
        """With the intervals that its verdict rests on, where its own would suggest another."""
        loss = self.loss if self.is_held_back else None
        return replace(self, difference=loss.difference, lift=loss.lift) if loss else self

    @property
    def is_short(self) -> bool:
        """Clearly better, but not clearly by enough."""
        return self.verdict in ("open", "flat") and self.difference.excludes_zero and not self.is_held_back


@dataclass(frozen=True)
class Pair:
    """Two arms besides the control. The cell is of the one that is higher, against this one."""

    level: str
    arm: str
    cell: Cell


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
    scale: LiftScale = LiftScale()
    cap: Cap | None = None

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
    # On the primary metric.
    pairs: tuple[Pair, ...] = ()
    looks: Looks = ONE_LOOK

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

    def can_stop(self, better: Better | None) -> bool | None:
        """For one that is running: whether an arm has won, or none still can. `better` serves if nobody has said."""
        if not self.looks.is_sequential or self.flaws:
            return None
        verdicts = {cell.judged(better).verdict for cell in self.primary.cells}
        return "win" in verdicts or "open" not in verdicts
