"""The experiment as the analyst describes it: arms, metrics, and how it was meant to be split."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.data.cells import value_text
from core.data.labels import find_level, label_of
from core.data.profile import Profile
from core.estimate.recode import MOST_ARMS
from core.question.percentiles import choices
from core.question.variant import Need
from core.scorecard.options import Metric
from core.study.asking.better import aim_of_metric, with_aim
from core.study.items import Item, items, key_of
from core.study.steps import scorecard_edits as edits
from core.study.steps.scorecard import metrics_of, options_of
from core.study.study import Study

_PER_METRIC = (4, 4, 4, 5, 3)


def columns_where(
    profile: Profile, *kinds: str, besides: Iterable[str | None] = (), keeping: Iterable[Any] = ()
) -> list[str]:
    """`keeping` is what the study already names, which a widget must offer even if the data lack it."""
    unwanted = set(besides)
    fitting = [name for name, column in profile.columns.items() if column.kind in kinds and name not in unwanted]
    return list(dict.fromkeys([*fitting, *filter(None, keeping)]))


def measures(profile: Profile, **which: Any) -> list[str]:
    return columns_where(profile, "number", "binary", "ordinal", **which)


def experiment(open_study: OpenStudy, profile: Profile) -> None:
    question = open_study.study.question
    # Half a question cannot be saved, so it waits here for the other half.
    half = st.session_state.setdefault("scorecard-half", {"arms": None, "primary": None})
    chosen = {"arms": question.treatment, "primary": question.outcome} if question else dict(half)

    def pick(role: str) -> Callable[[Study, str], Study]:
        def change(study: Study, name: str) -> Study:
            half[role] = name
            picked = {**chosen, role: name}
            return edits.with_experiment(study, profile, **picked) if all(picked.values()) else study

        return change

    arms, primary, others = st.columns([3, 3, 6])
    many = [name for name, column in profile.columns.items() if not 2 <= column.distinct <= MOST_ARMS]
    names = columns_where(profile, "binary", "category", "ordinal", "number", besides=many, keeping=[chosen["arms"]])
    by_design = open_study.study.lacks(Need.GRAPH)
    bound = open_study.bind("scorecard-arms", chosen["arms"], pick("arms"), disabled=by_design)
    arms.selectbox(
        "Treatment" if by_design else "Arms, assigned at random", names, placeholder="Choose a column", **bound
    )
    names = measures(profile, besides=[chosen["arms"]], keeping=[chosen["primary"]])
    bound = open_study.bind("scorecard-primary", chosen["primary"], pick("primary"))
    primary.selectbox("Primary metric", names, placeholder="The one that decides", **bound)
    current = list(dict.fromkeys(metric.column for metric in options_of(open_study.study).metrics))
    others.multiselect(
        "Other metrics",
        measures(profile, besides=chosen.values(), keeping=current),
        placeholder="Whatever else you watch",
        wrap=False,
        **open_study.bind(
            "scorecard-others",
            current,
            lambda study, names: edits.with_columns(study, profile, names),
            disabled=question is None,
        ),
    )


def metrics(open_study: OpenStudy, profile: Profile) -> None:
    study = open_study.study
    measured = [study.asked.treatment, study.asked.cluster, *(name for it in metrics_of(study) for name in it.parts)]
    earlier = [name for metric in metrics_of(study) for name in metric.baseline]
    sharpens = not study.lacks(Need.GRAPH)
    hint = " Earlier values must come from before the experiment; they only narrow the interval." * sharpens
    st.caption(f"A ratio divides one total by another, such as all clicks by all visits.{hint}")
    named = items(metrics_of(study), "metric", lambda metric: metric.column)
    for position, (metric, item) in enumerate(zip(metrics_of(study), named, strict=True)):

        def bind(key: str, value: Any, position: int = position, item: Item = item) -> dict[str, Any]:
            return {**_bound(open_study, item, key, value), "label_visibility": "collapsed" if position else "visible"}

        name, per, summary, before, better = st.columns(_PER_METRIC, vertical_alignment="bottom")
        _name(name, study, metric)
        if sharpens or metric.quantile:
            levels = {level: label for label, level in choices(metric.quantile).items()}
            chosen = {"index": None, "placeholder": "Average", **bind("quantile", metric.quantile)}
            summary.selectbox("Compared by", list(levels), format_func=levels.__getitem__, **chosen)
        names = measures(
            profile, besides=[metric.column, study.asked.treatment, *earlier], keeping=[metric.denominator]
        )
        per.selectbox(
            "Divided by", names, index=None, placeholder="Not a ratio", **bind("denominator", metric.denominator)
        )
        names = columns_where(
            profile,
            "number",
            "binary",
            "ordinal",
            "category",
            besides=[*measured, *study.asked.later],
            keeping=metric.baseline,
        )
        if sharpens:
            before.multiselect("Earlier values", names, placeholder="None", **bind("baseline", list(metric.baseline)))
        aim = aim_of_metric(study, metric)
        bound = open_study.bind(f"metric-{item.key}-better", aim.said, partial(with_aim, aim))
        labelled: Any = "collapsed" if position else "visible"
        (better if sharpens else before if metric.quantile else summary).selectbox(
            "Better is", ["higher", "lower"], index=None, placeholder="Not said", label_visibility=labelled, **bound
        )


def caps(open_study: OpenStudy, profile: Profile) -> None:
    study = open_study.study
    st.caption(
        "A few huge values can drown an effect. A cap counts them as less, in every arm alike, and so also hides any "
        "effect on them. Choose it before you see the result. A percentile is of the values other than 0."
    )
    named = items(metrics_of(study), "metric", lambda metric: metric.column)
    for metric, item in zip(metrics_of(study), named, strict=True):
        column = profile.columns.get(metric.column)
        if not metric.is_capped and (metric.quantile or column is None or column.kind != "number"):
            continue
        name, amount, rank = st.columns(3, vertical_alignment="bottom")
        _name(name, study, metric)
        bound = _bound(open_study, item, "cap", metric.cap)
        amount.number_input("Cap at an amount", value=None, format="%.12g", step=1.0, placeholder="No cap", **bound)
        own = metric.cap_quantile
        levels = {level: label for label, level in choices(own).items() if level >= 0.9 or level == own}
        chosen = {"index": None, "placeholder": "No cap", **_bound(open_study, item, "cap_quantile", own)}
        rank.selectbox("Or at a percentile", list(levels), format_func=levels.__getitem__, **chosen)


def _name(place: Any, study: Study, metric: Metric) -> None:
    box = place.container(height=40, border=False, vertical_alignment="center")
    box.markdown(f"**{plain(study.called(metric.column))}**")


def _bound(open_study: OpenStudy, item: Item, key: str, value: Any) -> dict[str, Any]:
    def change(study: Study, new: Any) -> Study:
        return edits.with_metric(study, item.position_in(metrics_of(study)), **{key: new})

    return open_study.bind(f"metric-{item.key}-{key}", value, change)


def design(open_study: OpenStudy, profile: Profile) -> None:
    study, asked = open_study.study, open_study.study.asked
    control, unit, smallest = st.columns(3)
    if len(levels := levels_of(study, profile)) > 1:
        with control:
            _control(open_study, levels, profile.columns[asked.treatment].ordered)
    unit.selectbox(
        "User, if each has several rows",
        list(
            dict.fromkeys(
                [*(name for name in profile.columns if name != asked.treatment), *filter(None, [asked.cluster])]
            )
        ),
        index=None,
        placeholder="One row each",
        help="Name whatever was assigned to an arm: a user, a store, a school. Otherwise the intervals are too narrow.",
        **open_study.bind(
            "scorecard-cluster", asked.cluster, lambda study, name: study.changed_in("question", cluster=name)
        ),
    )
    worthwhile = options_of(study).worthwhile
    smallest.number_input(
        "Smallest lift worth having (%)",
        value=None,
        format="%g",
        step=0.5,
        placeholder="Any",
        help="The primary metric wins only once its whole interval is beyond this.",
        **open_study.bind(
            "scorecard-worthwhile",
            worthwhile and round(100 * worthwhile, 10),
            lambda study, size: study.changed_in("scorecard", worthwhile=size / 100 if size else None),
        ),
    )


def levels_of(study: Study, profile: Profile) -> list[Any]:
    column = profile.columns.get(study.asked.treatment)
    return [level for level, _ in column.levels[:MOST_ARMS]] if column and column.kind != "number" else []


def _control(open_study: OpenStudy, levels: list[Any], ordered: bool) -> None:
    asked = open_study.study.asked
    control, treated = (
        None if level is None else find_level(levels, level) for level in (asked.control, asked.treated)
    )

    def change(study: Study, level: Any) -> Study:
        other = next(it for it in (treated, control, *levels) if it is not None and it != level)
        return study.changed_in("question", control=level, treated=other)

    is_implied = control is None and len(levels) == 2 and (treated is not None or ordered)
    shown = next(level for level in levels if level != treated) if is_implied else control
    st.selectbox(
        "Control",
        levels,
        format_func=value_text,
        placeholder="Choose",
        **open_study.bind("scorecard-control", shown, change),
    )


def split(open_study: OpenStudy, profile: Profile) -> None:
    if not (arms := [label_of(level) for level in levels_of(open_study.study, profile)]):
        return

    def change(arm: str) -> Callable[[Study, float], Study]:
        return lambda study, share: edits.with_share(study, arms, arm, share)

    is_unknown = options_of(open_study.study).split_unknown
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for arm, share in edits.shares_of(open_study.study, arms).items():
            bound = open_study.bind(f"share-{key_of(arm)}", float(share), change(arm), disabled=is_unknown)
            st.number_input(plain(f"Intended share of “{arm}”"), format="%g", step=1.0, width=220, **bound)
        unknown = open_study.bind(
            "scorecard-split-unknown",
            is_unknown,
            lambda study, so: study.changed_in("scorecard", split={}, split_unknown=so),
        )
        st.checkbox("Uneven on purpose, but I don’t know the shares", **unknown)
    st.caption("Only the proportions count: 90 and 10 mean the same as 9 and 1.")
