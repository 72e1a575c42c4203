"""Density, bandwidth, placebo cutoff and balance. The limits are ours; `tests/designs/` holds the first and last."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.checks.case import Answered
from core.checks.pictures import Histograms, Intervals
from core.checks.result import Evidence, graded
from core.designs import discontinuity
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


def bunching(case: Answered[Cutoff], work: Work) -> Evidence:
    cutoff, running = case.whole, str(case.question.assignment.along)
    if math.isnan(p := discontinuity.bunching_p(cutoff)):
        return Evidence("skipped", "Too few different values lie near the cutoff.")
    edges = np.linspace(-2, 2, 41) * _widths(case)[0]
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
    effect, (line, bias) = case.estimate.interval, _widths(case)
    others = {f"Within {number(line * by)}": _effect(case.whole, (line * by, bias * by)) for by in (0.5, 0.75, 1.5, 2)}
    moved = tuple(name for name, it in others.items() if abs(it.value - effect.value) > 2 * max(it.se, effect.se))
    least, most = (case.shown(end(it.value for it in others.values())) for end in (min, max))
    return Evidence(
        graded(False, bool(moved)),
        f"Windows from half to twice as wide give from {least} to {most}.",
        "The answer depends on the window. Report that range with it." * bool(moved),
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
        str(name): discontinuity.jumps(case.whole, [(column / column.std()).to_numpy()], _widths(case))[0].interval()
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
