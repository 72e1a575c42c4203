"""Whether the treatment went to whole groups of units, such as regions, whose units rise and fall together.

Errors belong at the level of assignment (Abadie, Athey, Imbens and Wooldridge, 2023). Finding that level by analysis
of variance is ours, and `benchmarks/rollouts.py` holds it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.data.labels import label_of
from core.data.table import Table
from core.designs.layout import Records
from core.designs.scale import unit_sizes
from core.designs.shocks import ALARM
from core.numerics.groups import group_means, group_sums


def at_its_level(records: Records, table: Table, rows: Flags) -> Records:
    """Clustered by the coarsest such column. `rows` flags those of the table that the records hold."""
    found = records
    for name, codes, names in sorted(_groupings(records, table, rows), key=lambda it: -len(it[2])):
        if _got_it_together(records, codes) and _move_together(found, codes):
            text = (
                f"The treatment goes by “{name}”, and units with the same one rise and fall together, so the interval "
                f"counts each “{name}” once. To count each unit, name its column as the cluster."
            )
            about = replace(records.about, notices=(*records.about.notices, Notice("level", text, serious=False)))
            found = replace(records, about=about, clusters=codes, cluster_names=names)
    return found


def _groupings(records: Records, table: Table, rows: Flags) -> Iterator[tuple[str, Ints, np.ndarray]]:
    """The columns with one value for each unit. A unit with a blank stands alone."""
    asked = records.question
    # Subgroups may well be the regions.
    named = set(asked.assignment.columns) - {records.about.refinements.subgroup}
    taken = {*asked.ends, *named, *asked.assignment.covariates, *asked.measure.parts, asked.weights}
    first = np.flatnonzero(rows)[records.unit == 0]
    # Of two columns that group alike, the one with names is tried first.
    for name in sorted(table.kinds, key=lambda name: table.kinds[name] == "number"):
        if name in taken or table.refusal_of(name) or table.frame[name].iloc[first].nunique() > 1:
            continue
        codes, levels = pd.factorize(table.frame[name][rows], sort=True)
        own = np.full(len(records.units), -1)
        own[records.unit[codes >= 0]] = codes[codes >= 0]
        if 3 <= len(levels) < (own >= 0).sum() and (own[records.unit] == codes)[codes >= 0].all():
            names = np.array([*map(label_of, levels.tolist()), *records.units[own < 0]])
            own[own < 0] = len(levels) + np.arange((own < 0).sum())
            yield name, own, names


def _got_it_together(records: Records, groups: Ints) -> bool:
    """The groups explain over half of how the units' treatments differ, beyond what any grouping would."""
    given = _centred(records.schedule)
    given -= given.mean(axis=1, keepdims=True)
    within, count = given - group_means(given, groups)[groups], groups.max() + 1
    has_company = (np.bincount(groups)[groups] > 1)[records.changes.any(axis=1)]
    is_alike = (within**2).sum() / (len(groups) - count) < (given**2).sum() / (len(groups) - 1) / 2
    return bool(is_alike and has_company.mean() > 0.5)


def _move_together(records: Records, groups: Ints) -> bool:
    """Whether the present clusters share shocks within these groups, from period to period or over the whole time."""
    from scipy.special import fdtrc

    outcome = records.outcome if records.is_dose else np.where(records.begun, np.nan, records.outcome)
    if records.is_proportional:
        outcome = outcome / unit_sizes(records.outcome, records.denominators * records.untreated)
    steps, clusters = np.diff(outcome), records.clusters
    seen = group_sums(1.0 * ~np.isnan(steps), clusters)
    steps, firsts = group_sums(_centred(steps), clusters) / np.maximum(seen, 1), np.unique(clusters, True)[1]
    if steps.shape[1] >= 4:
        # A group of noisy units shares no shock.
        steps /= np.sqrt((steps**2).sum(axis=1) / np.maximum((seen > 0).sum(axis=1), 1))[:, None] + 1e-300
    # Groups are compared only with others that start when they do: a drift of all the treated is no matter of level.
    cohorts = np.zeros(len(firsts), int) if records.is_dose else pd.factorize(records.begun.sum(axis=1)[firsts])[0]
    nested = pd.factorize(groups[firsts] * len(firsts) + cohorts)[0]

    def is_clear(values: Floats, known: Flags, share: float) -> bool:
        """Neighbouring steps share a period's noise, so each counts for a `share` of an independent one."""
        (wide, few), (narrow, many) = (_explained(values, known, it) for it in (cohorts, nested))
        freedom = many - few, known.sum() - many
        if min(freedom) < 1:
            return False
        ratio = (narrow - wide) / freedom[0] / max(((values**2).sum() - narrow) / freedom[1], 1e-12)
        return bool(ratio > 1.3 and fdtrc(share * freedom[0], share * freedom[1], ratio) < ALARM)

    whole = steps.sum(axis=1, keepdims=True), seen.sum(axis=1, keepdims=True) > 0
    return is_clear(steps, seen > 0, 2 / 3) or is_clear(*whole, 1)


def _explained(values: Floats, known: Flags, groups: Ints) -> tuple[float, int]:
    """The sum of squares of each group's mean in each column, and how many such means there are."""
    counts = group_sums(1.0 * known, groups)
    return float((group_sums(values, groups) ** 2 / np.maximum(counts, 1)).sum()), int(np.count_nonzero(counts))


def _centred(cells: Floats) -> Floats:
    """About each period's mean, with 0 for gaps."""
    return np.nan_to_num(cells - np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1))
