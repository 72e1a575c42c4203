"""The canvas: what it is sent, and what its edits do to the study."""

from collections.abc import Collection
from functools import partial
from itertools import pairwise

import streamlit as st

from components import layout, undoing
from components.graph.bridge import BrowserEdit, mount
from components.session import OpenStudy, attempt, opened
from core.base.refusal import Refusal
from core.graph import edits
from core.graph.dag import Cycle
from core.graph.graph import Graph
from core.present.graph.canvas import canvas_data
from core.present.graph.scene import pinned, tidied
from core.study.assumed_graph import ends_of
from core.study.steps.graph_edits import edited
from core.study.study import Study

_REFUSED = "refused_drawing"


def show(open_study: OpenStudy, columns: Collection[str] | None) -> None:
    refused = st.session_state.get(_REFUSED)
    data = canvas_data(open_study.study, columns, list(pairwise(refused.path)) if isinstance(refused, Cycle) else [])
    if refused:
        data["verdict"] = refused.cause
    mount("editor", {**data, "can_undo": open_study.saved.can_undo, "can_redo": open_study.saved.can_redo}, _receive)


def refusal() -> None:
    """Shown beside the canvas rather than above it, which would move it from under the pointer."""
    if refused := st.session_state.pop(_REFUSED, None):
        layout.refusal(refused)


def _receive(message: BrowserEdit) -> None:
    def change(study: Study) -> Study:
        try:
            return edited(study, partial(_applied, message, study))
        except Refusal as refused:
            st.session_state[_REFUSED] = refused
            return study

    if by := {"undo": -1, "redo": 1}.get(message["do"]):
        attempt(partial(undoing.move, by, graph_only=True), _REFUSED)
    else:
        opened().edit(change)


def _applied(message: BrowserEdit, study: Study, drawn: Graph) -> Graph:
    graph = pinned(drawn)
    match message:
        case {"do": "tidy"}:
            return tidied(graph)
        case {"do": "move", "name": name, "x": x, "y": y}:
            return edits.move(graph, {name: (float(x), float(y))})
        case {"do": "add_variables", "names": names, "latent": latent}:
            return pinned(edits.add_variables(graph, names, latent=latent))
        case {"do": "remove_variable", "name": name}:
            if name in ends_of(study):
                raise Refusal(f"“{name}” is part of the question.", "To ask about another column, go to the Data page.")
            return edits.remove_variable(graph, name)
        case {"do": "change_variable", "name": name, "details": details}:
            return edits.change_variable(graph, name, **details)
        case {"do": "unfold", "name": name}:
            return tidied(edits.unfold(graph, name))
        case {"do": "add_arrow", "tail": tail, "head": head, "mark": mark}:
            return edits.add_arrow(graph, tail, head, mark)
        case {"do": "remove_arrow", "tail": tail, "head": head, "mark": mark}:
            return edits.remove_arrow(graph, tail, head, mark)
        case {"do": "reverse_arrow", "tail": tail, "head": head}:
            return edits.reverse_arrow(graph, tail, head)
        case {"do": "change_arrow", "tail": tail, "head": head, "mark": mark, "details": details}:
            return edits.change_arrow(graph, tail, head, mark, **details)
    raise Refusal("The canvas sent an edit that is not known.", "Reload the page.")
