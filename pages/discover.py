"""What do the data suggest?"""

import streamlit as st

from components import layout, session
from components.discover import asking, chances, drawing, effect, knowledge, links, order, settings
from components.session import OpenStudy
from core.discover.columns import searchable
from core.discover.found import Found
from core.present.discover import words
from core.study.steps.data import profile, table
from core.study.steps.discover import found_in


def show_found(open_study: OpenStudy, found: Found, may_ask: bool) -> str | None:
    layout.answer(
        words.headline(found),
        f"{words.neighbours_sentence(found, open_study.study.question)} {words.trust_sentence(found)}",
    )
    with st.container():
        if may_ask:
            asking.show(open_study, found)
    near = drawing.show(open_study, found)
    layout.notices(found.notices)
    if found.lagged:
        layout.section(words.LAGGED)
        st.dataframe(words.lagged_table(found), hide_index=True)
    chances.show(found, near)
    return near


layout.heading("Discover", "What do the data suggest?")
open_study = session.opened()
if not open_study.study.has_data:
    layout.needs("A search needs data, and this study has none.", "data", "Add a file")
with st.container():
    data = open_study.result(table)
    described = data and open_study.result(profile)
if data and described:
    is_proposing = order.show(open_study, data, described)
    # Each part keeps its place while a search runs, so that what the analyst is filling in does not jump or close.
    with st.container():
        found = open_study.built(found_in)
        near = show_found(open_study, found, not is_proposing) if found else None
    with st.expander("What you already know: arrows to require or forbid, and your answers", key="known"):
        knowledge.show(open_study, searchable(data))
    if (each := st.expander("Accept links one by one", key="links", on_change="rerun")).open and found:
        with each:
            links.show(open_study, found, near)
    with st.container():
        if found:
            effect.show(open_study, found)
    with st.expander("More: other methods, columns and repeats", key="more"):
        settings.show(open_study, searchable(data), list(data.kinds))
