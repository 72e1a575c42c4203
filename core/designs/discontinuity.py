"""Regression discontinuity: local lines, with the robust bias correction of Calonico, Cattaneo and Titiunik (2014).

`diff-diff` chooses the bandwidths and runs the density test of Cattaneo, Jansson and Ma (2020). The tests hold the
estimate to it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.work import Work
from core.designs.layout import Cutoff
from core.estimate.inference import Interval, Quantity, from_errors
from core.estimate.method import Finding, contrast_of
from core.estimate.result import Design
from core.numerics.groups import group_sums
from core.numerics.linear import gram_inverse

# The window for the lines, and the wider one for their bias.
Widths = tuple[float, float]
# The library's searches are slow on more rows than this.
_MOST_SEARCHED = 30_000
_BINS = 20


def rd(cutoff: Cutoff, work: Work) -> Finding:
    widths = _widths(cutoff)
    figures: dict[str, float | Interval] = {"bandwidth": widths[0], "bias_bandwidth": widths[1]}
    notices = []
    if not cutoff.is_sharp:
        first = jumps(cutoff, [cutoff.treatment], widths)[0].interval()
        strength = (first.value / first.se) ** 2 if first.se else np.inf
        figures |= {"first_stage": first, "first_stage_f": float(strength)}
        if strength < 10:
            text = f"The cutoff hardly changes who is treated (first-stage F of {number(strength)}), so the answer"
            notices.append(Notice("weak_instrument", f"{text} and its interval are unreliable. Check the cutoff."))
    near = int((np.abs(cutoff.distance) < widths[0]).sum())
    basis = f"the {near:,} rows within {number(widths[0])} of the cutoff, corrected for the curve of the lines"
    means = levels(cutoff, widths)
    design = Design(basis, bins=_binned(cutoff, widths[0]))
    return Finding(contrast_of(means), means, figures=figures, notices=tuple(notices), design=design)


def levels(cutoff: Cutoff, widths: Widths) -> list[Quantity]:
    """Without and with the treatment, for rows at the cutoff whose treatment it decides (the compliers)."""
    arms = 1 - cutoff.treatment, cutoff.treatment
    found = jumps(cutoff, [arm * values for values in (cutoff.outcome, cutoff.weights) for arm in arms], widths)
    if min(abs(size.value) for size in found[2:]) < 1e-9:
        raise Refusal(f"“{cutoff.question.treatment}” does not change at the cutoff.", "Check the cutoff.")
    return [total / size for total, size in zip(found[:2], found[2:], strict=True)]


def jumps(cutoff: Cutoff, columns: Sequence[Floats], widths: Widths) -> list[Quantity]:
    """Of each column, among the rows that have them all."""
    near = (np.abs(cutoff.distance) < max(widths)) & ~np.isnan(sum(columns))
    values, distance = np.column_stack([column[near] for column in columns]), cutoff.distance[near]
    weights, residuals = np.zeros(len(values)), np.zeros_like(values)
    for side, sign in ((cutoff.above[near], 1), (~cutoff.above[near], -1)):
        own, residuals[side] = _at_cutoff(distance[side], values[side], widths)
        weights[side] = sign * own
    clusters = None if cutoff.clusters is None else pd.factorize(cutoff.clusters[near])[0]
    errors = [group_sums(weights * column, clusters) for column in residuals.T]
    return [from_errors(value, own, max(len(own) - 2, 1)) for value, own in zip(weights @ values, errors, strict=True)]


def moved(cutoff: Cutoff, side: Flags) -> Cutoff:
    """One side alone, with a pretended cutoff in its middle."""
    distance = cutoff.distance[side] - np.median(cutoff.distance[side])
    clusters = None if cutoff.clusters is None else cutoff.clusters[side]
    above, own = distance >= 0, replace(cutoff, outcome=cutoff.outcome[side], weights=cutoff.weights[side])
    return replace(own, distance=distance, above=above, treatment=1.0 * above, clusters=clusters)


def _at_cutoff(distance: Floats, values: Floats, widths: Widths) -> tuple[Floats, Floats]:
    """The rows' weights in the corrected line's value at the cutoff, and each column's residuals."""
    if len(np.unique(distance[np.abs(distance) < min(widths)])) < 3:
        raise Refusal("Too few different values lie near the cutoff to fit a line.", "Add rows near the cutoff.")
    powers = np.vander(distance / widths[1], 3, increasing=True)
    line, curve = _solver(powers[:, :2], distance / widths[0])[0], _solver(powers, distance / widths[1])
    leverage = np.minimum(np.einsum("ij,ji->i", powers, curve), 0.9)[:, None]
    return line - (line @ powers[:, 2]) * curve[2], (values - powers @ (curve @ values)) / np.sqrt(1 - leverage)


def _solver(powers: Floats, reach: Floats) -> Floats:
    weighted = powers.T * np.maximum(1 - np.abs(reach), 0)
    return gram_inverse(weighted @ powers) @ weighted


def _widths(cutoff: Cutoff) -> Widths:
    from diff_diff import RegressionDiscontinuity

    # The noise that a ratio's two columns share is none of the ratio's.
    frame = pd.DataFrame({"x": cutoff.distance, "y": cutoff.outcome - cutoff.outcome.mean() * (cutoff.weights - 1)})
    searched = frame if len(frame) <= _MOST_SEARCHED else frame.sample(_MOST_SEARCHED, random_state=0)
    try:
        with warnings.catch_warnings(action="ignore"):
            found = RegressionDiscontinuity().fit(searched, "y", "x")
    except (ValueError, ZeroDivisionError):
        cause = "There are too few rows, or too little variation, near the cutoff to choose a window."
        raise Refusal(cause, "Check the cutoff, or add rows near it.") from None
    # The best windows narrow at these rates as rows are added, but must keep enough different values to fit.
    share = len(searched) / len(frame)
    least = max(np.unique(np.abs(cutoff.distance[side]))[3] for side in (cutoff.above, ~cutoff.above))
    return max(found.h_left * share ** (1 / 5), least), max(found.b_left * share ** (1 / 7), least)


def bunching_p(cutoff: Cutoff) -> float:
    """Against rows being as dense just below the cutoff as just above it."""
    from diff_diff import RDDensityTest

    nearest = cutoff.distance[np.argsort(np.abs(cutoff.distance))[:_MOST_SEARCHED]]
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(RDDensityTest().fit(pd.DataFrame({"x": nearest}), "x").p_value)
    except ValueError:
        return np.nan


def _binned(cutoff: Cutoff, width: float) -> pd.DataFrame:
    """Averages in bins on each side, and beside those within the window, the local line."""
    sides = []
    for above in (False, True):
        side = (cutoff.above == above) & (np.abs(cutoff.distance) <= 3 * width)
        distance, totals = cutoff.distance[side], np.column_stack([cutoff.outcome[side], cutoff.weights[side]])
        ends = np.array([0, min(width, np.abs(distance).max()) * (1 if above else -1)])
        fit = _solver(np.vander(distance, 2, increasing=True), distance / width) @ totals
        line = pd.DataFrame({"running": ends, "line": np.divide(*(np.vander(ends, 2, increasing=True) @ fit).T)})
        rows = pd.DataFrame({"running": distance, "mean": totals[:, 0], "weight": totals[:, 1]})
        bins = rows.groupby(np.minimum(np.abs(distance) / np.abs(distance).max() * _BINS, _BINS - 1).astype(int))
        means = bins.mean().query("weight > 0")
        means["mean"] /= means.pop("weight")
        sides += [means.assign(rows=bins.size(), above=above), line.assign(above=above)]
    frame = pd.concat(sides, ignore_index=True)
    return frame.assign(running=frame["running"] + cutoff.at)
