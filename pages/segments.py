"""For whom does it work?"""

import streamlit as st

from components import address, layout, prerequisites
from components.checks import objection
from components.segments import pictures, scoring, settings, treating
from components.session import OpenStudy
from components.text import plain
from core.present.segments.story import Story
from core.segments.portrait import Portrait
from core.study.steps.segments import evidence, obstacle, options_of, portrait, segments, subgroups

TABS = ["By column", "Who benefits", "Is the ranking real?", "Whom to treat", "Score new rows"]
DECIDING = TABS[3:]


def show_answer(open_study: OpenStudy, story: Story, picture: Portrait) -> None:
    above = st.container()
    layout.answer(story.headline(picture), f"{story.extremes(picture)} {story.test}", verdict=story.verdict)
    with st.container():
        layout.notices(notice for notice in story.found.notices if notice.serious)
        if not story.found.by:
            settings.column_picker(open_study)
    *tabs, new_rows = address.tabs(TABS, "segments-tab")
    # After the tabs, since only they know which one a reload has opened.
    with above:
        failed = objection.show(open_study, in_full=st.session_state["segments-tab"] in DECIDING)
    rows = open_study.analysis.get(evidence)
    parts = (
        lambda: pictures.by_column(open_study, story, rows, picture),
        lambda: pictures.who_benefits(open_study, story, rows, picture),
        lambda: pictures.ranking(story, picture),
        lambda: treating.show(open_study, story, failed),
    )
    for tab, draw in zip(tabs, parts, strict=True):
        if tab.open:
            with tab:
                draw()
    with new_rows:
        scoring.show(open_study, story, in_view=bool(new_rows.open))
    layout.notices(notice for notice in story.found.notices if not notice.serious)


layout.heading("Segments", "For whom does it work?")
open_study = prerequisites.answerable()
if refusal := obstacle(open_study.study):
    layout.needs(refusal.cause, "graph", "Go to the graph", refusal.remedy)
with st.container():
    found = open_study.result(segments)
    picture = found and open_study.result(portrait)
    if found and picture:
        named = open_study.result(subgroups) if options_of(open_study.study).subgroups else None
        show_answer(open_study, Story(open_study.study, found, named), picture)
if (more := st.expander("Columns, learner and leaderboard", key="segments-method", on_change="rerun")).open:
    with more:
        if found:
            st.caption(plain(Story(open_study.study, found).method))
        if not (found and picture) or found.by:
            settings.column_picker(open_study)
        if not (found and found.no_rows):
            settings.learner_picker(open_study)
