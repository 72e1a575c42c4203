"""Tables for a spreadsheet, in which users' text stays text."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from core.base.refusal import Refusal
from core.base.words import quoted
from core.data.cells import LONGEST_WHOLE

_EXCEL_ROWS = 1_048_575
# In UTF-16, as Excel counts.
_EXCEL_CELL = 32_767
_CUT = "… [cut to fit a cell of Excel; the CSV has all of it]"
_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"


def to_csv(frame: pd.DataFrame, *, byte_order_mark: bool = False) -> bytes:
    """UTF-8, without the index. Excel needs the mark to show accents; scripts are better off without it."""
    safe = frame.apply(_defused).apply(_without_needless_points) if len(frame) else frame
    header = _defused(pd.Series(frame.columns, dtype="str")).tolist()
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode("utf-8-sig" if byte_order_mark else "utf-8")


def to_excel(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(file, options) as book:
        bold = book.add_format({"bold": True})
        for title, frame in sheets.items():
            if len(frame) > _EXCEL_ROWS:
                raise Refusal(f"{quoted(title)} has more rows than Excel’s {_EXCEL_ROWS:,}.", "Save it as CSV.")
            name = re.sub(r"[\[\]:*?/\\]", " ", title)[:31].strip("' ")
            taken = {sheet.name.lower() for sheet in book.worksheets()}
            sheet = book.add_worksheet(name if name and name.lower() not in taken else None)
            # Left to itself, the writer makes formulas and links of text that looks like them.
            sheet.add_write_handler(str, _write_text)
            sheet.add_write_handler(pd.Timestamp, _write_early_date)
            sheet.write_row(0, 0, [str(name) for name in frame], bold)
            sheet.freeze_panes(1, 0)
            for position, (_, column) in enumerate(frame.items()):
                known = column.notna() & ~column.isin([float("inf"), float("-inf")])
                sheet.write_column(1, position, column.astype(object).where(known, None).tolist())
            sheet.set_column(0, len(frame.columns), 18)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """The writer would give up on the rest of a column at a text that is too long."""
    if len(units := text.encode("utf-16-le", "replace")) > 2 * _EXCEL_CELL:
        text = units[: 2 * (_EXCEL_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    return sheet.write_string(row, column, text, *style)


def _write_early_date(sheet: Any, row: int, column: int, date: pd.Timestamp, *style: Any) -> int | None:
    """Excel's calendar begins in 1900. None leaves a later date to the writer."""
    return sheet.write_string(row, column, str(date), *style) if date.year < 1900 else None


def _defused(column: pd.Series) -> pd.Series:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    if column.dtype.kind != "O":
        return column
    # Categories are mapped once each.
    cells = column if column.dtype == "category" else column.astype(object)
    return cells.map(lambda cell: re.sub(_FORMULA, "'", cell) if isinstance(cell, str) else cell)


def _without_needless_points(column: pd.Series) -> pd.Series:
    """An identifier must come out as 7, not 7.0, to match in the next program."""
    known = column.dropna() if column.dtype.kind == "f" else None
    is_whole = known is not None and ((known % 1 == 0) & (known.abs() < LONGEST_WHOLE)).all()
    return column.astype("Int64") if is_whole else column
