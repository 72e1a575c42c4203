"""What a page shows of a table: small, whatever the table's size."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.base.arrays import Floats
from core.base.work import Work
from core.data.account import Doubt, Layout, Remark
from core.data.kinds import days_of, values_of
from core.data.missing_codes import missing_codes
from core.data.options import Kind
from core.data.redundant import redundant_columns
from core.data.table import Table

PREVIEW_CELLS = 20_000
PREVIEW_ROWS = 200
MOST_LEVELS = 200
_BARS = 24
_ID_WORD = re.compile(r"(?i:(^|[\W_])(id|ids|key|uuid|guid|code|nr|seqn|index)$|^id[\W_]|^column 1$)|[a-z](Id|ID)$")


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: Kind
    gaps: int
    distinct: int
    # The heights of a histogram's bars, or the counts of levels.
    bars: tuple[int, ...] = ()
    # The smallest, the median and the largest. Dates count days from 1970.
    spread: tuple[float, float, float] | None = None
    # Levels in their order, with counts; the commonest ones where there are many. A few examples of a text.
    levels: tuple[tuple[Any, int], ...] = ()
    ordered: bool = False
    is_identifier: bool = False
    # A number such as −99 that may mean “missing”, and how often it occurs.
    missing_code: tuple[float, int] | None = None
    redundant: str = ""
    obstacle: str = ""

    @property
    def is_amount(self) -> bool:
        return self.kind == "number" or (bool(self.levels) and not any(isinstance(it, str) for it, _ in self.levels))


@dataclass(frozen=True)
class Profile:
    rows: int
    columns: Mapping[str, ColumnProfile]
    # The first rows, numbered as a spreadsheet numbers them.
    preview: pd.DataFrame
    # Rows that repeat an earlier one exactly, where chance would not explain it.
    duplicates: int
    layout: Layout
    remarks: tuple[Remark, ...]
    doubts: Mapping[str, Doubt]


def profile_of(table: Table, work: Work) -> Profile:
    frame = table.frame
    usable = [name for name, kind in table.kinds.items() if kind not in ("text", "ignore") and name not in table.doubts]
    columns = work.here().part(0, 0.7).map(lambda name: _column(frame[name], table.kinds[name]), table.kinds)
    redundant = redundant_columns(frame[usable])
    preview = frame.head(min(PREVIEW_ROWS, max(PREVIEW_CELLS // len(columns), 5))).copy()
    for name, column in preview.items():
        if column.dtype == "category":
            preview[name] = column.cat.remove_unused_categories()
        elif column.dtype.kind == "M" and column.dt.normalize().equals(column):
            preview[name] = column.dt.date
        elif column.dtype == "str":
            preview[name] = column.str.slice(0, 200)
    return Profile(
        len(frame),
        {
            column.name: replace(
                column,
                redundant=redundant.get(column.name, ""),
                obstacle=" ".join(table.obstacles.get(column.name, ())),
            )
            for column in columns
        },
        preview.set_axis(preview.index + table.layout.line_of(0)),
        _duplicates(frame, max(column.distinct for column in columns)),
        table.layout,
        table.remarks,
        table.doubts,
    )


def is_named_as_identifier(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def _column(column: pd.Series, kind: Kind) -> ColumnProfile:
    name, gaps = str(column.name), int(column.isna().sum())
    if kind in ("number", "date"):
        values = values_of(column)
        ranked = np.sort(values if kind == "number" else days_of(values))[: len(column) - gaps]
        return (
            _measured(ColumnProfile(name, kind, gaps, 0), ranked) if len(ranked) else ColumnProfile(name, kind, gaps, 0)
        )
    if column.dtype != "category":
        examples, distinct = column.dropna().head(20).str.slice(0, 60), _distinct_texts(column)
        is_code = kind == "text" and not examples.str.contains(" ").any()
        levels = tuple((example, 0) for example in examples.unique()[:3])
        return ColumnProfile(name, kind, gaps, distinct, levels=levels, is_identifier=is_code and distinct > 0)
    counts = np.bincount(column.cat.codes.to_numpy().astype(np.intp) + 1, minlength=len(column.cat.categories) + 1)[1:]
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    bars = counts if column.cat.ordered or len(counts) <= 2 else np.sort(counts)[::-1]
    distinct = int((counts > 0).sum())
    return ColumnProfile(
        name,
        kind,
        gaps,
        distinct,
        tuple(bars[:_BARS].tolist()),
        levels=tuple(zip(column.cat.categories[shown].tolist(), counts[shown].tolist(), strict=True)),
        ordered=column.cat.ordered,
        is_identifier=distinct >= 10 and (is_named_as_identifier(name) or distinct == len(column) - gaps),
    )


def _distinct_texts(column: pd.Series) -> int:
    """By sorting, which for a million identifiers takes far less memory than hashing."""
    ranked = pa.array(column.dropna()).sort()
    return len(ranked) and 1 + (pc.sum(pc.not_equal(ranked[1:], ranked[:-1])).as_py() or 0)


def _measured(column: ColumnProfile, ranked: Floats) -> ColumnProfile:
    starts = np.append(0, np.flatnonzero(ranked[1:] != ranked[:-1]) + 1)
    low, high = float(ranked[0]), float(ranked[-1])
    whole = column.kind == "number" and bool((ranked == np.round(ranked)).all())
    # Whole numbers get bars that each span as many of them, or the histogram would look like a comb.
    step = np.ceil((high - low + 1) / _BARS) if whole else high / _BARS - low / _BARS
    edges = low + step * np.arange(1, min(np.ceil((high - low + 1) / step), _BARS) if whole else _BARS)
    bars = np.diff([0, *np.searchsorted(ranked, edges), len(ranked)])
    counts_rows = len(starts) == len(ranked) >= 20 and high - low < 1.1 * len(ranked)
    levels = (
        zip(ranked[starts].tolist(), np.diff([*starts, len(ranked)]).tolist(), strict=True)
        if len(starts) <= _BARS
        else ()
    )
    return replace(
        column,
        distinct=len(starts),
        bars=tuple(bars.tolist()),
        spread=(low, float(ranked[(len(ranked) - 1) // 2] / 2 + ranked[len(ranked) // 2] / 2), high),
        levels=tuple(levels),
        is_identifier=whole and len(starts) >= 10 and (is_named_as_identifier(column.name) or counts_rows),
        missing_code=next(iter(missing_codes(ranked).items()), None) if column.kind == "number" else None,
    )


def _duplicates(frame: pd.DataFrame, most_distinct: int) -> int:
    if not max(len(frame) / 3, 20) < most_distinct < len(frame) or len(frame.columns) < 4:
        return 0
    return int(pd.util.hash_pandas_object(frame, index=False).duplicated().sum())
