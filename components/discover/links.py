"""The found links, to accept or rule out one by one."""

import streamlit as st

from components.discover.editing import edits
from components.session import OpenStudy
from components.text import plain
from core.discover.found import Found, MarkedEdge
from core.present.discover import words
from core.study.items import key_of
from core.study.steps.discover_edits import accepting, brings_the_question, is_accepted, stating

_MOST = 40


def show(open_study: OpenStudy, found: Found, near: str | None) -> None:
    question = open_study.study.question
    asked = {question.treatment, question.outcome} if question else set()
    edges = [edge for edge in found.edges if near is None or near in edge.pair]
    edges.sort(key=lambda edge: (-len(edge.pair & asked), -(found.strength(edge) or 0)))
    if question and brings_the_question(open_study.study):
        arrow = words.edge_words(MarkedEdge(question.treatment, "->", question.outcome))
        st.caption(plain(f"The first link that you accept brings {arrow} with it, or the graph would deny any effect."))
    for edge in edges[:_MOST]:
        _row(open_study, found, edge)
    if len(edges) > _MOST:
        st.caption(f"The first {_MOST} of {len(edges):,}. Focus on a column, above the picture, to see the others.")


def _row(open_study: OpenStudy, found: Found, edge: MarkedEdge) -> None:
    key = f"link-{found.edges.index(edge)}"
    with st.container(key=key):
        name, support, actions = st.columns([3, 3, 5], vertical_alignment="center")
    name.markdown(f"**{plain(words.edge_words(edge))}**")
    support.caption(words.strength_words(found, edge))
    ways = [edge] if edge.mark in ("->", "<->") else [MarkedEdge(edge.a, "->", edge.b)]
    ways += [MarkedEdge(edge.b, "->", edge.a)] if edge.mark in ("--", "o-o") else []
    ways += [MarkedEdge.of(edge.a, "<->", edge.b)] if edge.mark in ("o->", "o-o") else []
    with actions.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if taken := [way for way in ways if is_accepted(open_study.study, way)]:
            st.markdown(
                f":green[:material/check:] In your graph{plain(f': {words.edge_words(taken[0])}') * (taken != [edge])}"
            )
            return
        for way in ways:
            st.button(
                "Accept" if way == edge else plain(words.edge_words(way)),
                key=f"{key}-accept-{key_of(way)}",
                icon=":material/add:",
                disabled=open_study.read_only,
                **edits(open_study, accepting, found, way),
            )
        if edge.mark == "->" and edge not in found.required:
            st.button(
                "Forbid",
                key=f"{key}-forbid-{key_of(edge)}",
                type="tertiary",
                help="Forbids this arrow, and searches again.",
                disabled=open_study.read_only,
                **edits(open_study, stating, "forbidden", [(edge.a, edge.b)]),
            )
