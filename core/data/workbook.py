"""Reads one sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np

from core.base.refusal import Refusal, suggestion
from core.base.source import Source
from core.base.words import listed, quoted
from core.base.work import Work
from core.data import limits
from core.data.account import Layout, Remark
from core.data.cells import CellGrid, from_values, value_text
from core.data.header import DEPTH, find_header, shown_rows
from core.data.options import Reading

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,8})"[^>/]*>')
_FAR_CELL = re.compile(rb' r="(?:[A-Z]{3}\d|[A-Z]{2}\d{6})')


def sheet_names(source: Source) -> list[str]:
    with _opened(source) as book:
        return list(book.sheet_names)


def read_workbook(source: Source, reading: Reading, work: Work) -> CellGrid:
    with _opened(source) as book:
        _check_extents(source)
        sheet, remarks = _named(book, source, reading.sheet) if reading.sheet else _fullest(book, source)
        work.report(0.4)
        if sheet.end:
            limits.check_shape(source.name, sheet.end[0] + 1, sheet.end[1] + 1)
        rows = sheet.to_python(skip_empty_area=False)
    merges = (_tells_merges(source) and sheet.merged_cell_ranges) or ()
    for (top_row, left), (bottom_row, _) in merges:
        # A label merged down over several rows holds for each of them.
        for row in rows[top_row + 1 : bottom_row + 1] if rows and left < len(rows[0]) else ():
            row[left] = rows[top_row][left]
    top = [[value_text(cell) for cell in row] for row in rows[: DEPTH + (reading.header_row or 0)]]
    header = find_header(source.name, top, reading.header_row, merges)
    layout = Layout(source.name, sheet.name, header_row=header.row, top=shown_rows(top, header))
    columns = work.part(0.6, 1).map(
        lambda cells: from_values([cell / timedelta(days=1) if type(cell) is timedelta else cell for cell in cells]),
        zip(*rows[header.skipped :], strict=True),
    )
    return CellGrid(
        header.names, columns, np.arange(header.skipped, len(rows)) - header.row, layout, remarks + header.remarks
    )


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(source.path):
            with zipfile.ZipFile(source.path) as archive:
                limits.check_size(source.name, sum(part.file_size for part in archive.infolist()))
        with source.path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError):
        raise Refusal(
            f"{quoted(source.name)} cannot be opened as an Excel workbook: it is cut short, locked with a password, "
            "or another kind of file.",
            "Download it again, or open it in Excel and save a copy without a password.",
        ) from None


def _check_extents(source: Source) -> None:
    """The library lays a sheet out in full, so one value in a far corner would take all the memory there is."""
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as archive:
        for part in archive.namelist():
            if "worksheets/" in part and part.endswith(".xml") and _FAR_CELL.search(xml := archive.read(part)):
                letters, rows = b"A", 0
                for cell in _FILLED_CELL.finditer(xml):
                    letters, rows = (
                        max(letters, cell[1].rjust(3), key=lambda name: name.rjust(3)),
                        max(rows, int(cell[2])),
                    )
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters.strip()[::-1]))
                limits.check_shape(source.name, rows, columns)


def _sheet(book: Any, source: Source, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=_tells_merges(source))


def _tells_merges(source: Source) -> bool:
    return not source.name.lower().endswith(".ods")


def _named(book: Any, source: Source, name: str) -> tuple[Any, tuple[Remark, ...]]:
    if name not in book.sheet_names:
        remedy = suggestion(name, book.sheet_names, f"Choose {listed(book.sheet_names, last='or')}.")
        raise Refusal(f"{quoted(source.name)} has no sheet {quoted(name)}.", remedy)
    return _sheet(book, source, name), ()


def _fullest(book: Any, source: Source) -> tuple[Any, tuple[Remark, ...]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    visible = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    sheets = [_sheet(book, source, name) for name in visible or book.sheet_names]
    fullest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if not (others := [sheet.name for sheet in sheets if sheet is not fullest and sheet.height]):
        return fullest, ()
    text = f"The largest sheet, {quoted(fullest.name)}, was read, and not {listed(others, last='or')}."
    return fullest, (Remark(f"{text} Choose the sheet if that is the wrong one.", "note"),)
