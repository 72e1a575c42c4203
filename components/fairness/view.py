"""Is this decision fair? A tab of the What if page, or all of it."""

import streamlit as st

from components import layout, session
from components.data.file import doubts
from components.downloads import csv_button
from components.fairness import form
from components.session import OpenStudy
from components.text import plain, said
from core.base.refusal import Refusal
from core.present.fairness.figures import parts_chart
from core.present.fairness.words import FLIPS_REST_ON, METHOD, Judgement
from core.present.labels import on_page
from core.question.variant import Need
from core.study.assumed_graph import graph_of
from core.study.known import truth_in_words
from core.study.steps import data
from core.study.steps.fairness import flips, gap, is_marked, is_ready, listing, stands_alone

_SHOWN = 5


def instead() -> None:
    """For a study that asks about fairness and has no model for scenarios, this is the whole page."""
    if (open_study := session.current()) is None or (study := open_study.study).fairness is None or study.mechanisms:
        return
    if study.has_data and (study.lacks(Need.GRAPH) or not ((graph := graph_of(study)) and graph.arrows)):
        layout.heading("What if", "Is this decision fair?")
        show(open_study)
        raise layout.PageEnded


def show(open_study: OpenStudy) -> None:
    study = open_study.study
    if (profile := open_study.result(data.profile)) is None:
        return
    with st.container():
        doubts(open_study, profile)
    if not is_marked(study):
        with st.container(border=True):
            form.show(open_study, profile)

        def judge() -> None:
            open_study.edit(lambda it: it.changed_in("app", marking=False))

        st.button(
            "Judge the decision",
            type="primary",
            disabled=open_study.read_only or not is_ready(study),
            on_click=judge,
        )
        return
    with st.container():
        if found := open_study.result(gap):
            _gap(judgement := Judgement(study, found))
    if (folded := st.expander("The columns, and which are acceptable", key="fairness-form", on_change="rerun")).open:
        with folded:
            form.show(open_study, profile)
    if found:
        with st.container():
            _flips(open_study, judgement)
        layout.section("What this assumes")
        st.markdown("\n".join(f"- {said(assumption)}" for assumption in judgement.assumptions))
        st.caption(METHOD)
        if stands_alone(study) and (truth := truth_in_words(study)):
            st.info(plain(truth), icon=":material/science:")


def _gap(it: Judgement) -> None:
    tone: layout.Tone = "warn" if it.found.is_raw else "fail" if it.found.is_unfair else "neutral"
    layout.answer(it.headline, it.detail, verdict=it.verdict, tone=tone)
    layout.notices(it.found.notices)
    layout.chart(parts_chart(it), "gap-parts", alt=it.headline)


def _flips(open_study: OpenStudy, it: Judgement) -> None:
    if not it.found.is_unfair or it.found.is_raw:
        return
    layout.section("Whose decision would flip")
    if it.net_flips:
        st.markdown(f"**{said(it.net_flips)}**")
    if isinstance(found := open_study.result(flips), Refusal):
        st.caption(plain(" ".join(on_page(found.cause, found.remedy))))
    elif found:
        rows = listing(open_study.analysis)
        st.markdown(said(it.flips(found)))
        chance = st.column_config.ProgressColumn(
            "chance that it would flip", format="percent", min_value=0, max_value=1
        )
        likeliest = rows.nlargest(_SHOWN, "chance").round({"chance": 2})
        layout.excerpt(likeliest, "flips", hide_index=True, column_config={"chance": chance})
        csv_button("Download each row’s chance", lambda: rows, "flips.csv", key="download-flips")
        st.caption(FLIPS_REST_ON)
