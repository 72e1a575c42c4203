"""Columns in words: what each holds, what will hurt later, and what changed with a new file."""

import re
from collections.abc import Iterator

import numpy as np

from core.base.numbers import number, percent
from core.base.words import capitalised, counted, listed, quoted
from core.data.account import Doubt
from core.data.cells import value_text
from core.data.dates import date_text, month_of
from core.data.options import Kind
from core.data.periods import read_periods
from core.data.profile import MOST_LEVELS, ColumnProfile, Profile
from core.data.repeats import is_named_as_unit
from core.question.question import Question

KINDS: dict[Kind, str] = {
    "number": "Number",
    "binary": "Two values",
    "ordinal": "Ranked levels",
    "category": "Category",
    "date": "Date",
    "text": "Text",
    "ignore": "Ignore",
}
MANY_LEVELS = 100
_BRIEF = 160
# The years 2000 to 2040, as a spreadsheet counts days.
_DAYS = (36_525, 51_137)


def amount(value: float, kind: Kind = "number") -> str:
    if np.isnan(value):
        return "–"
    if kind == "date":
        return date_text(np.datetime64(int(np.floor(value)), "D"))
    if abs(value) >= 1e15:
        return f"{value:.2e}"
    if value.is_integer() or abs(value) >= 1000:
        # Four digits go without a comma, as they may be a year.
        return format(value, ",.0f" if abs(value) >= 10_000 else ".0f").replace("-", "−")
    text = number(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def contents(column: ColumnProfile, rows: int) -> str:
    if column.spread:
        low, middle, high = (amount(value, column.kind) for value in column.spread)
        return (
            f"always {low}"
            if column.distinct == 1
            else f"{low} to {high}" + (f", median {middle}" if column.kind == "number" else "")
        )
    if not column.distinct:
        return "no values"
    if column.kind in ("text", "ignore"):
        return f"{column.distinct:,} different: {', '.join(text for text, _ in column.levels)}"
    levels = column.levels if column.ordered else sorted(column.levels, key=lambda pair: -pair[1])
    shares = ", ".join(
        f"{value_text(level)[:40]} ({percent(count / (rows - column.gaps))})" for level, count in levels[:3]
    )
    return shares if len(levels) <= 3 else f"{column.distinct:,} levels: {shares}, …"


def gaps(column: ColumnProfile, rows: int) -> str:
    return f"{column.gaps:,} ({percent(column.gaps / rows)})" if column.gaps else "none"


def concern(column: ColumnProfile, profile: Profile, question: Question | None = None) -> str:
    """The one thing about the column that is likeliest to hurt later, if any."""
    if column.name in profile.doubts:
        return "Reads two ways: answer the question above."
    if column.obstacle or column.kind == "ignore":
        return column.obstacle
    if warnings := [r.text for r in profile.remarks if r.weight == "warning" and r.columns[:1] == (column.name,)]:
        return warnings[0]
    # Beside EU or APAC it is a region.
    if [level for level, _ in column.levels if isinstance(level, str) and level.isupper()] == ["NA"]:
        return "“NA” is read as a label. If it means that the value is missing, mark it so under “Prepare”."
    if column.redundant:
        return f"{capitalised(column.redundant)}, so it adds nothing."
    if column.kind == "number" and column.spread and _DAYS[0] < column.spread[0] < column.spread[2] < _DAYS[1]:
        return "These may be a spreadsheet’s numbers for dates. If so, read them as dates."
    if question and column.name in (*question.measure.within, *question.assignment.columns, question.cluster):
        return ""
    if column.is_identifier:
        return "Looks like an identifier: cluster or join on it, but do not adjust for it."
    if column.kind == "number" and column.spread and column.spread[2].is_integer() and is_named_as_unit(column.name):
        return "If these numbers only name things, read them as a category."
    if column.kind in ("category", "ordinal") and column.distinct >= MANY_LEVELS:
        return f"{column.distinct:,} levels are hard to adjust for. Merge the rare ones, or cluster on it."
    return "Mostly gaps, so it can explain little." if column.gaps > profile.rows / 2 else ""


def readings(doubt: Doubt) -> list[str]:
    """The two answers, each named, since the digits alone read two ways as well."""
    has_point = "." in doubt.examples[0][0]
    names = {
        "decimal": ["Thousands", "Decimals"][:: -1 if has_point else 1],
        "dates": ["Day first", "Month first"],
        "century": ["In the past", "In the future"],
    }[doubt.key]
    return [
        f"{name}: {' and '.join(example[side] for example in doubt.examples[:2])}" for side, name in enumerate(names, 1)
    ]


def _is_wide(profile: Profile) -> bool:
    """Most columns are named after dates or years. Names such as “x1” and “x2” are more often other things."""
    names = [name for name in profile.columns if re.search(r"(19|20)\d\d|^[^\W\d]{3}-\d\d$", name) or month_of(name)]
    return len(names) > max(3, len(profile.columns) / 2) and read_periods(names) is not None


def overview(profile: Profile, question: Question | None = None) -> str:
    """One line under the page's answer."""
    flagged = [name for name, column in profile.columns.items() if concern(column, profile, question)]
    match [remark.text for remark in profile.remarks if remark.left_out]:
        case []:
            sentences = ["Every row and value of the file was read."]
        case [only] if len(only) <= _BRIEF:
            sentences = [only]
        case _:
            sentences = ["Some rows or values were left out: see “Left out”."]
    if _is_wide(profile):
        sentences.append("Its columns look like periods: under “Prepare”, choose “Periods from columns to rows”.")
    elif flagged:
        sentences.append(f"Have a look at {listed(flagged, 4)}.")
    if profile.layout.encoding == "cp1252":
        sentences.append("If letters look wrong, choose the encoding under “File”.")
    if profile.duplicates:
        sentences.append(
            f"{counted(profile.duplicates, 'row repeats', 'rows repeat')} an earlier one exactly; all are kept."
        )
    return " ".join(sentences)


def changes(old: Profile, new: Profile) -> Iterator[str]:
    """An account of how a new file differs from the one that it replaced."""
    yield f"{quoted(new.layout.file)} has {counted(new.rows, 'row')}; {quoted(old.layout.file)} had {old.rows:,}."
    found = [
        change
        for name, was in old.columns.items()
        if name in new.columns and name not in new.doubts
        for change in _changes(was, new.columns[name], old.rows, new.rows)
    ]
    gone, added = (
        [name for name in first.columns if name not in second.columns] for first, second in ((old, new), (new, old))
    )
    if gone:
        yield f"No longer there: {listed(gone, 12)}."
    if added:
        yield f"New: {listed(added, 12)}."
    yield from found[:20]
    if len(found) > 20:
        yield f"There are {len(found) - 20:,} more such changes."
    if not (gone or added or found):
        yield "The columns are the same, with the same kinds and levels."


def _changes(was: ColumnProfile, now: ColumnProfile, old_rows: int, new_rows: int) -> Iterator[str]:
    name = quoted(now.name)
    if was.kind != now.kind:
        yield f"{name} was read as {KINDS[was.kind].lower()}, and is now read as {KINDS[now.kind].lower()}."
    if all(
        column.kind in ("binary", "ordinal", "category") and column.distinct <= MOST_LEVELS for column in (was, now)
    ):
        before, after = ([value_text(level) for level, _ in column.levels] for column in (was, now))
        if added := [level for level in after if level not in before]:
            yield f"{name} has the new {'level' if len(added) == 1 else 'levels'} {listed(added)}."
        if gone := [level for level in before if level not in after]:
            yield f"{name} no longer has {listed(gone, last='or')}."
    if was.kind == now.kind == "number" and was.spread and now.spread and not now.is_identifier:
        (low, _, high), (new_low, _, new_high) = was.spread, now.spread
        widths = sorted((high - low, new_high - new_low))
        if widths[1] > 8 * widths[0] > 0 or new_low > high or new_high < low:
            before_span, span = f"{amount(low)} to {amount(high)}", f"{amount(new_low)} to {amount(new_high)}"
            yield f"{name} ran from {before_span}, and now from {span}. Has its unit changed?"
    if abs(now.gaps / new_rows - was.gaps / old_rows) > 0.1:
        yield f"{name} has gaps in {percent(now.gaps / new_rows)} of rows; it had {percent(was.gaps / old_rows)}."
