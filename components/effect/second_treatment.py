"""The picker of a second treatment."""

import streamlit as st

from components.session import OpenStudy
from core.data.profile import Profile
from core.study.steps.question_edits import answered


def picker(open_study: OpenStudy, profile: Profile) -> None:
    asked = open_study.study.asked
    taken = {*asked.ends, *asked.measure.parts, *asked.later, asked.cluster, asked.weights}
    names = [name for name, column in profile.columns.items() if column.kind == "binary" and name not in taken]
    st.selectbox(
        "Second treatment",
        list(dict.fromkeys([*names, *filter(None, [asked.second_treatment])])),
        index=None,
        placeholder="None",
        help="Another thing that rows got or not, decided in the same way. Shows whether the two do more together.",
        **open_study.bind(
            "second-treatment",
            asked.second_treatment,
            lambda study, name: answered(study, {"second_treatment": name, "second_treated": None}),
        ),
    )
