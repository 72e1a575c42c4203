"""Beside another page's answer: the way to a plan, and what a plan fixed."""

from collections.abc import Sequence

import streamlit as st

from components import layout
from components.session import OpenStudy
from components.start import opening
from core.base.notice import Notice
from core.present.plan.words import as_planned
from core.study.analysis import Analysis
from core.study.steps import planned
from core.study.steps.plan_edits import plan_for


def button(open_study: OpenStudy, label: str = "Plan a test of it", arms: Sequence[str] = ()) -> None:
    if st.button(label, icon=":material/edit_calendar:"):
        opening.branch(open_study, plan_for(open_study.study, arms))


def reminder(open_study: OpenStudy) -> None:
    def notice(analysis: Analysis) -> Notice:
        return Notice("planned", as_planned(analysis), any(it.serious for it in planned.output(analysis).notices))

    if open_study.study.planned and (found := open_study.built(notice)):
        layout.notices([found])
