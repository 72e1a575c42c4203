"""Two groups before and after a start, with different rows in each period (repeated cross-sections).

The regression of Meyer (1995) with a level for each group and period. The tests hold it to statsmodels.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.work import Work
from core.designs.att import att_finding
from core.designs.layout import Members, Panel, effective_count
from core.designs.shocks import group_shocks
from core.estimate.event_study import EventStudy
from core.estimate.inference import from_errors
from core.estimate.method import Finding
from core.numerics.groups import group_means, group_sums
from core.numerics.linear import gram_inverse

_FEWEST_CLUSTERS = 4


def two_groups(panel: Panel, work: Work) -> Finding:
    """The gap between the groups in each period, less its average before the start."""
    members, start = panel.members, int(panel.start[1])
    assert members
    shared = np.flatnonzero(~np.isnan(panel.outcome).any(axis=0))
    if not (shared < start).any() or not (shared >= start).any():
        raise Refusal("The groups share too few periods.", "Use longer periods.")
    kept = np.isin(members.period, shared)
    period, group = np.searchsorted(shared, members.period[kept]), members.group[kept]
    clusters = np.arange(len(period)) if members.clusters is None else pd.factorize(members.clusters[kept])[0]
    if clusters.max() + 1 < _FEWEST_CLUSTERS:
        raise Refusal(f"An interval needs at least {_FEWEST_CLUSTERS} independent rows or clusters.", "Add more.")
    rows = Members(group, period, members.outcome[kept], members.weights[kept], members.covariates[kept], clusters)
    gaps, covariance = _gaps(rows, clusters)
    since, weights = shared - start, panel.denominators[1, shared]
    before = weights * (since < 0) / weights[since < 0].sum()
    sizes, directions = np.linalg.eigh(covariance)
    # With few rows in one corner of the comparison, their noise is poorly known.
    corners = pd.Series(rows.weights).groupby([2 * (since[period] >= 0) + group, clusters]).mean().groupby(level=0)
    freedom = max(min(float(effective_count(corner.to_numpy())) for _, corner in corners) - 1, 1)
    errors = directions * np.sqrt(sizes.clip(0))
    # A few rows in a period show their own noise too roughly, so it is pooled.
    sampling = (1 / panel.denominators[:, shared]).sum(axis=0)
    after = weights * (since >= 0) / weights[since >= 0].sum()
    sampling *= np.mean(covariance.diagonal() / sampling)

    def study_with(shocks: Floats | None) -> EventStudy:
        both = errors if shocks is None else np.hstack([errors, shocks])
        effects = [from_errors(*pair, freedom) for pair in zip(gaps - before @ gaps, both - before @ both, strict=True)]
        return EventStudy(since, effects, group_sums(group, period), weights, origin=float(since @ before))

    study = study_with(shocks := group_shocks(gaps, sampling, since, after - before, drifts=True))
    if shocks is not None:
        # Lasting shocks look like a drift, so any drift helps to size them. A clear one is still reported as such.
        wider = study_with(group_shocks(gaps, sampling, since, after - before, drifts=False))
        earlier = int((since < 0).sum()) * (study.pre_trend_p < 0.05)
        study = replace(study, effects=[*study.effects[:earlier], *wider.effects[earlier:]])
    basis = "how the rows differ" if members.clusters is None else "how the clusters differ"
    text = (
        "With only two groups, anything else that moved just one of them passes for the effect, and the interval "
        "does not allow for that. More periods before the start would show how much they usually drift apart."
    )
    notices = [Notice("two_groups", text, serious=False)] if shocks is None else []
    basis += "" if shocks is None else ", and how the gap between the groups moves from period to period"
    if study.pre_trend_p < 0.05:
        text = "The two groups were not moving in step before the start, so the answer may be no effect at all."
        notices.append(Notice("pre_trend", f"{text} Compare with a more similar group."))
    return att_finding(panel, study, panel.outcome[1, shared], basis, notices, panel.periods[shared])


def _gaps(rows: Members, clusters: Ints) -> tuple[Floats, Floats]:
    """Each period's gap and their covariance, from a regression on the columns with a level for each cell."""
    from scipy import sparse

    cell = 2 * rows.period + rows.group

    def ratios(groups: Ints) -> Floats:
        return group_sums(rows.outcome, groups) / group_sums(rows.weights, groups)

    sizes, means = group_sums(rows.weights, cell)[cell], group_means(rows.covariates, cell, rows.weights)
    within, apart, share = rows.covariates - means[cell], means[1::2] - means[::2], rows.weights / sizes
    # A column that is the same throughout each cell is left with rounding error only.
    within *= within.std(axis=0) > 1e-9 * np.abs(rows.covariates).max(axis=0)
    weighted, beyond = within * rows.weights[:, None], rows.outcome - rows.weights * ratios(cell)[cell]
    inverse = gram_inverse(weighted.T @ within)
    slopes = inverse @ (within.T @ beyond)
    left = (beyond - weighted @ slopes) / np.sqrt(np.where(share < 1, 1 - share, 1))
    left *= np.sqrt(len(cell) / max(len(cell) - len(slopes), 1))
    # A row alone in its cell shows no noise there, so it is measured from its whole group.
    alone = rows.outcome - rows.weights * ratios(rows.group)[rows.group]
    own = sparse.csr_array((np.where(share < 1, left, alone) * (2 * rows.group - 1) / sizes, (clusters, rows.period)))
    of_slopes = group_sums(within * left[:, None], clusters) @ inverse
    shared = (own.T @ of_slopes) @ apart.T
    covariance = (own.T @ own).toarray() - shared - shared.T + apart @ (of_slopes.T @ of_slopes) @ apart.T
    return np.diff(ratios(cell))[::2] - apart @ slopes, covariance * len(of_slopes) / (len(of_slopes) - 1)
