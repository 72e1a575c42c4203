"""Forms that make a column from a text, each with a preview. They give keys as those of `forms` do."""

import re
from typing import Any

import streamlit as st

from components import layout
from components.data.form import Form, Keys, optional, row
from components.effect.texts import ABOUT_ENCODER
from components.text import plain
from core.base import extra
from core.data.options import Closeness, FromText, Length, Mentions
from core.graph.edits import free_name
from core.present.text.preview import previewed
from core.study.steps.text_views import preview


def mentions(form: Form) -> Keys:
    with row():
        column = _text_column(form)
        label, words = "Words or phrases, with commas between", ", ".join(form.was.get("words", ()))
        typed = st.text_input(label, words, placeholder="refund*, money back", key=form.key("words"))
        name = form.new_name()
    st.caption("Whole words, in any case. A word that ends in \\* may go on: refund\\* finds “refunded”.")
    keys = {"step": "mentions", "column": column, "words": _split(typed, "[,，、]")}
    _preview(form, Mentions, keys)
    return {**keys, "name": name}


def length(form: Form) -> Keys:
    with row():
        keys = {"step": "length", "column": _text_column(form)}
        name = form.new_name()
    _preview(form, Length, keys)
    return {**keys, "name": name}


def closeness(form: Form) -> Keys:
    obstacle = extra.obstacle()
    with row():
        column, name = _text_column(form, disabled=bool(obstacle)), form.new_name()
    left, right = st.columns(2)
    like = _examples(form, left, "like", "Close in meaning to (one example a line)", "I am angry")
    unlike = _examples(form, right, "unlike", "Rather than to (optional)", "I am pleased")
    st.caption(plain(obstacle or f"{ABOUT_ENCODER} For a yes or no, cut the score at a threshold afterwards."))
    keys = {"step": "closeness", "column": column, "like": like, **optional(unlike=unlike)}
    if st.toggle("Preview", disabled=bool(obstacle)):
        _preview(form, Closeness, keys)
    return {**keys, "name": name}


def _text_column(form: Form, *, disabled: bool = False) -> str | None:
    texts, labels = form.names("text"), form.names("category")
    hint = "Choose a column" if texts or labels else "There is no such column"
    likely = texts[0] if len(texts) == 1 and not disabled else None
    return form.choice("column", "Text", [*texts, *labels], likely, placeholder=hint, disabled=disabled)


def _examples(form: Form, place: Any, key: str, label: str, hint: str) -> list[str]:
    lines = "\n".join(form.was.get(key, ()))
    return _split(place.text_area(label, lines, placeholder=hint, height=80, key=form.key(key)), "\n")


def _split(typed: str, between: str) -> list[str]:
    return [piece.strip() for piece in re.split(between, typed) if piece.strip()]


def _preview(form: Form, kind: type[FromText], keys: Keys) -> None:
    open_study = form.open_study
    if not all(keys.values()):
        return
    with layout.refusals():
        step = kind.of({**keys, "name": free_name("preview", form.profile.columns)})
        tried = open_study.viewed_as(open_study.study.changed(prepare=(*open_study.study.prepare, step)))
        if found := tried.result(preview):
            st.markdown(plain(previewed(step, found)))
            columns = {
                "value": st.column_config.Column("Value", width=70),
                "text": st.column_config.Column("Text", width=760),
            }
            layout.excerpt(found.rows, "texts", hide_index=True, column_config=columns)
