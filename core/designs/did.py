"""Difference in differences, by group-time effects or by two-way fixed effects.

The first is the outcome regression of Callaway and Sant'Anna (2021), and the tests hold it to `diff-diff`.
Goodman-Bacon (2021) shows why the second misleads when starts differ.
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
from core.designs.att import att_finding, levels
from core.designs.layout import Panel, effective_count
from core.designs.placebos import condensed, placebo_errors
from core.estimate.event_study import FEW_TREATED, EventStudy
from core.estimate.inference import from_errors
from core.estimate.method import Finding
from core.estimate.result import Design
from core.numerics.groups import FixedEffects, group_sums
from core.numerics.linear import with_intercept

# With fewer units that are never treated, those not yet treated are compared with too.
_ENOUGH_NEVER = 5


def did(panel: Panel, work: Work) -> Finding:
    study, actual = event_study(panel, work)
    notices = list(_notices(panel, study))
    if (unmatched := int(np.count_nonzero(panel.weights[panel.on]) - study.counts @ (study.since >= 0))) > 0:
        text = f"Too few units were still untreated to compare with {counted(unmatched, 'treated row')}, so the answer"
        notices.append(Notice("no_comparison", f"{text} covers the others. Add units that never got the treatment."))
    return att_finding(panel, study, actual, _basis(panel), notices)


def _basis(panel: Panel) -> str:
    return "placebos among the untreated units" if panel.treated_count < FEW_TREATED else "how the units differ"


def _notices(panel: Panel, study: EventStudy) -> Iterator[Notice]:
    if (gappy := ~panel.complete).any():
        text = f"Some periods are missing for {listed(panel.units[gappy])}. Each is compared over those that it has."
        yield Notice("unbalanced", text, serious=False)
    if (drift := study.pre_trend) and study.pre_trend_p < 0.05:
        text = (
            f"The treated units were not moving in step with the others before the treatment (their gap drifted by "
            f"{number(drift.value, signed=True)} a period), so the answer may be no effect at all. "
            "Compare with more similar units, or try synthetic difference in differences."
        )
        yield Notice("pre_trend", text)


def event_study(panel: Panel, work: Work) -> tuple[EventStudy, Floats]:
    """The group-time effects, averaged by event time, and the treated units' outcome at each."""
    units, periods = panel.outcome.shape
    design, sizes = with_intercept(panel.covariates), panel.sizes[:, None]
    seen, on, few = ~np.isnan(panel.outcome), panel.on, panel.treated_count < FEW_TREATED
    # Each unit's change is measured from the last period in which it was seen untreated.
    base = np.where(seen & ~on, np.arange(periods), -1).max(axis=1)
    pool = ~panel.treated if (~panel.treated).sum() >= _ENOUGH_NEVER else np.ones(units, bool)
    sums, weights, errors = np.zeros((3, units, 2 * periods))
    placebos, compared, actual = [], [], np.zeros(2 * periods)
    cohorts = np.unique(np.column_stack([panel.start, base])[panel.treated & (base >= 0)], axis=0)
    for position, (start, last) in enumerate(cohorts):
        work.report(position / len(cohorts), "Comparing the cohorts")
        cohort, others = (panel.start == start) & (base == last), pool & (panel.start > start) & seen[:, last]
        usable = seen[others] & ~on[others]
        enough = usable.sum(axis=0) > np.linalg.matrix_rank(design[others]) if others.any() else seen[0] & False
        if not enough[start:].any():
            continue
        change, own = np.nan_to_num(panel.outcome - panel.outcome[:, [last]]), panel.weights[cohort] * enough
        theirs = sizes[others] * (usable & enough)
        gaps, residuals, loadings = _group_time(change, design, cohort, others, own, theirs)
        window = slice(periods - start, 2 * periods - start)
        sums[cohort, window], weights[cohort, window] = gaps * own, own
        errors[others, window] -= loadings * residuals
        actual[window] += np.nansum(panel.outcome[cohort] * own, axis=0)
        compared.append(effective_count(theirs)[start:][enough[start:]].mean())
        if few:
            blocks = placebo_errors(gaps, own, residuals, usable, panel.clusters[cohort], start)
        else:
            typical = residuals * np.sqrt(sizes[others] / sizes[others].mean())
            blocks = [condensed(typical, usable) * np.sqrt((own**3).sum(axis=0))]
        placebos += [np.pad(block, ((0, 0), (window.start, start))) for block in blocks]
    kept = weights.any(axis=0)
    if not kept[periods:].any():
        cause = "There are too few untreated units to compare with in any treated period."
        raise Refusal(cause, "Add units that did not get the treatment, or adjust for fewer columns.")
    total = np.where(kept, weights.sum(axis=0), 1)
    gaps, freedom = sums.sum(axis=0) / total, float(np.mean(compared)) - design.shape[1]
    if not few:
        errors += sums - weights * gaps
        # The spread of n units about their own mean misses one part in n, all of it if n is 1. Placebos supply that.
        placebos = [block / np.sqrt(total) for block in placebos]
        freedom = min(freedom, panel.treated_count - 1)
    errors = np.vstack([group_sums(errors, panel.clusters), *placebos]) / total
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


def twfe(panel: Panel, work: Work) -> Finding:
    """One effect for all units and periods, and so no event study."""
    study, cells = event_study(panel, work)[0], np.nonzero(panel.denominators)
    by_cohort, weights, on, outcome = study.att, panel.denominators[cells], panel.on[cells], panel.outcome[cells]
    treatment, left = FixedEffects(cells).residuals(np.column_stack([on, outcome]), weights).T
    loadings = weights * treatment / (weights @ treatment**2)
    value, treated = float(loadings @ left), weights * on
    scores = group_sums(loadings * (left - value * treatment), panel.clusters[cells[0]])
    att = from_errors(value, scores * np.sqrt(len(scores) / max(len(scores) - 1, 1)), by_cohort.freedom())
    # Errors by cluster are far too small where few are treated.
    if panel.treated_count < FEW_TREATED and by_cohort.se > att.se:
        att = replace(by_cohort, value=value)
    notices = tuple(_notices(panel, study))
    if len(panel.starts) > 1:
        negative = int((loadings[on] < -1e-12).sum())
        against = f", and give a negative weight to {counted(negative, 'treated row')}" if negative else ""
        text = (
            f"Units start at {len(panel.starts)} different times, so fixed effects compare late starters with units "
            f"already treated{against}. That misleads if the effect "
            f"changes over time. Difference in differences avoids it, and gives {number(by_cohort.value)}."
        )
        notices += (Notice("staggered", text),)
    design = Design(_basis(panel), panel.treated_units, float(treated.sum()))
    return Finding(att, levels(att, float(np.average(outcome, weights=treated))), notices=notices, design=design)
