"""How much data a study may hold."""

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.words import quoted

ROWS = 10_000_000
COLUMNS = 5_000
CELLS = 500_000_000
BYTES = 2_000_000_000


def check_size(name: str, size: int) -> None:
    if size > BYTES:
        raise Refusal(
            f"{quoted(name)} holds more than {exact(BYTES / 1e9)} GB of data, which is the limit.",
            "Keep only the columns that the question needs, or a random sample of the rows.",
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    for count, limit, noun, remedy in (
        (columns, COLUMNS, "columns", "Keep only the columns that the question needs."),
        (rows, ROWS, "rows", "Keep a random sample of the rows, or one row for each unit."),
        (rows * columns, CELLS, "cells", "Keep fewer columns, or a random sample of the rows."),
    ):
        if count > limit:
            raise Refusal(f"{quoted(name)} has more than {limit:,} {noun}, which is the limit.", remedy)
