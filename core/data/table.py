"""A typed table: what every area above reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import quoted
from core.data.account import Conventions, Doubt, Layout, Remark
from core.data.options import Kind

_CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class Table:
    """The index is each row's 0-based number in the source. Gaps are NaN or NaT, and dtypes follow the kinds:

    - number: float64
    - binary: categorical with two levels. It is ordered, (no, yes), when the values say which one is "yes".
    - ordinal, category: categorical, ordered or not. Levels that are numbers stay numbers.
    - date: datetime64
    - text, ignore: str
    """

    frame: pd.DataFrame
    kinds: Mapping[str, Kind]
    layout: Layout = field(default_factory=Layout)
    conventions: Conventions = field(default_factory=Conventions)
    remarks: tuple[Remark, ...] = ()
    # A column in doubt holds only gaps, so that no guess can reach an answer.
    doubts: Mapping[str, Doubt] = field(default_factory=dict)
    # The cause and remedy for each other column that cannot be used as it stands.
    obstacles: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    def use(self, names: Iterable[str]) -> pd.DataFrame:
        """The named columns, or a refusal that names the first one that cannot be used."""
        wanted = list(dict.fromkeys(names))
        for name in wanted:
            if refusal := self.refusal_of(name):
                raise refusal
        return self.frame[wanted]

    def refusal_of(self, name: str) -> Refusal | None:
        if name not in self.kinds:
            return Refusal(
                f"The data have no column {quoted(name)}.", suggestion(name, self.kinds, "Check its spelling.")
            )
        if self.kinds[name] == "ignore":
            return Refusal(
                f"The column {quoted(name)} is set to be ignored.", "Give it another kind, or do without it."
            )
        if doubt := self.doubts.get(name):
            written, first, second = doubt.examples[0]
            section = "[reading]" if doubt.step is None else "the join’s [prepare.reading]"
            answers = '{} = "{}" or "{}"'.format(doubt.key, *doubt.answers)
            return Refusal(
                f"The column {quoted(name)} can be read two ways: {quoted(written)} may be {first} or {second}.",
                f"Say which on the Data page ({answers} under {section}).",
            )
        return Refusal(*self.obstacles[name]) if name in self.obstacles else None

    def notices_about(self, names: Iterable[str]) -> tuple[Notice, ...]:
        """What reading did to these columns and to the rows, for an answer that rests on them."""
        used = set(names)
        return tuple(
            Notice(remark.code, remark.text, serious=remark.weight == "warning")
            for remark in self.remarks
            if remark.weight != "detail" and (not remark.columns or used.intersection(remark.columns))
        )

    def noting(self, *remarks: Remark) -> "Table":
        return replace(self, remarks=(*self.remarks, *remarks))

    def write_parquet(self, path: Path) -> None:
        import pyarrow.parquet as pq

        # Parquet forgets levels that are numbers or unused, so codes are stored, and levels go with the rest.
        coded = {name: column.cat for name, column in self.frame.items() if column.dtype == "category"}
        arrays = [pa.array(coded[name].codes if name in coded else column) for name, column in self.frame.items()]
        levels = {name: (column.categories.tolist(), column.ordered) for name, column in coded.items()}
        account = self.kinds, self.layout, self.conventions, self.remarks, self.doubts, self.obstacles
        kept = _kept_json().dump_json(_Kept(1, list(self.frame), levels, *account))
        names = ["row", *(f"c{position}" for position in range(len(arrays)))]
        stored = pa.table([pa.array(self.frame.index.to_numpy()), *arrays], names, metadata={"whyfore": kept})
        pq.write_table(stored, path, compression="lz4", use_dictionary=False, write_statistics=False)

    @classmethod
    def read_parquet(cls, path: Path) -> "Table":
        import pyarrow.parquet as pq

        with pq.ParquetFile(path, thrift_string_size_limit=2**31 - 1) as file:
            kept = _kept_json().validate_json(file.schema_arrow.metadata[b"whyfore"])
            # In batches of columns, so that a large table is never held twice.
            names, step = file.schema_arrow.names, _CELLS_AT_ONCE // max(file.metadata.num_rows, 1) + 1
            batches = (file.read(names[at : at + step], use_threads=False) for at in range(0, len(names), step))
            arrays = (array for batch in batches for array in batch.columns)
            rows, columns = next(arrays), {}
            for name, array in zip(kept.names, arrays, strict=True):
                if name in kept.levels:
                    levels, ordered = kept.levels[name]
                    columns[name] = pd.Categorical.from_codes(array.to_numpy(), pd.Index(levels), ordered=ordered)
                else:
                    columns[name] = array.to_pandas().array
        frame = pd.DataFrame(columns, index=rows.to_numpy(), copy=False)
        return cls(frame, kept.kinds, kept.layout, kept.conventions, kept.remarks, kept.doubts, kept.obstacles)


@dataclass(frozen=True)
class _Kept:
    version: Literal[1]
    names: list[str]
    levels: dict[str, tuple[list[Any], bool]]
    kinds: Mapping[str, Kind]
    layout: Layout
    conventions: Conventions
    remarks: tuple[Remark, ...]
    doubts: Mapping[str, Doubt]
    obstacles: Mapping[str, tuple[str, str]]


@cache
def _kept_json() -> TypeAdapter[_Kept]:
    return TypeAdapter(_Kept)
