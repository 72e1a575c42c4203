"""The question's further parts: a denominator, an event, or a price. Each is asked for only where it matters."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from components.data.weights import clusters_and_weights
from components.session import OpenStudy
from components.text import plain
from core.data.cells import value_text
from core.data.labels import find_level
from core.estimate.kinds.average import may_mean_no_event
from core.estimate.recode import says_yes_or_no
from core.identify.question import Kind
from core.study.steps import kind_edits as edits
from core.study.steps.kind_edits import Columns
from core.study.steps.sorting import with_special
from core.study.study import Study

WIDTHS = (5, 5, 3)
_MOST_ENDINGS = 6


def ask(open_study: OpenStudy, columns: Columns) -> bool:
    """Says whether all is settled."""
    question = open_study.study.asked
    if question.has_design or open_study.study.scorecard is not None:
        return True
    if (
        columns[question.outcome].kind != "binary"
        or edits.is_price(columns[question.treatment])
        or question.kind != "average"
    ):
        _kind_picker(open_study, columns)
    return _PARTS[question.kind](open_study, columns)


def _kind_picker(open_study: OpenStudy, columns: Columns) -> None:
    question = open_study.study.asked
    kinds: dict[Kind, str] = {"average": "Its average", "ratio": "A rate, such as per visit"}
    if columns[question.outcome].kind != "binary" or question.kind == "duration":
        kinds["duration"] = "Time until something happens"
    if edits.is_price(columns[question.treatment]) or question.elasticity:
        kinds["elasticity"] = "Its response to price, in percent"
    # Most questions are about an average, and then this stays out of the way.
    in_view = question.kind != "average" or edits.likely_kind(question, columns) != "average"
    with st.container() if in_view else st.popover("A rate, a duration or a price?", type="tertiary"):
        st.segmented_control(
            plain(f"What about “{question.outcome}” do you want to know?"),
            list(kinds),
            format_func=kinds.__getitem__,
            required=True,
            **open_study.bind("data-asked", question.kind, lambda study, kind: edits.as_kind(study, kind, columns)),
        )


def _column(
    open_study: OpenStudy,
    place: Any,
    key: str,
    label: str,
    names: Sequence[str],
    change: Callable[[Study, Any], Study],
    otherwise: str = "Choose a column",
) -> None:
    question = open_study.study.asked
    chosen = getattr(question, key) or None
    offered = [name for name in names if name not in (question.treatment, question.outcome)]
    offered += [chosen] if chosen and chosen not in offered else []
    place.selectbox(label, offered, index=None, placeholder=otherwise, **open_study.bind(f"data-{key}", chosen, change))


def _average(open_study: OpenStudy, columns: Columns) -> bool:
    question = open_study.study.asked
    if edits.likely_kind(question, columns) == "duration":
        st.caption(plain(f"If some rows were still waiting when “{question.outcome}” stopped, its average is too low."))
    if not edits.asks_about_follow_up(question, columns):
        return True
    left, right, _ = st.columns(WIDTHS, vertical_alignment="bottom")
    _yes_or_no(
        open_study, left, "equal_follow_up", f"Did every row have equally long for “{question.outcome}” to happen?"
    )
    if question.equal_follow_up is None:
        st.caption(
            "If not, a treatment whose rows were followed for less long seems to prevent it, even a useless one."
        )
    elif not question.equal_follow_up:
        likely = edits.time_columns(question, columns)
        numbers = [name for name, it in columns.items() if it.kind == "number" and name != question.treatment]
        bound = open_study.bind(
            "data-followed", None, lambda study, name: edits.with_time_followed(study, name, columns)
        )
        names = list(dict.fromkeys([*likely, *numbers]))
        right.selectbox("Which column says how long?", names, index=None, placeholder="Choose a column", **bound)
        st.caption(
            "The time until it happened, or until the row was last seen. From two dates, make it under Prepare "
            "with “Days between”, and say until when a blank end counts."
        )
    return True


def _yes_or_no(
    open_study: OpenStudy, place: Any, key: str, label: str, change: Callable[[Study, Any], Study] | None = None
) -> None:
    change = change or (lambda study, answer: study.changed_in("question", **{key: answer}))
    bound = open_study.bind(f"data-{key}", getattr(open_study.study.asked, key), change)
    place.segmented_control(plain(label), [True, False], format_func=lambda yes: "Yes" if yes else "No", **bound)


def _ratio(open_study: OpenStudy, columns: Columns) -> bool:
    question = open_study.study.asked
    amounts = [name for name, it in columns.items() if edits.is_amount(it) or (it.kind == "binary" and it.ordered)]
    left, right, _ = st.columns(WIDTHS, vertical_alignment="bottom")
    _column(
        open_study,
        left,
        "denominator",
        "Per what?",
        amounts,
        lambda s, name: edits.with_part(s, "denominator", name or ""),
    )
    right.caption("One total is divided by the other, so a row with ten times as much counts ten times.")
    return bool(question.denominator)


def _duration(open_study: OpenStudy, columns: Columns) -> bool:
    question = open_study.study.asked
    endings = [name for name, it in columns.items() if it.distinct <= _MOST_ENDINGS and it.kind not in ("text", "date")]
    event, competing, horizon = st.columns(WIDTHS)
    _column(
        open_study,
        event,
        "event",
        "Which column says that it happened?",
        endings,
        lambda s, name: edits.with_event(s, name or ""),
    )

    def compete(study: Study, name: str | None) -> Study:
        return edits.with_part(study.changed_in("question", competing_level=None), "competing", name)

    label = "Could something else rule it out, such as death?"
    _column(open_study, competing, "competing", label, endings, compete, "Nothing does")
    horizon_picker(open_study, horizon)
    settled = [_level(open_study, place, key, columns) for place, key in ((event, "event"), (competing, "competing"))]
    return bool(question.event) and all(settled)


def horizon_picker(open_study: OpenStudy, place: Any) -> None:
    bound = open_study.bind(
        "horizon",
        open_study.study.asked.horizon,
        lambda study, time: study.changed_in("question", horizon=time or None),
    )
    place.number_input(
        "Risk by when?", min_value=0.0, value=None, format="%g", step=1.0, placeholder="Automatic", **bound
    )


def _level(open_study: OpenStudy, place: Any, key: str, columns: Columns) -> bool:
    """Which value marks the ending. It is shown even where yes is taken to, since some columns mark its absence."""
    question = open_study.study.asked
    column, named = columns.get(getattr(question, key) or ""), getattr(question, f"{key}_level")
    if column is None:
        return True
    levels = [level for level, _ in column.levels]
    if not levels and column.spread:
        levels = [*map(float, range(int(column.spread[0]), int(column.spread[2]) + 1)[: 2 * _MOST_ENDINGS])]
    chosen = None if named is None else find_level(levels, named)
    is_plain = question.event != question.competing and not (key == "event" and may_mean_no_event(column.name))
    if named is None and is_plain and says_yes_or_no(levels):
        if len(levels) < 2:
            return True
        chosen = levels[-1]
    bound = open_study.bind(
        f"data-{key}-level", chosen, lambda study, level: study.changed_in("question", **{f"{key}_level": level})
    )
    label = "Which value means that it happened?" if key == "event" else "Which value means that it was ruled out?"
    place.selectbox(label, levels, index=None, format_func=value_text, placeholder="Choose", **bound)
    return chosen is not None


def _elasticity(open_study: OpenStudy, columns: Columns) -> bool:
    question = open_study.study.asked
    unit, time, more = st.columns(WIDTHS, vertical_alignment="bottom")
    clusters_and_weights(open_study, columns, more)
    _column(
        open_study,
        unit,
        "unit",
        "Which column names the product?",
        list(columns),
        lambda s, name: edits.with_part(s, "unit", name),
        "There is only one",
    )
    _column(
        open_study,
        time,
        "time",
        "Which names the period?",
        list(columns),
        lambda s, name: edits.with_part(s, "time", name),
        "None",
    )
    left, right, _ = st.columns(WIDTHS, vertical_alignment="bottom")
    _yes_or_no(open_study, left, "prices_responded", "Were prices set in response to demand?", edits.with_response)
    if not question.prices_responded:
        st.caption("Say yes if a product’s price went up because it was selling well, or down because it was not.")
        return True
    taken = {question.treatment, question.outcome, *question.within}
    names = [name for name, it in columns.items() if it.kind not in ("text", "ignore") and name not in taken]
    bound = open_study.bind(
        "data-instruments", list(question.instruments), lambda s, chosen: with_special(s, chosen, "instruments")
    )
    offered = list(dict.fromkeys([*names, *question.instruments]))
    right.multiselect(
        "What else moved prices, but not demand?", offered, placeholder="Such as a supplier’s cost", **bound
    )
    st.caption("Then only the price changes that it brought about are used. Without it, buyers look too insensitive.")
    return True


_PARTS = {"average": _average, "ratio": _ratio, "duration": _duration, "elasticity": _elasticity}
