"""Everything that the canvas does, by keyboard."""

from collections.abc import Collection
from functools import partial

import pandas as pd
import streamlit as st

from components.session import OpenStudy
from core.base.refusal import Refusal
from core.graph import edits
from core.graph.graph import Edge, Graph, Mark, Node
from core.study.assumed_graph import canvas_of
from core.study.steps.graph_edits import edited

_RELATIONS: dict[Mark, str] = {
    "->": "causes",
    "<->": "shares a hidden cause with",
    "--": "is linked, either way, with",
    "@->": "is linked with, but not caused by",
    "@--": "is linked with, or caused by",
    "@-@": "is linked in some way with",
}
_BACKWARDS = "is caused by"
# The grid's tick boxes do not answer to the keyboard, so these are lists to pick from.
_SURE, _DOUBTFUL = "sure", "doubtful"
_MEASURED = "measured"
_STATUSES = {"latent": "unmeasured", "selected": "rows were selected on it", "adjusted": "always adjusted for"}


def show(open_study: OpenStudy, columns: Collection[str]) -> None:
    graph = canvas_of(open_study.study)
    shown = graph.folded()
    # The tables start afresh when the graph changes, and keep what was typed when it is refused.
    version = hash(graph)
    with st.form("tables", border=False):
        st.caption(
            "Arrow keys move, and Enter edits. The last row adds an arrow; Shift+Space, then Delete, removes one."
        )
        arrows = _arrows(shown, [*shown.by_name, *(name for name in columns if name not in graph)], f"arrows-{version}")
        variables = _variables(shown, f"variables-{version}")
        if st.form_submit_button("Apply the tables", type="primary", disabled=open_study.read_only):
            open_study.edit(lambda study: edited(study, partial(_applied, arrows=arrows, variables=variables)))
            st.rerun()


def _applied(graph: Graph, arrows: pd.DataFrame, variables: pd.DataFrame) -> Graph:
    shown = graph.folded()
    for name, status, note in variables.fillna("").itertuples(index=False):
        if (node := shown.by_name.get(name)) and (status, note) != (_status(node), node.note):
            flags = {flag: status == text for flag, text in _STATUSES.items()}
            graph = edits.change_variable(graph, name, note=note, **flags)
    marks = {text: mark for mark, text in _RELATIONS.items()}
    edges = []
    for tail, relation, head, belief, note in arrows.astype(object).fillna("").itertuples(index=False):
        if tail and head:
            ends = (head, tail) if relation == _BACKWARDS else (tail, head)
            edges.append(Edge(*ends, marks.get(relation, "->"), belief == _DOUBTFUL, note))
        elif tail or head:
            raise Refusal(f"The arrow at “{tail or head}” has only one end.", "Fill in the other, or remove the row.")
    return edits.with_edges(graph, edges)


def _arrows(shown: Graph, names: list[str], key: str) -> pd.DataFrame:
    rows = [
        (edge.tail, _RELATIONS[edge.mark], edge.head, _DOUBTFUL if edge.doubtful else _SURE, edge.note)
        for edge in shown.edges
    ]
    relations = dict.fromkeys([_RELATIONS["->"], _BACKWARDS, _RELATIONS["<->"], *(row[1] for row in rows)])
    config = {
        "From": st.column_config.SelectboxColumn(options=names),
        "Relation": st.column_config.SelectboxColumn(options=list(relations), default=_RELATIONS["->"]),
        "To": st.column_config.SelectboxColumn(options=names),
        "Belief": st.column_config.SelectboxColumn(options=[_SURE, _DOUBTFUL], default=_SURE),
    }
    frame = pd.DataFrame(rows, columns=[*config, "Note"], dtype="str")
    return st.data_editor(frame, column_config=config, num_rows="dynamic", hide_index=True, key=key)


def _variables(shown: Graph, key: str) -> pd.DataFrame:
    frame = pd.DataFrame(
        [(node.name, _status(node), node.note) for node in shown.nodes], columns=["Variable", "Status", "Note"]
    )
    config = {"Status": st.column_config.SelectboxColumn(options=[_MEASURED, *_STATUSES.values()], required=True)}
    return st.data_editor(frame, column_config=config, disabled=["Variable"], hide_index=True, key=key)


def _status(node: Node) -> str:
    return next((text for flag, text in _STATUSES.items() if getattr(node, flag)), _MEASURED)
