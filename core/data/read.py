"""From a file to a typed table."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import pandas as pd

from core.base.refusal import Refusal
from core.base.source import HeldTable, Source
from core.base.words import quoted
from core.base.work import Work
from core.data.account import Conventions
from core.data.cells import CellGrid, Cells
from core.data.columns import Column, read_column
from core.data.formats import read_grid
from core.data.labels import respelt
from core.data.options import Kind, Reading
from core.data.rows import without_non_data
from core.data.table import Table

Shown = TypeVar("Shown")
_MISFIT = {"binary": "does not have exactly two values", "number": "holds no numbers"}


def read_table(
    source: Source | HeldTable,
    reading: Reading = Reading(),  # noqa: B008
    kinds: Mapping[str, Kind] | None = None,
    work: Work = Work(),  # noqa: B008
    catalog: Source | None = None,
) -> Table:
    """`kinds` overrules what the columns show; names that the file lacks are passed over."""
    grid = _with_rows(read_grid(source, reading, catalog, work.here().part(0, 0.7)), reading)
    cells, twins = _named(grid)
    wanted = dict(kinds or {})
    wanted |= {name: wanted[meant] for name, meant in respelt(wanted, cells).items()}
    columns, conventions = _read_columns(cells, wanted, reading, grid.layout.delimiter, work.part(0.7, 1))
    frame = pd.DataFrame({name: column.values for name, column in columns.items()}, index=grid.rows, copy=False)
    return Table(
        frame,
        {name: column.kind for name, column in columns.items()},
        grid.layout,
        conventions,
        (*grid.remarks, *(remark for column in columns.values() for remark in column.remarks)),
        {name: column.doubt for name, column in columns.items() if column.doubt},
        {**_misfits(columns, wanted), **_namesakes(twins, frame, wanted)},
    )


def read_as_written(source: Source | HeldTable, reading: Reading, work: Work) -> pd.DataFrame:
    """The same rows and columns as text, so that a code keeps its leading zeros and a word its spelling."""
    grid = _with_rows(read_grid(source, reading, None, work.here()), reading)
    return pd.DataFrame({name: pd.array(it.as_text(), "str") for name, it in _named(grid)[0].items()}, index=grid.rows)


def misfit(name: str, wanted: Kind) -> tuple[str, str]:
    return f"{quoted(name)} is set to be {wanted}, but it {_MISFIT.get(wanted, 'is not')}.", "Give it another kind."


def _with_rows(grid: CellGrid, reading: Reading) -> CellGrid:
    if len(grid.rows) and grid.columns:
        grid = without_non_data(grid, reading.keep_totals)
    if not len(grid.rows) or not grid.columns:
        why = "".join(f" {remark.text}" for remark in grid.remarks if remark.weight != "detail")
        raise Refusal(
            f"{quoted(grid.layout.file)} has no rows of data.{why}",
            "Export it again with its rows, or check which row is taken as the header.",
        )
    return grid


def _named(grid: CellGrid) -> tuple[dict[str, Cells], dict[str, str]]:
    """Each column under a name of its own, and the name that each later namesake had in the file."""
    named: dict[str, Cells] = {}
    twins, taken, copies = {}, set(grid.names), dict.fromkeys(grid.names, 1)
    for position, (written, cells) in enumerate(zip(grid.names, grid.columns, strict=True), 1):
        if not written and cells.blank().all():
            continue
        name = base = written or f"Column {position}"
        while name in named or (name != written and name in taken):
            copies[written] += 1
            name = f"{base} ({copies[written]})"
        if written and name != written:
            twins[name] = written
        named[name] = cells
    grid.columns.clear()
    return named, twins


def _read_columns(
    cells: dict[str, Cells], wanted: Mapping[str, Kind], reading: Reading, delimiter: str | None, work: Work
) -> tuple[dict[str, Column], Conventions]:
    """Columns that read two ways are read again, in the way that the file's other columns are written."""
    given = Conventions(reading.decimal, reading.dates, reading.century)
    columns = {}
    for done, name in enumerate(names := list(cells)):
        work.report(done / len(names))
        columns[name] = read_column(
            name, cells[name], wanted.get(name), given, name in reading.exact_labels, reading.words.get(name)
        )
        if columns[name].doubt is None:
            del cells[name]
    settled = Conventions(
        given.decimal or _agreed([column.shows.decimal for column in columns.values()]),
        given.dates or _agreed([column.shows.dates for column in columns.values()]),
        given.century or _agreed([column.shows.century for column in columns.values()]),
    )
    for name in cells:
        doubt = columns[name].doubt
        # Where commas part the fields, a lone point is a decimal point: nobody there writes 1.234 for a thousand.
        pointed = delimiter == "," and doubt is not None and "." in doubt.examples[0][0]
        # That births lie in the past says nothing of the years in which contracts end.
        conventions = Conventions(settled.decimal or ("." if pointed else None), settled.dates, given.century)
        columns[name] = read_column(name, cells[name], wanted.get(name), conventions, meant=reading.words.get(name))
    return columns, settled


def _agreed(shown: Sequence[Shown | None]) -> Shown | None:
    distinct = set(shown) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _misfits(columns: Mapping[str, Column], wanted: Mapping[str, Kind]) -> dict[str, tuple[str, str]]:
    return {
        name: misfit(name, wanted[name])
        for name, column in columns.items()
        if wanted.get(name, column.kind) != column.kind and not column.doubt
    }


def _namesakes(twins: Mapping[str, str], frame: pd.DataFrame, wanted: Mapping[str, Kind]) -> dict[str, tuple[str, str]]:
    return {
        first: (
            f"The file has different columns that are both called {quoted(first)}.",
            f"Rename the first, or set the later one, shown as {quoted(later)}, to be ignored.",
        )
        for later, first in twins.items()
        if wanted.get(later) != "ignore" and not frame[later].equals(frame[first])
    }
