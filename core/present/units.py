"""Figures in the outcome's own unit."""

from dataclasses import dataclass, replace

from core.base.numbers import CURRENCIES, POINTS, amount, width_for, width_for_ends
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.study.study import Study


@dataclass(frozen=True)
class Scale:
    """How figures are shown. Its methods take them unscaled; for a chart, multiply by `factor`."""

    factor: float = 1.0
    unit: str = ""
    # The fewest significant digits of an estimate.
    digits: int = 2

    @property
    def tabled(self) -> "Scale":
        return replace(self, digits=3)

    @property
    def bare(self) -> "Scale":
        return replace(self, unit="")

    @property
    def of_differences(self) -> "Scale":
        """From 50% to 54% is 4 points, and not 4%."""
        return replace(self, unit=POINTS) if self.unit == "%" else self

    def width(self, interval: Interval) -> float:
        """What sets the digits of this estimate, and of figures that are compared with it."""
        return width_for(interval.value, interval.high - interval.low, self.digits)

    def amount(self, value: float, width: float | None = None, *, signed: bool = False) -> str:
        return amount(value * self.factor, self.unit, width and width * self.factor, signed=signed)

    def value(self, interval: Interval, *, signed: bool = False) -> str:
        return self.amount(interval.value, self.width(interval), signed=signed)

    def size(self, interval: Interval) -> str:
        return self.amount(abs(interval.value), self.width(interval))

    def span(self, low: float, high: float) -> str:
        first = self if self.unit in (*CURRENCIES, "%") else self.bare
        width = width_for_ends(low, high, self.digits)
        return f"{first.amount(low, width)} to {self.amount(high, width)}"

    def in_full(self, interval: Interval, *, signed: bool = True) -> str:
        """The figure with its interval in brackets, where the long name of points is not said again."""
        brief = self.bare if self.unit == POINTS else self
        return f"{self.value(interval, signed=signed)} ({brief.span(interval.low, interval.high)})"

    def axis(self, title: str) -> str:
        return f"{title} ({self.unit})" if self.unit else title


PERCENT = Scale(100, "%")


def difference_scale(study: Study, of_chances: bool) -> Scale:
    """For differences in the outcome: a difference of two chances is in percentage points."""
    if study.question and (unit := study.question.measure.effect_unit):
        return Scale(1, unit)
    return Scale(100, POINTS) if of_chances else Scale(1, study.outcome_unit).of_differences


def level_scale(study: Study, estimate: Estimate) -> Scale:
    """For the outcome itself."""
    return PERCENT if estimate.outcome_kind == "binary" else Scale(1, study.outcome_unit)
