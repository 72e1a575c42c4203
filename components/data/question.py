"""Treatment, outcome and the unit that got the treatment."""

from functools import partial
from typing import Any

import streamlit as st

from components import layout, widgets
from components.data import carry_over, measure, preparing
from components.data.weights import clusters_and_weights, unit_buttons
from components.session import OpenStudy
from components.text import plain
from core.data.cells import value_text
from core.data.labels import find_level
from core.data.options import Launch
from core.data.profile import ColumnProfile, Profile
from core.estimate.recode import MOST_ARMS
from core.present.data import groups as words
from core.question.measures.measure import Measure
from core.question.variant import Need
from core.study.asking.steps import about_question
from core.study.steps import data
from core.study.steps.data import Groups
from core.study.steps.data_edits import with_counted, with_level
from core.study.steps.question_edits import measure_in_view, with_ends
from core.study.study import Study

_REVENUE = ("Treatment: what was done?", "Outcome: what did each row bring in, 0 if nothing?")


def ask(open_study: OpenStudy, profile: Profile) -> Groups | None:
    """The groups, once the question is whole and the data can meet it."""
    study = open_study.study
    question = study.question
    with st.container(border=True):
        first, second, onward = st.columns(measure.WIDTHS, vertical_alignment="bottom")
        _pickers(open_study, profile, first, second)
        carry_over.offer(open_study)
        if question is None and not _launched(study):
            preparing.offer_launch(open_study)
        is_whole = is_formed = False
        if question and question.treatment in profile.columns:
            has_contrast = _details(open_study, profile, profile.columns[question.treatment])
            is_read = {question.treatment, question.outcome} <= profile.columns.keys() - profile.doubts
            is_formed = is_read and measure.ask(open_study, profile.columns)
            is_whole = is_formed and has_contrast
        arrow: dict[str, Any] = {"icon": ":material/arrow_forward:", "icon_position": "right"}
        page = "graph" if study.scorecard is None else "scorecard"
        if onward.button(f"Next: the {page}", type="primary", width="stretch", disabled=not is_whole, **arrow):
            st.switch_page(f"pages/{page}.py")
        if not is_formed or open_study.result(about_question) is None:
            return None
        # Groups are made of a price's halves, which a price with a few listed levels does not have.
        if study.lacks(Need.DIFFERENCE) and profile.columns[study.asked.treatment].kind != "number":
            return None
        if (compared := open_study.result(data.groups)) is None:
            return None
        if study.asked.has(Need.DIFFERENCE):
            st.caption(plain(words.sizes_sentence(compared, study.asked)))
        _unit_question(open_study)
        serious = [notice for notice in compared.notices if notice.serious and notice.code != "follow_up"]
        # A design adjusts for nothing, and a price is compared with its own earlier levels.
        telling = (
            () if study.lacks(Need.GRAPH) or study.asked.measure.within else words.giveaway_notices(compared, study)
        )
        layout.notices([*serious, *data.filter_notices(study), *telling])
    return compared


def _launched(study: Study) -> str | None:
    """The treatment column that was made under Prepare from units and a date."""
    return next((step.name for step in study.prepare if isinstance(step, Launch)), None)


def _can_be(role: str, column: ColumnProfile) -> bool:
    most = MOST_ARMS if role == "treatment" else 2
    return column.kind in ("number", "binary", "ordinal") or (column.kind == "category" and column.distinct <= most)


def _pickers(open_study: OpenStudy, profile: Profile, *places: Any) -> None:
    question = open_study.study.question
    # Half a question cannot be saved, so it waits here for the other half.
    half = st.session_state.setdefault("data-half-question", {})
    chosen = {role: getattr(question, role) if question else half.get(role) for role in ("treatment", "outcome")}
    chosen["treatment"] = chosen["treatment"] or _launched(open_study.study)

    def with_pick(study: Study, role: str, name: str | None) -> Study:
        # The other half may have been chosen since this was drawn.
        other = {it: getattr(study.question, it) for it in chosen} if study.question else chosen | half
        picked: dict[str, Any] = other | {role: name}
        if picked["treatment"] in profile.columns and picked["outcome"]:
            return with_ends(study, profile.columns[picked["treatment"]], picked["outcome"], profile.columns)
        return study.changed_in("question", **picked) if study.question else study

    def pick(role: str, name: str | None) -> None:
        half[role] = name
        if role == "treatment":
            carry_over.remember(open_study.study)
        open_study.edit(partial(with_pick, role=role, name=name))

    labels, app = measure_in_view(open_study.study).prompts, open_study.study.app
    labels = _REVENUE if app and app.entrance == "revenue" and labels == Measure.prompts else labels
    for place, role, label in zip(places, chosen, labels, strict=True):
        names = [name for name, column in profile.columns.items() if _can_be(role, column) or name == chosen[role]]
        tie = widgets.tied(f"data-{role}", chosen[role] if chosen[role] in names else None, partial(pick, role))
        hint = "Choose a column" if chosen[role] is None else f"“{chosen[role]}” is not in the data"
        place.selectbox(label, names, placeholder=hint, disabled=open_study.read_only, **tie)


def _details(open_study: OpenStudy, profile: Profile, treatment: ColumnProfile) -> bool:
    """Says whether the contrast is settled."""
    study = open_study.study
    if study.lacks(Need.DIFFERENCE):
        return True
    contrast, unit, more = st.columns(measure.WIDTHS, vertical_alignment="bottom")
    treated, control = contrast.columns(2)
    settled = True
    if treatment.kind == "number":
        dose_pickers(open_study, treatment, treated, control)
    elif treatment.kind in ("binary", "ordinal", "category"):
        settled = _levels(open_study, treatment, treated, control)
    outcome = profile.columns.get(study.asked.outcome)
    is_binary = outcome is not None and outcome.kind == "binary"
    clusters_and_weights(open_study, profile.columns, more)
    if outcome is not None and (counted := study.counted(outcome.name)) is not None:
        levels = [level for level, _ in outcome.levels]
        bound = open_study.bind(
            "data-counted", find_level(levels, counted), lambda study, level: with_counted(study, outcome.name, level)
        )
        unit.selectbox("Counted: the effect is on the chance of", levels, format_func=value_text, **bound)
        return settled
    bound = open_study.bind(
        "data-unit",
        study.outcome_unit,
        lambda study, text: study.changed(outcome_unit=text.strip()),
        disabled=is_binary,
    )
    hint = "A chance, in percentage points" if is_binary else study.asked.measure.unit_hint
    unit.text_input("Outcome’s unit (optional)", placeholder=hint, max_chars=24, **bound)
    return settled


def _levels(open_study: OpenStudy, treatment: ColumnProfile, *places: Any) -> bool:
    question, levels = open_study.study.asked, [level for level, _ in treatment.levels]
    named = {"treated": question.treated, "control": question.control}
    contrast = {key: None if level is None else find_level(levels, level) for key, level in named.items()}
    if len(levels) == 2:
        if treatment.ordered and all(level is None for level in named.values()):
            contrast["treated"] = levels[1]
        for key, other in (("control", "treated"), ("treated", "control")):
            if named[key] is None and contrast[other] is not None:
                contrast[key] = levels[1 - levels.index(contrast[other])]

    def change(key: str) -> Any:
        return lambda study, level: with_level(study, key, level, contrast)

    for place, key in zip(places, contrast, strict=True):
        bound = open_study.bind(f"data-{key}", contrast[key], change(key))
        place.selectbox(key.title(), levels, format_func=value_text, placeholder="Choose", **bound)
    return None not in contrast.values() or len(levels) < 2


def dose_pickers(open_study: OpenStudy, treatment: ColumnProfile, *places: Any) -> None:
    question = open_study.study.asked
    low, _, high = treatment.spread or (0.0, 0.0, 1.0)

    def change(key: str) -> Any:
        def changed(study: Study, dose: float | None) -> Study:
            if dose is None:
                return study.changed_in("question", treated=None, control=None)
            other = "control" if key == "treated" else "treated"
            start = getattr(question, other)
            if start is None or start == dose:
                start = (low if dose > low else dose - 1) if key == "treated" else (high if dose < high else dose + 1)
            return study.changed_in("question", **{key: dose, other: start})

        return changed

    for place, key, hint in zip(places, ("treated", "control"), ("1 unit more", "as it is"), strict=True):
        dose = getattr(question, key)
        bound = open_study.bind(f"data-{key}-dose", float(dose) if isinstance(dose, int | float) else None, change(key))
        place.number_input(f"{key.title()} dose", value=None, format="%g", step=1.0, placeholder=hint, **bound)


def _unit_question(open_study: OpenStudy) -> None:
    question = open_study.study.asked
    if question.cluster:
        st.caption(plain(f"The interval allows for rows with the same “{question.cluster}” being alike."))
        return
    if not data.asks_for_unit(open_study.study) or not (units := open_study.result(data.units)):
        return
    st.markdown(plain(words.unit_sentence(units[0], question)))
    unit_buttons(open_study, units)
