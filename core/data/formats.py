"""Which reader a file goes to."""

import gzip
import zlib
from pathlib import PurePath

from core.base.refusal import Refusal
from core.base.source import HeldTable, Source
from core.base.words import quoted
from core.base.work import Work
from core.data import limits
from core.data.account import Layout
from core.data.cells import CellGrid
from core.data.delimited import read_delimited
from core.data.options import Reading
from core.data.records import read_arrow, read_json, read_parquet
from core.data.statistical import STATISTICAL, read_statistical
from core.data.workbook import read_workbook

DELIMITED = (".csv", ".tsv", ".txt", ".tab", ".dat", ".psv")
JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
ENDINGS = (*DELIMITED, ".gz", *WORKBOOKS, *PARQUET, *JSON, *STATISTICAL)


def ending_of(name: str) -> str:
    """The ending that tells the format. Gzipped text without another ending counts as CSV."""
    lower = name.lower()
    inner = PurePath(lower.removesuffix(".gz")).suffix
    return ".csv" if lower.endswith(".gz") and inner not in ENDINGS else inner


def reading_for(reading: Reading, old_name: str, new_name: str) -> Reading:
    """The answers that still hold for another file: those about layout only if it has the same format."""
    if ending_of(old_name) == ending_of(new_name):
        return reading
    return reading.changed(sheet=None, encoding=None, delimiter=None, header_row=None, catalog=None)


def read_grid(source: Source | HeldTable, reading: Reading, catalog: Source | None, work: Work) -> CellGrid:
    if isinstance(source, HeldTable):
        return read_arrow(Layout(source.name), source.columns, work)
    ending, size = ending_of(source.name), source.path.stat().st_size
    limits.check_size(source.name, size)
    if not size:
        raise Refusal(f"{quoted(source.name)} is empty.", "Save or export it again, with a header and rows of data.")
    if ending in DELIMITED:
        return read_delimited(source.name, _text_bytes(source), reading, work)
    if ending in JSON:
        return read_json(source.name, _text_bytes(source), reading, work)
    if ending in WORKBOOKS:
        return read_workbook(source, reading, work)
    if ending in PARQUET:
        return read_parquet(source, work)
    if ending in STATISTICAL:
        return read_statistical(source, ending, reading, catalog, work)
    raise Refusal(
        f"{quoted(source.name)} is not a kind of file that can be read.",
        "Use CSV or other delimited text, Excel, Parquet, JSON lines, Stata, SPSS or SAS, with its usual ending.",
    )


def _text_bytes(source: Source) -> bytes:
    with source.path.open("rb") as file:
        start = file.read(4)
        if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"%PDF"):
            raise Refusal(
                f"{quoted(source.name)} is not text, whatever its name says: it may be a workbook or an archive.",
                "Give it back its own ending, such as .xlsx, or save it as CSV.",
            )
        if not start.startswith(b"\x1f\x8b"):
            return source.path.read_bytes()
        # The last four bytes state the unpacked size. They can understate it, so unpacking is capped too.
        file.seek(max(source.path.stat().st_size - 4, 0))
        stated = int.from_bytes(file.read(), "little")
    try:
        return _unpacked(source, stated)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Refusal(
            f"{quoted(source.name)} cannot be unpacked: it is cut short or damaged.", "Download it again."
        ) from None


def _unpacked(source: Source, stated: int) -> bytes:
    # Deflate packs at most 1,032 to 1; a larger claim is the chance ending of a file that was cut short.
    if stated <= 1032 * source.path.stat().st_size:
        limits.check_size(source.name, stated)
    blocks, size = [], 0
    with gzip.open(source.path) as file:
        while block := file.read(1 << 24):
            size += len(block)
            limits.check_size(source.name, size)
            blocks.append(block)
    return b"".join(blocks)
