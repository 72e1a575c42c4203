"""From rows over time to a panel in which each unit has one start, where the treatment allows that."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.designs.layout import Panel, Records, Rows
from core.designs.series import LEAST_BEFORE
from core.estimate.event_study import FEW_TREATED
from core.numerics.groups import group_means, group_sums


def with_cooling_off(schedule: Floats, periods: int) -> Floats:
    """The treatment counts as on for this many periods after each end."""
    return np.where((schedule == 0) & (since_last(schedule == 1) <= periods), 1, schedule)


def since_last(on: Flags) -> Floats:
    """Periods since each unit was last treated. Infinite until it first is."""
    clock = np.arange(on.shape[1], dtype=float)
    return clock - np.maximum.accumulate(np.where(on, clock, -np.inf), axis=1)


def layout_of(records: Records) -> Panel | Records:
    """Comparing with the time before the first start holds however long an effect lingers, so it is preferred."""
    if records.is_dose:
        return records
    on, off, begun = records.schedule == 1, records.schedule == 0, records.begun
    if not (later := off & begun).any():
        return _panel(records, np.ones_like(on))
    seen = records.denominators > 0
    waiting, untreated = seen & ~begun, seen & off
    by_start = (
        on & waiting.any(axis=1, keepdims=True) & (waiting.sum(axis=0) >= np.maximum(untreated.sum(axis=0) / 4, 2))
    )
    by_period = on & untreated.any(axis=1, keepdims=True) & (untreated.sum(axis=0) >= 2)
    if by_start.sum() < 0.9 * by_period.sum():
        return records
    # As many periods after an end as a treated unit has had, at most.
    soon = later & (since_last(on) <= np.median(on.sum(axis=1)[on.any(axis=1)]))
    can_show = (soon & seen & waiting.any(axis=1, keepdims=True)).any()
    afterwards = replace(_panel(records, soon | ~begun), records=None) if can_show else None
    return replace(_panel(records, ~later), afterwards=afterwards)


def _panel(records: Records, wanted: Flags) -> Panel:
    """Of the cells that are wanted. Once begun, they all count as treated."""
    begun, seen = records.begun, records.denominators > 0
    treated, usable = begun[:, -1], (seen & ~begun).sum(axis=1) > 0
    about = _without(records, treated, usable)
    # Where all start together, a period that none of them is treated in has nothing to say.
    shown = ((wanted & begun)[usable].sum(axis=0) > 0) | (begun[usable].sum(axis=0) == 0)
    if is_staggered := len(np.unique((~begun)[usable & treated].sum(axis=1))) > 1:
        shown = np.maximum.accumulate(shown[::-1])[::-1]
    kept = wanted & usable[:, None] & shown
    ended = ~kept & usable[:, None]
    # Nor has one in which none of them was seen, and as a gap it would rule out every blend. One series keeps its gaps.
    is_blank = ~seen[usable & (treated | is_staggered)].any(axis=0) & (usable.sum() > 1)
    if (kept & seen & begun).any():
        shown, kept = shown & ~is_blank, kept & ~is_blank
    if not kept.all():
        rows, after = kept[records.cells], int(ended[records.cells].sum())
        unmatched = int((~rows & usable[records.unit]).sum()) - after
        reasons = {"a period after the treatment ended": after, "a period without the treated": unmatched}
        left_out = {**about.left_out, **{reason: count for reason, count in reasons.items() if count}}
        about = replace(about, rows=about.rows[rows], left_out=left_out)

    def cut(cells: Floats) -> Floats:
        return cells if usable.all() and shown.all() else cells[usable][:, shown]

    panel = Panel(
        about,
        records.units[usable],
        records.periods[shown],
        cut(np.where(kept, records.outcome, np.nan)),
        cut(records.denominators * kept),
        (~begun & shown).sum(axis=1)[usable],
        _covariates(records, usable, shown),
        pd.factorize(records.clusters[usable])[0],
        records=records,
        is_proportional=records.is_proportional,
    )
    return _by_cluster(panel, records.cluster_names[pd.unique(records.clusters[usable])])


def _without(records: Records, treated: Flags, usable: Flags) -> Rows:
    about, early = records.about, f"There is no period before the treatment for {listed(records.units[~usable])}"
    if not treated.any():
        raise Refusal(f"No row with “{about.question.treatment}” has all that is needed.", "Check its columns.")
    if not (treated & usable).any():
        marks = f"If “{about.question.treatment}” only marks who got it in the end, say when it began (“start”)."
        raise Refusal(f"{early}, so no change can be measured.", f"Add earlier periods. {marks}")
    if usable.all():
        return about
    notice = Notice("no_before", f"{early}, so the answer leaves them out. Add earlier periods to include them.")
    left_out = {**about.left_out, "no period before the treatment": int((~usable[records.unit]).sum())}
    return replace(about, notices=(*about.notices, notice), left_out=left_out)


def _covariates(records: Records, usable: Flags, shown: Flags) -> Floats:
    """As first seen in each unit. For one series, in each period."""
    grids = [records.grid(column)[usable] for column in records.covariates.T]
    if usable.sum() == 1:
        return np.nan_to_num(np.array([grid[0, shown] for grid in grids]).reshape(len(grids), shown.sum()).T)
    first = np.arange(usable.sum()), (records.denominators[usable] > 0).argmax(axis=1)
    return np.array([grid[first] for grid in grids]).reshape(len(grids), usable.sum()).T


def _by_cluster(panel: Panel, names: np.ndarray) -> Panel:
    """Where a few whole clusters got it, they become the units, so that the placebos are whole clusters too."""
    clusters, firsts = panel.clusters, np.unique(panel.clusters, return_index=True)[1]
    is_whole = len(firsts) < len(clusters) and (panel.start == panel.start[firsts][clusters]).all()
    if not is_whole or panel.covariates.size or panel.treated[firsts].sum() >= FEW_TREATED:
        return panel
    # With under two clusters to compare with, only a forecast could answer.
    can_forecast = len(panel.starts) == 1 and panel.starts[0] >= LEAST_BEFORE
    if (panel.start[firsts] > panel.starts[0]).sum() < 2 and not can_forecast:
        return panel
    sizes = group_sums(panel.denominators, clusters)
    outcome = np.where(sizes > 0, _pooled(np.nan_to_num(panel.outcome), panel.denominators, clusters), np.nan)
    text = f"The {counted(len(clusters), 'unit')} are pooled by “{panel.question.cluster}”, which makes {len(names):,}."
    # Where the data chose the clusters, a notice has said so.
    said = (Notice("level", text, serious=False),) * bool(panel.question.cluster)
    about = replace(panel.about, notices=(*panel.about.notices, *said))
    grids: dict[str, Any] = {"outcome": outcome, "denominators": sizes, "covariates": panel.covariates[firsts]}
    return replace(panel, about=about, units=names, start=panel.start[firsts], clusters=np.arange(len(names)), **grids)


def _pooled(outcome: Floats, weights: Floats, clusters: Ints) -> Floats:
    """Each cluster's mean. Its units' own levels are taken out, so that one that is missing moves nothing."""
    levels, sizes = np.zeros((len(outcome), 1)), np.maximum(group_sums(weights, clusters), 1e-300)
    for _ in range(100):
        means = group_sums((outcome - levels) * weights, clusters) / sizes
        old, own = levels, ((outcome - means[clusters]) * weights).sum(axis=1) / weights.sum(axis=1)
        levels = (own - group_means(own, clusters, weights.sum(axis=1))[clusters])[:, None]
        if np.allclose(old, levels, atol=0):
            break
    return means
