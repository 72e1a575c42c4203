"""The list of columns, and the table's first rows."""

from html import escape
from pathlib import Path, PurePath
from typing import Any

import streamlit as st

from components import layout
from components.session import OpenStudy
from core.data import export
from core.data.profile import ColumnProfile, Profile
from core.present.data import columns as words
from core.question.question import Question
from core.study.items import key_of
from core.study.steps.data import table
from core.study.steps.data_edits import with_kind

PAGE = 20
# A larger workbook takes minutes to write and to open.
EXCEL_CELLS = 2_000_000


def listing(open_study: OpenStudy, profile: Profile) -> None:
    st.html(Path(__file__).with_name("columns.css"))
    shown = _page_of(profile, open_study.study.question)
    with st.container(key="data-columns", gap=None):
        with st.container(horizontal=True, vertical_alignment="center", key="data-column-head"):
            titles = "".join(f"<span>{title}</span>" for title in ("Column", "Spread", "Values", "Gaps"))
            st.html(f'<div class="wf-column wf-head">{titles}</div>')
            st.html('<div class="wf-head">Read as</div>', width=150)
        for position, column in shown:
            with st.container(horizontal=True, vertical_alignment="center", key=f"data-column-{position}"):
                st.html(_row(column, profile, open_study))
                _kind_picker(open_study, column, position)


def _page_of(profile: Profile, question: Question | None) -> list[tuple[int, ColumnProfile]]:
    found = list(enumerate(profile.columns.values()))
    if len(found) <= PAGE:
        return found
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.text_input(
            "Find a column",
            placeholder="Find a column",
            label_visibility="collapsed",
            icon=":material/search:",
            width=260,
        )
        flagged = st.toggle("Only those to look at", width="stretch")
        found = [
            (position, column)
            for position, column in found
            if wanted.strip().casefold() in column.name.casefold()
            and (not flagged or words.concern(column, profile, question))
        ]
        start = st.selectbox(
            "Columns shown",
            range(0, max(len(found), 1), PAGE),
            format_func=lambda start: (
                f"{min(start + 1, len(found)):,}–{min(start + PAGE, len(found)):,} of {len(found):,}"
            ),
            label_visibility="collapsed",
            width=190,
        )
    return found[start : start + PAGE]


def _row(column: ColumnProfile, profile: Profile, open_study: OpenStudy) -> str:
    question = open_study.study.question
    role = next((role for role in ("treatment", "outcome") if question and getattr(question, role) == column.name), "")
    tallest = max(column.bars, default=1) or 1
    bars = "".join(f'<i style="height:{max(100 * bar // tallest, 6) if bar else 0}%"></i>' for bar in column.bars)
    in_doubt = column.name in profile.doubts
    values = escape(
        profile.doubts[column.name].examples[0][0] + ", …" if in_doubt else words.contents(column, profile.rows)
    )
    gaps = "" if in_doubt else words.gaps(column, profile.rows)
    return (
        f'<div class="wf-column" data-role="{role}"><b>{escape(column.name)}<small>{role}</small></b>'
        f'<span class="wf-bars" aria-hidden="true">{bars}</span>'
        f'<span><span class="wf-values" title="{values}">{values}</span>'
        f"<em>{escape(words.concern(column, profile, question))}</em></span>"
        f'<span class="{"" if column.gaps else "wf-quiet"}">{gaps}</span></div>'
    )


def _kind_picker(open_study: OpenStudy, column: ColumnProfile, position: int) -> None:
    def change(study: Any, kind: Any) -> Any:
        return with_kind(study, column.name, kind)

    kind = open_study.study.columns.get(column.name, column.kind)
    st.selectbox(
        f"Kind of column {position + 1}",
        words.KINDS,
        format_func=words.KINDS.__getitem__,
        label_visibility="collapsed",
        width=150,
        **open_study.bind(f"data-kind-{key_of(column.name)}", kind, change),
    )


def first_rows(open_study: OpenStudy, profile: Profile, *, downloads: bool) -> None:
    preview = profile.preview.copy()
    for name, doubt in profile.doubts.items():
        preview[name] = f"like {doubt.examples[0][0]}"
    layout.excerpt(preview, "rows", height=min(38 + 35 * len(preview), 420), placeholder="")
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = "All rows" if len(preview) == profile.rows else f"The first {len(preview):,} of {profile.rows:,} rows"
        st.caption(f"{shown}, numbered as in the file.", width="stretch")
        if downloads and not profile.doubts:
            _downloads(open_study, profile)


def _downloads(open_study: OpenStudy, profile: Profile) -> None:
    analysis, stem = open_study.analysis, PurePath(profile.layout.file).name.split(".")[0]
    files = {"csv": ("CSV", lambda: export.to_csv(analysis.get(table).frame, byte_order_mark=True))}
    if profile.rows * len(profile.columns) <= EXCEL_CELLS:
        files["xlsx"] = ("Excel", lambda: export.to_excel({"Data": analysis.get(table).frame}))
    for ending, (title, content) in files.items():
        st.download_button(title, content, f"{stem} prepared.{ending}", icon=":material/download:", on_click="ignore")
