"""The saved scenarios, side by side."""

import streamlit as st

from components import layout
from components.session import OpenStudy
from components.text import plain, said
from core.base.refusal import Refusal
from core.present.whatif.paths import paths_sentences
from core.present.whatif.scenario import Scenario, beside_effect, comparable, largest_move, side_by_side
from core.study.items import Item, items
from core.study.steps.estimate import estimate
from core.study.steps.whatif import answers, model_effect
from core.study.study import Study
from core.whatif.options import Query
from core.whatif.world import CausalModel


def show(open_study: OpenStudy, model: CausalModel) -> None:
    study = open_study.study
    if not study.whatif:
        layout.answer("No scenario is saved yet.", "Saved ones are compared here, and go into the report.")
        return
    charts, answered = st.container(), list[Scenario]()
    named = items(study.whatif, "scenario", lambda query: query.changed(name=""))
    for query, item in zip(study.whatif, named, strict=True):
        with st.container(border=True):
            scenario = _scenario(open_study, model, query)
            _name_and_remove(open_study, item, query)
        answered += filter(None, [scenario])
    with charts:
        for position, scenarios in enumerate(comparable(answered)):
            layout.answer(largest_move(scenarios))
            layout.chart(side_by_side(scenarios), f"scenarios-{position}")
        layout.notices(model.notices)


def agreement(open_study: OpenStudy) -> None:
    """Shown once the Effect page has an answer."""
    if (found := open_study.peek(estimate)) and (effect := open_study.result(model_effect)) is not None:
        baseline = "An effect compares two settings with each other. A scenario compares one with things as they are."
        st.info(plain(f"{beside_effect(open_study.study, effect, found)} {baseline}"), icon=":material/compare_arrows:")


def _scenario(open_study: OpenStudy, model: CausalModel, query: Query) -> Scenario | None:
    """Each on its own, so that one that no longer fits the model does not hide the rest."""
    try:
        (found,) = open_study.analysis.of(open_study.study.changed(whatif=(query,))).get(answers)
    except Refusal as refusal:
        layout.refusal(refusal)
        return None
    scenario = Scenario(open_study.study, found)
    st.markdown(f"**{said(scenario.headline)}** {said(scenario.details)}")
    if found.parts:
        st.markdown(said(paths_sentences(scenario)))
    st.caption(said(scenario.assumption))
    layout.notices(notice for notice in found.notices if notice.serious and notice not in model.notices)
    return scenario


def _name_and_remove(open_study: OpenStudy, item: Item, query: Query) -> None:
    def replaced(study: Study, *new: Query) -> Study:
        position = item.position_in(study.whatif)
        return study.changed(whatif=(*study.whatif[:position], *new, *study.whatif[position + 1 :]))

    def remove() -> None:
        open_study.edit(replaced)

    with st.container(horizontal=True, vertical_alignment="center"):
        named = open_study.bind(f"name-{item.key}", query.name, lambda s, name: replaced(s, query.changed(name=name)))
        st.text_input("Name", placeholder="Give it a name", label_visibility="collapsed", width=280, **named)
        st.button(
            "Remove",
            type="tertiary",
            icon=":material/delete:",
            key=f"remove-{item.key}",
            on_click=remove,
            disabled=open_study.read_only,
        )
