"""Rows that are not data: empty rows, repeated headers, totals, and notes under the table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from core.base.arrays import Flags, Floats, Ints
from core.base.words import counted
from core.data.account import Conventions, Remark
from core.data.cells import CellGrid, Cells, flags
from core.data.columns import read_column
from core.data.header import excerpt

_TOTALS = "totals?|totale|totaal|totaux|sum|summe|summa|suma|somme|gesamt|insgesamt|итого|合计|合計"
_AVERAGES = "average|mean|median|mittelwert|moyenne|count"
_SCOPE = "((grand|sub|overall|gesamt|zwischen)[ -]?)?"
_TOTAL = rf"(?i)^{_SCOPE}({_TOTALS}|{_AVERAGES}|ergebnis)([ :(].{{0,30}})?$| total$"
_FOOT = 12


def without_non_data(grid: CellGrid, keep_totals: bool) -> CellGrid:
    """Also empties `grid.columns`, so that a large table is never held twice."""
    kept = np.ones(len(grid.rows), bool)
    remarks = []
    for rows, remark in _non_data(grid, kept, keep_totals):
        kept[rows] = False
        remarks.append(remark)
    if not remarks:
        return grid
    columns = [grid.columns.pop(0).take(kept) for _ in range(len(grid.columns))]
    return replace(grid, columns=columns, rows=grid.rows[kept], remarks=(*grid.remarks, *remarks))


def _non_data(grid: CellGrid, kept: Flags, keep_totals: bool) -> Iterator[tuple[Ints, Remark]]:
    """Each search sees, in `kept`, what the ones before it left."""
    if len(empty := _blank_in(grid.columns, np.arange(len(kept)))):
        yield empty, Remark(f"Left out: {counted(len(empty), 'empty row')}.")
    if grid.layout.header_row is None:
        return
    if len(headers := _repeated_headers(grid)):
        yield headers, Remark(f"Left out: {counted(len(headers), 'repetition')} of the header.")
    if len(notes := _notes(grid, kept)):
        cells = f": {_described(grid, notes)}"
        yield notes, Remark(f"Left out as notes under the table{cells}.", "note", cells=cells)
    if not keep_totals and len(totals := np.union1d(_named_totals(grid, kept), _bare_total(grid, kept))):
        cells = f": {_described(grid, totals)}"
        yield totals, Remark(f"Left out as totals{cells}.", "note", code="totals", cells=cells)


def _blank_in(columns: list[Cells], rows: Ints) -> Ints:
    for cells in columns:
        rows = rows[cells.blank(rows)]
    return rows


def _repeated_headers(grid: CellGrid) -> Ints:
    named = [(name, cells) for name, cells in zip(grid.names, grid.columns, strict=True) if name]
    if len(named) < 2 or any(cells.codes is None for _, cells in named):
        return np.zeros(0, int)
    found = np.concatenate([cells.holding(flags(pc.equal(cells.words, name))) for name, cells in named])
    rows, matches = np.unique(found, return_counts=True)
    return rows[matches == len(named)]


def _notes(grid: CellGrid, kept: Flags) -> Ints:
    """Last rows with words in their first cell alone, which no other row has there."""
    first = next((position for position, cells in enumerate(grid.columns) if not cells.blank().all()), 0)
    cells, others = grid.columns[first], grid.columns[first + 1 :]
    notes: list[int] = []
    if cells.codes is not None and others:
        counts = cells.counts()
        for row in np.flatnonzero(kept)[:-_FOOT:-1]:
            text, unique = cells.written(row), cells.codes[row] >= 0 and counts[cells.codes[row]] == 1
            set_apart = not kept[row - 1] or len(text.split()) > 2 or ":" in text or text.startswith("```")
            if not (unique and set_apart and len(_blank_in(others, np.array([row])))):
                break
            notes.append(row)
    return np.array(notes[::-1], int)


def _named_totals(grid: CellGrid, kept: Flags) -> Ints:
    """“Total” may be a real label. It marks totals where only the foot has it, or where its rows add the others up."""
    worded = [cells for cells in grid.columns[:4] if len(cells.words)]
    found = [cells.holding(flags(pc.match_substring_regex(cells.words, _TOTAL))) for cells in worded]
    named = np.unique(np.concatenate([np.zeros(0, int), *found]))
    named = named[kept[named]]
    if not 0 < len(named) <= kept.sum() / 2:
        return named[:0]
    ordinary = kept.copy()
    ordinary[named] = False
    within, foot = np.split(named, [np.searchsorted(named, np.flatnonzero(ordinary)[-1])])
    if len(within):
        return named if any(_are_subtotals(_amounts(cells), within, ordinary) for cells in grid.columns) else named[:0]
    labels = {excerpt([cells.written(row) for cells in worded]) for row in foot[:_FOOT]}
    return foot if len(labels) == len(foot) else named[:0]


def _are_subtotals(amounts: Floats, rows: Ints, ordinary: Flags) -> bool:
    """Whether each row has the sum of the rows above it since the last one, of those below it, or of all."""
    running = np.cumsum(np.where(ordinary, np.nan_to_num(amounts), 0))
    blocks = np.diff([0, *running[rows], running[-1]])
    adds_up = [_agree(amounts[rows], total) for total in (blocks[:-1], blocks[1:], running[-1])]
    # Small counts agree by chance.
    return bool(np.any(adds_up, axis=0).all() and len(np.unique(amounts[ordinary][:100])) > 3 and amounts[rows].all())


def _bare_total(grid: CellGrid, kept: Flags) -> Ints:
    """A last row without a label, in which every number is the sum of those above."""
    last = np.flatnonzero(kept)[-1:]
    blank = [cells.blank(last).all() for cells in grid.columns]
    lacking = (cells for cells, is_blank in zip(grid.columns, blank, strict=True) if is_blank)
    if kept.sum() < 5 or all(cells.blank()[kept][:-1].any() for cells in lacking):
        return last[:0]
    for cells in (cells for cells, is_blank in zip(grid.columns, blank, strict=True) if not is_blank):
        amounts = _amounts(cells)[kept]
        if np.count_nonzero(amounts[:-1] > 0) < 3 or not _agree(amounts[-1], np.nansum(amounts[:-1])):
            return last[:0]
    return last


def _amounts(cells: Cells) -> Floats:
    column = read_column("", cells, "number", Conventions("."))
    return column.values if column.kind == "number" else np.full(len(cells), np.nan)


def _agree(written: Floats, total: Floats | np.floating) -> Flags:
    return np.isclose(written, total, rtol=1e-4, atol=0)


def _described(grid: CellGrid, rows: Ints) -> str:
    shown = [
        f"row {grid.layout.line_of(grid.rows[row]):,}, {excerpt([cells.written(row) for cells in grid.columns[:12]])}"
        for row in rows[:3]
    ]
    return "; ".join(shown) + (f"; and {len(rows) - 3:,} more" if len(rows) > 3 else "")
