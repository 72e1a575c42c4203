"""Draws the form of a question's variant."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.data.cells import value_text
from core.question.form import Control, Row
from core.question.variant import Keys
from core.study.steps.question_edits import answered
from core.study.study import Study

Save = Callable[[Study, Keys], Study]


def show(
    open_study: OpenStudy,
    rows: Iterable[Row],
    places: Callable[[int], Sequence[Any]] = st.columns,
    save: Save = answered,
) -> bool:
    """Says whether every required control has a value. `places` lays out a row of so many."""
    is_whole = True
    for row in rows:
        items, spots = ([row], [st]) if isinstance(row, str) else (row, places(len(row)))
        for item, place in zip(items, spots, strict=False):
            if isinstance(item, Control):
                control(open_study, item, place, save)
                is_whole &= item.value is not None or not item.is_required
            elif item:
                place.caption(plain(item))
    return is_whole


def control(open_study: OpenStudy, it: Control, place: Any, save: Save = answered) -> None:
    def change(study: Study, value: Any) -> Study:
        return save(study, it.sets(value) if it.sets else {it.key: value})

    # Only a label that quotes a column holds users' text.
    label = plain(it.label) if "“" in it.label else it.label
    value = list(it.value) if it.kind == "several" else it.value
    bound = open_study.bind(f"asked-{it.key}", value, change)
    match it.kind:
        case "one":
            place.selectbox(label, it.options, index=None, format_func=value_text, placeholder=it.placeholder, **bound)
        case "several":
            place.multiselect(label, list(dict.fromkeys([*it.options, *value])), placeholder=it.placeholder, **bound)
        case "number":
            least, most, step = it.span
            place.number_input(label, least, most, None, step, format="%g", placeholder=it.placeholder, **bound)
        case "yes or no":
            place.segmented_control(label, [True, False], format_func=lambda yes: it.options[not yes], **bound)
