"""Reads CSV and other delimited text."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from core.base.refusal import Refusal
from core.base.words import quoted
from core.base.work import Work
from core.data import limits
from core.data.account import Layout, Remark
from core.data.cells import CellGrid, shown_mark
from core.data.fields import Body, assembled, misfit_remarks, row_numbers, swallows_rows
from core.data.header import DEPTH, find_header, shown_rows
from core.data.options import Mark, Reading

_SAVE_AGAIN = "Save it again as “CSV UTF-8”"


def decoded(file: str, raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it had."""
    from charset_normalizer import from_bytes

    if encoding is None:
        # The library judges by how much the text looks like prose, which a table does not. Left to that, it refuses
        # rows of “€1;€2” and may put “Ã¼” before “ü”, although valid UTF-8 is no accident.
        matches = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"))
        match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
        if match is None:
            raise Refusal(f"{quoted(file)} is not text in a usual encoding.", f"{_SAVE_AGAIN}, or choose its encoding.")
        encoding = match.encoding.replace("_", "-")
    try:
        text = raw if encoding == "utf-8" else raw.decode(encoding).encode()
    except UnicodeError:
        raise _not_in(file, encoding) from None
    return text.removeprefix(b"\xef\xbb\xbf"), encoding


def read_delimited(file: str, raw: bytes, reading: Reading, work: Work) -> CellGrid:
    raw, encoding = decoded(file, raw, reading.encoding)
    try:
        delimiter = reading.delimiter or _delimiter(raw)
        top, _ = _first_rows(raw, delimiter, DEPTH + (reading.header_row or 0))
    except UnicodeError:
        raise _not_in(file, encoding) from None
    except csv.Error:
        raise _unclosed(file) from None
    limits.check_shape(file, 0, max(map(len, top), default=0))
    header = find_header(file, top, reading.header_row)
    layout = Layout(file, None, encoding, delimiter, header.row, shown_rows(top, header))
    sample = [row for row in top[header.skipped :] if any(row)]
    names = _fitted(header.names, sample)
    if header.row and len(header.names) > 1 and all(name[:1] == " " for name in top[header.row - 1][1:]):
        raw = raw.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())
    start = _first_rows(raw, delimiter, header.skipped)[1]
    odd_quotes = b'"' in raw and raw.count(b'"') % 2 == 1
    marks = _measured(sample, len(names))
    try:
        chunks, misfits = Body(file, delimiter, len(names), marks, pa.py_buffer(raw)[start:], work.part(0, 0.6)).split()
    except pa.ArrowInvalid as error:
        raise (_not_in(file, encoding) if "UTF8" in str(error) else _unclosed(file)) from None
    del raw
    if odd_quotes and swallows_rows(chunks, misfits, delimiter):
        raise _unclosed(file)
    columns = list(assembled(chunks, marks, work.part(0.6, 1)))
    rows = row_numbers(len(columns[0]), misfits)
    if any(misfit.kept for misfit in misfits):
        order = np.argsort(rows)
        columns, rows = [cells.take(order) for cells in columns], rows[order]
    remarks = (*header.remarks, *misfit_remarks(misfits, header, len(names)))
    if len(names) > len(header.names) and names[-1]:
        text = "The header is one name short, so the first column was read as row names, as R writes them."
        remarks += (Remark(text, "note", left_out=False),)
    return CellGrid(names, columns, rows + header.skipped - header.row, layout, remarks)


def _lines(raw: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(raw), "utf-8", newline="")


def _delimiter(raw: bytes) -> str:
    head = "".join(line[:2000].rstrip("\r\n").replace("\0", "") + "\n" for line in islice(_lines(raw), 30))
    if declared := re.match(r'"?sep=([,;\t|])', head):
        return declared[1]
    candidates = [mark for mark in ",;\t|" if mark in head]
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(head, candidates or " ") if head.strip() else None
    return (dialect and dialect.delimiter) or "\t"


def _first_rows(raw: bytes, delimiter: str, count: int) -> tuple[list[list[str]], int]:
    """The rows, and how many bytes they take."""
    reader = csv.reader(_lines(raw), delimiter=delimiter)
    rows = list(islice(reader, count))
    return rows, sum(len(line.encode()) for line in islice(_lines(raw), reader.line_num))


def _fitted(names: list[str], sample: Sequence[Sequence[str]]) -> list[str]:
    """One name for each field of the rows, where the header and the rows consistently differ."""
    names = [name.strip('"') if name[:1] == name[-1:] == '"' else name for name in names]
    widths = [len(row) for row in sample]
    width = max(set(widths), key=widths.count, default=len(names))
    if width < len(names):
        return names if any(names[width:]) else names[:width]
    usual = [row for row in sample if len(row) == width]
    has_row_names = len({row[0] for row in usual}) == len(sample) and any(row[-1] for row in usual)
    if width == len(names) + 1 > 2 and has_row_names:
        return ["", *names]
    if width > len(names) and not any(any(row[len(names) :]) for row in usual):
        return [*names, *[""] * (width - len(names))]
    return names


def _measured(sample: Sequence[Sequence[str]], width: int) -> dict[int, Mark]:
    """Columns that begin as plain decimals."""
    rows = [row for row in sample[:16] if len(row) == width]
    marks = {position: mark for position, cells in enumerate(zip(*rows, strict=True)) if (mark := shown_mark(cells))}
    return marks if len(set(marks.values())) == 1 else {}


def _not_in(file: str, encoding: str) -> Refusal:
    return Refusal(f"{quoted(file)} is not text in {encoding}.", f"{_SAVE_AGAIN}, or choose another encoding.")


def _unclosed(file: str) -> Refusal:
    return Refusal(
        f"A value in {quoted(file)} runs on over many rows: a quotation mark is opened and never closed.",
        "Close or remove the quotation mark, or export the file again.",
    )
