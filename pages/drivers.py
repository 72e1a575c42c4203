"""What drives this?"""

import streamlit as st

from components import layout, prerequisites
from components.drivers import form, leads
from core.study.steps.drivers import is_marked, is_ready, ranking

layout.heading("Drivers", "What drives this?")
open_study, profile = prerequisites.with_columns("drivers")


def end_marking() -> None:
    open_study.edit(lambda study: study.changed_in("app", marking=False))


if not is_marked(open_study.study):
    with st.container(border=True):
        form.show(open_study, profile)
    disabled = open_study.read_only or not is_ready(open_study.study)
    st.button("Rank the drivers", type="primary", disabled=disabled, on_click=end_marking)
    raise layout.PageEnded

with st.container():
    if found := open_study.result(ranking):
        leads.show(open_study, found)
if (folded := st.expander("The columns, and their order in time", key="drivers-columns", on_change="rerun")).open:
    with folded:
        form.show(open_study, profile)
