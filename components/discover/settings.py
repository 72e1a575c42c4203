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
from core.study.steps.discover_edits import with_method


def show(open_study: OpenStudy, columns: Sequence[str], every_column: Sequence[str]) -> None:
    options = options_of(open_study.study)
    used = {options.method, *options.compare}
    names = [method.name for method in METHODS if method.name in used or not method.missing()]

    def bound(key: str, value: Any, blank: Any = None, disabled: bool = False) -> dict[str, Any]:
        return open_study.bind(
            # What a method shows as its own number must never be saved for the next one.
            f"discover-{key}" + f"-{options.method}" * (key in ("resamples", "lags")),
            value,
            lambda study, new: study.changed_in("discover", **{key: blank if new == [] else new}),
            disabled=disabled,
        )

    def column(key: str, label: str, placeholder: str, hint: str) -> None:
        chosen = getattr(options, key) if getattr(options, key) in every_column else None
        st.selectbox(label, every_column, None, placeholder=placeholder, help=hint, **bound(key, chosen))

    left, right = st.columns(2, gap="large")
    with left:
        method = options.method if options.method in names else None
        st.selectbox("Method", names, format_func=title_of, **open_study.bind("discover-method", method, with_method))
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
        left_out = list(options.leave_out)
        st.multiselect(
            "Leave out",
            list(dict.fromkeys([*columns, *left_out])),
            placeholder="None",
            **bound("leave_out", left_out, ()),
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
        if used & {"auto", "var_lingam"}:
            with st.container(horizontal=True):
                column("time", "Time", "Automatic", "When each row was. Earlier rows are then searched too.")
                if "auto" in used:
                    column("unit", "Unit", "Automatic", "Whose each row is, if several share a time.")
                hint = "With a time, how far back a cause may lie. 0 takes the rows as independent."
                st.number_input("Periods to look back", 0, 12, help=hint, **bound("lags", lags_of(options)))
        if "auto" in used:
            hint = "A column that names what was set by hand in each row, or is blank. Such rows direct its links."
            column("intervened", "Set by hand", "No experiments", hint)
