"""Which rows belong together, and how much each counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.data.profile import ColumnProfile
from core.data.repeats import Unit
from core.study.items import key_of


def clusters_and_weights(open_study: OpenStudy, columns: Mapping[str, ColumnProfile], place: Any) -> None:
    with place.popover("Clusters, weights", width="stretch"):
        _design(open_study, "cluster", "Cluster: rows that belong together", list(columns), "Rows are independent")
        st.caption("If whole schools or stores got the treatment, name that column, or the interval is too narrow.")
        numbers = [name for name, column in columns.items() if column.kind in ("number", "binary")]
        _design(open_study, "weights", "Sampling weights", numbers, "Every row counts once")
        st.caption("For a survey: how many members of the population each row stands for.")


def _design(open_study: OpenStudy, key: str, label: str, names: list[str], otherwise: str) -> None:
    question = open_study.study.asked
    chosen = getattr(question, key)
    names = [name for name in names if name not in (question.treatment, question.outcome)]
    names += [] if chosen in (None, *names) else [chosen]
    bound = open_study.bind(f"data-{key}", chosen, lambda study, name: study.changed_in("question", **{key: name}))
    st.selectbox(label, names, index=None, placeholder=otherwise, **bound)


def unit_buttons(open_study: OpenStudy, units: Sequence[Unit]) -> None:
    def cluster_on(name: str) -> None:
        open_study.edit(lambda study: study.changed_in("question", cluster=name))

    def leave_unclustered() -> None:
        open_study.edit(lambda study: study.changed_in("reading", independent_rows=True))

    with st.container(horizontal=True):
        for unit in units[:4]:
            st.button(
                plain(f"Each “{unit.name}”"),
                key=f"data-unit-{key_of(unit.name)}",
                on_click=cluster_on,
                args=(unit.name,),
                disabled=open_study.read_only,
            )
        st.button("Each row on its own", on_click=leave_unclustered, disabled=open_study.read_only)
