"""What the pages about an effect need first, and the way to each thing that is lacking."""

import streamlit as st

from components import layout, session
from components.data.file import doubts
from components.plan import entrance
from components.session import OpenStudy
from core.base.refusal import Refusal
from core.data.profile import Profile
from core.question.variant import Need
from core.study.assumed_graph import graph_of
from core.study.identified import estimand_of
from core.study.steps.data import profile
from core.study.steps.identify import check_columns, column_kinds


def with_columns(section: str) -> tuple[OpenStudy, Profile]:
    """The open study and its columns, for a page that only the studies with this section have."""
    open_study = session.opened()
    if getattr(open_study.study, section) is None:
        layout.needs("This study asks another kind of question.", "start", "Start from this question")
    if (found := open_study.result(profile)) is None:
        layout.go_to("data", "See the data", primary=False)
        raise layout.PageEnded
    with st.container():
        doubts(open_study, found)
    return open_study, found


def answerable() -> OpenStudy:
    """The open study, if it has a question that its graph lets the data answer. Otherwise the page ends."""
    open_study = session.opened()
    study = open_study.study
    if not study.has_data:
        layout.needs(
            "First add data. A graph alone tells whether an effect can be found, but not its size.", "data", "Add data"
        )
    if study.question is None and study.scorecard is not None:
        layout.needs("First choose the experiment’s arms and its primary metric.", "scorecard", "Choose them")
    if study.question is None:
        layout.needs("First say which treatment and outcome you are asking about.", "data", "Choose them")
    if (kinds := open_study.result(column_kinds)) is None:
        raise layout.PageEnded
    try:
        # A design checks its own columns, and a cutoff may define a treatment that has none.
        if not study.lacks(Need.GRAPH):
            if graph_of(study) is None:
                layout.needs("First say how the treatment came about, and what was known before it.", "graph", "Say so")
            check_columns(study, kinds)
        estimand = estimand_of(study)
    except Refusal as refusal:
        layout.needs(refusal.cause, "graph", "Go to the graph", refusal.remedy)
    if estimand is None:
        layout.needs(
            "By your graph, these data cannot answer this question.",
            "graph",
            "See why, and what to measure",
            "Any single figure would mix the effect with that of a hidden cause.",
            beside=lambda: entrance.button(open_study),
        )
    return open_study
