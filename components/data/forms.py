"""A form for each kind of preparation. Each gives the step's keys, with None or "" for what is still unfilled.

A list of columns needs a key: without one, its choice is lost when a colleague's step changes the columns.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from components import progress
from components.data import text_forms
from components.data.file import sheets_of
from components.session import OpenStudy
from core.data import formats, options
from core.data.cells import tidy, value_text
from core.data.expression import label_in_formula, name_in_formula
from core.data.labels import find_level
from core.data.operations import FUNCTIONS
from core.data.periods import may_be_period
from core.data.profile import Profile
from core.data.summaries import SUMMARIES
from core.workspace import errands

Keys = dict[str, Any]
LAUNCH = "These units, from this date"
_LABELS = ("binary", "ordinal", "category")
_LANGUAGE = (
    "Use `+ - * / **`, `== != < <= > >=`, `and`, `or`, `not`, `x in [1, 2]`, `a if c else b`, `x == blank`, and "
    f"`{' '.join(FUNCTIONS)}`. Labels and dates go in quotes, and a name with spaces in backticks: `` `order value` ``."
)


def _row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom")


def _column(label: str, profile: Profile, *kinds: str) -> str | None:
    names = [name for name, column in profile.columns.items() if not kinds or column.kind in kinds]
    hint = "Choose a column" if names else "There is no such column"
    return st.selectbox(label, names, None, placeholder=hint, key=f"data-form-{label}")


def _name(label: str = "New column’s name") -> str:
    return tidy(st.text_input(label))


def _levels(label: str, profile: Profile, name: str | None, *, others: bool = False) -> list[Any]:
    column = profile.columns.get(name or "")
    levels = [level for level, _ in column.levels] if column and column.kind != "text" else []
    if column and column.missing_code and column.missing_code[0] not in levels:
        levels.append(column.missing_code[0])
    return st.multiselect(
        label, levels, format_func=value_text, accept_new_options=others, key=f"data-levels-{label}-{name}"
    )


def _examples(profile: Profile) -> tuple[str, str]:
    """A condition and a formula in the user's own columns."""
    usable = [column for column in profile.columns.values() if not column.is_identifier]
    number = next((column for column in usable if column.kind == "number" and column.spread), None)
    labelled = next((column for column in usable if column.kind == "category" and column.levels), None)
    amount = name_in_formula(number.name) if number else "spend"
    parts = [f"{amount} >= {number.spread[1]:.3g}"] if number and number.spread else []
    if labelled:
        parts.append(f"{name_in_formula(labelled.name)} != {label_in_formula(value_text(labelled.levels[0][0]))}")
    return " and ".join(parts) or "age >= 18", f"log({amount} + 1)"


def _filter(open_study: OpenStudy, profile: Profile) -> Keys:
    keep = st.text_input("Keep the rows where", placeholder=_examples(profile)[0], key="data-form-keep")
    st.caption(_LANGUAGE)
    return {"step": "filter", "keep": keep.strip()}


def _derive(open_study: OpenStudy, profile: Profile) -> Keys:
    left, right = st.columns([1, 3])
    with left:
        name = _name()
    formula = right.text_input("Formula", placeholder=_examples(profile)[1], key="data-form-formula")
    st.caption(_LANGUAGE)
    return {"step": "derive", "name": name, "formula": formula.strip()}


def _cut(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        column = _column("Number to cut", profile, "number")
        at = st.number_input("“Yes” at or above", value=None, format="%g", step=1.0)
        return {"step": "cut", "column": column, "at": at, "name": _name()}


def _days(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        start, end = _column("From", profile, "date"), _column("To", profile, "date")
        return {"step": "days_between", "start": start, "end": end, "name": _name()}


def _merge(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        column = _column("Column", profile, *_LABELS)
        return {
            "step": "merge",
            "column": column,
            "levels": _levels("Levels", profile, column),
            "into": _name("Become"),
        }


def _order(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        column = _column("Column", profile, *_LABELS)
        return {"step": "order", "column": column, "levels": _levels("All levels, lowest first", profile, column)}


def _rename(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        return {"step": "rename", "column": _column("Column", profile), "to": _name("New name")}


def _blank(open_study: OpenStudy, profile: Profile) -> Keys:
    column = _column("Column", profile, "number", *_LABELS)
    st.caption("For amounts that are left blank when there were none. Among labels, a blank becomes “no” or “none”.")
    return {"step": "blank_is_zero", "column": column}


def _missing(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        column = _column("Column", profile, "number", *_LABELS)
        return {
            "step": "mark_missing",
            "column": column,
            "values": _levels("Values that mean missing", profile, column, others=True),
        }


def _one_row(open_study: OpenStudy, profile: Profile) -> Keys:
    amounts = [name for name, column in profile.columns.items() if column.kind in ("number", "binary")]
    with _row():
        unit = _column("One row for each", profile)
        usual = st.selectbox("Numbers that differ get their", SUMMARIES, format_func=SUMMARIES.__getitem__)
        summed = st.multiselect("But add up", amounts, placeholder="Nothing", key="data-form-summed")
    st.caption("A yes in any of a unit’s rows stays a yes. Other labels keep their first value.")
    return {"step": "one_row_each", "unit": unit, "numbers": usual, "summaries": dict.fromkeys(summed, "sum")}


def _stack(open_study: OpenStudy, profile: Profile) -> Keys:
    names = list(profile.columns)
    with _row():
        likely = [name for name in names if not may_be_period(name)]
        keep = st.multiselect("Columns that describe a unit", names, likely, key="data-form-kept")
        time, value = st.text_input("Call the periods", "period"), st.text_input("Call the figures", "value")
    st.caption("For a sheet with a column for each month or year. Every other column becomes a row for each unit.")
    return {"step": "wide_to_long", "keep": keep, "time": tidy(time), "value": tidy(value)}


def _launch(open_study: OpenStudy, profile: Profile) -> Keys:
    with _row():
        unit = _column("Column of units, such as regions or stores", profile)
        units = _levels("Units that got it", profile, unit, others=True)
    with _row():
        time = _column("Column of times", profile)
        like = value_text(levels[0][0]) if time and (levels := profile.columns[time].levels) else "2024-03-01"
        start = st.text_input("First treated period", placeholder=f"Written like {like}", key="data-launch-start")
        name = tidy(st.text_input("New column’s name", "launch"))
    st.caption("For a single series, leave the units empty.")
    who = {"unit": unit, "units": units} if unit else {}
    return {"step": "launch", "name": name, "time": time, "start": start.strip(), **who}


def repeated_keys(**widget: Any) -> Any:
    return st.selectbox(
        "If a key repeats, take the", SUMMARIES, None, SUMMARIES.__getitem__, placeholder="Stop and say so", **widget
    )


def _join(open_study: OpenStudy, profile: Profile) -> Keys:
    upload = st.file_uploader(
        "Second file", type=list(formats.ENDINGS), key="data-join-file", disabled=open_study.read_only
    )
    if upload is None:
        return {"file": None}
    known = st.session_state.setdefault("data-joinable", {})
    if upload.file_id not in known:
        known[upload.file_id] = open_study.add_file(upload.name, upload.getvalue())
    reference = known[upload.file_id]
    with _row():
        sheets = sheets_of(open_study, reference) if formats.ending_of(reference) in formats.WORKBOOKS else []
        sheet = st.selectbox("Sheet", sheets, None, placeholder="The largest") if len(sheets) > 1 else None
        reading = partial(errands.column_names, open_study.saved, reference, options.Reading(sheet=sheet))
        theirs = progress.outcome("data-join", (reference, sheet), "Reading the second file", lambda: reading)
        if theirs is None:
            return {"file": None}
        ours = list(profile.columns)
        shared = sorted(
            (name for name in ours if find_level(theirs, name)), key=lambda name: -profile.columns[name].distinct
        )
        likely = ours.index(shared[0]) if shared else None
        key = st.selectbox("Key in the data", ours, likely, key=f"data-form-key-{reference}-{sheet}")
        twin = find_level(theirs, key)
        file_key = st.selectbox("Key in the second file", theirs, theirs.index(twin) if twin else None)
        repeated = {"repeated": summary} if (summary := repeated_keys()) else {}
    return {
        "step": "join",
        "file": reference,
        "key": key,
        "file_key": file_key,
        "reading": {"sheet": sheet},
        **repeated,
    }


FORMS: dict[str, tuple[Any, Callable[[OpenStudy, Profile], Keys]]] = {
    "Filter rows": (options.Filter, _filter),
    "Derive a column": (options.Derive, _derive),
    "Cut at a threshold": (options.Cut, _cut),
    "Days between": (options.DaysBetween, _days),
    "Merge levels": (options.Merge, _merge),
    "Rank levels": (options.Order, _order),
    "Rename": (options.Rename, _rename),
    "Blank means zero": (options.BlankIsZero, _blank),
    "Mark as missing": (options.MarkMissing, _missing),
    "One row for each unit": (options.OneRowEach, _one_row),
    "Join a file": (options.Join, _join),
    "Periods from columns to rows": (options.WideToLong, _stack),
    LAUNCH: (options.Launch, _launch),
    "Text mentions": (options.Mentions, text_forms.mentions),
    "Text length": (options.Length, text_forms.length),
    "Text meaning": (options.Closeness, text_forms.closeness),
}
