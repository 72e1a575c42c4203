"""A query's rows as a Parquet file, which the study then keeps like an upload."""

import io
import json
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from core.base.numbers import exact
from core.base.refusal import Refusal, Unavailable
from core.base.words import quoted
from core.base.work import Cancelled, Work
from core.data import limits
from core.data.origin import Origin
from core.study.steps.data_edits import with_file
from core.study.study import Study
from core.workspace.sources.database import SourceDatabase
from core.workspace.sources.dialects import NoDate, Session

# Batches twenty times this size took twice as long in all.
_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Snapshot:
    origin: Origin
    content: bytes

    @property
    def title(self) -> str:
        return self.origin.table or f"Query of {self.origin.name}"

    @property
    def file_name(self) -> str:
        return f"{self.title[:100]}.parquet"

    def put_in(self, study: Study, reference: str) -> Study:
        """`reference` is what the content was stored as."""
        return with_file(study, reference).changed(source=self.origin)


def take_snapshot(database: SourceDatabase, origin: Origin, work: Work) -> Snapshot:
    """All the rows or a refusal, never a part."""
    import pyarrow.parquet as pq

    taken = datetime.now(UTC).replace(microsecond=0)
    with database.connected() as session, _watched(database, session, work):
        result = database.rows(session, origin)
        try:
            table, no_dates = _read(database, result, work)
        except (Cancelled, Refusal):
            session.abandon(result)
            raise
    content = io.BytesIO()
    pq.write_table(table, content)
    return Snapshot(origin.changed(taken=taken, blanked=no_dates), content.getvalue())


@contextmanager
def _watched(database: SourceDatabase, session: Session, work: Work) -> Iterator[None]:
    """Has the database drop the query on Cancel, or once its time is up."""
    deadline = time.monotonic() + database.most_seconds
    left = threading.Event()
    reasons: list[Exception] = []

    def watch() -> None:
        while not left.wait(0.1):
            try:
                work.report(0)
                if time.monotonic() > deadline:
                    raise _too_slow(database)
            except (Cancelled, Refusal) as reason:
                reasons.append(reason)
                with suppress(Exception):
                    session.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except sa.exc.DBAPIError:
        if not reasons:
            raise
    finally:
        left.set()
        watcher.join()
    if reasons:
        raise reasons[0]


def _too_slow(database: SourceDatabase) -> Unavailable:
    return Unavailable(
        f"The query took longer than the {exact(database.most_seconds)} s that this server allows.", _remedy(database)
    )


def _remedy(database: SourceDatabase) -> str:
    if database.takes_queries:
        return "Select fewer rows with WHERE, or one row for each unit with GROUP BY."
    return "Ask whoever runs the database for a view with fewer rows."


def _read(database: SourceDatabase, result: sa.CursorResult[Any], work: Work) -> tuple[pa.Table, dict[str, int]]:
    """Also counts, by column, the dates that no calendar has. They become blanks."""
    names = list(result.keys()) if result.returns_rows else []
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise Refusal(f"The query gives two columns called {quoted(twice)}.", "Leave one out, or rename it with AS.")
    pieces: list[list[pa.Array]] = [[] for _ in names]
    rows = size = 0
    no_dates: Counter[str] = Counter()
    deadline = time.monotonic() + database.most_seconds
    # The first batches are small, in case the rows are huge.
    while names and (batch := result.fetchmany(min(rows + 16, _ROWS_AT_ONCE))):
        if (rows := rows + len(batch)) > database.most_rows:
            cause = f"This gives more than the {database.most_rows:,} rows that this server allows, so none was kept."
            raise Refusal(cause, _remedy(database))
        if time.monotonic() > deadline:
            raise _too_slow(database)
        for name, column, values in zip(names, pieces, zip(*batch, strict=True), strict=True):
            if count := list(map(type, values)).count(NoDate):
                no_dates[name] += count
                values = tuple(None if isinstance(value, NoDate) else value for value in values)
            column.append(_array(values))
            size += column[-1].nbytes
        limits.check_shape(database.name, rows, len(names))
        limits.check_size(database.name, size)
        work.report(0, f"Reading {quoted(database.name)}: {rows:,} rows so far")
    if not rows:
        raise Refusal(
            f"{quoted(database.name)} gave no rows.", "Check the query's conditions, or choose another table."
        )
    return pa.table([_joined(column) for column in pieces], names), dict(no_dates)


def _array(values: Sequence[Any]) -> pa.Array:
    """Of the database's own type where Parquet has it. Mixtures, lists, JSON and identifiers become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime} and len({value.tzinfo for value in values if value}) > 1:
        # Arrow would show them all at the first one's offset, which in summer is another hour, or another day.
        return _unfitting(values)
    if not kinds & {dict, list, bytes} and (len(kinds) < 2 or kinds == {int, float}):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            if not isinstance((array := pa.array(values)).type, pa.BaseExtensionType):
                return array
    return _unfitting(values)


def _unfitting(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float, Decimal} and kinds != {int}:
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return pa.array([_text(value) for value in values], pa.string())


def _text(value: object) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)


def _joined(pieces: list[pa.Array]) -> pa.ChunkedArray:
    """Batches may differ in type: in their decimals' digits, or in SQLite in any way."""
    try:
        return pa.concat_tables([pa.table({"": piece}) for piece in pieces], promote_options="permissive")[0]
    except pa.ArrowException:
        return pa.chunked_array([_unfitting([value for piece in pieces for value in piece.to_pylist()])])
