"""The short way: how the treatment came about, and what was known before it."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from components import layout
from components.graph.bridge import BrowserEdit, mount
from components.session import OpenStudy, opened
from components.text import plain
from core.data.options import Kind
from core.present.data.columns import KINDS
from core.question.question import ASSIGNMENTS
from core.study.assumed_graph import is_drawn
from core.study.steps.question_edits import with_assignment
from core.study.steps.sorting import design_columns, identifiers, sides_of, sortable, sorted_as, with_special


def show(open_study: OpenStudy, kinds: Mapping[str, Kind]) -> None:
    study = open_study.study
    treatment = plain(f"“{study.asked.treatment}”")
    if is_drawn(study):
        layout.answer(
            "This study has a drawn graph, which says more than these lists can.",
            "Undo brings it back if you discard it.",
        )
        if st.button("Discard the drawing and sort the columns", disabled=open_study.read_only):
            open_study.edit(partial(sorted_as, changes={}))
            st.rerun()
        return
    came_about(open_study, kinds)
    if (names := sortable(study, kinds)) and (codes := open_study.result(identifiers)) is not None:
        st.markdown(f"**Which columns were settled before {treatment}?** Only those are adjusted for.")
        design = dict.fromkeys(codes, "identifier") | design_columns(study)
        columns = [(name, design.get(name, KINDS[kinds[name]].lower())) for name in names]
        mount("sorter", {"columns": columns, "sides": list(sides_of(study).items()), "apart": list(design)}, _receive)


def came_about(open_study: OpenStudy, kinds: Mapping[str, Kind]) -> None:
    asked, by_choice = open_study.study.asked.assignment, {it.choice: it for it in ASSIGNMENTS}
    # Until a column is sorted, "chosen" is no assumption yet, so only this tab remembers it.
    chosen = asked.choice if asked.is_stated or st.session_state.get("came_about") == asked.choice else None
    st.radio(
        f"**How did {plain(f'“{asked.treatment}”')} come about?**",
        list(by_choice),
        index=None,
        captions=[it.caption for it in ASSIGNMENTS],
        horizontal=True,
        **open_study.bind("came_about", chosen, lambda study, it: with_assignment(study, by_choice[it], kinds)),
    )


def special_columns(open_study: OpenStudy, kinds: Mapping[str, Kind]) -> None:
    question = open_study.study.asked
    treatment, outcome = plain(f"“{question.treatment}”"), plain(f"“{question.outcome}”")
    labels = {
        "instruments": f"**Instruments** move {treatment} and reach {outcome} no other way. "
        "Name one if a confounder is unmeasured.",
        "mediators": f"**Mediators** are steps from {treatment} to {outcome}. "
        "Name them to split the effect into direct and indirect.",
    }
    for key, label in labels.items():
        named = getattr(question, key)
        bound = open_study.bind(key, list(named), partial(with_special, key=key))
        st.multiselect(label, [*named, *sortable(open_study.study, kinds)], placeholder="None", **bound)


def _receive(message: BrowserEdit) -> None:
    opened().edit(partial(sorted_as, changes=dict.fromkeys(message["names"], message["side"])))
