"""Graphs from other tools, and for them."""

from collections.abc import Collection

import streamlit as st

from components import layout
from components.graph.bridge import mount
from components.session import OpenStudy
from components.text import plain
from core.base.words import counted
from core.data.delimited import decoded
from core.graph.formats.exchange import import_graph
from core.graph.graph import Graph
from core.present.graph.colouring import end_roles, picture, roles_of, strokes_of
from core.present.graph.exports import TEXT_FORMATS
from core.present.graph.scene import scene
from core.present.graph.svg import svg
from core.present.graph.web_page import web_page
from core.study.assumed_graph import canvas_of, ends_of, marked
from core.study.steps.graph_edits import redrawn
from core.study.steps.matching import asking
from core.study.study import Study

_MOST_MEGABYTES = 5
_MOST_PREVIEWED = 300
_LAST = "graph-import-source"


def bring_in(open_study: OpenStudy, columns: Collection[str]) -> None:
    st.markdown("**Import** DAGitty, Tetrad, DOT, GML, an edge list or a matrix.")
    example = "dag { age -> treatment -> outcome <- age }"
    text = st.text_area("Paste a graph", placeholder=example, height=130, on_change=_came_last, args=("text",))
    file = st.file_uploader("Or choose a file", max_upload_size=_MOST_MEGABYTES, on_change=_came_last, args=("file",))
    with layout.refusals():
        if text.strip() and (not file or st.session_state.get(_LAST) == "text"):
            _offer(open_study, text, "The pasted text", columns)
        elif file:
            _offer(open_study, decoded(file.name, file.getvalue(), None)[0].decode(), f"“{file.name}”", columns)


def send_out(study: Study) -> None:
    st.markdown("**Export** it as text or as a picture.")
    form = st.selectbox("Format", TEXT_FORMATS, format_func=lambda form: form.title)
    text, drawing = form.write(marked(study)), picture(study)
    st.code(text, language=None, height=180)
    if form.caveat:
        st.caption(plain(form.caveat))
    with st.container(horizontal=True):
        st.download_button("Download the text", lambda: text, form.file, "text/plain", on_click="ignore")
        st.download_button("Download SVG", lambda: drawing, "graph.svg", "image/svg+xml", on_click="ignore")
        with st.container(width=125):
            mount("png", {"svg": drawing})
        st.download_button(
            "Download an interactive page",
            lambda: web_page(scene(canvas_of(study), roles_of(study), strokes_of(study))),
            "graph.html",
            "text/html",
            on_click="ignore",
        )


def _came_last(source: str) -> None:
    st.session_state[_LAST] = source


def _offer(open_study: OpenStudy, text: str, source: str, columns: Collection[str]) -> None:
    found = import_graph(
        text, columns or canvas_of(open_study.study).measured, transposed=st.session_state.get("transposed", False)
    )
    graph, study = found.graph, open_study.study
    if found.is_matrix:
        st.toggle("Columns cause rows, as in LiNGAM’s matrices", key="transposed")
    if len(graph.nodes) + len(graph.edges) <= _MOST_PREVIEWED:
        layout.drawing(svg(graph, end_roles(study)))
    size = f"{source} has {counted(len(graph.nodes), 'variable')} and {counted(len(graph.edges), 'edge')}."
    for remark in (size, *found.remarks):
        st.caption(plain(remark))
    asked = _its_question(study, graph, columns)
    if st.button("Use this graph", type="primary", disabled=open_study.read_only):
        open_study.edit(lambda study: redrawn(asking(study, *asked) if asked else study, graph))
        st.rerun()


def _its_question(study: Study, graph: Graph, columns: Collection[str]) -> tuple[str, str] | None:
    """The question that the graph's marks ask, if it is another and the analyst wants it."""
    marks = [[node.name for node in graph.nodes if getattr(node, flag)] for flag in ("exposure", "outcome")]
    if [len(names) for names in marks] != [1, 1]:
        return None
    ((treatment,), (outcome,)), ends = marks, ends_of(study)
    label = plain(f"Ask its question: the effect of “{treatment}” on “{outcome}”")
    # A treatment that is no column is most likely the study's own under another name.
    is_another = not ends or (ends[0] not in graph and (not columns or treatment in columns))
    return (treatment, outcome) if (treatment, outcome) != ends and st.checkbox(label, is_another) else None
