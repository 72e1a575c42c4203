"""One slide, filling the screen."""

from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from components import layout, widgets
from components.session import OpenStudy
from components.text import plain, vocabulary
from core.base.refusal import Refusal
from core.present.demo import views
from core.present.demo.stories import Adjusting, Budget, Slide
from core.present.report.findings import Findings
from core.study.analysis import Analysis
from core.study.steps.segments import options_of
from core.study.study import Study

_CHART_HEIGHT = 390
_BUDGET = "budget-on-show"
_REMOTE = Path(__file__).with_name("remote.js").read_text("utf-8")


def show(open_study: OpenStudy, slides: tuple[Slide, ...], position: int) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    slide = slides[position]
    dots = "".join(f'<i class="{"wf-seen" if at <= position else ""}"></i>' for at in range(len(slides)))
    size = "wf-opening" if slide.view is views.opening else ""
    topic = "" if slide.narration == open_study.study.title else open_study.study.title
    st.html(
        f'<div class="wf-topic"><span>{escape(topic)}</span>'
        f'<span class="wf-dots" role="img" aria-label="Slide {position + 1} of {len(slides)}">{dots}</span></div>'
        f'<h1 class="wf-narration {size}">{escape(slide.narration)}</h1>'
    )
    with st.container(key="stage", vertical_alignment="top" if size else "center"):
        if slide.view is views.opening:
            screen = _screen(slide, open_study.analysis)
            subtitle = vocabulary().said(screen.sentence)
            st.html(f'<p class="wf-subtitle">{escape(subtitle)}<small>{escape(screen.details[0])}</small></p>')
        else:
            _findings(open_study.viewed_as(_as_shown(open_study.study, slide)), slide, position)


def prepare(open_study: OpenStudy, slides: tuple[Slide, ...]) -> None:
    """Computes the coming slides while this one is being talked over."""
    with suppress(Refusal):
        for slide in slides:
            shown = open_study.viewed_as(_as_shown(open_study.study, slide))
            if not shown.prefetch(partial(_screen, slide)):
                return


def full_screen_button() -> None:
    html = '<button class="wf-full">Full screen</button>'
    st.components.v2.component("remote", html=html, js=_REMOTE, isolate_styles=False)(key="keys", width="content")


def is_varied() -> bool:
    return _BUDGET in st.session_state


def restore() -> None:
    """Back to the budget that the study has."""
    st.session_state.pop(_BUDGET, None)


def _as_shown(study: Study, slide: Slide) -> Study:
    """A budget that an audience tries out belongs to the show, and is never saved."""
    if isinstance(slide.control, Budget) and is_varied():
        study = study.changed_in("segments", budget=st.session_state[_BUDGET])
    return slide.varied(study)


def _screen(slide: Slide, analysis: Analysis) -> views.Screen:
    return slide.view(Findings(analysis))


def _findings(open_study: OpenStudy, slide: Slide, position: int) -> None:
    words, picture = st.columns([4, 8], gap="large", vertical_alignment="center")
    with picture:
        screen = open_study.built(partial(_screen, slide))
        if screen and isinstance(screen.picture, str):
            layout.drawing(screen.picture, width="stretch")
        elif screen and screen.picture:
            layout.chart(_for_a_room(screen.picture), f"chart-on-slide-{position}", alt=screen.sentence)
    with words:
        with st.container():
            if screen:
                layout.answer(screen.sentence, *screen.details, tone=screen.tone, verdict=screen.verdict)
        match slide.control:
            case Adjusting(columns):
                _adjusting(open_study, columns)
            case Budget():
                _budget(open_study)


def _for_a_room(chart: go.Figure) -> go.Figure:
    text = {"tickfont": {"size": 16}, "title": {"font": {"size": 16}}}
    chart.update_xaxes(text).update_yaxes(text).update_annotations(font_size=16)
    return chart.update_layout(height=_CHART_HEIGHT, font_size=17, legend_font_size=16, margin_t=36)


def _adjusting(open_study: OpenStudy, columns: tuple[str, ...]) -> None:
    def change(study: Study, ticked: list[str]) -> Study:
        kept = [name for name in study.asked.assignment.confounders if name not in columns or name in ticked]
        if not (chosen := list(dict.fromkeys([*kept, *ticked]))):
            raise Refusal("Adjusting for nothing would declare that the treatment was randomised.", "Keep one column.")
        return study.changed_in("question", confounders=chosen)

    ticked = [name for name in columns if name in open_study.study.asked.assignment.confounders]
    bound = open_study.bind("adjusting", ticked, change)
    st.pills("Adjust for", columns, selection_mode="multi", format_func=plain, **bound)


def _budget(open_study: OpenStudy) -> None:
    percent = round(100 * options_of(open_study.study).budget)
    bound = widgets.tied("budget", percent, lambda chosen: st.session_state.update({_BUDGET: chosen / 100}))
    st.slider("Budget: the share that can be treated", 0, 100, step=1, format="%d%%", **bound)
