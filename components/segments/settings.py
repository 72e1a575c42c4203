"""The Segments page's controls that change the model, and the way every control is tied to the study."""

from typing import Any

import streamlit as st

from components import extra, layout
from components.session import OpenStudy
from components.text import plain, said
from core.present.segments.charts import leaderboard_chart
from core.present.segments.story import Story
from core.segments.effects import Segments
from core.segments.learners.table import LEARNERS
from core.study.identified import after_treatment
from core.study.steps.identify import column_kinds
from core.study.steps.segments import evidence, leaderboard, options_of, usual_columns


def bound(open_study: OpenStudy, key: str, shown: Any = None) -> dict[str, Any]:
    """Keywords that tie a widget to one key of [segments]. It shows `shown`, if that is given, for the key's value."""
    value = getattr(options_of(open_study.study), key) if shown is None else shown
    return open_study.bind(f"segments-{key}", value, lambda study, new: study.changed_in("segments", **{key: new}))


def pickers(open_study: OpenStudy, found: Segments | None, *, has_columns: bool) -> None:
    """Above the answer. Without `has_columns`, the page itself asks for them."""
    if not (found and found.no_rows) and (learner := st.popover("Learner", key="learner", on_change="rerun")).open:
        with learner, st.container(width=640):
            _learner_picker(open_study)
    if has_columns and (columns := st.popover("Columns", key="segments-columns", on_change="rerun")).open:
        with columns, st.container(width=480):
            column_picker(open_study)
    if found:
        st.caption(said(Story(open_study.study, found).method.removeprefix("Learner: ")), width="stretch")


def column_picker(open_study: OpenStudy) -> None:
    study, kinds = open_study.study, open_study.peek(column_kinds)
    if kinds is None:
        return
    barred = {study.asked.treatment, study.asked.outcome, *study.asked.measure.parts, *after_treatment(study)}
    usable = [name for name, kind in kinds.items() if kind not in ("text", "ignore") and name not in barred]
    named = options_of(study).by
    chosen = [name for name in usual_columns(study) if name in usable] if named is None else list(named)
    st.multiselect(
        "Columns that the effect may vary with",
        list(dict.fromkeys([*usable, *chosen])),
        placeholder="Choose columns that were known before the treatment",
        help="Only columns that were known before the treatment. One that it could have changed would mislead.",
        **bound(open_study, "by", chosen),
    )


def _learner_picker(open_study: OpenStudy) -> None:
    options, rows = options_of(open_study.study), open_study.peek(evidence)
    usable = [one for one in LEARNERS if rows is None or not one.obstacle(rows.sample)]
    offered = [one for one in LEARNERS if one.name == options.learner or (one in usable and not one.missing())]
    names = [one.name for one in offered]
    st.radio(
        "Learner",
        names,
        format_func=lambda name: LEARNERS[name].title,
        captions=[plain(one.description) for one in offered],
        **bound(open_study, "learner", options.learner if options.learner in names else names[0]),
    )
    extra.greyed(usable, "missing-learners")
    _network_settings(open_study, LEARNERS["tarnet"] in offered)
    st.toggle(
        "Compare all the learners", help="Fits each in turn, which takes a while.", **bound(open_study, "compare")
    )
    if options.compare and (board := open_study.result(leaderboard)) is not None:
        layout.chart(leaderboard_chart(board), "leaderboard", alt="The learners, ranked by held-out error")
        st.caption(
            "Higher is better. Most of the error is noise that no learner can remove, so even the best saves little."
        )


def _network_settings(open_study: OpenStudy, available: bool) -> None:
    options = options_of(open_study.study)
    if options.learner == "auto" and (available or options.blend_networks):
        hint = "Adds TARNet and SNet to the models that the automatic learner weighs. It takes a few seconds more."
        st.toggle("Blend in the neural networks", help=hint, **bound(open_study, "blend_networks"))
    if available and (options.learner == "tarnet" or (options.learner == "auto" and options.blend_networks)):
        hint = "Keeps in the network what decides who is treated, as DragonNet does."
        st.toggle("TARNet also predicts the treatment", help=hint, **bound(open_study, "propensity_head"))
        hint = (
            "Pushes the network to describe treated and untreated rows alike. 0 is off and 1 is usual. Much more can "
            "hide a column that drives both the treatment and the outcome."
        )
        label = "TARNet’s penalty on unlike arms"
        st.number_input(label, 0.0, 100.0, step=0.5, format="%g", help=hint, width=260, **bound(open_study, "balance"))
