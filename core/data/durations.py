"""The days between two dates, of which the second may not have come yet."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from core.base.refusal import Refusal
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import counted, quoted
from core.data.account import Remark
from core.data.dates import date_text, has_times, span_of
from core.data.edits import with_column
from core.data.expression import name_in_formula, replacing
from core.data.kinds import days_of, values_of
from core.data.lineage import inputs_of
from core.data.options import DaysBetween, Derive, Kind
from core.data.table import Table


def days_between(table: Table, step: DaysBetween, wanted: Mapping[str, Kind]) -> Table:
    for name in (step.start, step.end):
        if table.kinds[name] != "date":
            raise Refusal(f"{quoted(name)} is not read as dates.", "Set its kind to date, or choose another column.")
    starts, ends = values_of(table.frame[step.start]), values_of(table.frame[step.end])
    still_open, remarks = np.isnat(ends) & ~np.isnat(starts), []
    rows = counted(int(still_open.sum()), "row")
    if step.until is not None:
        until = _last_moment(step.until, has_times(starts) or has_times(ends))
        if late := int((starts[still_open] > until).sum()):
            cause = f"{quoted(step.start)} is after {date_text(until)} in {counted(late, 'row')} without an end."
            raise Refusal(cause, "Count up to the day on which the data were taken (“until”).")
        ends = np.where(still_open, until, ends)
        remarks.append(Remark(f"Counted until {date_text(until)}: {rows} without {quoted(step.end)}.", left_out=False))
    elif still_open.any():
        text = (
            f"{quoted(step.name)} has a gap in {rows} without {quoted(step.end)}. If those have not ended yet, "
            "say up to which day to count (“until”)."
        )
        remarks.append(Remark(text, "note", (step.name,), left_out=False))
    days = days_of(ends) - days_of(starts)
    if backwards := int((days < 0).sum()):
        text = f"{quoted(step.name)} is negative in {counted(backwards, 'row')}: {quoted(step.end)} comes first there."
        remarks.append(Remark(text, "note", (step.name,), left_out=False))
    return with_column(table, step.name, days, wanted.get(step.name, "number"), [step.start, step.end]).noting(*remarks)


def _last_moment(until: str, timed: bool) -> np.datetime64:
    if (span := span_of(until)) is None:
        raise Refusal(f"{quoted(until)} is not a date, or reads two ways.", "Write it like 2025-12-31.")
    first, after = span
    return max(first, after - np.timedelta64(1, "s" if timed else "D"))


def open_ends(before: Table, after: Table, step: DaysBetween | Derive, position: int) -> Unsettled | None:
    """The question for a step that makes a time followed from two dates, and has none where the later is blank."""
    dates = before.frame[[name for name in dict.fromkeys(inputs_of(step)) if before.kinds[name] == "date"]]
    if len(dates.columns) != 2:
        return None
    start, end = map(str, dates)
    if isinstance(step, Derive) and (dates[start] > dates[end]).sum() > (dates[start] < dates[end]).sum():
        start, end = end, start
    if not (count := int((dates[start].notna() & dates[end].isna() & after.frame[step.name].isna()).sum())):
        return None
    latest = pd.Timestamp(dates.max().max())
    day, blank = latest.date().isoformat(), f"{name_in_formula(end)} == blank"
    if isinstance(step, DaysBetween):
        keys = {"until": day}
    else:
        keys = {"formula": replacing(step.formula, end, f'("{day}" if {blank} else {name_in_formula(end)})')}
    return Unsettled(
        f"{quoted(end)} is blank in {counted(count, 'row')}, so {quoted(step.name)} is too. Leaving out those who are "
        "still there would make the risk too high.",
        "Until when were they followed?",
        [
            Reply(f"Until {date_text(latest.to_datetime64())}, the last date there", {"prepare": {position: keys}}),
            Reply("Leave them out", {"prepare": Inserted(position, {"step": "filter", "keep": f"not {blank}"})}),
        ],
    )
