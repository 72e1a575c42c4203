"""Decides what one column holds, and reads it as that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.base.arrays import Flags, Floats, Ints
from core.base.words import counted, joined, listed, quoted
from core.data.account import Conventions, Doubt, Remark
from core.data.cells import PLAIN_GAPS, Cells, encoded, flags, number_text
from core.data.dates import NO_DATE, date_text, dates_from_numbers, may_be_date, parse_dates
from core.data.gaps import gap_spellings, is_gap
from core.data.kinds import Values, typed
from core.data.labels import read_labels
from core.data.numerals import TwoWays, as_hours, in_other_units, looks_like_codes, parse_numbers, without_unit
from core.data.options import Kind
from core.data.recurring_words import Meant, as_meant, recurring_words

_SAMPLE = 200
# A spreadsheet's counts for the years 2000 to 2039.
_SERIALS = (36_526, 51_136)


@dataclass(frozen=True)
class Column:
    values: Values
    kind: Kind
    remarks: tuple[Remark, ...] = ()
    doubt: Doubt | None = None
    # What the column's own values prove about the file.
    shows: Conventions = Conventions()  # noqa: RUF009


def read_column(
    name: str,
    cells: Cells,
    wanted: Kind | None,
    conventions: Conventions,
    exact: bool = False,
    meant: Meant | None = None,
) -> Column:
    """`meant` explains words among numbers."""
    wanted = wanted or cells.declared
    if (column := _of_counted_time(name, cells, wanted)) is not None:
        return column
    if wanted in ("text", "ignore"):
        return Column(pd.array(cells.as_text(), "str"), wanted)
    if cells.numbers is not None and (not len(cells.words) or (cells.order and wanted == "number")):
        return _of_stored_numbers(name, cells, wanted)
    sample = [word for word in cells.words[:: len(cells.words) // _SAMPLE + 1].to_pylist() if not is_gap(word)]
    column = None
    if wanted == "date" or (wanted is None and any(map(may_be_date, sample))):
        column = _of_dates(name, cells, wanted, conventions)
    has_digits = cells.numbers is not None or not sample or any(char.isdigit() for word in sample for char in word[:30])
    if column is None and (wanted == "number" or (has_digits and not cells.order)):
        column = _of_numbers(name, cells, wanted, conventions, meant or {})
    column = column or _of_labels(name, cells, wanted, exact)
    return (column.kind == "text" and _of_measures(name, cells, conventions)) or column


def _of_measures(name: str, cells: Cells, conventions: Conventions) -> Column | None:
    """Weights with a unit, or times of day. Taken for free text, they would say nothing of their size."""
    sample = cells.words[:_SAMPLE]
    # Digits with a leading zero, or with neither a space nor a decimal mark after them, are more likely an identifier.
    if flags(pc.match_substring_regex(sample, r"^(?:-?(?:0|[1-9][0-9]*)[ .,]|[0-9]+:)")).mean() < 0.5:
        return None
    column = _of_numbers(name, replace(cells, words=without_unit(as_hours(cells.words))), None, conventions, {})
    if column is None or column.doubt is not None:
        return column
    row = int(np.argmax(pd.notna(column.values)))
    read = f"{quoted(cells.written(row))} was read as {number_text(round(column.values[row], 3))}"
    text = f"In {quoted(name)}, {read}, and so on. If these are labels, set the column’s kind."
    return replace(column, remarks=(*column.remarks, Remark(text, "note", (name,), left_out=False)))


def _of_counted_time(name: str, cells: Cells, wanted: Kind | None) -> Column | None:
    calendar, counts = cells.calendar, cells.numbers
    if calendar is None or counts is None or wanted == "number" or not (calendar.declared or wanted == "date"):
        return None
    dates = calendar.dates(counts)
    remarks = _undated_remarks(name, dates, counts)
    if not calendar.declared:
        text = f"The numbers in {quoted(name)} were read as days from 1 January 1960, as Stata and SAS count them."
        remarks += (Remark(text, "note", (name,), left_out=False),)
    return Column(*typed(dates, wanted), remarks)


def _undated_remarks(name: str, dates: np.ndarray, numbers: Floats) -> tuple[Remark, ...]:
    lost = numbers[np.isnat(dates) & ~np.isnan(numbers)]
    return (_strays_remark(name, len(lost), list(map(number_text, lost[:3])), "a date"),) if len(lost) else ()


def _serial_remarks(name: str, numbers: Floats) -> tuple[Remark, ...]:
    """A date that has lost its format keeps its order and its spacing, and a step that needs a date refuses it."""
    for part in (numbers[:64], numbers):
        known = part[~np.isnan(part)]
        if not ((known >= _SERIALS[0]) & (known < _SERIALS[1]) & (known % 1 == 0)).all():
            return ()
    if len(np.unique(known[:1000])) < 5:
        return ()
    cells = f": {number_text(known[0])} would be {date_text(dates_from_numbers(known[:1])[0])}"
    text = f"{quoted(name)} was read as numbers. If they are a spreadsheet’s dates, set its kind to date{cells}."
    return (Remark(text, "note", (name,), left_out=False, cells=cells),)


def _of_stored_numbers(name: str, cells: Cells, wanted: Kind | None) -> Column:
    assert cells.numbers is not None
    numbers, remarks = cells.numbers, []
    if (endless := np.isinf(numbers)).any():
        numbers = np.where(endless, np.nan, numbers)
        remarks.append(_strays_remark(name, int(endless.sum()), ["infinity"], "a number"))
    values, kind = typed(numbers, wanted)
    if kind == "date":
        remarks += _undated_remarks(name, values, numbers)
    elif wanted is None:
        remarks += _serial_remarks(name, numbers)
    return Column(values, kind, tuple(remarks), shows=Conventions(cells.mark))


def _of_numbers(name: str, cells: Cells, wanted: Kind | None, conventions: Conventions, meant: Meant) -> Column | None:
    forced, words, counts = wanted == "number", cells.words, cells.counts()
    if not forced and ((cells.mark is None and looks_like_codes(words)) or not _begins_with_numbers(cells)):
        return None
    ways = parse_numbers(without_unit(as_hours(words)) if forced else words)
    choice = _chosen(ways, {".": 0, ",": 1, None: None}[cells.mark or conventions.decimal])
    stored = np.zeros(0) if cells.numbers is None else cells.numbers[np.isfinite(cells.numbers)]
    odd = in_other_units(words, choice.values, counts, beside_shares=len(stored) > 0 and cells.mark is None)
    values = np.where(odd, np.nan, choice.values)
    explained, stood_for = as_meant(words, meant)
    values[explained] = stood_for
    known = ~np.isnan(values)
    strays = ~known & ~_gaps(words)
    strays[explained] = False
    distinct = int(known.sum()) + len(np.unique(stored[:1000]))
    if forced:
        are_strays = distinct > 0
    else:
        amounts = int(counts[known].sum()) + len(stored)
        are_strays = wanted in (None, "binary") and _are_strays(words.filter(strays), counts[strays], amounts, distinct)
    if strays.any() and not are_strays:
        return None
    if choice.unsettled.any():
        doubt = Doubt("decimal", _examples(words, ways, choice.unsettled, number_text))
        return Column(np.full(len(cells), np.nan), "number", doubt=doubt)
    numbers = np.append(values, np.nan)[cells.codes]
    if cells.numbers is not None:
        numbers = np.where(np.isfinite(cells.numbers), cells.numbers, numbers)
    remarks = _gap_remarks(name, words, counts, ~known & ~strays, strays, "a number")
    if strays.any():
        with_comma = choice.shown if choice.shown is not None else "," in (cells.mark, conventions.decimal)
        recurring = recurring_words(name, words.filter(strays), counts[strays], numbers, bool(with_comma))
        remarks = (*remarks[:-1], replace(remarks[-1], recurring=recurring))
    remarks += _meant_remarks(name, words, counts, explained[~np.isnan(stood_for)], values)
    remarks += _choice_remarks(name, words, choice, number_text) + (() if wanted else _serial_remarks(name, numbers))
    if pc.any(pc.ends_with(words.filter(known), "%")).as_py():
        remarks += (
            Remark(f"Percents in {quoted(name)} were read as shares: 5% is 0.05.", columns=(name,), left_out=False),
        )
    shows = Conventions(cells.mark if choice.shown is None else "," if choice.shown else ".")
    return Column(*typed(numbers, wanted), remarks, shows=shows)


def _meant_remarks(name: str, words: pa.Array, counts: Ints, explained: Ints, values: Floats) -> tuple[Remark, ...]:
    if not len(explained):
        return ()
    read = joined([f"{quoted(words[int(at)].as_py())} as {number_text(values[at])}" for at in explained[:3]])
    text = (
        f"In {counted(int(counts[explained].sum()), 'row')} of {quoted(name)}, words were read as numbers: {read}"
        f"{', and so on' * (len(explained) > 3)}. Where that is a limit, an average is that of values cut off there."
    )
    return (Remark(text, "note", (name,), left_out=False),)


def _begins_with_numbers(cells: Cells) -> bool:
    """Spares a long column of words or identifiers the full trial."""
    if len(cells.words) <= _SAMPLE or cells.numbers is not None:
        return True
    ways = parse_numbers(cells.words[:: len(cells.words) // _SAMPLE])
    return bool(np.mean(np.isnan(ways.first) & np.isnan(ways.second)) < 0.7)


def _are_strays(words: pa.Array, counts: Ints, values: int, distinct: int) -> bool:
    """Whether words among values are slips, rather than levels such as “3+” among 0, 1 and 2."""
    count = int(counts.sum())
    if distinct <= 10:
        share = 0.01 if pc.any(pc.match_substring_regex(words, "[0-9]")).as_py() else 0.1
        return count <= max(1, share * values) and values > 3 * count
    return count <= 0.15 * values or (len(words) <= 5 and (count <= values or distinct > 30))


def _of_dates(name: str, cells: Cells, wanted: Kind | None, conventions: Conventions) -> Column | None:
    words, counts = cells.words, cells.counts()
    if wanted is None and len(words) > _SAMPLE:
        trial = parse_dates(words[:: len(words) // _SAMPLE])
        if np.mean(np.isnat(trial.first) & np.isnat(trial.second)) > 0.5:
            return None
    ways = parse_dates(words, conventions.century)
    choice = _chosen(ways, {"day_first": 0, "month_first": 1, None: None}[conventions.dates], mixable=False)
    values = choice.values
    if wanted == "date":
        values = np.where(np.isnat(values), dates_from_numbers(parse_numbers(words).first), values)
    known = ~np.isnat(values)
    strays = ~known & ~_gaps(words)
    stored = 0 if cells.numbers is None else int(np.isfinite(cells.numbers).sum())
    dated = int(counts[known].sum())
    are_strays = not strays.any() or _are_strays(words.filter(strays), counts[strays], dated, int(known.sum()))
    if wanted is None and (dated <= stored or not are_strays):
        return None
    if choice.unsettled.any():
        doubt = Doubt("dates", _examples(words, ways, choice.unsettled, date_text))
        return Column(np.full(len(cells), NO_DATE), "date", doubt=doubt)
    if not ways.has_century:
        earlier = parse_dates(words, "past")
        centuries = TwoWays(np.where(ways.first == values, earlier.first, earlier.second), values)
        doubt = Doubt("century", _examples(words, centuries, centuries.first < values, date_text))
        if doubt.examples:
            return Column(np.full(len(cells), NO_DATE), "date", doubt=doubt)
    dates = np.append(values, NO_DATE)[cells.codes]
    remarks = _gap_remarks(name, words, counts, ~known & ~strays, strays, "a date")
    if cells.numbers is not None and stored:
        counted_days = _of_stored_numbers(name, cells, "date")
        dates, remarks = np.where(np.isnat(dates), counted_days.values, dates), remarks + counted_days.remarks
    shows = Conventions(
        dates=None if choice.shown is None else "month_first" if choice.shown else "day_first",
        century=ways.shown_century,
    )
    return Column(dates, "date", remarks + _choice_remarks(name, words, choice, date_text), shows=shows)


@dataclass(frozen=True)
class _Choice:
    values: np.ndarray
    # The convention, 0 or 1, that the column's own words prove.
    shown: int | None
    # Words that read two ways: those that nothing settles, and those that the rest of the file settled.
    unsettled: Flags
    assumed: Flags


def _chosen(ways: TwoWays, given: int | None, *, mixable: bool = True) -> _Choice:
    """A word that reads one way only is read that way, and speaks for those that read both ways."""
    fits = ~np.isnan(ways.first), ~np.isnan(ways.second)
    differ = fits[0] & fits[1] & (ways.first != ways.second)
    proofs = int((fits[0] & ~fits[1]).sum()), int((fits[1] & ~fits[0]).sum())
    shown = None if min(proofs) * 50 >= max(proofs) else int(proofs[1] > proofs[0])
    side = shown if shown is not None else given
    preferred, other = (ways.second, ways.first) if side else (ways.first, ways.second)
    # Among dates, one that fits only the other order is a slip, where 12,5 among points is still twelve and a half.
    values = np.where(np.isnan(preferred), other, preferred) if mixable or shown is None else preferred
    return _Choice(values, shown, differ & (side is None), differ & (shown is None))


def _examples(
    words: pa.Array, ways: TwoWays, which: Flags, text: Callable[[Any], str]
) -> tuple[tuple[str, str, str], ...]:
    return tuple((words[i].as_py(), text(ways.first[i]), text(ways.second[i])) for i in np.flatnonzero(which)[:3])


def _choice_remarks(name: str, words: pa.Array, choice: _Choice, text: Callable[[Any], str]) -> tuple[Remark, ...]:
    return tuple(
        Remark(
            f"In {quoted(name)}, {quoted(words[i].as_py())} was read as {text(choice.values[i])}, and so on.",
            columns=(name,),
            left_out=False,
        )
        for i in np.flatnonzero(choice.assumed)[:1]
    )


def _of_labels(name: str, cells: Cells, wanted: Kind | None, exact: bool) -> Column:
    if cells.numbers is not None and not cells.order:
        cells = encoded(cells.as_text())
    assert cells.codes is not None
    counts = cells.counts()
    if wanted is None and _is_text(cells, int(counts.sum())):
        return Column(pd.array(cells.as_text(), "str"), "text")
    labels = read_labels(cells.words.to_pylist(), cells.codes, counts, cells.order, exact)
    # Labels for the codes 0 and 1 say which one is "yes", as the codes would.
    zero_one = cells.numbers is not None and set(pd.unique(cells.numbers[cells.codes >= 0])) == {0, 1}
    values, kind = typed(labels.values.as_ordered() if cells.ranked or zero_one else labels.values, wanted)
    remarks = _gap_remarks(name, cells.words, counts, labels.gaps, np.zeros(len(counts), bool), "")
    if labels.merged:
        shown = "; ".join(
            f"{listed(others, 3)} as {quoted(label)}" for label, others in list(labels.merged.items())[:3]
        )
        text = (
            f"In {quoted(name)}, other spellings of {counted(len(labels.merged), 'label')} were read as one: {shown}."
        )
        remarks += (Remark(text, "note", (name,), "spellings", left_out=False, cells=f": {shown}"),)
    column = Column(values, kind, remarks)
    if kind == "ordinal":
        text = f"The levels of {quoted(name)} rise in this order: {listed(values.categories, 8)}."
        return replace(column, remarks=(*remarks, Remark(text, "note", (name,), "order", left_out=False)))
    return column


def _is_text(cells: Cells, filled: int) -> bool:
    """Sentences, or labels of which nearly every row has its own."""
    if len(cells.words) <= 50 or cells.order:
        return False
    spaces = pc.mean(pc.count_substring(cells.words[:_SAMPLE], " ")).as_py()
    return len(cells.words) > (0.05 if spaces >= 4 else 0.9) * filled


def _gaps(words: pa.Array) -> Flags:
    return flags(pc.is_in(pc.utf8_lower(words), pa.array(gap_spellings())))


def _gap_remarks(name: str, words: pa.Array, counts: Ints, gaps: Flags, strays: Flags, noun: str) -> tuple[Remark, ...]:
    remarks = []
    if noun:
        gaps = gaps & ~flags(pc.is_in(words, pa.array(PLAIN_GAPS)))
    if gaps.any():
        spelt = listed(words.filter(gaps).to_pylist(), last="or")
        text = f"Read as gaps in {quoted(name)}: {counted(int(counts[gaps].sum()), 'value')} written {spelt}."
        remarks.append(Remark(text, columns=(name,)))
    if strays.any():
        commonest = np.flatnonzero(strays)[np.argsort(-counts[strays], kind="stable")[:3]]
        remarks.append(_strays_remark(name, int(counts[strays].sum()), words.take(commonest).to_pylist(), noun))
    return tuple(remarks)


def _strays_remark(name: str, count: int, examples: list[str], noun: str) -> Remark:
    shown = listed(example[:40] for example in examples)
    cells = f" ({'such as ' if count > len(examples) else ''}{shown})"
    text = (
        f"{counted(count, 'value')} of {quoted(name)} could not be read as {noun} like the rest{cells} "
        f"and became {'a gap' if count == 1 else 'gaps'}. "
        "Correct the file, or change the column’s kind."
    )
    return Remark(text, "warning", (name,), "missing", cells=cells)
