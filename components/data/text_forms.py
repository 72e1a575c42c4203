"""Forms that make a column from a text, each with a preview. They give keys as those of `forms` do."""

import re
from typing import Any

import streamlit as st

from components import layout
from components.effect.texts import ABOUT_ENCODER
from components.session import OpenStudy
from components.text import plain
from core.base import extra
from core.data.cells import tidy
from core.data.options import Closeness, FromText, Length, Mentions
from core.data.profile import Profile
from core.graph.edits import free_name
from core.present.text.preview import previewed
from core.study.steps.text_views import preview


def mentions(open_study: OpenStudy, profile: Profile) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = _text_column(profile)
        typed = st.text_input("Words or phrases, with commas between", placeholder="refund*, money back")
        name = _name()
    st.caption("Whole words, in any case. A word that ends in \\* may go on: refund\\* finds “refunded”.")
    keys = {"step": "mentions", "column": column, "words": _split(typed, "[,，、]")}
    _preview(open_study, profile, Mentions, keys)
    return {**keys, "name": name}


def length(open_study: OpenStudy, profile: Profile) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        keys = {"step": "length", "column": _text_column(profile)}
        name = _name()
    _preview(open_study, profile, Length, keys)
    return {**keys, "name": name}


def closeness(open_study: OpenStudy, profile: Profile) -> dict[str, Any]:
    obstacle = extra.obstacle()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column, name = _text_column(profile, disabled=bool(obstacle)), _name()
    left, right = st.columns(2)
    like = left.text_area("Close in meaning to (one example a line)", placeholder="I am angry", height=80)
    unlike = right.text_area("Rather than to (optional)", placeholder="I am pleased", height=80)
    st.caption(plain(obstacle or f"{ABOUT_ENCODER} For a yes or no, cut the score at a threshold afterwards."))
    keys = {"step": "closeness", "column": column, "like": _split(like, "\n")}
    keys |= {"unlike": others} if (others := _split(unlike, "\n")) else {}
    if st.toggle("Preview", disabled=bool(obstacle)):
        _preview(open_study, profile, Closeness, keys)
    return {**keys, "name": name}


def _text_column(profile: Profile, *, disabled: bool = False) -> str | None:
    texts, labels = ([name for name, it in profile.columns.items() if it.kind == kind] for kind in ("text", "category"))
    return st.selectbox(
        "Text",
        [*texts, *labels],
        0 if len(texts) == 1 and not disabled else None,
        placeholder="Choose a column" if texts or labels else "There is no such column",
        disabled=disabled,
        key=f"data-form-text-{disabled}",
    )


def _name() -> str:
    return tidy(st.text_input("New column’s name"))


def _split(typed: str, between: str) -> list[str]:
    return [piece.strip() for piece in re.split(between, typed) if piece.strip()]


def _preview(open_study: OpenStudy, profile: Profile, kind: type[FromText], keys: dict[str, Any]) -> None:
    if not all(keys.values()):
        return
    with layout.refusals():
        step = kind.of({**keys, "name": free_name("preview", profile.columns)})
        tried = open_study.viewed_as(open_study.study.changed(prepare=(*open_study.study.prepare, step)))
        if found := tried.result(preview):
            st.markdown(plain(previewed(step, found)))
            columns = {
                "value": st.column_config.Column("Value", width=70),
                "text": st.column_config.Column("Text", width=760),
            }
            st.dataframe(found.rows, hide_index=True, column_config=columns)
