"""Beside the lists and the canvas: can the question be answered, and how."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from components import layout
from components.data.groups import giveaway_warning
from components.plan import entrance
from components.session import OpenStudy
from components.text import plain
from core.base.refusal import Refusal
from core.base.words import counted
from core.data.options import Kind
from core.present.identify.verdict import bounds_text, set_text, verdict_of
from core.study.assumed_graph import canvas_of, ends_of, graph_of, is_drawn
from core.study.identified import identification
from core.study.items import key_of
from core.study.steps import identify, matching
from core.study.steps.sorting import design_columns, sides_of, sortable
from core.study.study import Study

_UNMEASURED = "(It was not measured)"
_MOST_MAPPED = 6


def show(open_study: OpenStudy, kinds: Mapping[str, Kind] | None) -> None:
    study = open_study.study
    if kinds is not None and (unknown := identify.unknown_nodes(study, kinds)):
        _mapping(open_study, unknown, kinds)
    elif study.question is None:
        _no_question(kinds)
    elif graph_of(study) is None:
        treatment, outcome = f"“{study.asked.treatment}”", f"“{study.asked.outcome}”"
        layout.answer(
            f"Say what was known before {treatment}.",
            f"A confounder is something that affects both {treatment} and {outcome}. "
            "Unless it is adjusted for, it passes for an effect.",
            "The data cannot tell what came first. You can.",
            verdict="Nothing assumed yet",
        )
    else:
        try:
            _verdict(open_study, kinds)
        except Refusal as refusal:
            layout.answer(refusal.cause, refusal.remedy, tone="fail", verdict="Needs a correction")
            if study.identify.adjust is not None and st.button(
                "Use the most precise set", disabled=open_study.read_only
            ):
                open_study.edit(partial(_adjusting, names=None))
                st.rerun()
    if kinds is None:
        _question(open_study)


def _no_question(kinds: Mapping[str, Kind] | None) -> None:
    layout.answer(
        "Draw what causes what.",
        "Add variables, then click a cause and its effect. Once you name a treatment and an outcome, this card says "
        "whether the data can tell the effect.",
        verdict="No question yet",
    )
    if kinds is not None:
        layout.go_to("data", "Choose them")


def _question(open_study: OpenStudy) -> None:
    """Without data there is no Data page to ask on. Half a question cannot be saved, so it waits here."""
    study, roles = open_study.study, ("treatment", "outcome")
    names = canvas_of(study).measured
    half = st.session_state.setdefault("graph-half-question", {})

    def chosen_in(study: Study) -> dict[str, str]:
        waiting = {role: name for role, name in half.items() if name in names}
        return dict(zip(roles, ends_of(study), strict=False)) or waiting

    def pick(study: Study, name: str, role: str) -> Study:
        # The other half may have been chosen since this was drawn.
        picked = {other: it for other, it in chosen_in(study).items() if it != name} | {role: name}
        half.clear()
        half.update(picked)
        return matching.asking(study, **picked) if len(picked) == 2 else study

    chosen = chosen_in(study)
    for role, other, place in zip(roles, roles[::-1], st.columns(2), strict=True):
        options = dict.fromkeys(name for name in (*names, chosen.get(role)) if name and name != chosen.get(other))
        bound = open_study.bind(f"graph-{role}", chosen.get(role), partial(pick, role=role))
        place.selectbox(role.title(), list(options), placeholder="Choose", **bound)
    if study.question:
        layout.go_to("data", "Add data to estimate it", primary=False)


def _verdict(open_study: OpenStudy, kinds: Mapping[str, Kind] | None) -> None:
    study = open_study.study
    verdict, found = verdict_of(study), identification(study)
    layout.answer(verdict.sentence, *verdict.details, tone=verdict.tone, verdict=verdict.label)
    if found.estimand and kinds is not None:
        giveaway_warning(open_study, found.estimand.adjust)
        layout.go_to("effect", "See the effect", primary=verdict.tone == "pass")
    elif found.estimand is None:
        entrance.button(open_study)
    layout.notices(identify.notices(study))
    if found.mediators and isinstance(found.mediation, Refusal):
        st.warning(plain(found.mediation), icon=":material/warning:")
    if kinds is not None and identify.needs_bounds(study, kinds) and (limits := open_study.result(identify.bounds)):
        st.markdown(plain(bounds_text(study, limits)))
        layout.notices(limits.notices)
    if found.strategy == "backdoor":
        _set_picker(open_study)
    if not is_drawn(study) and study.asked.assignment.confounders and kinds:
        _left_out(study, kinds)


def _set_picker(open_study: OpenStudy) -> None:
    study = open_study.study
    found, chosen = identification(study), study.identify.adjust
    best = found.most_precise or ()
    others = [
        names
        for names in dict.fromkeys([*found.minimal_sets, chosen])
        if names is not None and (names != best or names == chosen)
    ]
    if others:
        options = [None, *others]
        st.selectbox(
            "Adjust for",
            range(len(options)),
            format_func=lambda at: set_text(others[at - 1]) if at else f"The most precise set: {set_text(best)}",
            help="Each of these sets shuts every back door. They differ in how narrow an interval they give.",
            **open_study.bind("adjust", options.index(chosen), lambda study, at: _adjusting(study, options[at])),
        )


def _left_out(study: Study, kinds: Mapping[str, Kind]) -> None:
    placed = {*sides_of(study), *design_columns(study)}
    if unsorted := [name for name in sortable(study, kinds) if name not in placed]:
        st.caption(f"Not sorted, and so not adjusted for: {counted(len(unsorted), 'column')}.")
    if study.asked.unsure:
        st.caption("The Effect page also shows the answer with the unsure columns adjusted for.")


def _mapping(open_study: OpenStudy, unknown: list[str], kinds: Mapping[str, Kind]) -> None:
    layout.answer(
        f"The data have no column for {counted(len(unknown), 'variable')} of the graph.",
        "Say which column each one is, or that it was not measured.",
        tone="warn",
        verdict="Needs matching",
    )
    study = open_study.study
    for name in unknown[:_MOST_MAPPED]:
        options = [*matching.free_columns(study, name, kinds)]
        if name not in ends_of(study):
            options.insert(0, _UNMEASURED)
        bound = open_study.bind(f"match-{key_of(name)}", None, partial(_matched, name=name))
        st.selectbox(plain(f"“{name}” is"), options, index=None, placeholder="Choose a column", **bound)


def _matched(study: Study, column: str, name: str) -> Study:
    return matching.unmeasured(study, name) if column == _UNMEASURED else matching.matched_to(study, name, column)


def _adjusting(study: Study, names: tuple[str, ...] | None) -> Study:
    return study.changed_in("identify", adjust=names)
