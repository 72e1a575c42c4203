"""Pre-trend, breakdown drift and placebo date. The rules are ours; `tests/designs/` holds the pre-trend test."""

import math
from dataclasses import replace

import numpy as np

from core.base.words import counted
from core.base.work import Work
from core.checks.case import Answered
from core.checks.pictures import Intervals
from core.checks.result import Evidence, graded
from core.designs.checks.grading import MOST_SHOWN, judged
from core.designs.did import event_study
from core.designs.effect import find
from core.designs.launches import DRIFT_ADVICE, plain_trends
from core.designs.layout import Panel
from core.designs.trend_bounds import TrendBounds
from core.estimate.event_study import EventStudy

# Of the largest move in the gap before the treatment.
_MULTIPLES = {"half": 0.5, "all": 1.0, "twice": 2.0}


def _event_study(case: Answered[Panel], work: Work) -> EventStudy:
    """Fixed effects have none of their own, and rest on the same parallel trends as the group-time effects."""
    own = case.estimate.design.event_study if case.estimate.design else None
    return own or event_study(case.whole, work)[0]


def pre_trend(case: Answered[Panel], work: Work) -> Evidence:
    if case.estimate.method != "synthetic_forecast":
        return _pre_trend(case, _event_study(case, work))
    if (study := plain_trends(case.whole, work)) is None:
        return Evidence("skipped", "For a few units with one start, the fit before the treatment is checked instead.")
    found = _pre_trend(case, study)
    return replace(found, status="warn", advice=DRIFT_ADVICE) if found.status in ("warn", "fail") else found


def _pre_trend(case: Answered[Panel], study: EventStudy) -> Evidence:
    if (drift := study.pre_trend) is None:
        return Evidence("skipped", "It needs two periods before the treatment.")
    shown = np.flatnonzero(study.since < -1)[-MOST_SHOWN:]
    gaps = {f"{-study.since[at]} periods before": study.effects[at].interval() for at in shown}
    size = f"a drift of {case.roughly(drift.value)} a period"
    return judged(
        study.pre_trend_p,
        f"Before the treatment, treated and untreated units moved in step, as far as the data show ({size}).",
        f"Before the treatment, treated and untreated units did not move in step ({size}).",
        "What parted them then may explain the answer. Compare with more similar units, or try a synthetic method.",
        Intervals({"After the treatment": case.estimate.interval, **gaps}),
    )


def overturning_drift(case: Answered[Panel], work: Work) -> Evidence:
    effect, study = case.estimate.interval, _event_study(case, work)
    if effect.low <= 0 <= effect.high:
        return Evidence("skipped", "There is no clear effect to overturn.")
    elapsed = np.average(study.since - study.origin, weights=study.treated_weights)
    needed = float(min(abs(effect.low), abs(effect.high)) / elapsed)
    sentence = f"A drift between the groups of {case.roughly(needed)} a period would leave no clear effect."
    if (drift := study.pre_trend) is None:
        return Evidence("warn", sentence, "One earlier period cannot show whether there was any. Add more.")
    seen = drift.value * math.copysign(1, effect.value)
    before = f"Before the treatment it was {case.roughly(abs(seen))}{' the other way' * (seen < 0)}."
    advice = "The earlier drift, carried on, would be enough. Treat the effect as unproven." * (seen >= needed)
    found = Evidence(graded(False, seen >= needed), f"{sentence} {before}", advice, figures={"breakdown": needed})
    # Fixed effects borrow the event study of another estimate, whose bounds would not be their own.
    is_own = math.isclose(study.att.value, effect.value)
    return _with_bounds(found, case, bounds) if is_own and (bounds := TrendBounds.of(study)) else found


def _with_bounds(found: Evidence, case: Answered[Panel], bounds: TrendBounds) -> Evidence:
    multiple, each = bounds.breakdown, {name: bounds.interval(it) for name, it in _MULTIPLES.items()}
    sentence = (
        f" The effect stays clear if, in each later period, the gap moved by under {multiple:.2g} times its largest "
        "earlier move (Rambachan and Roth)."
    )
    rows = [{"multiple": _MULTIPLES[name], "low": it.low, "high": it.high} for name, it in each.items()]
    shown = {f"With {name} that move": it for name, it in each.items()}
    return replace(
        found,
        sentence=found.sentence + sentence * math.isfinite(multiple),
        picture=Intervals({"Your answer": case.estimate.interval, **shown}),
        figures={**found.figures, "breakdown_multiple": multiple, "bounds": rows},
    )


def placebo_date(case: Answered[Panel], work: Work) -> Evidence:
    if (before := int(case.whole.start[case.whole.treated].max())) < 2:
        return Evidence("skipped", "It needs two periods before the treatment.")
    if case.estimate.method == "synthetic_forecast":
        # Every cohort needs a past to be foretold from.
        before = int(case.whole.starts[0])
    by = max(1, min(before // 3, int(_event_study(case, work).since.max()) + 1))
    fake = find(case.whole.earlier(by), case.estimate.method, work).interval
    sentence = f"Pretending that the treatment began {counted(by, 'period')} early gives {case.shown(fake.value)}"
    # A past that never moved leaves only rounding errors to test.
    is_nothing = abs(fake.value) <= 1e-9 * np.nanmax(np.abs(case.whole.outcome))
    return judged(
        1 if is_nothing else fake.p_value,
        f"{sentence}, which chance can explain.",
        f"{sentence}, where there should be nothing.",
        "Either it was anticipated, or the comparison is off. Move the start earlier, or compare with other units.",
        Intervals({"Your answer": case.estimate.interval, "With the false date": fake}),
    )
