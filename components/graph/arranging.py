"""Large graphs made quickly: groups, and a first graph from the order in time."""

from collections.abc import Collection
from functools import partial

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.graph import edits
from core.graph.graph import Graph
from core.present.graph.scene import tidied
from core.study.assumed_graph import canvas_of, ends_of
from core.study.steps.graph_edits import edited

_MOST_TIMES = 8


def groups(open_study: OpenStudy, columns: Collection[str]) -> None:
    graph, ends = canvas_of(open_study.study), ends_of(open_study.study)
    names = [name for name in dict.fromkeys([*graph.by_name, *columns]) if name not in ends]
    with st.form("group", border=False):
        st.markdown(
            "**Draw columns as one node.** They share its arrows, and may be related in any way among themselves."
        )
        name = st.text_input("Name of the group", placeholder="demographics", max_chars=60)
        members = st.multiselect("Members", names)
        if st.form_submit_button("Group them", disabled=open_study.read_only):
            _apply(open_study, partial(edits.group, name=name.strip(), members=members))
    for name, inside in graph.groups.items():
        if any(graph.by_name[member].apart for member in inside) and st.button(
            plain(f"Draw “{name}” as one node"), type="tertiary", disabled=open_study.read_only
        ):
            _apply(open_study, partial(edits.group, name=name, members=inside))


def order_in_time(open_study: OpenStudy, columns: Collection[str]) -> None:
    study, ends = open_study.study, ends_of(open_study.study)
    names = list(dict.fromkeys([*columns, *canvas_of(study).measured]))
    st.markdown("**Start from the order in time.** Each column may cause all later ones. This replaces the graph.")
    count = st.number_input("Points in time", 2, _MOST_TIMES, 3)
    tiers: list[list[str]] = []
    for number in range(1, count + 1):
        usual = {count - 1: ends[:1], count: ends[1:]}.get(number, ())
        free = [name for name in names if all(name not in tier for tier in tiers)]
        label = f"Time {number}" + {1: " (earliest)", count: " (latest)"}.get(number, "")
        tiers.append(
            st.multiselect(label, free, [name for name in usual if name in free], key=f"time-{number}-of-{count}")
        )
    if st.button("Draw this order", disabled=open_study.read_only):
        _apply(open_study, partial(edits.order_in_time, tiers=[tier for tier in tiers if tier], single=ends))


def _apply(open_study: OpenStudy, edit: edits.Edit) -> None:
    def arranged(graph: Graph) -> Graph:
        return tidied(edit(graph))

    open_study.edit(lambda study: edited(study, arranged))
    st.rerun()
