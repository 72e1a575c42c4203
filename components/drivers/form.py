"""What is to be explained, what could be changed, and in which order."""

from functools import partial
from typing import Any

import streamlit as st

from components.drivers import measure
from components.scorecard.form import columns_where, measures
from components.session import OpenStudy
from core.data.profile import Profile
from core.estimate.recode import MOST_ARMS
from core.study.asking.better import aim_of_measure, with_aim
from core.study.steps.drivers import options_of, with_outcome, with_tier

_KINDS = ("number", "binary", "ordinal", "category")


def show(open_study: OpenStudy, profile: Profile) -> None:
    options = options_of(open_study.study)

    def bind(key: str, value: Any) -> dict[str, Any]:
        return open_study.bind(f"drivers-{key}", value, lambda study, new: study.changed_in("drivers", **{key: new}))

    outcome, fixed = st.columns([1, 2])
    outcome.selectbox(
        "Outcome: what do you want to move?",
        measures(profile, besides=[options.weights], keeping=[options.outcome]),
        placeholder="Choose a column",
        **open_study.bind("drivers-outcome", options.outcome, with_outcome),
    )
    measure.ask(open_study, options, profile.columns)
    taken = [*options.measured, options.weights, *options.changeable]
    fixed.multiselect(
        "Background: fixed beforehand, and not yours to change",
        columns_where(profile, *_KINDS, "date", besides=taken, keeping=options.background),
        placeholder="Such as age, region or size",
        **bind("background", list(options.background)),
    )
    st.markdown("**What could be changed, earliest first**")
    st.caption(
        "Put columns that were settled at the same time in one box. Leave out anything that came after the outcome. "
        "The order matters: each driver is judged among rows that were alike until then."
    )
    _tiers(open_study, profile)
    cluster, weights, better = st.columns(3)
    names = columns_where(profile, *_KINDS, "date", "text", besides=taken, keeping=[options.cluster])
    bound = bind("cluster", options.cluster)
    cluster.selectbox("Rows that belong together", names, index=None, placeholder="Rows are independent", **bound)
    names = columns_where(profile, "number", besides=[*taken, *options.background], keeping=[options.weights])
    bound = bind("weights", options.weights)
    weights.selectbox("Sampling weights", names, index=None, placeholder="Every row counts once", **bound)
    if options.outcome:
        aim = aim_of_measure(open_study.study, options.measure)
        bound = open_study.bind("drivers-better", aim.said, partial(with_aim, aim))
        better.selectbox("Better is", ["higher", "lower"], index=None, placeholder="Not said", **bound)


def _tiers(open_study: OpenStudy, profile: Profile) -> None:
    options = options_of(open_study.study)
    wide = [name for name, it in profile.columns.items() if it.kind != "number" and it.distinct > MOST_ARMS]
    taken = [*options.measured, options.weights, options.cluster, *options.background, *wide]

    # The empty box at the end begins the next step in time.
    for position, tier in enumerate([*options.tiers, ()]):
        st.multiselect(
            f"Step {position + 1} in time",
            columns_where(profile, *_KINDS, besides=taken, keeping=tier),
            placeholder="Anything that came later" if position else "Such as a discount, a call or a setting",
            **open_study.bind(f"drivers-tier-{position}", list(tier), partial(with_tier, shown=tier)),
        )
