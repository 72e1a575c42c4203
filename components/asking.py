"""A question that only the analyst can answer, with a button for each reply."""

from collections.abc import Callable
from hashlib import sha256

import streamlit as st

from components import layout
from components.text import plain
from core.base.unsettled import Reply, Unsettled


def begin_run() -> None:
    st.session_state["questions_shown"] = set()


def show(unsettled: Unsettled, answer: Callable[[Reply], object], *, disabled: bool) -> None:
    """Once on a page, however many of its results wait for the reply."""
    key = f"asked-{sha256(str(unsettled).encode()).hexdigest()[:12]}"
    if key in (shown := st.session_state.setdefault("questions_shown", set())):
        return
    shown.add(key)

    def save(reply: Reply) -> None:
        answer(reply)

    waiting = "Somebody who may edit the study has to answer this." if disabled else ""
    layout.answer(unsettled.question, unsettled.seen, waiting, verdict="The answer depends on this")
    with st.container(horizontal=True, key=key):
        for position, reply in enumerate(unsettled.replies):
            st.button(plain(reply.label), key=f"{key}-{position}", on_click=save, args=(reply,), disabled=disabled)
