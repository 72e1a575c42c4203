"""Reads the formats that name and type their own columns: Parquet and JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from core.base.refusal import Refusal
from core.base.source import Source
from core.base.words import quoted
from core.base.work import Work
from core.data import limits
from core.data.account import Layout
from core.data.cells import CellGrid, Cells, from_arrow, from_values, tidy
from core.data.delimited import decoded
from core.data.options import Kind, Reading

# Parquet forgets that numbers were categorical, so a frame's columns say so in their metadata.
KIND = b"whyfore.kind"
_DECLARED: dict[bytes | None, Kind] = {b"category": "category", b"ordinal": "ordinal"}


def read_parquet(source: Source, work: Work) -> CellGrid:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source.path) as file:
            about = file.metadata
            limits.check_shape(source.name, about.num_rows, about.num_columns)
            limits.check_size(source.name, sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
            batches, size = [], 0
            # Repeated text takes next to no room in the file, so its true size shows only as it is read.
            for batch in file.iter_batches(8192, use_threads=False):
                batches.append(batch)
                size += sum(column.nbytes for column in batch.columns if not pa.types.is_primitive(column.type))
                limits.check_size(source.name, size)
                work.report(0.5 * min(len(batches) * 8192 / about.num_rows, 1))
            table = pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError, ValueError):
        raise damaged(source, "Parquet") from None
    return read_arrow(Layout(source.name), table, work.part(0.5, 1))


def _periods_as_dates(field: pa.Field, column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Arrow knows pandas' periods as a type once pandas has used one, and until then leaves their mark on the field."""
    marks = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        frequency, column = field.type.freq, column.cast(pa.int64())
    elif marks.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(marks[b"ARROW:extension:metadata"])["freq"]
    else:
        return column
    # Before pandas 2.2, years were “A”.
    periods = pd.PeriodIndex.from_ordinals(
        column.fill_null(pd.NaT.value).to_numpy(), freq=frequency.replace("A-", "Y-")
    )
    return pa.array(periods.start_time)


def read_json(file: str, raw: bytes, reading: Reading, work: Work) -> CellGrid:
    """One record a line, or one list of records. A nested field is named by its path."""
    text, encoding = decoded(file, raw, reading.encoding)
    if (table := _uniform_lines(text)) is not None:
        limits.check_shape(file, *table.shape)
        return read_arrow(Layout(file, encoding=encoding), table, work)
    columns: dict[str, list[Any]] = {}
    rows = 0
    for rows, record in enumerate(_records(file, text, work.part(0, 0.7)), 1):
        for name, value in _flattened(record):
            column = columns.setdefault(name, [])
            if len(column) != rows - 1:
                limits.check_shape(file, rows, len(columns))
                column[rows - 1 :] = [None] * (rows - 1 - len(column))
            column.append(value)
    limits.check_shape(file, rows, len(columns))
    cells = work.part(0.7, 1).map(lambda values: from_values(values + [None] * (rows - len(values))), columns.values())
    return grid_of(Layout(file, encoding=encoding), list(columns), cells)


def _uniform_lines(text: bytes) -> pa.Table | None:
    """The table, if every line has the fields and types of the first ones. Arrow reads those several times faster."""
    import pyarrow.json

    head, options = text[: text.rfind(b"\n", 0, 1 << 16) + 1], pyarrow.json.ReadOptions(use_threads=False)
    if len(text) <= 1 << 16 or not head.startswith(b"{"):
        return None
    try:
        schema = pa.schema(map(_times_as_text, pyarrow.json.read_json(pa.BufferReader(head), options).schema))
        fields = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error")
        return pyarrow.json.read_json(pa.BufferReader(text), options, fields)
    except pa.ArrowException:
        return None


def _times_as_text(field: pa.Field) -> pa.Field:
    """Arrow would turn a time with an offset into UTC."""
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_times_as_text, field.type)))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _records(file: str, text: bytes, work: Work) -> Iterator[dict[str, Any]]:
    is_list = bool(re.match(rb"\s*\[", text))
    lines = [text] if is_list else text.splitlines()
    limits.check_shape(file, len(lines), 1)
    for number, line in enumerate(lines, 1):
        if number % 20_000 == 0:
            work.report(number / len(lines))
        try:
            parsed = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            parsed = None
        for record in parsed if is_list and parsed is not None else [parsed]:
            if not isinstance(record, dict):
                raise Refusal(
                    f"{'Part' if is_list else f'Line {number:,}'} of {quoted(file)} is not a JSON record.",
                    'Give each row as one object on a line of its own, such as {"spend": 12}.',
                )
            yield record


def _flattened(record: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if type(value) is dict and path.count(".") < 8:
            yield from _flattened(value, f"{path}{key}.")
        else:
            yield path + key, value


def read_arrow(layout: Layout, table: pa.Table, work: Work) -> CellGrid:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return grid_of(layout, table.column_names, work.map(_cells, zip(table.schema, table.columns, strict=True)))


def _cells(described: tuple[pa.Field, pa.ChunkedArray]) -> Cells:
    field, column = described
    cells = from_arrow(_periods_as_dates(field, column))
    # Words show their own kind.
    return cells if len(cells.words) else replace(cells, declared=_DECLARED.get((field.metadata or {}).get(KIND)))


def grid_of(layout: Layout, names: list[str], columns: list[Cells]) -> CellGrid:
    return CellGrid([tidy(name) for name in names], columns, np.arange(len(columns[0]) if columns else 0), layout)


def damaged(source: Source, format_name: str) -> Refusal:
    return Refusal(
        f"{quoted(source.name)} cannot be read as a {format_name} file: it is cut short, or another kind of file.",
        "Download or export it again, or save it as CSV.",
    )
