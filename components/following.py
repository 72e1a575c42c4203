"""Keeps a shared study's page up with what others do, to it and to this user's role."""

from pathlib import Path

import streamlit as st

from components import widgets
from components.session import OpenStudy
from components.text import plain
from core.base.refusal import Refusal
from core.workspace.clashes import Clash

_LOOK_EVERY = 2
_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")


def typing_in() -> str | None:
    """The CSS class of the box that holds text which has not been sent yet."""
    box: str | None = st.session_state.get("following", {}).get("typing")
    return box or None


def follow(open_study: OpenStudy) -> None:
    saved = open_study.saved
    before, st.session_state["followed"] = st.session_state.get("followed"), saved.edited
    if before not in (None, saved.edited) and saved.author != saved.user:
        st.toast(plain(f"{saved.author} changed this study."), icon=":material/group:")
    if saved.shared:
        _look(open_study)


def keep_on_show(refused: Refusal) -> None:
    """A clash stays until it is dismissed: the colleague's next edit, or the end of a job, soon redraws the page."""
    if isinstance(refused, Clash):
        st.session_state["refused_edit"] = refused
        st.button("Dismiss", type="tertiary", on_click=st.session_state.pop, args=("refused_edit", None))


@st.fragment(run_every=_LOOK_EVERY)
def _look(open_study: OpenStudy) -> None:
    """Drawing a colleague's edit would wipe out what is being typed in the same box, so it waits until that is sent."""
    st.components.v2.component("following", js=_SCRIPT)(key="following", on_typing_change=lambda: None)
    open_study.keep_up(only_for_access=bool(typing_in()))
    if widgets.are_behind() and not typing_in():
        st.rerun()
