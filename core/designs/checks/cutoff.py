"""Density, bandwidth, placebo cutoff and balance. The limits are ours; `tests/designs/` holds them."""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.checks.case import Answered
from core.checks.pictures import Histograms, Intervals
from core.checks.result import Evidence, graded
from core.designs import discontinuity
from core.designs.bunching import bunching_p
from core.designs.checks.grading import MOST_SHOWN, judged
from core.designs.layout import Cutoff
from core.estimate.inference import Interval, bonferroni
from core.estimate.method import contrast_of


def _any_of(intervals: Mapping[str, Interval]) -> tuple[float, tuple[str, ...]]:
    """The least p-value with Bonferroni's correction, and those that stand out."""
    p_values = dict(zip(intervals, bonferroni([it.p_value for it in intervals.values()]), strict=True))
    return min(p_values.values()), tuple(name for name, p in p_values.items() if p < 0.05)


def _widths(case: Answered[Cutoff]) -> discontinuity.Widths:
    return case.estimate.figure("bandwidth"), case.estimate.figure("bias_bandwidth")


def _effect(cutoff: Cutoff, widths: discontinuity.Widths) -> Interval:
    return contrast_of(discontinuity.levels(cutoff, widths)).interval()


def _edges(cutoff: Cutoff, reach: float) -> Floats:
    """Of bars that each hold as many of a whole-number score's values, and meet at the cutoff."""
    values = np.unique(cutoff.distance[np.abs(cutoff.distance) <= reach])
    step = float(np.median(np.diff(values)))
    width, middle = step * math.ceil(reach / 20 / step), cutoff.distance[cutoff.above].min() - step / 2
    return np.asarray(middle + width * np.arange(-(bars := math.ceil(reach / width)), bars + 1))


def bunching(case: Answered[Cutoff], work: Work) -> Evidence:
    cutoff, running = case.whole, str(case.question.assignment.along)
    if math.isnan(p := bunching_p(cutoff)):
        return Evidence("skipped", "Too few different values lie near the cutoff.")
    edges = _edges(cutoff, 2 * _widths(case)[0])
    sides = {"Above the cutoff": cutoff.above, "Below it": ~cutoff.above}
    shares = {name: np.histogram(cutoff.distance[side], edges)[0] / len(side) for name, side in sides.items()}
    return judged(
        p,
        "Rows are about as common just below the cutoff as just above it.",
        "Rows pile up on one side of the cutoff.",
        f"People may have steered “{running}”, and then the two sides are not alike. Find out if they could.",
        Histograms(running, edges + cutoff.at, shares),
    )


def bandwidths(case: Answered[Cutoff], work: Work) -> Evidence:
    cutoff, effect, (line, bias) = case.whole, case.estimate.interval, _widths(case)
    others = {}
    for by in (0.5, 0.75, 1.5, 2):
        # A narrow window may hold too few different values.
        with suppress(Refusal):
            others[f"Within {number(line * by)}"] = _effect(cutoff, (line * by, bias * by))
    moved = tuple(name for name, it in others.items() if abs(it.value - effect.value) > 2 * max(it.se, effect.se))
    least, most = (end(it.value for it in (effect, *others.values())) for end in (min, max))
    # Answers can agree within their errors only because those are vast.
    near = np.abs(cutoff.distance) < line
    spread = 2 * cutoff.outcome[near].std() / cutoff.weights[near].mean()
    is_weak = not cutoff.is_sharp and case.estimate.figure("first_stage_f") < discontinuity.WEAK
    is_unsteady = bool(moved) or is_weak or most - least > min(effect.high - effect.low, spread) + 1e-9 * abs(most)
    return Evidence(
        graded(False, is_unsteady),
        f"Narrower and wider windows give from {case.shown(least)} to {case.shown(most)}.",
        "The answer depends on the window. Report that range with it." * bool(is_unsteady),
        Intervals({"Your answer": effect, **others}, moved),
    )


def placebo_cutoffs(case: Answered[Cutoff], work: Work) -> Evidence:
    sides = {"Midway below": ~case.whole.above, "Midway above": case.whole.above}
    jumps = {name: _effect(discontinuity.moved(case.whole, side), _widths(case)) for name, side in sides.items()}
    p, flagged = _any_of(jumps)
    return judged(
        p,
        "The outcome does not jump at false cutoffs on either side of the real one.",
        "The outcome also jumps where there is no cutoff.",
        "The jump at the real one may be just such a bump. Look for other rules, or for rounding.",
        Intervals({"Your answer": case.estimate.interval, **jumps}, flagged),
    )


def balance(case: Answered[Cutoff], work: Work) -> Evidence:
    frame = case.whole.covariates.select_dtypes(["number", "category"])
    columns = pd.get_dummies(frame, prefix_sep=": ", drop_first=True).astype(float) if frame.shape[1] else frame
    jumps = {
        str(name): discontinuity.jump(case.whole, (column / column.std()).to_numpy(), _widths(case)).interval()
        for name, column in columns.iloc[:, :50].items()
        if column.std() > 0
    }
    if not jumps:
        raise Refusal("No column is named as settled before the treatment.", "Name some on the Graph page.")
    p, flagged = _any_of(jumps)
    shown = dict(sorted(jumps.items(), key=lambda item: item[1].p_value)[:MOST_SHOWN])
    return judged(
        p,
        "No column that was settled beforehand jumps at the cutoff.",
        f"Rows on the two sides of the cutoff already differed in {listed(flagged)}.",
        "That difference may be what moves the outcome. Find out what else the cutoff decides.",
        Intervals(shown, flagged, "Jump at the cutoff, in standard deviations"),
    )
