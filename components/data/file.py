"""The file itself: how it is read, what was left out, and replacing it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from components import layout
from components.services import jobs
from components.session import OpenStudy
from components.sources import refresh
from components.text import plain
from components.uploads import release
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.words import listed
from core.data import formats, limits
from core.data.account import Doubt, Layout
from core.data.profile import Profile
from core.data.workbook import sheet_names
from core.present.data.columns import changes, readings
from core.present.data.summary import DELIMITERS, ENCODINGS, layout_sentence
from core.study.steps import data, data_edits
from core.study.steps.data import Groups
from core.study.steps.stand_ins import with_names_matched

_ANSWERS = {
    "decimal": {".": "A point: 2.5", ",": "A comma: 2,5"},
    "dates": {"day_first": "Day first: 31/12", "month_first": "Month first: 12/31"},
    "century": {"past": "Past: 40 is 1940", "future": "Future: 40 is 2040"},
}


def doubts(open_study: OpenStudy, profile: Profile) -> None:
    """One question for all the columns of a file that one answer settles."""
    alike: dict[tuple[str, int | None], list[str]] = {}
    for name, doubt in profile.doubts.items():
        alike.setdefault((doubt.key, doubt.step), []).append(name)
    for names in alike.values():
        _ask(open_study, names, profile.doubts[names[0]])


def _ask(open_study: OpenStudy, names: list[str], doubt: Doubt) -> None:
    def answer(value: str) -> None:
        open_study.edit(lambda study: data_edits.with_answer(study, doubt, value))

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        written = plain(listed(example[0] for example in doubt.examples[:2]))
        st.markdown(f"**{plain(listed(names, 4))} can be read two ways.**  \nWhat are {written}?", width="stretch")
        for side, (value, label) in enumerate(zip(_ANSWERS[doubt.key], readings(doubt), strict=True)):
            st.button(
                plain(label),
                key=f"data-answer-{doubt.key}-{doubt.step}-{side}",
                on_click=answer,
                args=(value,),
                disabled=open_study.read_only,
            )


def left_out(open_study: OpenStudy, profile: Profile, groups: Groups | None) -> None:
    lost = [remark.text for remark in profile.remarks if remark.left_out]
    lost += [notice.text for notice in (groups.notices if groups else ()) if notice.code == "missing"]
    st.markdown(_bullets(list(dict.fromkeys(lost))) or "No row or value was left out.")
    if changed := [remark.text for remark in profile.remarks if not remark.left_out]:
        st.markdown(f"**Kept, but not as written**\n{_bullets(changed)}")
    reading = open_study.study.reading
    if reading.keep_totals or any(remark.code == "totals" for remark in profile.remarks):
        st.toggle("These are data, not totals: keep them", **_bound(open_study, "keep_totals"))
    as_read = open_study.peek(data.file_profile)
    names = [remark.columns[0] for remark in (as_read.remarks if as_read else ()) if remark.code == "spellings"]
    if names or reading.exact_labels:
        label = "Columns in which upper and lower case are different labels"
        st.multiselect(
            label,
            [*dict.fromkeys([*reading.exact_labels, *names])],
            placeholder="None",
            width=460,
            **_bound(open_study, "exact_labels"),
        )


def _bullets(sentences: list[str], most: int = 100) -> str:
    rest = [f"… and {len(sentences) - most:,} more."] if len(sentences) > most else []
    return "\n".join(f"- {plain(sentence)}" for sentence in [*sentences[:most], *rest])


def _bound(open_study: OpenStudy, key: str) -> dict[str, Any]:
    value = getattr(open_study.study.reading, key)
    return open_study.bind(
        f"data-{key}",
        list(value) if isinstance(value, tuple) else value,
        lambda study, new: study.changed_in("reading", **{key: new}),
    )


def is_being_read(open_study: OpenStudy) -> bool:
    return any(job.running for job in jobs().of_study(open_study.saved.id) if job.step is data.file_profile)


def settings(open_study: OpenStudy, profile: Profile | None) -> None:
    """Also shown when the file could not be read, since these are the remedies."""
    study, found = open_study.study, profile.layout if profile else Layout()
    if study.data is None:
        st.markdown("These rows are drawn from the model that is written on the What if page.")
        replacement(open_study)
        return
    ending = formats.ending_of(study.data)
    if sentence := layout_sentence(found):
        st.markdown(plain(sentence))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if ending in formats.WORKBOOKS:
            _choice(open_study, "sheet", "Sheet", {name: name for name in sheets_of(open_study, study.data)})
        if ending not in (*formats.WORKBOOKS, *formats.PARQUET):
            _choice(open_study, "encoding", "Encoding", ENCODINGS)
        if ending not in (*formats.WORKBOOKS, *formats.PARQUET, *formats.JSON, *formats.STATISTICAL):
            _choice(open_study, "delimiter", "Separator", {mark: name.title() for mark, name in DELIMITERS.items()})
        if ending not in (*formats.PARQUET, *formats.JSON, *formats.STATISTICAL):
            hint = "Counted from 1. Give 0 if the file has no names."
            st.number_input(
                "Header row", 0, 1000, None, placeholder="Automatic", help=hint, **_bound(open_study, "header_row")
            )
        _choice(open_study, "decimal", "Decimal mark, if unclear", _ANSWERS["decimal"])
        _choice(open_study, "dates", "Dates, if unclear", _ANSWERS["dates"])
        _choice(open_study, "century", "Two-digit years, if unclear", _ANSWERS["century"])
    if found.top:
        top = pd.DataFrame(found.top, index=range(1, len(found.top) + 1)).fillna("")
        st.caption("The top of the file, as it is written")
        lettered = top.rename(columns=lambda position: chr(ord("A") + position))
        layout.excerpt(lettered, "top", height=min(38 + 35 * len(top), 248))
    if ending == ".sas7bdat":
        uploader(
            open_study,
            "catalog",
            "Value labels: add the SAS catalog",
            [".sas7bcat"],
            lambda study, file: study.changed_in("reading", catalog=file),
        )
    replacement(open_study)


def sheets_of(open_study: OpenStudy, reference: str) -> list[str]:
    known = st.session_state.setdefault("data-sheets", {})
    if reference not in known:
        try:
            known[reference] = sheet_names(open_study.saved.files.source(reference))
        except Refusal:
            known[reference] = []
    return known[reference]


def _choice(open_study: OpenStudy, key: str, label: str, titles: Mapping[str, str]) -> None:
    chosen = getattr(open_study.study.reading, key)
    options = [*titles, *([] if chosen is None or chosen in titles else [chosen])]
    st.selectbox(
        label, options, None, lambda value: titles.get(value, value), placeholder="Automatic", **_bound(open_study, key)
    )


def replacement(open_study: OpenStudy) -> None:
    def swap(study: Any, reference: str) -> Any:
        st.session_state["data-swap"] = {"file": reference, "old": open_study.peek(data.file_profile), "matched": False}
        return data_edits.with_file(study, reference)

    label = (
        "Replace the file. The question, the graph and the preparation are kept."
        if open_study.study.data
        else "Add a file"
    )
    uploader(open_study, "replacement", label, list(formats.ENDINGS), swap)
    st.caption(
        f"Up to {limits.ROWS:,} rows, {limits.COLUMNS:,} columns, {limits.CELLS // 10**6} million cells and "
        f"{exact(limits.BYTES / 1e9)} GB unpacked."
    )
    refresh.other_rows(open_study)


def uploader(open_study: OpenStudy, name: str, label: str, endings: list[str], change: Any) -> None:
    # A new key empties the widget.
    key = f"data-{name}-{st.session_state.get('data-uploads', 0)}"

    def receive() -> None:
        if upload := st.session_state[key]:
            open_study.edit(lambda study: change(study, open_study.add_file(upload.name, upload.getvalue())))
            release(upload)
            st.session_state["data-uploads"] = st.session_state.get("data-uploads", 0) + 1

    st.file_uploader(label, type=endings, key=key, on_change=receive, disabled=open_study.read_only)


def account_of_swap(open_study: OpenStudy, new: Profile) -> None:
    swap = st.session_state.get("data-swap")
    if not swap or swap["file"] != open_study.study.data:
        return
    if not swap["matched"]:
        swap["matched"] = True
        if with_names_matched(open_study.study, new.columns) != open_study.study:
            open_study.edit(lambda study: with_names_matched(study, new.columns))
            st.rerun()
    if (old := swap["old"]) is None:
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**What changed with the new file**", width="stretch")
            st.button("Dismiss", type="tertiary", on_click=st.session_state.pop, args=("data-swap", None))
        st.markdown(_bullets(list(changes(old, new))))
