"""How should I test it?"""

import streamlit as st

from components import layout, prerequisites, session
from components.plan import fixing, metric, regions, results, rows
from components.text import plain
from core.study.known import truth_in_words
from core.study.steps import plan_edits as edits
from core.study.steps.plan import is_from_the_past, lack, options_of

ASSIGNED = {False: "People, or other rows", True: "Whole regions"}

layout.heading("Plan", "How should I test it?")
open_study, profile = session.opened(), None
if options_of(open_study.study).fixed:
    fixing.show(open_study)
    with st.container(), layout.refusals():
        results.show(open_study)
    raise layout.PageEnded
if open_study.study.plan is None or is_from_the_past(open_study.study):
    open_study, profile = prerequisites.with_columns("plan")
study, plan = open_study.study, options_of(open_study.study)

with st.container():
    if profile:
        chosen = open_study.bind("plan-regions", plan.by_regions, edits.with_regions)
        st.segmented_control(
            "What will you assign?", list(ASSIGNED), format_func=ASSIGNED.__getitem__, required=True, **chosen
        )
        metric.from_the_past(open_study, profile)
        if plan.by_regions:
            regions.ask(open_study, profile)
    else:
        metric.typed(open_study)

sized, is_answered = None, False
with st.container(), layout.refusals():
    if refusal := lack(study):
        layout.answer(refusal.cause, refusal.remedy)
    elif plan.by_regions:
        is_answered = regions.answer(open_study)
    else:
        is_answered = (sized := rows.answer(open_study)) is not None
    if truth := truth_in_words(study):
        st.info(plain(truth), icon=":material/science:")

title = "Other metrics" if plan.by_regions else "Arms, split, clusters, daily looks and other metrics"
if (folded := st.expander(title, key="plan-design", on_change="rerun")).open:
    with folded:
        (metric.others if plan.by_regions else rows.design)(open_study, profile)
if is_answered:
    fixing.offer(open_study, profile, sized)
