"""A pandas frame as the Arrow table that its Parquet file would hold, so that it is typed as any file is."""

import io
import re
from collections.abc import Hashable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from core.base.refusal import Refusal
from core.base.source import HeldTable
from core.data import limits
from core.data.cells import value_text
from core.data.records import KIND

# Objects that Arrow takes as they are. It would turn a 5 among dates into a date, and move all times to one zone.
_UNIFORM = ("string", "integer", "floating", "mixed-integer-float", "decimal", "boolean", "timedelta", "period")


def name_of(label: Hashable) -> str:
    """A column's label as a name. The levels of a MultiIndex are joined by spaces."""
    return " ".join(filter(None, map(name_of, label))) if isinstance(label, tuple) else str(label)


def held(name: str, frame: pd.DataFrame) -> HeldTable:
    """A copy, since results are computed on demand and the frame may change meanwhile."""
    if not isinstance(frame, pd.DataFrame):
        kind = f"{type(frame).__module__.partition('.')[0]}.{type(frame).__name__}".removeprefix("builtins.")
        raise Refusal(
            f"The data must be a pandas DataFrame, not a {kind}.",
            'Convert them, as with .to_pandas(), or name a file with data="my.csv".',
        )
    if frame.empty:
        raise Refusal("The frame is empty.", "Check the filter or the join that made it.")
    limits.check_shape(name, *frame.shape)
    names = [name_of(label) for label in frame.columns]
    columns = [column for _, column in frame.items()]
    for position, level in reversed(list(enumerate(frame.index.names))):
        if level is not None and name_of(level) not in names:
            names.insert(0, name_of(level))
            columns.insert(0, pd.Series(frame.index.get_level_values(position)))
    arrays = [_array(column.copy()) for column in columns]
    schema = pa.schema(
        pa.field(name, array.type, metadata=_declared(column))
        for name, array, column in zip(names, arrays, columns, strict=True)
    )
    return HeldTable(name, pa.table(arrays, schema=schema), frame.index.copy())


def as_parquet(table: HeldTable) -> bytes:
    import pyarrow.parquet as pq

    pq.write_table(table.columns, content := io.BytesIO())
    return content.getvalue()


def _array(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _array(pd.Series(column.cat.categories))
        codes = pa.array(column.cat.codes, mask=column.isna().to_numpy())
        if not pa.types.is_string(levels.type) and not pa.types.is_large_string(levels.type):
            return levels.take(codes)
        return pa.DictionaryArray.from_arrays(
            codes, pa.array(levels.to_pylist(), pa.string()), ordered=column.cat.ordered
        )
    is_mixed = column.dtype == object and pd.api.types.infer_dtype(column[column.notna()]) not in _UNIFORM
    if not is_mixed and not isinstance(column.dtype, pd.IntervalDtype):
        with suppress(pa.ArrowException, OverflowError, ValueError, TypeError):
            return pa.array(column, from_pandas=True)
    gaps = column.isna().tolist()
    return pa.array([None if gap else _text(it) for it, gap in zip(column, gaps, strict=True)], pa.string())


def _text(value: object) -> str:
    if isinstance(value, float):
        # Among words, 1.234 could be taken for a thousand, which 1.2340 cannot.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(float(value)).removesuffix(".0"))
    return value_text(value).encode(errors="replace").decode()


def _declared(column: pd.Series) -> dict[bytes, bytes] | None:
    """Numbers that the user made categorical are codes."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > 2:
        return {KIND: b"ordinal" if column.cat.ordered else b"category"}
    return None
