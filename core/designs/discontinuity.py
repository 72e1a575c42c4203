"""Regression discontinuity: local lines, with the robust bias correction of Calonico, Cattaneo and Titiunik (2014).

Covariates enter as in Calonico, Cattaneo, Farrell and Titiunik (2019). `diff-diff` chooses the bandwidths, and the
tests hold the estimate to it.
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
from core.base.words import listed
from core.base.work import Work
from core.designs.layout import Cutoff, effective_count
from core.estimate.inference import Interval, Quantity, from_errors
from core.estimate.method import Finding, contrast_of
from core.estimate.methods.parts.weak_instrument import ConditionalLikelihoodRatio
from core.estimate.result import Design
from core.numerics.groups import group_sums
from core.numerics.linear import fit_linear, gram_inverse, standardised

# The window for the lines, and the wider one for their bias.
Widths = tuple[float, float]
# The library's searches are slow on more rows than this.
MOST_SEARCHED = 30_000
_BINS = 20
# A first-stage F.
WEAK = 10
# With fewer rows in the window for each, covariates add more noise than they take away.
_ROWS_PER_COVARIATE = 15
# A squared z statistic.
_JUMP = 9


def rd(cutoff: Cutoff, work: Work) -> Finding:
    widths = (cutoff.bandwidth, cutoff.bandwidth) if cutoff.bandwidth else _widths(cutoff)
    figures: dict[str, float | Interval] = {"bandwidth": widths[0], "bias_bandwidth": widths[1]}
    means, notices = levels(cutoff, widths), []
    effect, if_weak = contrast_of(means), None
    if not cutoff.is_sharp:
        first = take_up(cutoff, widths)
        figures |= {"first_stage": first, "first_stage_f": strength(first)}
        if strength(first) < WEAK:
            if_weak = _however_weak(cutoff, widths, effect.interval())
            text = (
                f"Within {number(widths[0])} of the cutoff, it hardly changes who is treated (first-stage F of "
                f"{number(strength(first))}). The estimate may be far off, so rely on the interval, which allows for "
                "that. Check the cutoff, or set a wider window (“bandwidth”)."
            )
            notices.append(Notice("weak_instrument", text))
    near = np.abs(cutoff.distance) < widths[0]
    if unused := [name for name in cutoff.covariates if name not in _affordable(cutoff, near)]:
        text = f"The answer is not adjusted for {listed(unused)}: that takes numbers or labels that do not jump at the"
        notices.append(Notice("unused", f"{text} cutoff, with few gaps and enough rows near it.", False))
    basis = f"the {near.sum():,} rows within {number(widths[0])} of the cutoff, corrected for the curve of the lines"
    design = Design(basis, bins=_binned(cutoff, widths[0]), unused=tuple(map(str, unused)))
    return Finding(effect, means, if_weak, figures=figures, notices=tuple(notices), design=design)


def _however_weak(cutoff: Cutoff, widths: Widths, usual: Interval) -> Interval:
    """The Anderson-Rubin interval of the two jumps, as for an instrument. It may have no ends."""
    near = np.abs(cutoff.distance) < widths[0]
    size = cutoff.weights[near].mean()
    outcome = (cutoff.outcome - cutoff.outcome[near].mean() / size * cutoff.weights) / size
    columns = [outcome - usual.value * cutoff.treatment, cutoff.treatment]
    left, treatment = _jumps(cutoff, columns, widths, adjusted=True)[1]
    return ConditionalLikelihoodRatio(usual, [left], [treatment]).interval() if usual.se else usual


def take_up(cutoff: Cutoff, widths: Widths) -> Interval:
    """The jump in the share who are treated."""
    return _jumps(cutoff, [cutoff.treatment], widths, adjusted=True)[1][0].interval()


def strength(first_stage: Interval) -> float:
    return (first_stage.value / first_stage.se) ** 2 if first_stage.se else np.inf


def levels(cutoff: Cutoff, widths: Widths) -> list[Quantity]:
    """Without and with the treatment, for rows at the cutoff whose treatment it decides (the compliers)."""
    arms = 1 - cutoff.treatment, cutoff.treatment
    columns = [arm * values for values in (cutoff.outcome, cutoff.weights) for arm in arms]
    plain, corrected = _jumps(cutoff, columns, widths, adjusted=True)
    if np.abs(plain[2:]).min() < 1e-9:
        raise Refusal(f"“{cutoff.question.treatment}” does not change at the cutoff.", "Check the cutoff.")
    # A ratio's bias is corrected to first order, as published.
    return [
        ratio + (total - ratio * size) / below
        for ratio, total, size, below in zip(
            plain[:2] / plain[2:], corrected[:2], corrected[2:], plain[2:], strict=True
        )
    ]


def jump(cutoff: Cutoff, column: Floats, widths: Widths) -> Quantity:
    """Among the rows that have the column, and with nothing held fixed."""
    return _jumps(cutoff, [column], widths, adjusted=False)[1][0]


def _jumps(
    cutoff: Cutoff, columns: Sequence[Floats], widths: Widths, *, adjusted: bool
) -> tuple[Floats, list[Quantity]]:
    """Of each column: between the plain lines, and corrected for their bias."""
    near = (np.abs(cutoff.distance) < max(widths)) & ~np.isnan(sum(columns))
    values, distance = np.column_stack([column[near] for column in columns]), cutoff.distance[near]
    above, kernel, spent = cutoff.above[near], np.maximum(1 - np.abs(distance) / widths[0], 0), 0.0
    if adjusted and (covariates := _covariates(cutoff, np.abs(cutoff.distance) < widths[0], near)).size:
        lines = np.column_stack([above, ~above, above * distance, ~above * distance])
        left = fit_linear(lines, covariates, kernel).residuals
        # A column that the lines explain, such as a copy of the score, has nothing to add.
        useful = kernel @ left**2 > 1e-8 * (kernel @ covariates**2)
        values = values - covariates[:, useful] @ fit_linear(left[:, useful], values, kernel).coefficients
        spent = useful.sum() / effective_count(kernel)
    weights, residuals = np.zeros((2, len(values))), np.zeros_like(values)
    for side, sign in ((above, 1), (~above, -1)):
        own, residuals[side] = _at_cutoff(distance[side], values[side], widths)
        weights[:, side] = sign * own
    clusters = None if cutoff.clusters is None else pd.factorize(cutoff.clusters[near])[0]
    # Fitted coefficients both hide some of the noise and add their own.
    errors = [group_sums(weights[1] * column, clusters) / (1 - spent) for column in residuals.T]
    plain, corrected = weights @ values
    return plain, [from_errors(value, own, max(len(own) - 2, 1)) for value, own in zip(corrected, errors, strict=True)]


def harmless_gaps(covariates: pd.DataFrame, distance: Floats) -> dict[str, Flags]:
    """The gaps for which rows are left out, as published. A column with other gaps is not adjusted for.

    They must cost under a quarter of the rows in all, and be as common just below the cutoff as just above it.
    """
    found, lost = dict[str, Flags](), np.zeros(len(distance), bool)
    near = np.argsort(np.abs(distance))[: len(distance) // 3]
    side = standardised(1.0 * (distance[near] >= 0))
    for name, column in covariates.select_dtypes(["number", "category"]).items():
        gaps = column.isna().to_numpy()
        if gaps.any() and (lost | gaps).mean() < 0.25 and (side @ standardised(1.0 * gaps[near])) ** 2 <= 9 * len(near):
            found[str(name)], lost = gaps, lost | gaps
    return found


def _affordable(cutoff: Cutoff, window: Flags) -> list[str]:
    """The whole covariates that the rows in the window can bear, those with the fewest levels first."""
    frame = cutoff.covariates.select_dtypes(["number", "category"]).dropna(axis=1)[window]
    levels = frame.select_dtypes("category").nunique() - 1
    costs = levels.reindex(frame.columns, fill_value=1).sort_values(kind="stable")
    names = map(str, costs.index[costs.cumsum() <= window.sum() / _ROWS_PER_COVARIATE])
    return [name for name in names if not _jumps_too(frame[name], cutoff.distance[window], cutoff.above[window])]


def _jumps_too(covariate: pd.Series, distance: Floats, above: Flags) -> bool:
    """The treatment may then have moved it, and holding it fixed would hide part of the effect."""
    values = pd.get_dummies(covariate.to_frame(), drop_first=True).to_numpy(float)
    lines = np.column_stack([np.ones(len(above)), distance, above * distance])
    left = fit_linear(lines, np.column_stack([above, values])).residuals
    squares = (left**2).sum(axis=0)
    scores = len(above) * (left[:, 0] @ left[:, 1:]) ** 2
    return bool((scores > (_JUMP + 2 * np.log(max(values.shape[1], 1))) * squares[0] * squares[1:]).any())


def _covariates(cutoff: Cutoff, window: Flags, rows: Flags) -> Floats:
    """As centred numbers."""
    if not cutoff.covariates.shape[1] or not (names := _affordable(cutoff, window)):
        return np.empty((rows.sum(), 0))
    columns = pd.get_dummies(cutoff.covariates.loc[rows, names], drop_first=True).to_numpy(float)
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return np.asarray(columns - columns.mean(axis=0))


def moved(cutoff: Cutoff, side: Flags) -> Cutoff:
    """One side alone, with a pretended cutoff in its middle."""
    distance = cutoff.distance[side] - np.median(cutoff.distance[side])
    clusters = None if cutoff.clusters is None else cutoff.clusters[side]
    above, own = distance >= 0, replace(cutoff, outcome=cutoff.outcome[side], weights=cutoff.weights[side])
    own = replace(own, covariates=cutoff.covariates[side])
    return replace(own, distance=distance, above=above, treatment=1.0 * above, clusters=clusters)


def _at_cutoff(distance: Floats, values: Floats, widths: Widths) -> tuple[Floats, Floats]:
    """The rows' weights in the line's value at the cutoff, plain and corrected, and each column's residuals."""
    if len(np.unique(distance[np.abs(distance) < min(widths)])) < 3:
        raise Refusal("Too few different values lie near the cutoff to fit a line.", "Widen the window, or add rows.")
    powers = np.vander(distance / widths[1], 3, increasing=True)
    line, curve = _solver(powers[:, :2], distance / widths[0])[0], _solver(powers, distance / widths[1])
    leverage = np.minimum(np.einsum("ij,ji->i", powers, curve), 0.9)[:, None]
    weights = np.array([line, line - (line @ powers[:, 2]) * curve[2]])
    return weights, (values - powers @ (curve @ values)) / np.sqrt(1 - leverage)


def _solver(powers: Floats, reach: Floats) -> Floats:
    weighted = powers.T * np.maximum(1 - np.abs(reach), 0)
    return gram_inverse(weighted @ powers) @ weighted


def _widths(cutoff: Cutoff) -> Widths:
    from diff_diff import RegressionDiscontinuity

    count = len(cutoff.distance)
    searched = np.zeros(count, bool)
    searched[np.random.default_rng(0).permutation(count)[:MOST_SEARCHED]] = True
    # A window seldom holds under a fifth of the rows.
    nearest = np.abs(cutoff.distance) <= np.quantile(np.abs(cutoff.distance), 0.2)
    covariates = pd.DataFrame(_covariates(cutoff, nearest, searched)).add_prefix("z")
    # The noise that a ratio's two columns share is none of the ratio's.
    outcome = cutoff.outcome - cutoff.outcome.mean() * (cutoff.weights - 1)
    frame = covariates.assign(x=cutoff.distance[searched], y=outcome[searched], t=cutoff.treatment[searched])
    takeup = None if cutoff.is_sharp else "t"
    try:
        with warnings.catch_warnings(action="ignore"):
            found = RegressionDiscontinuity().fit(frame, "y", "x", takeup, list(covariates) or None)
    except (ValueError, ZeroDivisionError):
        cause = "There are too few rows, or too little variation, near the cutoff to choose a window."
        raise Refusal(cause, "Check the cutoff, or add rows near it.") from None
    # The best windows narrow at these rates as rows are added, but must keep enough different values to fit.
    share = len(frame) / count
    least = max(np.unique(np.abs(cutoff.distance[side]))[3] for side in (cutoff.above, ~cutoff.above))
    return max(found.h_left * share ** (1 / 5), least), max(found.b_left * share ** (1 / 7), least)


def _binned(cutoff: Cutoff, width: float) -> pd.DataFrame:
    """Averages in bins on each side, and beside those within the window, the local line."""
    sides = []
    for above in (False, True):
        side = (cutoff.above == above) & (np.abs(cutoff.distance) <= 3 * width)
        distance = cutoff.distance[side]
        totals = np.column_stack([it[side] for it in (cutoff.outcome, cutoff.weights, cutoff.treatment)])
        ends = np.array([0, min(width, np.abs(distance).max()) * (1 if above else -1)])
        fit = _solver(np.vander(distance, 2, increasing=True), distance / width) @ totals
        total, weight, treated = (np.vander(ends, 2, increasing=True) @ fit).T
        line = pd.DataFrame({"running": ends, "line": total / weight, "treated_line": treated.clip(0, 1)})
        rows = pd.DataFrame(totals, columns=["mean", "weight", "treated"]).assign(running=distance)
        bins = rows.groupby(np.minimum(np.abs(distance) / np.abs(distance).max() * _BINS, _BINS - 1).astype(int))
        means = bins.mean().query("weight > 0")[["running", "mean", "weight", "treated"]]
        means["mean"] /= means.pop("weight")
        sides += [means.assign(rows=bins.size(), above=above), line.assign(above=above)]
    frame = pd.concat(sides, ignore_index=True)
    return frame.assign(running=frame["running"] + cutoff.at)
