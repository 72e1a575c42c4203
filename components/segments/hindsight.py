"""What should we have done? A rule, replayed over the study's rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from components import layout
from components.downloads import csv_button
from components.segments.pictures import why_not
from components.segments.treating import has_aim
from components.session import OpenStudy
from components.text import plain
from core.checks.result import Result
from core.data.expression import label_in_formula, name_in_formula
from core.present.hindsight import METHOD, Replay, example_condition, largest_regrets
from core.segments.effects import Segments
from core.study.items import key_of
from core.study.steps.hindsight import listing, no_levels, obstacle, options_of, regret, stakes_of, with_stakes
from core.study.study import Study

_SHOWN = 5


def show(open_study: OpenStudy, found: Segments, failed: Sequence[Result]) -> None:
    if refusal := obstacle(open_study.study):
        why_not(refusal)
    elif not found.arms:
        why_not(no_levels(open_study.study.asked.treatment))
    elif has_aim(open_study):
        example = example_condition(found.model.support)
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            _controls(open_study, found.arms, example)
        if not options_of(open_study.study).rule:
            st.caption(plain(_how(open_study.study, found.arms, example)))
        elif answer := open_study.result(regret):
            _answer(open_study, Replay(open_study.study, answer), failed)


def _controls(open_study: OpenStudy, arms: tuple[str, ...], example: str) -> None:
    stakes = stakes_of(open_study.study)

    def bind(key: str, value: Any) -> dict[str, Any]:
        return open_study.bind(f"hindsight-{key}", value, lambda study, it: with_stakes(study, **{key: it}))

    label = f"What if “{open_study.study.asked.treatment}” had been “{arms[1]}” just where…"
    rule = open_study.bind(
        "hindsight-rule", options_of(open_study.study).rule, lambda study, it: study.changed_in("hindsight", rule=it)
    )
    st.text_input(plain(label), placeholder=example, **rule)
    figure: dict[str, Any] = {"step": 1.0, "format": "%.12g", "width": 150}
    if len(arms) == 2:
        st.number_input("Cost of treating a row", **figure, **bind("cost", float(stakes.costs(arms)[0])))
    else:
        each = stakes.cost if isinstance(stakes.cost, Mapping) else dict.fromkeys(arms, stakes.cost)
        costs = {arm: each.get(arm, 0.0) for arm in arms[1:]}
        for arm, cost in costs.items():
            tie = open_study.bind(f"hindsight-cost-{key_of(arm)}", cost, partial(_with_cost, costs, arm))
            st.number_input(plain(f"Cost of “{arm}”"), **figure, **tie)
    tip = plain(f"What one more of “{open_study.study.measured}” is worth to you, or costs you if less is better.")
    st.number_input("Value of one unit", min_value=0.0, help=tip, **figure, **bind("value", abs(stakes.worth)))


def _with_cost(costs: Mapping[str, float], arm: str, study: Study, cost: float) -> Study:
    return with_stakes(study, cost={**costs, arm: cost})


def _how(study: Study, arms: tuple[str, ...], example: str) -> str:
    control, treated = map(label_in_formula, arms[:2])
    return (
        f"Write a condition on what was known beforehand, such as {example}, to see what that rule would have gained "
        f"or lost. A rule may also name the levels, or amend what was done: {control} if … else "
        f"{name_in_formula(study.asked.treatment)}. To treat everybody, write {treated}."
    )


def _answer(open_study: OpenStudy, replay: Replay, failed: Sequence[Result]) -> None:
    tone: layout.Tone = "warn" if failed else "neutral"
    layout.answer(replay.headline, replay.detail, verdict=replay.verdict, tone=tone)
    layout.notices(notice for notice in replay.found.notices if notice.code == "overlap")
    if replay.found.moves:
        layout.chart(replay.chart(), "regret", alt=replay.headline)
    st.caption(plain(f"{replay.premise} {METHOD}"))
    if replay.found.moves and (rows := open_study.result(listing)) is not None:
        st.markdown("**The rows with the most to regret**")
        layout.excerpt(largest_regrets(rows, _SHOWN), "regrets", hide_index=True)
        csv_button("Download every row’s regret", lambda: rows, "regrets.csv", key="download-regrets")
