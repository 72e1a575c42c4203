"""Makes the column that says who had the treatment, and when."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from core.base.refusal import Refusal, suggestion
from core.base.words import counted, quoted
from core.data.account import Remark
from core.data.cells import value_text
from core.data.dates import has_times
from core.data.edits import with_column
from core.data.labels import label_key, level_finder
from core.data.options import Kind, Launch
from core.data.periods import period_text, time_named, times_of
from core.data.table import Table

_NEVER = ("never", "none", "no", "not yet", "na", "-")


def launch(table: Table, step: Launch, wanted: Mapping[str, Kind]) -> Table:
    column = table.frame[step.time]
    times, remarks = times_of(column), []
    if step.start is not None:
        treated = times >= time_named(column, times, step.start)
        if step.unit is not None:
            treated &= _among(table.frame[step.unit], step)
    else:
        starts = _starts(column, times, table.frame[step.starts])
        if step.unit is not None:
            starts = _for_whole_units(starts, table.frame[step.unit], step)
        treated, remarks = times >= starts, list(_timing(times, starts, step))
    values = pd.Categorical.from_codes(np.where(pd.isna(times), -1, treated), ["no", "yes"], ordered=True)
    text = f"{quoted(step.name)} is “yes” in {counted(int(treated.sum()), 'row')}."
    table = with_column(table, step.name, values, wanted.get(step.name), filter(None, [step.starts]))
    return table.noting(Remark(text, left_out=False), *remarks)


def _starts(column: pd.Series, times: np.ndarray, starts: pd.Series) -> np.ndarray:
    """Each row's start on the scale of `times`; none for a blank, or for a word that says never."""
    codes, written = pd.factorize(starts)
    if not len(written):
        raise Refusal(f"{quoted(starts.name)} is empty.", "Choose the column that says when each unit began.")
    if starts.dtype.kind == times.dtype.kind == "M":
        moments = written.to_numpy()
    else:
        never = [isinstance(name, str) and label_key(name) in _NEVER for name in written]
        named = [
            np.array("NaT" if times.dtype.kind == "M" else np.nan, times.dtype)
            if is_never
            else time_named(column, times, name if isinstance(name, str) else period_text(name))
            for name, is_never in zip(written.tolist(), never, strict=True)
        ]
        moments = np.array(named, times.dtype)
    if times.dtype.kind == "M" and not has_times(times):
        # What went live at nine was live on that day.
        moments = moments.astype("datetime64[D]").astype(times.dtype)
    elif times.dtype.kind != "M" and (moments == 0).any() and np.nanmin(times) > 0:
        raise Refusal(
            f"{quoted(starts.name)} is 0 in some rows, which may mean never, or from before the first period.",
            "For never, add the step “Mark as missing” before this one. Otherwise write the first period there.",
        )
    return np.asarray(pd.api.extensions.take(moments, codes, allow_fill=True))


def _for_whole_units(starts: np.ndarray, units: pd.Series, step: Launch) -> np.ndarray:
    """A start that stands in only some of a unit's rows holds for all of them."""
    groups = pd.Series(starts).groupby(pd.factorize(units)[0])
    earliest, named = groups.transform("min").to_numpy(), units.notna().to_numpy()
    if (torn := named & (starts > earliest)).any():
        unit = period_text(units[torn].iloc[0])
        cause = f"{quoted(unit)} in {quoted(step.unit)} has more than one {quoted(step.starts)}."
        raise Refusal(cause, "Give each unit a single start, or choose the column that tells the units apart.")
    return np.where(named, earliest, starts)


def _timing(times: np.ndarray, starts: np.ndarray, step: Launch) -> Iterator[Remark]:
    if never := int(pd.isna(starts).sum()):
        yield Remark(f"Never treated, for having no {quoted(step.starts)}: {counted(never, 'row')}.", left_out=False)
    within = (starts > np.nanmin(times)) & (starts < np.nanmax(times)) & ~np.isin(starts, times)
    if within.any() and pd.Series(times).duplicated().mean() > 0.5:
        text = (
            f"Some of {quoted(step.starts)} fall between two periods of {quoted(step.time)}. "
            "The later of the two is the first that counts as treated."
        )
        yield Remark(text, "note", (step.name,), left_out=False)


def _among(column: pd.Series, step: Launch) -> np.ndarray:
    levels = column.dropna().unique().tolist()
    find = level_finder(levels)
    for name in step.units:
        if find(name) is None:
            remedy = suggestion(value_text(name), map(value_text, levels), "Check its spelling.")
            raise Refusal(f"{quoted(step.unit)} has no {quoted(value_text(name))}.", remedy)
    return column.isin([find(name) for name in step.units]).to_numpy()
