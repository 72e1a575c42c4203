"""Rows that each have their own moment, such as orders, gathered into days, weeks or months.

The rules are ours, and `tests/designs/test_timestamps.py` holds them.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted, listed
from core.data.account import Remark
from core.data.periods import MOST_PERIODS, are_moments, times_of
from core.data.table import Table
from core.estimate.recode import recode_outcome
from core.question.assignments.designs import OverTime
from core.question.question import Question

MOST_CELLS = 10_000_000
_FREQUENCIES = {"day": "D", "week": "W", "month": "M"}
# The likely period is the shortest in which a unit has so many rows.
_ENOUGH_ROWS = 10
# Records that lack so many of a period's usual rows, at its beginning or its end, do not cover it.
_LACKING_ROWS = 5
# A unit was not there yet if chance would leave it so long without a first row less often than this.
_NOT_THERE_YET = 1e-4
# Of the changes in the treatment. The totals beside them are then too high by at most about this share.
_MOST_UNSURE = 0.05


def in_periods(table: Table, question: Question, units: int) -> tuple[Table, Ints, np.ndarray]:
    """The table with each time as the first day of any `period` named. Also each row's code, and the periods."""
    design = OverTime.read(question)
    time = str(design.time)
    if design.period:
        frame = table.frame.assign(**{time: _spans(table, design).start_time})
        table = replace(table, frame=frame, kinds={**table.kinds, time: "date"})
    period, periods = pd.factorize(times_of(table.use([time])[time]), sort=True)
    if not design.period and are_moments(periods):
        raise _which_period(question, periods, len(period) / max(units, 1))
    _check_size(units, len(periods))
    return table, period, periods


def last_moments(firsts: pd.Series, period: str) -> pd.Series:
    return firsts.dt.to_period(_FREQUENCIES[period]).dt.end_time


def _spans(table: Table, design: OverTime) -> pd.PeriodIndex:
    time = str(design.time)
    if (times := times_of(table.use([time])[time])).dtype.kind != "M":
        cause = f"“{time}” holds no dates, so it has no {design.period}s."
        raise Refusal(cause, "Set its kind to date, or take its periods as they are (“period”).")
    return pd.DatetimeIndex(times).to_period(_FREQUENCIES[str(design.period)])


def _check_size(units: int, periods: int) -> None:
    if periods > MOST_PERIODS or periods * units > MOST_CELLS:
        cause = f"{counted(units, 'unit')} by {periods:,} periods is more than a panel can hold"
        raise Refusal(f"{cause} ({MOST_PERIODS:,} periods, {MOST_CELLS:,} cells).", "Use longer periods (“period”).")


def _obstacle_to_totals(question: Question) -> Refusal | None:
    remedy = "Ask about the average row (“summed”)."
    if question.weights:
        return Refusal("A total for each period takes no weights.", f"Remove them. Or {remedy.lower()}")
    if question.measure.has_total is False:
        return Refusal(f"“{question.outcome}” does not add up, so it has no total for each period.", remedy)
    return None


def _which_period(question: Question, moments: np.ndarray, rows_per_unit: float) -> Unsettled:
    ends = pd.DatetimeIndex(moments[[0, -1]])
    counts = {name: int(np.ptp(ends.to_period(it).asi8)) + 1 for name, it in _FREQUENCIES.items()}
    names = [name for name, count in counts.items() if 6 <= count <= MOST_PERIODS] or ["day"]
    names.sort(key=lambda name: max(counts[name], rows_per_unit / _ENOUGH_ROWS))
    ways: dict[str, dict[str, bool]] = {"Total per {}": {"summed": True}, "Average row, by {}": {"summed": False}}
    how = ", and in total or per row"
    if question.measure.per or _obstacle_to_totals(question):
        ways, how = {"By {}": {}}, ""
    return Unsettled(
        f"“{question.assignment.along}” holds {len(moments):,} different moments, and no periods to compare.",
        f"By which periods should “{question.outcome}” be compared{how}?",
        [
            Reply(way.format(name), {"question": {"period": name, **keys}})
            for name in names
            for way, keys in ways.items()
        ],
    )


def summed(table: Table, question: Question, unit: Ints, treatment: Floats) -> tuple[Table, Ints, Floats]:
    """One row for each unit and period, with the outcome's total, and with its unit and its treatment.

    A period without rows has a total of 0. It takes all else from the unit's row before, or from its first.
    """
    if obstacle := _obstacle_to_totals(question):
        raise obstacle
    design, name = OverTime.read(question), question.outcome
    spans, amounts = _spans(table, design), recode_outcome(table.use([name])[name], table.kinds[name])[0]
    if not len(rows := np.flatnonzero(spans.notna() & (unit >= 0) & ~np.isnan(treatment + amounts))):
        raise Refusal(f"No row has all of {listed([*design.columns, *design.ends])}.", "Check those columns.")
    spans, earliest = spans[rows], spans[rows].min()
    period = spans.asi8 - earliest.ordinal
    shape = int(unit.max()) + 1, int(period.max()) + 1
    _check_size(*shape)
    cell = unit[rows] * shape[1] + period
    _check_covariates(table.use(design.covariates).iloc[rows], cell, design)
    counts, totals, given = (
        np.bincount(cell, it, shape[0] * shape[1]).reshape(shape).astype(float)
        for it in (None, amounts[rows], treatment[rows])
    )
    firsts = np.full(counts.size, np.nan)
    firsts[cell[::-1]] = rows[::-1]
    schedule, is_known = _schedule(given, counts, np.isin(treatment[rows], (0, 1)).all(), design)
    is_whole, is_there = _whole(times_of(table.frame[design.time])[rows], spans, shape[1]), _there(counts)
    kept = np.nonzero(is_known & is_whole & is_there)
    frame = table.frame.iloc[_from_neighbours(firsts.reshape(shape))[0][kept].astype(np.int64)]
    dates = pd.period_range(earliest, periods=shape[1]).start_time[kept[1]]
    partial = counted(int((~is_whole).sum()), str(design.period))
    lost = {
        f"{counted(len(unit) - len(rows), 'row')} with a blank": len(unit) > len(rows),
        f"{partial} that the records cover only in part": not is_whole.all(),
        f"the time before the first row of {counted(int((~is_there[:, 0]).sum()), 'latecomer')}": not is_there.all(),
        "any without rows between a treated and an untreated one": (
            ~is_known & counts.any(axis=1, keepdims=True)
        ).any(),
    }
    text = f"“{name}” is added up for each {f'“{design.unit}” and ' * bool(design.unit)}{design.period}."
    if empty := int((counts[kept] == 0).sum()):
        text += f" Those without rows, {empty:,} in all, count as 0."
    text += f" Left out: {'; '.join(it for it, applies in lost.items() if applies)}." * any(lost.values())
    remark = Remark(text, "warning" if len(unit) > len(rows) else "note", code="many_rows", left_out=False)
    frame = frame.assign(**{str(design.time): dates, name: totals[kept]})
    kinds = {**table.kinds, name: "number", str(design.time): "date"}
    return replace(table, frame=frame, kinds=kinds).noting(remark), kept[0], schedule[kept]


def _schedule(given: Floats, counts: Floats, is_flag: bool | np.bool_, design: OverTime) -> tuple[Floats, Flags]:
    """Each cell's treatment, and whether it is known. Only rows say when it changed, and an empty cell has none."""
    ever = given.any(axis=1)
    pooled = given[ever].sum(axis=0) / np.where(counts[ever].any(axis=0), counts[ever].sum(axis=0), np.nan)
    is_mixed = (pooled > 0) & (pooled < 1)
    cells = given / np.where(counts, counts, np.nan)
    if is_flag and (pooled == 1).any() and not (is_mixed[1:] & is_mixed[:-1]).any():
        # The treated change together, so each other's rows say when.
        cells[ever] = pooled
    before, after = _from_neighbours(cells)
    is_unsure = np.abs(before - after) > 0
    # Leaving them out keeps only the periods that had rows, so the totals beside a change would be too high.
    changes, unsure = (np.abs(np.diff(before)) > 0).sum(), (is_unsure[:, 1:] & ~is_unsure[:, :-1]).sum()
    if ever.sum() > 1 and unsure > _MOST_UNSURE * changes:
        cause = f"“{design.treatment}” often changes in a {design.period} without rows, so it is not known in which."
        raise Refusal(cause, "Use longer periods (“period”), or ask about the average row (“summed”).")
    return before, before == after


def _check_covariates(columns: pd.DataFrame, cell: Ints, design: OverTime) -> None:
    if varying := [name for name, column in columns.items() if column.groupby(cell).nunique().max() > 1]:
        cause = f"The rows of one {design.period} differ in {listed(varying)}, so their total has no such value."
        raise Refusal(cause, "Do not adjust for that, or ask about the average row (“summed”).")


def _from_neighbours(cells: Floats) -> tuple[Floats, Floats]:
    """Each gap filled from the period before, and from the period after. At either edge, from the only one."""
    frame = pd.DataFrame(cells.T)
    return frame.ffill().bfill().to_numpy().T, frame.bfill().ffill().to_numpy().T


def _whole(times: np.ndarray, spans: pd.PeriodIndex, count: int) -> Flags:
    """The first and the last period would look poor if the records began or ended partway through them."""
    begins, ends = (np.asarray(it, times.dtype) for it in (spans.start_time, (spans + 1).start_time))
    is_whole = np.ones(count, bool)
    for edge, inside in ((0, times - begins), (-1, ends - times)):
        outermost = inside[times.argmax() if edge else times.argmin()]
        is_whole[edge] = (inside < outermost).sum() < max(_LACKING_ROWS * count, len(times) / 100)
    return is_whole


def _there(counts: Floats) -> Flags:
    """Whether each unit existed yet. One whose rows stop stays, as that may be the treatment's doing."""
    first, periods = (counts > 0).argmax(axis=1), counts.shape[1]
    is_late = (first > 2) & ((1 - first / periods) ** counts.sum(axis=1) < _NOT_THERE_YET)
    return np.arange(periods) >= (first * is_late)[:, None]
