"""The plain average, split and capped where most rows are 0. The rules are ours; `benchmarks.outcomes` holds them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.base.notice import Notice
from core.base.numbers import number
from core.base.words import counted
from core.data.table import Table
from core.estimate.inference import Quantity
from core.estimate.kinds.alongside import is_repeatable, on_another, on_related
from core.estimate.kinds.kind import Figures, Kind, Views
from core.estimate.method import Context, Finding
from core.estimate.methods.table import METHODS
from core.estimate.sample import Sample
from core.question.measures.logged import Logged
from core.question.measures.mean import Mean

# Fewer different amounts than this make a small count, which has no tail to speak of.
FEWEST_AMOUNTS = 10
FEWEST_BUYERS = 10
_SURE = 0.001


def is_mostly_zeros(sample: Sample) -> bool:
    values = sample.outcome
    return values.min() == 0 and (values == 0).mean() >= 0.5 and len(np.unique(values[values > 0])) >= FEWEST_AMOUNTS


def views(sample: Sample, finding: Finding, name: str, context: Context) -> Views:
    if not is_repeatable(name) or not is_mostly_zeros(sample):
        return Views()
    figures: Figures = {"zeros": sample.mean(1.0 * (sample.outcome == 0)).value}
    if finding.means and not sample.is_dose:
        figures |= _split(sample, finding, name, context)
    # Rounding first keeps 0.001 × 5,000 from being read as a little over 5.
    count = math.ceil(round(Mean.read(sample.question).cap * len(sample), 6))
    limit = float(np.partition(sample.outcome, -count - 1)[-count - 1])
    if not finding.means or limit == 0 or not (over := int((sample.outcome > limit).sum())):
        return Views(figures)
    capped = on_related(name, sample, context, sample.outcome)(np.minimum(sample.outcome, limit))
    figures |= {"cap_at": limit, "capped_rows": over}
    notices = tuple(_tail_notice(sample, finding, capped, over))
    return Views(figures | {"capped": capped.interval}, notices=notices)


def _split(sample: Sample, finding: Finding, name: str, context: Context) -> dict[str, Quantity]:
    """The mean is the chance of any times the amount if any. Each change is valued at the other's midpoint."""
    bought = sample.outcome > 0
    if (bought @ sample.in_arm[:, :2].astype(int)).min() < FEWEST_BUYERS:
        return {}
    rates = on_another(METHODS[name], sample, context, 1.0 * bought).means[:2]
    if min(rate.interval().low for rate in rates) <= 0:
        return {}
    control, treated = (mean / rate for mean, rate in zip(finding.means, rates, strict=False))
    return {
        "any": rates[1] - rates[0],
        "amount": treated - control,
        "from_any": (rates[1] - rates[0]) * (control + treated) / 2,
        "from_amount": (treated - control) * (rates[0] + rates[1]) / 2,
    }


def _tail_notice(sample: Sample, finding: Finding, capped: Finding, over: int) -> Iterator[Notice]:
    whole, without = finding.interval, capped.interval
    if whole.se > 2 * without.se or abs(whole.value - without.value) > (without.high - without.low) / 2:
        width = without.high - without.low
        yield Notice(
            "heavy_tail",
            f"The answer leans on the {counted(over, 'row')} with the largest “{sample.question.outcome}”: capping "
            f"them takes the effect from {number(whole.value, width)} to {number(without.value, width)}, and its "
            f"margin of error from {number((whole.high - whole.low) / 2, width)} to {number(width / 2, width)}. "
            "Check those rows. If they are real, they are part of the total, and only more rows will settle it.",
        )


def restate(sample: Sample, table: Table) -> Sample:
    """Warns where the time followed cannot be asked for, as of a driver or on a scorecard."""
    if sample.outcome_kind != "binary" or Mean.read(sample.question).equal_follow_up:
        return sample
    if (found := unequal_follow_up(sample, table)) is None:
        return sample
    _, cause = found
    text = (
        f"{cause} Rows that were followed for less long had less chance to show “{sample.question.outcome}”, which "
        "can make a useless treatment look good. Make the time followed the outcome, and name this one as the event."
    )
    return replace(sample, notices=(*sample.notices, Notice("follow_up", text)))


def unequal_follow_up(sample: Sample, table: Table) -> tuple[str, str] | None:
    """A column that may be the time followed and differs between the arms, and a sentence that says so."""
    question = sample.question
    numbers = [name for name, kind in table.kinds.items() if kind == "number" and name not in sample.covariates]
    for name in () if sample.is_dose else Mean.read(question).times_followed(numbers):
        times = table.frame[name].loc[sample.rows].to_numpy(float)
        waiting = [own & (sample.outcome == 0) & (times >= 0) for own in sample.in_arm.T[:2]]
        if min(own.sum() for own in waiting) > 1:
            control, treated = (sample.mean(np.nan_to_num(times), own) for own in waiting)
            gap = (treated - control).interval()
            if gap.p_value < _SURE and abs(gap.value) > 0.05 * control.value:
                return name, (
                    f"“{name}” looks like the time followed, and among rows without “{question.outcome}” it averages "
                    f"{number(treated.value)} in the treated group against {number(control.value)} in the control."
                )
    return None


KIND = Kind(Mean, METHODS, restate, views, seen=lambda sample: sample.outcome)
OF_LOGS = Kind(Logged, METHODS, restate, seen=KIND.seen)
