"""From the found graph to the question's effect."""

import streamlit as st

from components import layout
from components.discover.editing import edits
from components.session import OpenStudy
from components.text import plain
from core.discover.found import Found
from core.estimate.under_graphs import EffectsUnder, Lever
from core.present.discover import chances, under_graphs, words
from core.study.items import key_of
from core.study.steps.discover import averaged, effects, no_effect_from
from core.study.steps.discover_edits import accepting_all, stating


def show(open_study: OpenStudy, found: Found) -> None:
    study = open_study.study
    layout.section("What this means for your question")
    if study.question is None:
        st.markdown("Choose a treatment and an outcome, and the effect under this graph will appear here.")
        layout.go_to("data", "Choose them", primary=False)
    elif obstacle := no_effect_from(found, study.question):
        st.markdown(plain(obstacle))
    elif (under := open_study.result(effects)) is not None:
        if not found.sampled:
            _effects(open_study, found, under, [])
        elif (average := open_study.result(averaged)) is not None:
            _effects(open_study, found, under, chances.average_sentences(study, average))


def _effects(open_study: OpenStudy, found: Found, under: EffectsUnder, average: list[str]) -> None:
    study, groups = open_study.study, under.distinct()
    sentence = under_graphs.range_sentence(study, under, words.ALIKE)
    opening, *details = average or [sentence, *words.effect_details(under)]
    layout.answer(
        opening,
        words.unseen_sentence(found, study.asked),
        *details,
        tone="warn" if words.deciding(under) else "neutral",
    )
    asked = words.deciding(under) or under.levers()[:1]
    for at, lever in enumerate(asked):
        _ask(open_study, under, lever, f"deciding-{at}")
    if len(groups) > 1 and under.intervals:
        layout.chart(under_graphs.chart(study, under), "effects-under-graphs", alt=sentence)
    layout.notices(notice for group in groups for notice in group[0].answer.notices if notice.serious)
    if len(under.graphs) == 1 and under.intervals:
        label = "Accept this graph and see the effect"
        hint = "Adds these links to your graph. What you have drawn stays, and may change the figure."
        if st.button(
            label,
            help=hint,
            type="primary",
            icon=":material/arrow_forward:",
            icon_position="right",
            disabled=open_study.read_only,
        ):
            if open_study.edit(lambda study: accepting_all(study, found)):
                st.switch_page("pages/effect.py")
            st.rerun()


def _ask(open_study: OpenStudy, under: EffectsUnder, lever: Lever, key: str) -> None:
    a, b, _ = lever.edge
    with st.container(border=True, key=key, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{plain(words.which_first(lever))}**")
            st.caption(plain(under_graphs.lever_sentence(open_study.study, under, lever)))
        for arrow in ((a, b), (b, a)):
            st.button(
                plain(f"{arrow[0]} comes first"),
                key=f"{key}-{key_of(arrow)}",
                disabled=open_study.read_only,
                **edits(open_study, stating, "required", [arrow]),
            )
