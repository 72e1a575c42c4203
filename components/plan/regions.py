"""The plan for a test on whole regions: which to treat, and for how long."""

from typing import Any

import streamlit as st

from components import layout
from components.plan import rows
from components.plan.binding import bound
from components.plan.tables import table
from components.scorecard.form import columns_where
from components.session import OpenStudy
from core.data.labels import label_of
from core.data.profile import Profile
from core.present.plan import charts, words
from core.study.steps import plan as steps
from core.study.steps import plan_edits as edits

_KINDS = ("category", "ordinal", "number", "text")


def ask(open_study: OpenStudy, profile: Profile) -> None:
    plan = steps.options_of(open_study.study)
    unit, time, units, periods = st.columns([3, 3, 2, 2])
    names = columns_where(profile, *_KINDS, besides=[*plan.measured, plan.time], keeping=[plan.unit])
    unit.selectbox("Region", names, placeholder="The column that says where", **bound(open_study, "unit"))
    names = columns_where(profile, "date", *_KINDS, besides=[*plan.measured, plan.unit], keeping=[plan.time])
    time.selectbox("Period", names, placeholder="The column that says when", **bound(open_study, "time"))
    units.number_input("Regions to treat", 1, **bound(open_study, "units"))
    periods.number_input("For how many periods", 1, **bound(open_study, "periods"))


def limits(open_study: OpenStudy) -> None:
    plan = steps.options_of(open_study.study)
    panel = open_study.peek(steps.panel)
    names = [*(panel.units.tolist() if panel else ()), *plan.include, *plan.exclude]
    must, must_not, sure = st.columns(3)
    choice: dict[str, Any] = {"options": list(dict.fromkeys(names)), "format_func": label_of, "placeholder": "None"}
    must.multiselect("Must be treated", **choice, **bound(open_study, "include"))
    about = "They still serve as the comparison. To leave a region out of that too, filter it on the Data page."
    must_not.multiselect("Must not be treated", help=about, **choice, **bound(open_study, "exclude"))
    rows.power(open_study, sure)


def answer(open_study: OpenStudy) -> bool:
    """Says whether there is one."""
    study, plan = open_study.study, steps.options_of(open_study.study)
    with st.container():
        if found := open_study.result(steps.regions):
            choice = found.chosen(plan.choice)
            layout.answer(words.regions_headline(study, choice), *words.regions_details(found, choice))
    limits(open_study)
    if not found:
        return False
    layout.notices(found.notices)
    choices, lengths = st.columns([3, 2], gap="medium")
    with choices:
        table(words.choices_table(found, plan.power))
        chosen = open_study.bind("plan-choice", plan.choice, lambda study, it: edits.changed(study, choice=it))
        st.segmented_control("Take choice", range(1, len(found.choices) + 1), required=True, **chosen)
    with lengths:
        if lifts := open_study.built(steps.lengths):
            alt = "The change that the test detects, against its length"
            layout.chart(charts.lengths_chart(lifts, plan.periods or 0), "lengths", alt=alt)
    return True
