"""Periods as people write them, and the preparation that stacks them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from core.base.arrays import Flags
from core.base.refusal import Refusal
from core.base.words import counted, listed, quoted
from core.data.account import Remark
from core.data.cells import value_text
from core.data.dates import month_of, parse_dates
from core.data.edits import with_column, with_rows
from core.data.kinds import as_numbers, values_of
from core.data.options import Kind, WideToLong
from core.data.table import Table

MOST_PERIODS = 4000
_SHORT_MONTH = re.compile(r"([^\W\d]{3,9})[-'](\d\d)")
_STAGES = {"before": 0, "pre": 0, "baseline": 0, "after": 1, "post": 1}
_COUNTED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)")


def read_periods(labels: Sequence[str]) -> np.ndarray | None:
    """Dates, or numbers for labels such as “2019”, “week 3” and “May”. None unless all read one way."""
    if _are_months(labels):
        return _running_months(labels)
    numbered = [found for label in labels if (found := _COUNTED.fullmatch(label.strip()))]
    words = {found[1].casefold() for found in numbered}
    alike = len(numbered) == len(labels) and len(words) == 1
    numbers = np.array([float(found[2]) for found in numbered]) if alike else None
    if alike and words == {""}:
        return numbers
    ways = parse_dates(pa.array([_as_date(label.strip()) for label in labels], pa.string()))
    whole = [dates for dates in (ways.first, ways.second) if not np.isnat(dates).any()]
    if len(whole) == 2 and (whole[0] != whole[1]).any():
        # 1/2/2024, 1/3/2024 and so on are the firsts of months, if they are so under one reading.
        whole = [dates for dates in whole if len(dates) > 2 and (dates == dates.astype("datetime64[M]")).all()]
    return whole[0] if whole else numbers


def may_be_period(label: str) -> bool:
    return bool(re.search(r"\d", label) or month_of(label))


def _are_months(labels: Sequence[str]) -> bool:
    return all(map(month_of, labels))


def _running_months(labels: Sequence[str]) -> np.ndarray | None:
    """Only their order tells where the year turns: a January after December is 13. None if they are out of order."""
    months = np.array([month_of(label) for label in labels], float)
    for way in (1, -1):
        steps = np.diff(months[::way]) % 12
        if len(months) and steps.sum() < 12 and ((steps > 0) & (steps <= 6)).all():
            return (months[::way][0] + np.append(0, np.cumsum(steps)))[::way]
    return None


def _as_date(label: str) -> str:
    return f"1 {found[1]} {found[2]}" if (found := _SHORT_MONTH.fullmatch(label)) else label


def times_of(column: pd.Series) -> np.ndarray:
    """Each row's time, as dates or numbers."""
    values = values_of(column)
    if values.dtype.kind == "M":
        return values
    if (numbers := as_numbers(values)) is not None:
        return numbers
    labels = pd.Categorical(values)
    if not labels.ordered and _are_months([str(label) for label in labels.categories]):
        labels = labels.set_categories(column.dropna().unique().tolist())
    if (periods := read_periods([str(label) for label in labels.categories])) is not None:
        return np.asarray(pd.api.extensions.take(periods, labels.codes, allow_fill=True))
    if len(stages := [_STAGES.get(str(label).casefold()) for label in labels.categories]) == 2 and {*stages} == {0, 1}:
        return np.asarray(pd.api.extensions.take(np.array(stages, float), labels.codes, allow_fill=True))
    if labels.ordered:
        return np.where(labels.codes < 0, np.nan, labels.codes + 1.0)
    raise Refusal(
        f"The order in time of {quoted(column.name)} is unclear: it holds {listed(labels.categories, 4)}.",
        "Use dates or numbers, or rank its levels under Prepare on the Data page.",
    )


def wide_to_long(table: Table, step: WideToLong, wanted: Mapping[str, Kind]) -> Table:
    wide = [name for name in table.kinds if name not in step.keep and table.kinds[name] != "ignore"]
    if len({step.time, step.value, *step.keep}) < len(step.keep) + 2:
        raise Refusal("The new columns need names that no other column has.", "Choose other names.")
    if len(wide) < 2 or (periods := read_periods(wide)) is None:
        raise _not_periods(wide)
    cells = {name: as_numbers(values_of(column)) for name, column in table.use(wide).items()}
    if worded := [name for name, numbers in cells.items() if numbers is None and table.frame[name].notna().any()]:
        raise Refusal(f"There are words among the figures of {listed(worded)}.", "Read those columns as numbers.")
    rows = len(table.frame)
    values = np.column_stack([np.full(rows, np.nan) if numbers is None else numbers for numbers in cells.values()])
    frame = table.frame[list(step.keep)].iloc[np.repeat(np.arange(rows), len(wide))].reset_index(drop=True)
    long = with_rows(replace(table, kinds={name: table.kinds[name] for name in step.keep}), frame, wanted)
    times = pd.Categorical(wide, np.array(wide)[periods.argsort()], ordered=True) if _are_months(wide) else periods
    long = with_column(long, step.time, times[np.tile(np.arange(len(wide)), rows)], wanted.get(step.time))
    long = with_column(long, step.value, values.ravel(), wanted.get(step.value), wide)
    text = f"{counted(rows, 'row')} by {counted(len(wide), 'period')} became {counted(len(frame), 'row')}."
    return long.noting(Remark(text, left_out=False))


def _not_periods(names: Sequence[str]) -> Refusal:
    if len(names) > 1 and _are_months([name.partition(" (")[0] for name in names]):
        cause = f"The months {listed(names)} have no year, and do not run in order through twelve months or fewer."
        return Refusal(cause, "Add the year to their names, as in Jan 2024.")
    odd = [name for name in names if not may_be_period(name)] or names
    return Refusal(
        f"The columns to be stacked must be two or more periods, and {listed(odd) or 'none'} cannot be read so.",
        "Keep the columns that describe a unit, and name the others like 2024-01, Jan 2024, 2024 Q1 or week 1.",
    )


def period_text(value: object) -> str:
    return value_text(value).removesuffix(" 00:00:00")


def are_moments(times: np.ndarray) -> bool:
    """Whether these distinct times, in order, are when things happened, such as orders, rather than periods."""
    if times.dtype.kind != "M" or len(times) < 2:
        return False
    days = times.astype("datetime64[D]")
    if len(times) < 1.5 * len(np.unique(days)):
        return False
    is_regular = np.unique(np.diff(times), return_counts=True)[1].max() > len(times) / 2
    return len(times) > MOST_PERIODS or (not is_regular and len(np.unique(times - days)) > 24)


def periods_of(column: pd.Series) -> list[str]:
    """The column's periods as it writes them, earliest first. Of moments, their days."""
    codes, times = pd.factorize(times_of(column), sort=True)
    if are_moments(times):
        return [str(day) for day in np.unique(times.astype("datetime64[D]"))]
    found, firsts = np.unique(codes, return_index=True)
    return [period_text(value) for value in column.iloc[firsts[found >= 0]].tolist()]


def from_then_on(column: pd.Series, first: int | float | str) -> tuple[Flags, Flags]:
    """The rows in that period or a later one, and the rows that have no period."""
    times = times_of(column)
    return times >= time_named(column, times, first), pd.isna(times)


def time_named(column: pd.Series, times: np.ndarray, name: int | float | str) -> Any:
    """The period of that name, on the scale of the column's `times`."""
    if isinstance(column.dtype, pd.CategoricalDtype) and (named := (column == name).to_numpy()).any():
        return times[named][0]
    time = read_periods([str(name)])
    if time is None or (time.dtype.kind == "M") != (times.dtype.kind == "M"):
        example = "a date, such as 2024-03-01" if times.dtype.kind == "M" else "a number"
        example += ", or set the column’s kind to date" if time is not None and time.dtype.kind == "M" else ""
        raise Refusal(f"{quoted(name)} is not a time like those in {quoted(column.name)}.", f"Give {example}.")
    return time[0] + 12 if month_of(str(name)) and time[0] < np.nanmin(times) else time[0]
