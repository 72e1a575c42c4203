"""Undo and Redo, which say what they changed."""

import streamlit as st

from components import session
from components.services import store, visitor
from core.base.refusal import Refusal
from core.present.changes import edit_in_words
from core.study.changes import is_graph_edit
from core.workspace.store import Saved

_LAST = "last-undone"


def undo() -> None:
    session.attempt(lambda: move(-1))


def redo() -> None:
    session.attempt(lambda: move(1))


def news(saved: Saved) -> str | None:
    """What Undo or Redo has just changed, until the next edit."""
    edited, words = st.session_state.get(_LAST, (None, None))
    return words if edited == saved.edited else None


def move(by: int, *, graph_only: bool = False) -> None:
    """Back by -1, on by 1. With `graph_only`, an edit that the canvas does not show is refused: it would go unseen."""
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
        st.session_state[_LAST] = open_study.saved.edited, f"{verb}ne: {words}."
