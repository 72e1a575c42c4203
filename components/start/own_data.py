"""Starting from the analyst's own file."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from components import layout
from components.routes import first_page
from components.services import store, visitor
from components.session import enter
from components.sources import picker
from components.start.opening import begin, begin_with
from components.uploads import release
from core.data.formats import ENDINGS
from core.study import bundle
from core.study.history import Tried
from core.study.study import Study
from core.whatif.starter import STARTER
from core.workspace.files import StoredFiles


def show() -> None:
    with st.container(key="drop"):
        endings = [*ENDINGS, bundle.ENDING]
        upload = st.file_uploader("Drop your data here", type=endings, label_visibility="collapsed")
        if upload:
            with layout.refusals():
                (_import if upload.name.lower().endswith(bundle.ENDING) else begin_with)(upload)
    with st.container(horizontal=True, gap="medium"):
        with st.popover("Paste a table", icon=":material/content_paste:", type="tertiary"):
            _paste()
        if st.button("Draw a graph first", icon=":material/account_tree:", type="tertiary"):
            enter(store().create(visitor(), lambda files: Study(title="My graph")), "graph")
        if st.button("Write a model by hand", icon=":material/function:", type="tertiary"):
            enter(store().create(visitor(), lambda files: Study(title="My model", mechanisms=STARTER)), "whatif")
        from_database = bool(picker.offered()) and st.button(
            "Read from a database", icon=":material/database:", type="tertiary"
        )
    if from_database:
        st.session_state["start-source-open"] = not st.session_state.get("start-source-open")
    if st.session_state.get("start-source-open"):
        with st.container(border=True, key="start-source"), layout.refusals():
            _from_database()


def _from_database() -> None:
    picker.form("start-source")
    if snapshot := picker.arrived("start-source"):

        def make(files: StoredFiles) -> Study:
            return snapshot.put_in(Study(title=snapshot.title), files.add(snapshot.file_name, snapshot.content))

        enter(store().create(visitor(), make), "data")


def _paste() -> None:
    with st.form("paste", border=False):
        pasted = st.text_area("Copy cells from a spreadsheet, with their header row, and paste them here", height=180)
        if st.form_submit_button("Use this table", type="primary") and pasted.strip():
            begin("Pasted table.txt", pasted.encode())


def _import(upload: UploadedFile) -> None:
    history: list[Tried] = []

    def unpack(files: StoredFiles) -> Study:
        found = bundle.read_bundle(upload.name, upload.getvalue(), files.add)
        history.extend(found.history)
        return found.study

    saved = store().create(visitor(), unpack)
    store().record(visitor(), saved.id, history)
    release(upload)
    enter(saved, first_page(saved.study))
