"""What the analyst knows beforehand, set by pointing, from the drawn graph, or from a file."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.discover.editing import edits
from components.session import OpenStudy
from core.data.delimited import decoded
from core.discover.options import Arrow
from core.discover.tetrad import read_knowledge
from core.study.steps.discover import options_of
from core.study.steps.discover_edits import (
    against_drawn_order,
    drawn_arrows,
    knowing,
    stating,
    with_knowledge,
    with_tier,
)
from core.study.study import Study


def show(open_study: OpenStudy, columns: Sequence[str]) -> None:
    st.caption("Every method obeys what you say here, even against the data. Time order helps most.")
    left, right = st.columns(2, gap="large")
    with left:
        _tiers(open_study, columns)
    with right:
        _new_arrow(open_study, columns)
        for key in ("required", "forbidden"):
            _stated(open_study, key)
    with st.container(horizontal=True):
        _from_graph(open_study, columns)
        _from_file(open_study, columns)


def _tiers(open_study: OpenStudy, columns: Sequence[str]) -> None:
    tiers = [tier for tier in options_of(open_study.study).tiers if tier]
    for at, tier in enumerate([*tiers, ()]):
        st.multiselect(
            "These came first" if at == 0 else f"Then these (step {at + 1})",
            list(dict.fromkeys([*columns, *tier])),
            placeholder="Choose columns",
            wrap=True,
            **open_study.bind(f"tier-{at}", list(tier), partial(with_tier, shown=tier)),
        )
    if len(tiers) == 1 and (rest := [name for name in columns if name not in tiers[0]]):
        st.button("All the others came later", disabled=open_study.read_only, **edits(open_study, with_tier, rest))
    st.caption("Nothing can cause a column of an earlier step. A column that you leave out may come at any time.")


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


def _stated(open_study: OpenStudy, key: str) -> None:
    arrows: tuple[Arrow, ...] = getattr(options_of(open_study.study), key)
    if arrows:
        st.multiselect(
            f"{key.capitalize()} arrows",
            arrows,
            format_func=" → ".join,
            wrap=True,
            **open_study.bind(f"stated-{key}", list(arrows), lambda study, kept: knowing(study, **{key: kept})),
        )


def _from_graph(open_study: OpenStudy, columns: Sequence[str]) -> None:
    for label, key, arrows, hint in (
        ("Keep my graph’s order", "forbidden", against_drawn_order, "Forbids arrows that run against those you drew."),
        ("Require my graph’s arrows", "required", drawn_arrows, "Requires each drawn arrow that you do not doubt."),
    ):
        if taken := arrows(open_study.study, columns):
            st.button(
                label,
                icon=":material/account_tree:",
                help=hint,
                disabled=open_study.read_only,
                **edits(open_study, stating, key, taken),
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
