"""Arrows to require or forbid, set by pointing or from a file, and the answers given so far."""

from collections.abc import Sequence

import streamlit as st

from components.discover.editing import edits
from components.session import OpenStudy
from core.data.delimited import decoded
from core.discover.tetrad import read_knowledge
from core.study.steps.discover import options_of
from core.study.steps.discover_edits import knowing, stating, with_knowledge
from core.study.study import Study


def show(open_study: OpenStudy, columns: Sequence[str]) -> None:
    st.caption("Every method obeys what you say here, even against the data.")
    left, right = st.columns(2, gap="large")
    with left:
        _new_arrow(open_study, columns)
        _from_file(open_study, columns)
    with right:
        _stated(open_study, "required", "Required arrows", " → ")
        _stated(open_study, "forbidden", "Forbidden arrows", " → ")
        _stated(open_study, "earlier", "Your answers", " before ")
        _stated(open_study, "unknown", "You could not say which came first", ", ")


def _new_arrow(open_study: OpenStudy, columns: Sequence[str]) -> None:
    with st.container(horizontal=True):
        cause = st.selectbox("Arrow from", columns, None, placeholder="A cause")
        effect = st.selectbox("Arrow to", columns, None, placeholder="Its effect")
    with st.container(horizontal=True):
        for key, label in (("required", "Require"), ("forbidden", "Forbid")):
            st.button(
                label,
                disabled=open_study.read_only or cause is None or effect is None,
                **edits(open_study, stating, key, [(str(cause), str(effect))]),
            )


def _stated(open_study: OpenStudy, key: str, label: str, between: str) -> None:
    stated: tuple[tuple[str, ...], ...] = getattr(options_of(open_study.study), key)
    if stated:
        st.multiselect(
            label,
            stated,
            format_func=between.join,
            wrap=True,
            **open_study.bind(f"stated-{key}", list(stated), lambda study, kept: knowing(study, **{key: kept})),
        )


def _from_file(open_study: OpenStudy, columns: Sequence[str]) -> None:
    def read(study: Study) -> Study:
        file = st.session_state["knowledge-file"]
        text = decoded(file.name, file.getvalue(), None)[0].decode()
        return with_knowledge(study, read_knowledge(text, columns))

    def chosen() -> None:
        if st.session_state["knowledge-file"] is not None:
            open_study.edit(read)

    with st.popover("Read a Tetrad knowledge file", icon=":material/upload_file:"):
        st.file_uploader(
            "Its arrows add to yours; its tiers replace yours.",
            key="knowledge-file",
            max_upload_size=1,
            on_change=chosen,
            disabled=open_study.read_only,
        )
