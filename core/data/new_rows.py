"""Reads further rows in the way that a study's own were read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from core.base.source import HeldTable, Source
from core.base.words import counted, listed, quoted
from core.base.work import Work
from core.data.account import Remark
from core.data.cells import value_text
from core.data.edits import with_names
from core.data.formats import reading_for
from core.data.kinds import as_numbers, values_of
from core.data.labels import level_finder, respelt
from core.data.lineage import inputs_of, kinds_before
from core.data.options import Filter, Kind, OneRowEach, Preparation, Reading, Rename, WideToLong
from core.data.prepare import ReadJoined, applied
from core.data.read import read_as_written, read_table
from core.data.table import Table


def read_new_rows(
    source: Source | HeldTable,
    as_read: Table,
    as_prepared: Table,
    reading: Reading,
    steps: Sequence[Preparation],
    kinds: Mapping[str, Kind],
    read_joined: ReadJoined,
    work: Work,
) -> Table:
    """No row is filtered out, and a step whose columns the file lacks, as it may the outcome, is passed over."""
    reading = _reading_of(source, as_read, reading)
    table = read_table(source, reading, {name: _to_read_as(as_read, name) for name in as_read.kinds}, work)
    table = _conformed(with_names(table, respelt(as_read.kinds, table.kinds)), as_read)
    wanted = kinds_before(steps, kinds)
    for step in steps:
        if isinstance(step, OneRowEach):
            step = step.changed(summaries={name: how for name, how in step.summaries.items() if name in table.kinds})
        if not isinstance(step, Filter) and table.kinds.keys() >= set(inputs_of(step)):
            table = applied(table, step, wanted, read_joined)
        if isinstance(step, Rename) and step.column in wanted:
            wanted[step.to] = wanted.pop(step.column)
    return _conformed(table, as_prepared)


def own_columns(
    source: Source, new: Table, as_read: Table, reading: Reading, steps: Sequence[Preparation], work: Work
) -> pd.DataFrame:
    """The file's cells beside each of the `new` rows. Where steps made other rows of it, those rows' values."""
    if any(isinstance(step, OneRowEach | WideToLong) for step in steps):
        return new.frame
    written = read_as_written(source, _reading_of(source, as_read, reading), work)
    written = written.rename(columns=respelt(as_read.kinds, written.columns))
    # A number that was read without loss goes out as one, or its minus would be taken for a formula's.
    numbers = {
        name: values
        for name, column in written.items()
        if column.str.startswith("-").any()
        and (values := pd.to_numeric(column, errors="coerce")).count() == column.count()
    }
    # Stata and its like hold a date as a count, which says nothing outside them.
    dates = [name for name in written if new.kinds.get(name) == "date" and not new.layout.delimiter]
    return written.assign(**numbers | {name: new.frame[name] for name in dates})


def _reading_of(source: Source | HeldTable, as_read: Table, reading: Reading) -> Reading:
    settled = asdict(as_read.conventions)
    return reading_for(reading, as_read.layout.file, source.name).changed(sheet=None, header_row=None, **settled)


def _to_read_as(own: Table, name: str) -> Kind:
    """A few new rows need not show both values of a binary column, so levels are put right afterwards."""
    column = own.frame[name]
    if column.dtype != "category":
        return own.kinds[name]
    return "number" if column.cat.categories.dtype.kind in "iuf" else "category"


def _conformed(table: Table, own: Table) -> Table:
    frame, kinds, remarks = table.frame.copy(deep=False), dict(table.kinds), []
    obstacles = dict(table.obstacles)
    for name in [name for name in table.kinds if name in own.kinds and name not in table.doubts]:
        values, dtype = values_of(frame[name]), own.frame[name].dtype
        if isinstance(dtype, pd.CategoricalDtype):
            frame[name], unknown = _with_levels(pd.Categorical(values), dtype)
            kinds[name] = own.kinds[name]
            if unknown:
                count = int(frame[name].isna().sum() - pd.isna(values).sum())
                text = f"{quoted(name)} is {listed(unknown, last='or')} in {counted(count, 'new row')}, and in none of"
                remarks.append(
                    Remark(f"{text} the study’s, so it counts as a gap there.", "warning", (name,), "missing")
                )
            if own.kinds[name] == "binary" and table.kinds[name] != "number":
                obstacles.pop(name, None)
        elif own.kinds[name] == "number" and (numbers := as_numbers(values)) is not None:
            frame[name], kinds[name] = numbers, "number"
    return replace(table, frame=frame, kinds=kinds, obstacles=obstacles).noting(*remarks)


def _with_levels(values: pd.Categorical, dtype: pd.CategoricalDtype) -> tuple[pd.Categorical, list[str]]:
    find, levels = level_finder(dtype.categories.tolist()), values.remove_unused_categories()
    found = [find(level) for level in levels.categories.tolist()]
    code_of = {level: code for code, level in enumerate(dtype.categories.tolist())}
    codes = np.array([*(code_of.get(level, -1) for level in found), -1])[levels.codes]
    unknown = [value_text(level) for level, match in zip(levels.categories, found, strict=True) if match is None]
    return pd.Categorical.from_codes(codes, dtype=dtype), unknown
