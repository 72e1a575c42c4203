"""The Effect page's controls: for whom, and by which method."""

from functools import partial

import streamlit as st

from components import form, layout, wording
from components.data.question import dose_pickers
from components.session import OpenStudy
from components.text import plain
from core.estimate import blanks, copies
from core.present.estimate.answer import Answer
from core.present.labels import on_page, value_label
from core.present.review.inference import in_brief
from core.question.variant import Need
from core.study.items import key_of
from core.study.steps.alternatives import methods_of, obstacles
from core.study.steps.data import profile
from core.study.steps.identify import column_kinds
from core.study.study import Study

_POPULATIONS = {
    "all": "Should everyone get it?",
    "treated": "Did it work for those who got it?",
    "untreated": "Would it work for the rest?",
    "overlap": "Borderline cases",
}


def question_picker(open_study: OpenStudy) -> None:
    """For whom; or for a dose, which has no groups, from which dose to which."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if open_study.study.asked.has(Need.GRAPH, Need.DIFFERENCE):
            _contrast_picker(open_study)
        for title, control in open_study.study.asked.measure.beside_answer.items():
            form.control(open_study, control, st.popover(title))


def replies(open_study: OpenStudy) -> None:
    """What the analyst said of blanks and copies decides the answer, so it stays in view and can be changed."""
    asked = open_study.study.asked
    if not asked.blanks and asked.copies is None:
        return
    with st.container(horizontal=True, gap="large"):
        for name, meaning in asked.blanks.items():
            st.segmented_control(
                plain(f"What a blank in “{name}” means"),
                list(blanks.REPLIES),
                format_func=blanks.REPLIES.__getitem__,
                required=True,
                **open_study.bind(f"blanks-{key_of(name)}", meaning, partial(_with_blanks, name)),
            )
        if asked.copies is not None:
            st.segmented_control(
                "What the repeated rows are",
                list(copies.REPLIES),
                format_func=copies.REPLIES.__getitem__,
                required=True,
                **open_study.bind(
                    "copies", asked.copies, lambda study, said: study.changed_in("question", copies=said)
                ),
            )


def _with_blanks(name: str, study: Study, meaning: str) -> Study:
    return study.changed_in("question", blanks={**study.asked.blanks, name: meaning})


def second_answer(open_study: OpenStudy, answer: Answer) -> None:
    if answer.estimate.outcome_kind != "binary":
        form.show(
            open_study, answer.measure.workings(answer.estimate.figures), lambda count: st.columns(3, gap="large")
        )


def _contrast_picker(open_study: OpenStudy) -> None:
    kinds, asked = open_study.peek(column_kinds), open_study.study.asked
    if asked.population != "all" or kinds is None or kinds.get(asked.treatment) != "number":
        _population_picker(open_study)
    elif columns := open_study.result(profile):
        with st.popover("Compare two doses"):
            dose_pickers(open_study, columns.columns[asked.treatment], *st.columns(2))
            st.caption("Leave them empty to ask about one more unit.")


def _population_picker(open_study: OpenStudy) -> None:
    st.segmented_control(
        "Whom is the question about?",
        list(_POPULATIONS),
        format_func=lambda population: layout.titled(_POPULATIONS[population]),
        required=True,
        label_visibility="collapsed",
        **open_study.bind(
            "population",
            open_study.study.asked.population,
            lambda study, population: study.changed_in("question", population=population),
        ),
    )


def method_bar(open_study: OpenStudy, answer: Answer | None) -> None:
    """Beside the answer: the estimator and its picker, and what a statistician looks for first."""
    study = open_study.study
    title = answer.estimate.title if answer else value_label("estimate.method", study.estimate.method)
    with st.container(horizontal=True, vertical_alignment="center", key="method-bar"):
        # A popover whose label changed would close.
        picker = st.popover("Estimator", key="estimator", on_change="rerun")
        if picker.open:
            with picker, st.container(width=780):
                _method_picker(open_study)
        st.markdown(f"**{plain(title)}**", width="content")
        st.toggle(
            "Compare methods",
            help="Runs every method that applies. They all rest on your graph, so agreement does not prove it right.",
            **open_study.bind(
                "compare", study.compare is not None, lambda study, on: study.changed(compare={} if on else None)
            ),
        )
        st.caption(plain(in_brief(answer)) if answer else "", width="stretch")
        wording.button(open_study, answer)


def _method_picker(open_study: OpenStudy) -> None:
    if (obstacle_of := open_study.result(obstacles)) is None:
        return
    chosen, methods = open_study.study.estimate.method, methods_of(open_study.study)
    offered = [method for method in methods if obstacle_of[method.name] is None or method.name == chosen]
    ruled_out: dict[str | None, list[str]] = {}
    for method in methods:
        if method not in offered:
            ruled_out.setdefault(obstacle_of[method.name], []).append(method.title)
    left, right = st.columns([3, 2], gap="large")
    left.radio(
        "Methods that apply",
        [method.name for method in offered],
        format_func=lambda name: methods[name].title,
        captions=[plain(method.description) for method in offered],
        **open_study.bind("method", chosen, lambda study, name: study.changed_in("estimate", method=name)),
    )
    if obstacle_of.get("rd", "") is None:
        right.number_input(
            "Window on each side of the cutoff (bandwidth)",
            min_value=0.0,
            value=None,
            format="%g",
            step=1.0,
            placeholder="Chosen from the data",
            **open_study.bind(
                "bandwidth",
                open_study.study.estimate.bandwidth,
                lambda study, width: study.changed_in("estimate", bandwidth=width or None),
            ),
        )
    right.number_input(
        "Seed",
        min_value=0,
        max_value=2**31 - 1,
        help="Decides how rows are split and shuffled. The same seed always gives the same numbers.",
        **open_study.bind("seed", open_study.study.seed, lambda study, seed: study.changed(seed=seed)),
    )
    if ruled_out:
        with right.container(key="ruled-out"):
            st.caption("Methods that do not")
            for reason, titles in ruled_out.items():
                st.caption(f"**{', '.join(titles)}**  \n{plain(*on_page(reason or ''))}")
