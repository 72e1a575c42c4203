"""The analyst's own studies, and those that colleagues have shared."""

from collections.abc import Callable

import streamlit as st

from components import clock, layout
from components.routes import first_page
from components.services import jobs, settings, store, visitor
from components.session import attempt, enter
from components.text import plain
from core.workspace.files import file_name
from core.workspace.store import Saved

RECENT, _FOUND = 3, 10


def show() -> None:
    _list("Your studies", store().recent, "studies_shown")
    if settings().has_sign_in:
        _list("Shared with you", store().shared_with, "shared_shown")


def _list(heading: str, newest: Callable[[str, int, str], list[Saved]], count: str) -> None:
    search = st.session_state.get(f"search-{count}", "")
    shown = st.session_state.get(count, _FOUND if search else RECENT)
    if not (found := newest(visitor(), shown + 1, search)) and not search:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layout.section(heading)
        st.text_input(
            f"Search: {heading.lower()}",
            placeholder="Search by title, file or column",
            icon=":material/search:",
            label_visibility="collapsed",
            width=280,
            live=True,
            key=f"search-{count}",
        )
    if not found:
        st.caption(plain(f"No study’s title, file, treatment or outcome has “{search.strip()}”."))
    for saved in found[:shown]:
        _row(saved)
    if len(found) > shown:
        st.button(
            "Show older studies", key=f"more-{count}", on_click=st.session_state.update, kwargs={count: shown + 20}
        )


def _delete(saved: Saved) -> None:
    def delete() -> None:
        store().delete(visitor(), saved.id)
        jobs().clear_up_after(saved)

    _close(saved, delete)


def _leave(saved: Saved) -> None:
    _close(saved, lambda: store().share(visitor(), saved.id, visitor(), None))


def _close(saved: Saved, action: Callable[[], None]) -> None:
    if attempt(action) and st.session_state.get("study_id") == saved.id:
        del st.session_state["study_id"]
        st.query_params.clear()


def _rename(saved: Saved) -> None:
    title = st.session_state[f"title-{saved.id}"].strip()
    attempt(lambda: store().edit(visitor(), saved.id, lambda study: study.changed(title=title), seen=saved.study))


def _row(saved: Saved) -> None:
    study = saved.study
    when = clock.local(saved.edited).strftime("%d %b %Y, %H:%M").lstrip("0")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        about = plain(f"{_source(saved)} · edited {when}")
        st.markdown(f"**{plain(study.title or 'Untitled study')}** &ensp; :gray[{about}]", width="stretch")
        if st.button("Open", key=f"open-{saved.id}"):
            enter(saved, first_page(study))
        with st.popover("More", type="tertiary", key=f"more-{saved.id}"):
            if st.button("Duplicate", key=f"duplicate-{saved.id}", icon=":material/content_copy:"):
                enter(store().duplicate(visitor(), saved.id), first_page(study))
            (_manage if saved.role == "owner" else _offer_to_leave)(saved)


def _source(saved: Saved) -> str:
    if saved.role == "owner":
        without_file = (
            "a written model" if saved.study.mechanisms else "typed figures" if saved.study.plan else "no data yet"
        )
        return file_name(saved.study.data or without_file) + (" · shared" if saved.shared else "")
    return f"from {saved.owner}, to {'edit' if saved.can_edit else 'view'}"


def _manage(saved: Saved) -> None:
    st.text_input("Title", saved.study.title, key=f"title-{saved.id}", on_change=_rename, args=(saved,))
    for_whom = " and for everyone" if saved.shared else ""
    st.caption(f"Deleting removes the study and its copy of the data, for good{for_whom}.")
    st.button("Delete study", key=f"delete-{saved.id}", icon=":material/delete:", on_click=_delete, args=(saved,))


def _offer_to_leave(saved: Saved) -> None:
    st.caption("The study stays with its owner, who can share it with you again.")
    st.button("Leave this study", key=f"leave-{saved.id}", icon=":material/logout:", on_click=_leave, args=(saved,))
