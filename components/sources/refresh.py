"""On the Data page: where a snapshot came from, and taking a new one."""

from functools import partial

import streamlit as st

from components import layout, progress, widgets
from components.session import OpenStudy
from components.sources import picker
from components.text import plain
from core.data.origin import Origin
from core.present.data.origin import origin_sentence
from core.study.steps import data
from core.study.study import Study
from core.workspace.clashes import refuse_newer_rows

_REFRESH, _OTHER_ROWS = "data-refresh", "data-source"


def about(open_study: OpenStudy) -> None:
    if (origin := open_study.study.source) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(origin_sentence(origin)), width="stretch")
        if origin.query:
            with st.popover("Query", type="tertiary"):
                st.code(origin.query, "sql", wrap_lines=True)
        if open_study.saved.can_edit and origin.name in picker.offered():
            hint = "Fetch today's rows. The question and the graph are kept, and Undo brings the old rows back."
            again = partial(_ask_again, origin, open_study.study.data)
            st.button("Refresh", type="tertiary", icon=":material/sync:", help=hint, on_click=again)
    _await_here(open_study, _REFRESH)


def other_rows(open_study: OpenStudy) -> None:
    if open_study.saved.can_edit and picker.offered():
        label = "Take the data from a database"
        section = st.expander(label, icon=":material/database:", key="data-source-open", on_change="rerun")
        with section:
            # Listing the tables takes a connection, which nobody should wait for unasked.
            if section.open:
                picker.form(_OTHER_ROWS, open_study.study.source)
        _await_here(open_study, _OTHER_ROWS)


def begin_run() -> None:
    st.session_state["rows-awaited"] = set()


def carry_on(open_study: OpenStudy) -> None:
    """After any page: rows that were asked for come in when they are ready, wherever the analyst has gone."""
    for place in (_REFRESH, _OTHER_ROWS):
        if place in st.session_state.get("rows-awaited", ()) or (job := progress.job_of(place)) is None:
            continue
        if not (job.refusal or job.cancelled):
            _adopt(open_study, place)
            continue
        # Said once, where it would otherwise follow the analyst from page to page.
        if job.refusal:
            layout.refusal(job.refusal)
        progress.dismiss(place)
        del st.session_state[f"{place}-asked"]


def _ask_again(origin: Origin, rows: str | None) -> None:
    picker.ask(_REFRESH, origin)
    _rows_to_replace(_REFRESH, rows)


def _rows_to_replace(place: str, present: str | None) -> str | None:
    """The file that the study had when the latest request was made here."""
    by_request: dict[object, str | None] = st.session_state.setdefault("rows-to-replace", {})
    _, request = st.session_state.get(f"{place}-asked", (None, None))
    return by_request.setdefault(request, present)


def _await_here(open_study: OpenStudy, place: str) -> None:
    st.session_state.setdefault("rows-awaited", set()).add(place)
    _adopt(open_study, place)


def _adopt(open_study: OpenStudy, place: str) -> None:
    replaced = _rows_to_replace(place, open_study.study.data)
    with layout.refusals(), widgets.uninterrupted():
        if snapshot := picker.arrived(place, open_study.saved.id):
            reference, old = (
                open_study.add_file(snapshot.file_name, snapshot.content),
                open_study.peek(data.file_profile),
            )

            def change(study: Study) -> Study:
                refuse_newer_rows(replaced, study)
                return snapshot.put_in(study, reference)

            if open_study.edit(change):
                st.session_state["data-swap"] = {"file": reference, "old": old, "matched": False}
            st.rerun()
