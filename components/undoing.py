"""Undo and Redo, which say what they changed."""

import streamlit as st

from components import session
from components.services import store, visitor
from components.text import plain
from core.base.refusal import Refusal
from core.present.changes import edit_in_words
from core.study.changes import is_graph_edit


def undo(*, graph_only: bool = False) -> None:
    _move(-1, graph_only)


def redo(*, graph_only: bool = False) -> None:
    _move(1, graph_only)


def _move(by: int, graph_only: bool) -> None:
    """With `graph_only`, an edit that the canvas does not show is refused: it would go unseen."""
    open_study = session.current()
    if open_study is None or (other := store().neighbour(visitor(), open_study.saved.id, by)) is None:
        return
    before, after = (other, open_study.study) if by < 0 else (open_study.study, other)
    verb, words = "Undo" if by < 0 else "Redo", edit_in_words(before, after)
    if graph_only and not is_graph_edit(before, after):
        raise Refusal(
            f"The edit to {verb.lower()} next is not to the graph: {words}.", f"{verb} in the sidebar does that."
        )
    (open_study.undo if by < 0 else open_study.redo)()
    if open_study.study == other:
        st.toast(plain(f"{verb}ne: {words}."), icon=f":material/{verb.lower()}:", duration="long")
