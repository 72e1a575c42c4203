"""The method, the columns, and the methods to compare with."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from components import extra
from components.session import OpenStudy
from components.text import plain
from core.discover.methods import METHODS, lags_of, resamples_of
from core.present.discover.words import title_of
from core.study.steps.discover import options_of


def show(open_study: OpenStudy, columns: Sequence[str], every_column: Sequence[str]) -> None:
    options = options_of(open_study.study)
    used = {options.method, *options.compare}
    names = [method.name for method in METHODS if method.name in used or not method.missing()]

    def bound(key: str, value: Any, blank: Any = None, disabled: bool = False) -> dict[str, Any]:
        return open_study.bind(
            f"discover-{key}",
            value,
            lambda study, new: study.changed_in("discover", **{key: blank if new == [] else new}),
            disabled=disabled,
        )

    left, right = st.columns(2, gap="large")
    with left:
        method = options.method if options.method in names else None
        st.selectbox("Method", names, format_func=title_of, **bound("method", method))
        if method:
            st.caption(plain(METHODS[method].description))
        others = [name for name in names if name != method]
        compared = [name for name in options.compare if name in others]
        st.multiselect(
            "Compare with",
            others,
            format_func=title_of,
            placeholder="No other method",
            **bound("compare", compared, ()),
        )
        extra.greyed(METHODS, "missing-searches")
    with right:
        chosen = list(options.columns or ())
        st.multiselect(
            "Columns", list(dict.fromkeys([*columns, *chosen])), placeholder="All of them", **bound("columns", chosen)
        )
        nothing_to_be_around = open_study.study.question is None and not options.around_question
        st.toggle(
            "Only those around the treatment and the outcome",
            help="For wide tables: keeps the columns that help to predict the two, and their own predictors.",
            **bound("around_question", options.around_question, disabled=nothing_to_be_around),
        )
        with st.container(horizontal=True):
            hint = "How often to repeat the search on resampled rows, to see which links are stable."
            st.number_input("Repeats", 0, 500, step=10, help=hint, **bound("resamples", resamples_of(options)))
            if used & {"pc", "fci", "anm"}:
                hint = "The level of the independence tests. A smaller one gives fewer links."
                levels = sorted({0.001, 0.01, 0.05, 0.1, options.alpha})
                st.selectbox("Significance level", levels, help=hint, **bound("alpha", options.alpha))
            if "var_lingam" in used:
                st.number_input("Rows to look back", 1, 12, **bound("lags", lags_of(options)))
                time = options.time if options.time in every_column else None
                st.selectbox(
                    "Time", every_column, None, placeholder="The date, or the file’s order", **bound("time", time)
                )
