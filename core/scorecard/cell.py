"""From a difference to its lift (Fieller, 1954) and verdict. The rules are ours; `benchmarks.scorecard` holds them."""

import math
from dataclasses import dataclass

from core.estimate.inference import Interval, Quantity, fieller_interval
from core.estimate.scales import detectable, in_percent
from core.scorecard.options import Better
from core.scorecard.result import Cell, Verdict, judged


@dataclass(frozen=True)
class Rules:
    better: Better | None
    worthwhile: float | None
    broken: bool
    # A share of a logarithm means nothing.
    is_log: bool = False
    # Where the study says which logarithm it is, the lift is that of the geometric mean.
    to_natural_log: float | None = None


def cell_of(level: str, arm: str, control: Quantity, gap: Quantity, difference: Interval, rules: Rules) -> Cell:
    """`difference` is the corrected interval of `gap`."""
    lift = None if rules.is_log else fieller_interval(gap, control, difference)
    margin = rules.worthwhile * control.value if rules.worthwhile and lift else 0.0
    if factor := rules.to_natural_log:
        lift, margin = in_percent(difference, factor), math.log1p(rules.worthwhile or 0) / factor
    verdict = _verdict(difference, lift, rules)
    more = more_rows(difference, len(gap.influence), margin) if verdict == "open" and gap.is_by_row else None
    return Cell(level, arm, control.value + gap.value, difference, lift, verdict, more)


def more_rows(difference: Interval, rows: int, margin: float) -> int | None:
    """Enough to rule out 0, or else a change of `margin`, four times in five if the effect is as estimated."""
    distance = max(abs(difference.value), margin - abs(difference.value))
    seen = detectable(difference)
    if seen is None or distance < 1e-4 * seen:
        return None
    return max(math.ceil(rows * ((seen / distance) ** 2 - 1)), 1)


def _verdict(difference: Interval, lift: Interval | None, rules: Rules) -> Verdict:
    if rules.broken:
        return "void"
    if difference.low > 0 or difference.high < 0:
        return judged("rose" if difference.value > 0 else "fell", rules.better)
    if lift and rules.worthwhile and max(-lift.low, lift.high) < rules.worthwhile:
        return "flat"
    return "open"
