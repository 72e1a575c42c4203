"""What the test will be judged by: a column of the past, or a few typed figures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import streamlit as st

from components import form
from components.plan.binding import bound
from components.scorecard.form import columns_where, measures
from components.session import OpenStudy
from components.text import plain
from core.data.profile import Profile
from core.plan.options import PlanOptions
from core.question.form import Control, Row
from core.question.question import MEASURES
from core.question.variant import Need
from core.study.items import key_of
from core.study.steps import plan_edits as edits
from core.study.steps.plan import options_of
from core.study.study import Study

_KINDS = {True: "A rate, such as conversion", False: "An amount or a count"}


def from_the_past(open_study: OpenStudy, profile: Profile) -> None:
    plan = options_of(open_study.study)
    first, second, third, fourth = st.columns([3, 3, 2, 4])
    first.selectbox(
        "Primary metric",
        measures(profile, keeping=[plan.outcome]),
        placeholder="The one that will decide",
        **open_study.bind("plan-outcome", plan.outcome, lambda study, it: edits.with_outcome(study, profile, it)),
    )
    if plan.outcome not in profile.columns:
        return
    _measure(open_study, profile, second)
    _better(open_study, third)
    if not plan.by_regions:
        taken, kinds = [*plan.measured, plan.cluster, plan.identifier], ("number", "binary", "ordinal", "category")
        fourth.multiselect(
            "Earlier values",
            columns_where(profile, *kinds, besides=taken, keeping=plan.baseline),
            placeholder="None",
            help="Columns that were known before the metric was, such as the month before. They save rows.",
            **bound(open_study, "baseline"),
        )
    if plan.measure.marks:
        form.show(open_study, _own_rows(plan, profile), save=edits.answered)


def typed(open_study: OpenStudy) -> None:
    plan = options_of(open_study.study)
    name, kind, *figures, better = st.columns([3, 4, 2, 2, 2])
    name.text_input(
        "Primary metric",
        placeholder="Its name",
        **open_study.bind(
            "plan-name", plan.outcome or "", lambda study, it: edits.changed(study, outcome=it.strip() or None)
        ),
    )
    # Until a figure is typed, the study does not tell the two kinds apart.
    is_rate = plan.rate is not None or (not plan.is_typed and st.session_state.get("plan-is-rate", True))

    def with_kind(study: Study, so: bool) -> Study:
        st.session_state["plan-is-rate"] = so
        return edits.changed(study, rate=None, mean=None, sd=None)

    kind.selectbox(
        "It is", list(_KINDS), format_func=_KINDS.__getitem__, **open_study.bind("plan-kind", is_rate, with_kind)
    )
    box: dict[str, Any] = {"value": None, "format": "%g"}
    if is_rate:
        figures[0].number_input("Usual rate (%)", **box, **bound(open_study, "rate", percent=True))
    else:
        figures[0].number_input("Usual average", **box, **bound(open_study, "mean"))
        figures[1].number_input("Standard deviation", **box, **bound(open_study, "sd"))
    _better(open_study, figures[1] if is_rate else better)


def others(open_study: OpenStudy, profile: Profile | None) -> None:
    plan = options_of(open_study.study)
    current = list(dict.fromkeys(metric.column for metric in plan.metrics))
    st.multiselect(
        "Other metrics",
        measures(profile, besides=[plan.outcome, *plan.baseline], keeping=current) if profile else current,
        placeholder="Whatever else you will watch",
        accept_new_options=profile is None,
        help="They go on the scorecard. Only the primary metric sets the size.",
        **open_study.bind("plan-metrics", current, edits.with_metrics),
    )
    with st.container(horizontal=True):
        for metric in plan.metrics:

            def change(study: Study, way: Any, name: str = metric.name) -> Study:
                return edits.with_direction(study, name, way)

            chosen = open_study.bind(f"plan-better-{key_of(metric.name)}", metric.better, change)
            label = plain(f"For “{metric.name}”, better is")
            st.selectbox(label, ["higher", "lower"], index=None, placeholder="Not said", width=220, **chosen)


def _better(open_study: OpenStudy, place: Any) -> None:
    chosen = open_study.bind("plan-better", options_of(open_study.study).better, edits.with_better)
    place.selectbox("Better is", ["higher", "lower"], index=None, placeholder="Not said", **chosen)


def _measure(open_study: OpenStudy, profile: Profile, place: Any) -> None:
    plan = options_of(open_study.study)
    needs = {Need.SUMS, Need.FULL_OUTCOME} if plan.by_regions else set()
    kinds = [it for it in MEASURES if edits.UNMEASURED.keys() >= set(it.marks) and not needs.intersection(it.lacks)]
    each = [it.read(plan.question("")) for it in kinds]
    offered = {it.choice: it for it in each if it.suits(profile.columns)} | {plan.measure.choice: plan.measure}

    def change(study: Study, choice: str) -> Study:
        return edits.with_measure(study, offered[choice].begun(profile.columns))

    place.selectbox("Compared by", list(offered), **open_study.bind("plan-measure", plan.measure.choice, change))


def _own_rows(plan: PlanOptions, profile: Profile) -> Iterator[Row]:
    """The measure's form, less what cannot happen in a planned test, such as a treatment that begins late."""
    for row in plan.measure.form(profile.columns):
        if not isinstance(row, str) and any(isinstance(it, Control) and it.key in edits.UNMEASURED for it in row):
            yield [replace(it, placeholder="") if isinstance(it, Control) and it.kind == "number" else it for it in row]
