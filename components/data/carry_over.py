"""When the treatment changes, the sorting of the columns may no longer hold. The analyst says whether it does."""

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.base.words import counted, quoted
from core.study.assumed_graph import is_drawn
from core.study.steps.sorting import sides_of, sorted_like
from core.study.study import Study

_EARLIER = "data-sorted-before"


def remember(study: Study) -> None:
    """Call it before the treatment is changed."""
    if study.question and not is_drawn(study) and sides_of(study):
        st.session_state[_EARLIER] = study


def offer(open_study: OpenStudy) -> None:
    earlier, study = st.session_state.get(_EARLIER), open_study.study
    if earlier is None or study.question is None or is_drawn(study) or sides_of(study):
        return
    if not (count := len(sides_of(sorted_like(study, earlier)))):
        return
    old, new = quoted(earlier.asked.treatment), quoted(study.asked.treatment)
    with st.container(horizontal=True, vertical_alignment="center"):
        text = f"You sorted {counted(count, 'column')} as before or after {old}. Does that hold for {new} too?"
        st.markdown(plain(text), width="stretch")
        if st.button("Keep that sorting", disabled=open_study.read_only):
            open_study.edit(lambda now: sorted_like(now, earlier))
            st.rerun()
        st.button("Sort afresh", on_click=lambda: st.session_state.pop(_EARLIER, None))
