"""Starting from a question, in the analyst's own words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from components import layout, session
from components.start import gallery, opening
from components.text import plain
from core.data.formats import ENDINGS
from core.study.examples import EXAMPLES
from core.study.steps.drivers import same_data
from core.study.steps.plan_edits import FIRST_LIFT
from core.workspace.files import file_name


@dataclass(frozen=True)
class Entrance:
    question: str
    icon: str
    gives: str
    needs: str
    example: str
    # The study's sections that pose the question, or say what the Data page's form is to ask about.
    sections: Mapping[str, Any]
    # The button by which to begin without data, if that can be done.
    without_data: str = ""


ENTRANCES = {
    "experiment": Entrance(
        "Did my experiment work?",
        "science",
        "A scorecard of every arm on every metric, with a test of the split and the rows that an open result needs.",
        "a row for each user or visit, a column that names its arm, and a column for each metric",
        "checkout",
        {"scorecard": {}},
    ),
    "launch": Entrance(
        "Did my launch work?",
        "rocket_launch",
        "What happened, against what would have happened without it, with the running total.",
        "a figure over time, before and after the launch: one series, or one for each region or store. The periods "
        "may be rows or columns",
        "texas",
        {"app": {"entrance": "launch"}},
    ),
    "revenue": Entrance(
        "Did it raise revenue?",
        "payments",
        "The effect on buying at all and on the amount, and how much of it rests on a few huge orders.",
        "a row for each customer, what was done to them, and what they spent, with 0 for nothing",
        "shipping",
        {"app": {"entrance": "revenue"}},
    ),
    "duration": Entrance(
        "Does it delay churn or readmission?",
        "hourglass_top",
        "The risk by a date of your choice and the time gained, allowing for those who were followed less long.",
        "a row for each person, what was done, how long they were followed, and whether the event happened",
        "readmission",
        {"app": {"entrance": "duration"}},
    ),
    "price": Entrance(
        "What does price do to sales?",
        "sell",
        "The percent of sales that one percent on the price costs, within products and periods.",
        "a row for each product and period, its price, and the number sold, with 0 for none",
        "prices",
        {"app": {"entrance": "price"}},
    ),
    "drivers": Entrance(
        "What drives this number?",
        "leaderboard",
        "What you could change, ranked by likely effect beside the raw correlation, as leads to test.",
        "a row for each customer or case, the outcome, and the columns that might move it",
        "accounts",
        {"drivers": {}},
    ),
    "fairness": Entrance(
        "Is this decision fair?",
        "balance",
        "The gap between two groups, split into a direct part, each proxy’s and the rest; and whose case it tips.",
        "a row for each person, their group, the decision or score, and what that may have rested on",
        "loans",
        {"fairness": {}},
    ),
    "plan": Entrance(
        "How should I test it?",
        "edit_calendar",
        "The rows and days that an experiment needs, or the regions to run it in, and the assignment to download.",
        "the recent past: a row for each user with the metric, or a row for each region and period",
        "newsletter",
        {"plan": {"lift": FIRST_LIFT}},
        "Type a few figures instead",
    ),
}


def show() -> None:
    layout.section("Or start from your question")
    for column, (name, entrance) in zip(st.columns(len(ENTRANCES)), ENTRANCES.items(), strict=True):
        if column.button(
            entrance.question,
            icon=f":material/{entrance.icon}:",
            key=f"ask-question-{name}",
            width="stretch",
            wrap=True,
        ):
            st.dialog(entrance.question, width="medium")(_enter)(entrance)


def _enter(entrance: Entrance) -> None:
    st.markdown(entrance.gives)
    st.caption(f"Your file needs {entrance.needs}.")
    with st.container(key="drop-for-question"), layout.refusals():
        if upload := st.file_uploader("Drop your data here", type=list(ENDINGS), label_visibility="collapsed"):
            opening.begin_with(upload, **entrance.sections)
    with st.container(horizontal=True), layout.refusals():
        example = EXAMPLES[entrance.example]
        kind = "an example with a known answer" if example.known or example.truth else "a published example"
        if st.button(f"Open {kind}", key="question-example"):
            gallery.open_example(entrance.example)
        if entrance.without_data and st.button(entrance.without_data, key="question-without-data"):
            opening.without_data(title=entrance.question, **entrance.sections)
        open_study = session.current()
        data = open_study and open_study.study.data
        if open_study and data and st.button(plain(f"Use “{file_name(data)}” again"), key="question-same-data"):
            opening.branch(open_study, same_data(open_study.study, title=entrance.question, **entrance.sections))
