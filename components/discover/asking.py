"""One “which came first?” at a time, and then the experiment for what nobody knows."""

import streamlit as st

from components.discover.editing import edits
from components.session import OpenStudy
from components.text import plain
from core.discover.found import Found
from core.present.discover import conversation
from core.study.items import key_of
from core.study.steps.discover import effects, open_in
from core.study.steps.discover_edits import answering, stating


def show(open_study: OpenStudy, found: Found) -> None:
    study = open_study.study
    left = open_in(study, found)
    if not (state := conversation.open_sentence(study, found, left)):
        return
    with st.container(border=True, key="which-first", gap="xsmall"):
        if left.ask:
            _ask(open_study, left.ask)
            under = open_study.peek(effects)
            stakes = conversation.stakes_sentence(study, found, left.ask, under) if under else ""
            st.caption(plain(f"{state} {stakes or conversation.misfit_sentence(found, left)}"))
        else:
            st.markdown(f"{':green[:material/check:] ' * (not left.lines)}{plain(state)}")
        if experiment := conversation.experiment_sentence(left):
            st.markdown(f":material/science: {plain(experiment)}")


def _ask(open_study: OpenStudy, asked: tuple[str, ...]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("**Which came first?**", width=150)
        for name in asked:
            st.button(
                plain(name),
                key=f"first-{key_of((name, *asked))}",
                disabled=open_study.read_only,
                **edits(open_study, answering, name, asked),
            )
        st.button(
            "Nobody knows" if len(asked) == 2 else "Can’t say",
            key=f"unknown-{key_of(asked)}",
            type="tertiary",
            disabled=open_study.read_only,
            **edits(open_study, stating, "unknown", [asked]),
        )
