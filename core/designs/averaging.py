"""Other averages of the treated cells, and effects by cohort and by subgroup.

The averages are the "group" and "dynamic" aggregations of Callaway and Sant'Anna (2021), and the tests hold them to
`diff-diff`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal
from core.base.words import listed
from core.data.labels import label_of
from core.data.periods import period_text
from core.data.table import Table
from core.designs.att import levels
from core.designs.layout import Panel, Records
from core.estimate.event_study import EventStudy
from core.estimate.method import Finding

MOST_SUBGROUPS = 20


@dataclass(frozen=True)
class Focus:
    """The treated units that an effect is averaged over."""

    units: Flags
    # Whether a unit counts once, however many periods it was treated for.
    is_by_unit: bool = False

    def weighed(self, weights: Floats, start: int) -> Floats:
        """Of the cells of units that share a start."""
        periods = np.count_nonzero(weights[:, start:], axis=1)[:, None]
        return weights / np.maximum(periods, 1) if self.is_by_unit else weights


# An event study of those units, and their outcome at each event time.
Focused = Callable[[Focus], tuple[EventStudy, Floats]]


def as_asked(finding: Finding, panel: Panel, actual: Floats, focused: Focused) -> Finding:
    """From the average over all treated cells to the one that the study asks for, with its parts."""
    asked, design = panel.about.refinements, finding.design
    assert design and design.event_study

    def evened(study: EventStudy) -> EventStudy:
        is_even = (study.since >= 0) & (asked.average == "event_times")
        return replace(study, weights=np.where(is_even, 1, study.weights))

    def table(label: str, groups: Iterator[tuple[str, Flags]]) -> pd.DataFrame:
        rows = []
        for name, units in groups:
            # The last to start may have nobody left to compare with.
            with suppress(Refusal):
                it = evened(focused(Focus(units, asked.average == "units"))[0]).att.interval()
                rows.append((name, int(units.sum()), it.value, it.se, it.low, it.high))
        return pd.DataFrame(rows, columns=[label, "units", "effect", "se", "low", "high"])

    if asked.average:
        study, actual = (
            focused(Focus(panel.treated, True)) if asked.average == "units" else (design.event_study, actual)
        )
        study = evened(study)
        means = levels(study.att, float(np.average(actual, weights=study.treated_weights)))
        # Such an average, times the treated cells, is not their total.
        finding = replace(finding, effect=study.att, means=means)
        design = replace(design, event_study=study, treated_weight=None)
    if asked.by_cohort:
        design = replace(design, by_cohort=table("start", _cohorts(panel)))
    if panel.subgroups is not None:
        design = replace(design, by_subgroup=table("subgroup", _subgroups(panel, panel.subgroups)))
    return replace(finding, design=design)


def _cohorts(panel: Panel) -> Iterator[tuple[str, Flags]]:
    periods = pd.Index(panel.periods).tolist()
    return ((period_text(periods[start]), panel.start == start) for start in panel.starts)


def _subgroups(panel: Panel, subgroups: np.ndarray) -> Iterator[tuple[str, Flags]]:
    return ((str(name), panel.treated & (subgroups == name)) for name in np.unique(subgroups[panel.treated]))


def with_subgroups(layout: Panel | Records, table: Table) -> Panel | Records:
    """Gives each treated unit its value of the column that the study names."""
    name = layout.about.refinements.subgroup
    if name is None or not isinstance(layout, Panel) or (records := layout.records) is None:
        return layout
    is_pooled = len(records.cluster_names) < len(records.units) and len(layout.units) == layout.clusters.max() + 1
    owners = records.cluster_names[records.clusters] if is_pooled else records.units
    column = table.use([name])[name].loc[records.about.rows]
    values = pd.Series(column.to_numpy(), owners[records.unit]).dropna()
    values = values[values.index.isin(layout.treated_units)].groupby(level=0)
    if len(mixed := values.nunique().loc[lambda counts: counts > 1]):
        cause = f"“{name}” has several values for {listed(mixed.index)}, so it does not sort the units into subgroups."
        raise Refusal(cause, "Choose a column that has one value for each unit (“subgroup”).")
    labels = values.first().astype(object).map(label_of).reindex(layout.units).fillna("(blank)").to_numpy(str)
    if (count := len(np.unique(labels[layout.treated]))) > MOST_SUBGROUPS:
        cause = f"“{name}” has {count:,} values among the treated, and at most {MOST_SUBGROUPS} subgroups are shown."
        raise Refusal(cause, "Cut or merge it.")
    return replace(layout, subgroups=labels)
