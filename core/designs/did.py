"""Difference in differences by group-time effects, in amounts or in percent.

The first is the outcome regression of Callaway and Sant'Anna (2021), and the tests hold it to `diff-diff`. The second
is a ratio of ratios, as in the Poisson model of Wooldridge (2023): the same comparison, per unit of each unit's size.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.att import att_finding
from core.designs.averaging import Focus, as_asked
from core.designs.layout import Panel, effective_count
from core.designs.placebos import condensed, placebo_errors
from core.designs.scale import unit_sizes
from core.designs.shocks import shared_shocks, with_shocks
from core.designs.stand_ins import fewer_rows, stand_ins
from core.estimate.event_study import EventStudy
from core.estimate.inference import Interval, from_errors
from core.estimate.method import Finding
from core.numerics.groups import group_sums
from core.numerics.linear import with_intercept

# With fewer units that are never treated, those not yet treated are compared with too.
_ENOUGH_NEVER = 5


def did(panel: Panel, work: Work, *, in_percent: bool = False) -> Finding:
    if in_percent:
        # Later periods are left out, so that no unit's size holds the changes that it is compared by.
        before = panel.denominators * ~panel.on * (np.arange(len(panel.periods)) < panel.starts[-1])
        levels = unit_sizes(panel.outcome, np.where(before.any(axis=1)[:, None], before, panel.denominators))
        compared = replace(panel, outcome=panel.outcome / levels, denominators=panel.denominators * levels)
    else:
        levels, compared = np.ones((len(panel.units), 1)), panel
    study, actual = event_study(compared, work, levels)
    is_few, treated = compared.has_few_treated, len(np.unique(panel.clusters[panel.treated]))
    published = event_study(compared, work, levels, as_published=True)[0] if is_few else study
    # With one start, the treated may be one region and the untreated another, whether or not a column says so.
    may_share = len(panel.starts) - panel.treated.all() == 1 and treated > 1 and not panel.question.cluster
    shocks = shared_shocks(published, treated) if may_share else {}
    study = with_shocks(study, shocks)

    def focused(focus: Focus) -> tuple[EventStudy, Floats]:
        part, own = event_study(compared, work, levels, focus)
        return with_shocks(part, shocks), own

    notices = list(trend_notices(panel, study))
    if (unmatched := int(np.count_nonzero(panel.weights[panel.on]) - study.counts @ (study.since >= 0))) > 0:
        text = f"Too few units were still untreated to compare with {counted(unmatched, 'treated row')}, so the answer"
        notices.append(Notice("no_comparison", f"{text} covers the others. Add units that never got the treatment."))
    basis = basis_of(compared)
    if shocks:
        text = (
            "Before the start, the treated rose and fell together against the untreated, as one region does against "
            "another. The interval allows for that. More regions on each side would narrow it."
        )
        notices.append(Notice("level", text, serious=False))
        basis += ", and how the gap between the groups moves from period to period"
    finding = att_finding(panel, study, actual, basis, notices)
    if (is_few or shocks) and not in_percent and not panel.about.refinements.average:
        finding = replace(finding, figures={"published": Interval.around(published.att.value, published.att.se)})
    return as_asked(finding, panel, actual, focused)


def basis_of(panel: Panel) -> str:
    return "placebos among the untreated units" if panel.has_few_treated else "how the units differ"


def trend_notices(panel: Panel, study: EventStudy) -> Iterator[Notice]:
    rows = panel.records or panel
    if (gappy := np.isnan(rows.outcome).any(axis=1)).any():
        text = f"Some periods are missing for {listed(rows.units[gappy])}. Each is compared over those that it has."
        yield Notice("unbalanced", text, serious=False)
    if (drift := study.pre_trend) and study.pre_trend_p < 0.05:
        text = (
            f"The treated units were not moving in step with the others before the treatment (their gap drifted by "
            f"{number(drift.value, signed=True)} a period), so the answer may be no effect at all. "
            "Compare with more similar units, or try a synthetic method."
        )
        yield Notice("pre_trend", text)


def event_study(
    panel: Panel, work: Work, levels: Floats | float = 1, focus: Focus | None = None, *, as_published: bool = False
) -> tuple[EventStudy, Floats]:
    """The group-time effects, averaged by event time, and the treated units' outcome at each.

    If each unit's outcome was divided by its level, `levels` brings both back to the outcome's own scale.
    `as_published` takes the errors from the spread of the treated alone, however few they are.
    """
    in_focus = replace(panel, start=np.where(focus.units, panel.start, len(panel.periods))) if focus else panel
    focus, compare_with = focus or Focus(panel.treated), panel.about.refinements.compare_with
    units, periods = panel.outcome.shape
    design, treated = with_intercept(panel.covariates), np.flatnonzero(focus.units)
    seen, on, few = ~np.isnan(panel.outcome), panel.on, in_focus.has_few_treated and not as_published
    # Each unit's change is measured from the last period in which it was seen untreated.
    base = np.where(seen & ~on, np.arange(periods), -1).max(axis=1)
    only_never = compare_with == "never" if compare_with else (~panel.treated).sum() >= _ENOUGH_NEVER
    pool = ~panel.treated if only_never else np.ones(units, bool)
    outcome, sizes, pool, stand_for = (panel.outcome, panel.sizes[:, None], pool, 1) if few else stand_ins(panel, pool)
    errors, (sums, weights) = np.zeros((units, 2 * periods)), np.zeros((2, len(treated), 2 * periods))
    placebos, compared, actual = [], [], np.zeros(2 * periods)
    cohorts = np.unique((panel.start * periods + base)[focus.units & (base >= 0)])
    for position, (start, last) in enumerate(zip(*np.divmod(cohorts, periods), strict=True)):
        work.report(position / len(cohorts), "Comparing the cohorts")
        cohort = focus.units & (panel.start == start) & (base == last)
        others = pool & (panel.start > start) & seen[:, last]
        usable = seen[others] & ~on[others]
        enough = usable.sum(axis=0) > np.linalg.matrix_rank(design[others]) if others.any() else seen[0] & False
        if not enough[start:].any():
            continue
        rows = np.flatnonzero(cohort | others)
        change = np.nan_to_num(outcome[rows] - outcome[rows, last, None])
        own = focus.weighed(panel.weights[cohort] * enough, start)
        theirs = sizes[others] * (usable & enough)
        gaps, residuals, loadings = _group_time(change, design[rows], cohort[rows], others[rows], own, theirs)
        window = slice(periods - start, 2 * periods - start)
        sums[cohort[treated], window], weights[cohort[treated], window] = gaps * own, own
        errors[others, window] -= loadings * residuals
        actual[window] += np.nansum(panel.outcome[cohort] * own, axis=0)
        compared.append(effective_count(theirs)[start:][enough[start:]].mean() * stand_for)
        if few:
            blocks = placebo_errors(gaps, own, residuals, usable, panel.clusters[cohort], start)
        else:
            typical = residuals * np.sqrt(stand_for * sizes[others] / sizes[others].mean())
            blocks = [condensed(typical, usable) * np.sqrt((own**3).sum(axis=0))]
        placebos += [np.pad(block, ((0, 0), (window.start, start))) for block in blocks]
    kept = weights.any(axis=0)
    if not kept[periods:].any():
        cause = "There are too few untreated units to compare with in any treated period."
        raise Refusal(cause, "Add units that did not get the treatment, or adjust for fewer columns.")
    total = np.where(kept, weights.sum(axis=0), 1)
    gaps, freedom = sums.sum(axis=0) / total, float(np.mean(compared)) - design.shape[1]
    if not few:
        errors[treated] += sums - weights * gaps
        # The spread of n units about their own mean misses one part in n, all of it if n is 1. Placebos supply that.
        placebos = [block / np.sqrt(total) for block in placebos if not as_published]
        freedom = min(freedom, in_focus.treated_count - 1)
    total = np.where(kept, (weights / np.broadcast_to(levels, (units, 1))[treated]).sum(axis=0), 1)
    gaps = sums.sum(axis=0) / total
    errors = fewer_rows(group_sums(errors, panel.clusters if panel.clusters.max() + 1 < units else None))
    errors = np.vstack([errors, *placebos]) / total
    freedom = max(min(freedom, panel.clusters.max() - 1), 1)
    effects = [from_errors(gaps[at], errors[:, at], freedom) for at in np.flatnonzero(kept)]
    since, counts = np.arange(-periods, periods), 1.0 * np.count_nonzero(weights, axis=0)
    return EventStudy(since[kept], effects, counts[kept], total[kept]), (actual / total)[kept]


def _group_time(
    change: Floats, design: Floats, cohort: Flags, others: Flags, own: Floats, theirs: Floats
) -> tuple[Floats, Floats, Floats]:
    """In each period: the cohort's changes beyond those of like units, and the others' residuals and loadings.

    `own` and `theirs` weigh the cells of the two sides.
    """
    known = design[others]
    inverse = np.linalg.pinv(np.stack([known.T * weights @ known for weights in theirs.T]), 1e-10, hermitian=True)
    slopes = np.einsum("tjk,kt->jt", inverse, known.T @ (change[others] * theirs))
    loadings = known @ np.einsum("tjk,kt->jt", inverse, design[cohort].T @ own) * theirs
    count, shares = np.count_nonzero(theirs, axis=0), theirs / np.maximum(theirs.sum(axis=0), 1e-300)
    # Each regains the variance that the fit absorbed, which is most for the largest.
    restored = (theirs > 0) * np.sqrt(np.maximum(count - 1, 0) / np.maximum(count - design.shape[1], 1) / (1 - shares))
    return (
        (change[cohort] - design[cohort] @ slopes) * (own > 0),
        (change[others] - known @ slopes) * restored,
        loadings,
    )
