"""Finds the column names among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.base.refusal import Refusal
from core.base.words import counted, listed, quoted
from core.data.account import Remark
from core.data.cells import tidy
from core.data.gaps import is_gap

Row = Sequence[str]
# The first and the last cell of a merged range, each as row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

# How many rows are looked at, beyond the header if it is given.
DEPTH = 60
_FIGURE = re.compile(r"\W{0,3}\d[\d\s.,:/'’+\-TZeE]*\W{0,3}")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][+-]?\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")
_RULE = re.compile(r"[-:=+ ]+")
_BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    # Counted from 1; 0 when the file has no names.
    row: int
    names: list[str]
    # The rows before the data: those above the header, the header, and a row of units.
    skipped: int
    remarks: tuple[Remark, ...]


def find_header(file: str, top: Sequence[Row], given: int | None, merges: Sequence[Merge] = ()) -> Header:
    rows = [[cell.strip() for cell in row] for row in top]
    if not any(map(any, rows)):
        raise Refusal(f"{quoted(file)} is empty.", "Save or export it again, with a header and rows of data.")
    if given is not None and given > len(rows):
        raise Refusal(f"{quoted(file)} has no row {given}.", "Choose the row that holds the column names.")
    figures = _figure_columns(rows[given or 0 :])
    number = given if given is not None else _likeliest(rows, figures) + 1
    is_lower = number > 1 and _is_lower_header(rows[number - 2], rows[number - 1], figures)
    if given == 0 or (given is None and not is_lower and _is_data(rows[number - 1], figures)):
        skipped = max(number - 1, 0)
        return Header(0, [""] * max(map(len, rows)), skipped, _above(rows[:skipped]))
    if (
        given is None
        and not is_lower
        and number < len(rows)
        and _is_lower_header(rows[number - 1], rows[number], figures)
    ):
        number += 1
    names = [tidy(cell) for cell in rows[number - 1]]
    remarks = _above(rows[: number - 1])
    if number > 1:
        over = [tidy(cell) for cell in rows[number - 2]]
        spans = {left: right for (row, left), (_, right) in merges if row == number - 2 and right > left}
        if (grouped := _grouped(over, names, spans)) is not None:
            text = f"Rows {number - 1} and {number} were read as one header."
            names, remarks = grouped, (*_above(rows[: number - 2]), Remark(text, left_out=False))
            if number < len(rows) and any(third := rows[number]) and not any(map(all, zip(names, third, strict=False))):
                # pandas writes the index's name in a row of its own.
                names = [name or tidy(_cell(third, position)) for position, name in enumerate(names)]
                return Header(number, names, number + 1, remarks)
        elif sum(map(bool, over)) > 1:
            # A name that has no group above it stands in the upper row.
            names = [name or _cell(over, position) for position, name in enumerate(names)]
    if number < len(rows) and _is_units(units := rows[number], figures):
        cells = f": {excerpt(units)}"
        text = f"Row {number + 1}, under the header, was left out as no data{cells}."
        return Header(number, names, number + 1, (*remarks, Remark(text, "note", cells=cells)))
    return Header(number, names, number, remarks)


def excerpt(row: Row) -> str:
    text = tidy(", ".join(cell for cell in row if cell))
    return quoted(text if len(text) <= 60 else f"{text[:59]}…")


def shown_rows(top: Sequence[Row], header: Header) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(cell[:40] for cell in row[:12]) for row in top[: max(12, header.skipped + 4)])


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _is_word(cell: str) -> bool:
    return bool(cell) and not _FIGURE.fullmatch(cell)


def _figure_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold numbers or dates, judged where titles have ended."""
    filled = [row for row in rows if any(row)]
    body = filled[max(len(filled) // 3, len(filled) - 12) :]
    columns = [[_cell(row, position) for row in body] for position in range(max(map(len, body), default=0))]
    return [
        position
        for position, cells in enumerate(columns)
        if sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > sum(not is_gap(cell) for cell in cells) / 2
    ]


def _likeliest(rows: Sequence[Row], figures: list[int]) -> int:
    """The first row that spans the table, unless a fuller row of words follows before the data begin."""
    filled = [sum(map(bool, row)) for row in rows]
    lower = sorted(count for count in filled[len(filled) // 3 :] if count) or [max(filled)]
    usual = lower[len(lower) * 3 // 4]
    spanning = [index for index, count in enumerate(filled) if count > usual / 2]
    best = spanning[0]
    for index in spanning[1:]:
        row, after_gap = rows[index], not filled[index - 1]
        worded = bool(figures) and all(_is_word(cell) or not cell for cell in row)
        gain = len({cell for cell in row if not is_gap(cell)}) - len(set(rows[best]) - {""})
        # A tie goes to the later row only if the earlier one does not look like a whole header.
        wins_tie = gain == 0 and (after_gap or filled[best] < usual) and not _is_all_words(rows[best])
        outgrown = after_gap and filled[best] < usual - 1
        if (worded and (gain > 0 or wins_tie)) or outgrown:
            best = index
        elif not worded and filled[index] >= usual > 2:
            break
    return best


def _is_lower_header(upper: Row, lower: Row, figures: list[int]) -> bool:
    """Whether the upper row only names groups of columns, and the lower one tells each group's columns apart."""
    above, below = ([_cell(row, position) for position in figures] for row in (upper, lower))
    if len(set(above) - {""}) == len(above) or not any(below):
        return False
    are_years = (_cell(lower, 0) in ("", _cell(upper, 0)) or not _cell(upper, 0)) and all(
        _YEAR.fullmatch(cell) for cell in below if cell
    )
    are_words = all(_is_word(cell) and not is_gap(cell) for cell in below if cell)
    grouped = _grouped(upper, lower, {})
    return (
        (are_years or are_words) and grouped is not None and len({_cell(grouped, at) for at in figures}) == len(figures)
    )


def _grouped(upper: Row, lower: Row, spans: Mapping[int, int]) -> list[str] | None:
    """Names such as “Before spend” for each group that needs its upper name. None if that tells no columns apart.

    `spans` has the last column of each merged cell by its first. Without any, a group runs up to the next one.
    """
    lower = [_cell(lower, position) for position in range(max(len(upper), len(lower)))]
    repeated = {name for name, times in Counter(lower).items() if name and times > 1}
    starts = [position for position, name in enumerate(upper) if name]
    last = max((position for position, name in enumerate(lower) if name in repeated), default=0)
    groups = [""] * len(lower)
    for start, after in pairwise([*starts, last + 1]):
        end = min(spans.get(start, start) + 1 if spans else max(after, start + 1), len(lower))
        if lower[start] not in ("", upper[start]):
            groups[start:end] = [upper[start]] * (end - start)
    needed = {group for group, name in zip(groups, lower, strict=True) if group and name in repeated}
    names = [
        f"{group} {name}" if name and group in needed else name or _cell(upper, position)
        for position, (group, name) in enumerate(zip(groups, lower, strict=True))
    ]
    return names if len({names[at] for at, name in enumerate(lower) if name in repeated}) > len(repeated) else None


def _is_all_words(row: Row) -> bool:
    return sum(map(_is_word, row)) == len(row) > 2


def _is_data(row: Row, figures: list[int]) -> bool:
    """Numbers where the rows below have numbers, other than names that count up, as years do."""
    cells = [_cell(row, position) for position in figures]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if not numbers or any(_is_word(cell) and not is_gap(cell) for cell in cells):
        return False
    if not all(number.isdecimal() and len(number) < 5 for number in numbers):
        return True
    wholes = [int(number) for number in numbers]
    steps = {later - earlier for earlier, later in pairwise(wholes)}
    are_years = min(wholes) >= 1900 and max(wholes) <= 2100 and min(steps, default=1) > 0
    return not (are_years or steps == {1})


def _is_units(row: Row, figures: list[int]) -> bool:
    if _RULE.fullmatch("".join(row)):
        return True
    cells = [cell for position in figures if not is_gap(cell := _cell(row, position))]
    if not cells or not all(map(_is_word, cells)):
        return False
    return len(cells) > 1 or bool(_BRACKETED.fullmatch(cells[0])) or sum(map(bool, row)) == 1


def _above(rows: Sequence[Row]) -> tuple[Remark, ...]:
    titles = [excerpt(row)[1:-1] for row in rows if any(row)]
    if not titles:
        return ()
    cells = f", {listed(titles, 4)}"
    return (Remark(f"Left out above the table: {counted(len(titles), 'row')}{cells}.", cells=cells),)
