"""Lets the browser wait until the page has caught up with all that was done on it, as a download must."""

from pathlib import Path

import streamlit as st

_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")


@st.fragment
def answer() -> None:
    """Call it last in a run. A fragment waits its turn behind the runs that are under way, and starts no other."""
    asked = st.session_state.get("catching-up", {}).get("asked", 0)
    st.components.v2.component("catching_up", js=_SCRIPT)(
        key="catching-up", data={"answered": asked}, on_asked_change=lambda: None
    )
