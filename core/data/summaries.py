"""Sums up the several rows of one unit in a single row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted, listed, quoted
from core.data.account import Remark
from core.data.edits import with_column, with_rows
from core.data.kinds import as_numbers, values_of
from core.data.options import Kind, OneRowEach, Summary, SummingUp
from core.data.periods import times_of
from core.data.table import Table

SUMMARIES: dict[Summary, str] = {
    "mean": "average",
    "sum": "sum",
    "first": "first value",
    "last": "last value",
    "min": "smallest value",
    "max": "largest value",
}
# The code of the remark on numbers that were added up although all of a unit's rows agree on them.
SAME_IN_EACH_ROW = "summed"


def one_row_each(table: Table, step: OneRowEach, wanted: Mapping[str, Kind]) -> Table:
    units = pd.factorize(table.use([step.unit, *step.summaries])[step.unit])[0]
    if (units < 0).all():
        raise Refusal(f"{quoted(step.unit)} is empty.", "Choose the column that says whose row it is.")
    single, used = summarised(table, step.unit, units, step, step.numbers, step.summaries, wanted)
    text = f"{counted(int((units >= 0).sum()), 'row')} became {len(single.frame):,}, one for each {quoted(step.unit)}."
    single = single.noting(Remark(text + used, left_out=False))
    if nameless := int((units < 0).sum()):
        text = f"Left out for having no {quoted(step.unit)}: {counted(nameless, 'row')}. Fill it in to keep them."
        single = single.noting(Remark(text, "warning", code="missing"))
    return single


def summarised(
    table: Table,
    key: str,
    units: Ints,
    step: SummingUp,
    usual: Summary,
    chosen: Mapping[str, Summary],
    wanted: Mapping[str, Kind],
) -> tuple[Table, str]:
    """One row for each unit, numbered as its first row was, and a sentence on the columns that had to be summed up."""
    if step.count in table.kinds:
        raise Refusal(f"There is already a column called {quoted(step.count)}.", "Give the count another name.")
    frame, units = table.frame[units >= 0], units[units >= 0]
    index = frame.index[np.unique(units, return_index=True)[1]]
    if step.order_by is not None:
        order = _order(table.use([step.order_by])[step.order_by].loc[frame.index])
        frame, units = frame.iloc[order], units[order]
    ends = _ends(units, None if step.order_by is None else frame[step.order_by])
    columns, same = {}, []
    summed_up: dict[Summary, list[str]] = {}
    for name in table.kinds:
        column, summary = frame[name], chosen.get(name)
        first = column.groupby(units).first()
        varies = (column.notna().to_numpy() & (column.to_numpy() != first.to_numpy()[units])).any()
        if summary is None and name != key:
            summary = _usual(column, usual, varies, wanted.get(name))
            if summary == "sum" and not varies and first.nunique() > 1 and column.count() > first.count():
                same.append(name)
        if summary in ends:
            columns[name] = values_of(column.iloc[ends[summary]])
            summary = summary if varies or first.count() > pd.notna(columns[name]).sum() else None
        elif summary == "sum" or (varies and summary):
            columns[name] = values_of(_summary(column, units, summary))
        else:
            columns[name], summary = values_of(first), "first" if varies else None
        if summary:
            summed_up.setdefault(summary, []).append(name)
    if step.order_by is None and not step.in_file_order and {usual, *chosen.values()} & ends.keys() and summed_up:
        _check_order(frame, units, key, [name for name, doubt in table.doubts.items() if doubt.key == "dates"])
    single = with_rows(table, pd.DataFrame(columns, index=index), wanted)
    if step.count is not None:
        single = with_column(single, step.count, np.bincount(units).astype(float), wanted.get(step.count, "number"))
    if same:
        text = f"Added up, though all the rows of one {quoted(key)} agree there: {listed(same)}."
        single = single.noting(Remark(text, "note", tuple(same), SAME_IN_EACH_ROW, left_out=False))
    how = "; ".join(f"the {SUMMARIES[summary]} of {listed(names)}" for summary, names in summed_up.items())
    by = f", in the order of {quoted(step.order_by)}" if step.order_by and summed_up.keys() & ends.keys() else ""
    return single, f" Each has {how}{by}." if how else ""


def is_numeric(column: pd.Series) -> bool:
    return (column.cat.categories if column.dtype == "category" else column).dtype.kind in "iuf"


def _order(column: pd.Series) -> Ints:
    """Earliest first, and rows without a time last."""
    return np.argsort(times_of(column), kind="stable")


def _ends(units: Ints, times: pd.Series | None) -> dict[Summary, Ints]:
    """Each unit's first and last row. A row without a time is neither, unless the unit has no other."""
    rows = pd.Series(np.arange(len(units)))
    first = rows.groupby(units).first()
    last = (rows if times is None else rows.where(times.notna().to_numpy())).groupby(units).last()
    return {"first": first.to_numpy(), "last": last.fillna(first).to_numpy(int)}


def _check_order(frame: pd.DataFrame, units: Ints, key: str, unread: list[str]) -> None:
    """The file's order will do unless it has dates, and follows none of them. `unread` dates read two ways."""
    dates = [str(name) for name, column in frame.items() if column.dtype.kind == "M"]
    groups = {name: frame[name].groupby(units) for name in dates}
    moving = [name for name in dates if (groups[name].min() < groups[name].max()).any()]
    if (orders := moving + unread) and all((frame[name] < groups[name].cummax()).any() for name in moving):
        are_not = "may not be" if unread else "are not"
        raise Unsettled(
            f"The rows of one {quoted(key)} {are_not} in the order of {listed(orders, last='or')}.",
            "Which row comes first, and which last?",
            [
                *(Reply(f"By {quoted(name)}", {"order_by": name}) for name in orders),
                Reply("As in the file", {"in_file_order": True}),
            ],
        )


def _usual(column: pd.Series, summary: Summary, varies: bool, wanted: Kind | None) -> Summary | None:
    """None for a label, which has no average, and for a 0 or 1 that describes the unit as a whole."""
    if summary in ("first", "last") or column.dtype.kind == "f":
        return summary
    if column.dtype.kind == "M":
        return summary if summary in ("min", "max") else None
    if column.dtype != "category" or not column.cat.ordered or len(column.cat.categories) != 2:
        return None
    if wanted is not None or not is_numeric(column):
        return "max"
    return summary if varies or column.cat.categories.tolist() != [0, 1] else None


def _summary(column: pd.Series, units: Ints, summary: Summary) -> pd.Series:
    ranked = column.dtype.kind in "fM" or (column.dtype == "category" and column.cat.ordered)
    if summary in ("mean", "sum") or not ranked:
        if (numbers := as_numbers(values_of(column))) is None:
            raise Refusal(f"{quoted(column.name)} has no {SUMMARIES[summary]}.", "Take its first or last value.")
        column = pd.Series(numbers)
    groups = column.groupby(units)
    return groups.sum(min_count=1) if summary == "sum" else getattr(groups, summary)()
