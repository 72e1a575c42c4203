"""The study's preparations, and the forms that add or change one."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components import layout, widgets
from components.data import file, forms
from components.data.form import Form, Keys
from components.session import OpenStudy
from components.text import plain
from core.base.refusal import Refusal
from core.data.formats import ENDINGS
from core.data.options import Join, Preparation
from core.data.profile import Profile
from core.present.data.steps import described
from core.study.items import Item, items
from core.study.steps import data, step_edits
from core.study.steps.data_edits import with_step_changed
from core.study.study import Study

_EDITING, _REFUSED = "data-editing", "data-refused-step"


def steps(open_study: OpenStudy, profile: Profile | None) -> None:
    """Without a profile, a step has failed or is still running, and none can be added."""
    listed = items(open_study.study.prepare, "step")
    refused, refusal = st.session_state.pop(_REFUSED, (None, None))
    # One container, so that a colleague's new step does not move the form and make the browser rebuild it.
    with st.container(key="data-steps"):
        for position, item in enumerate(listed):
            with st.container(border=True, key=f"data-step-{item.key}"):
                if item.key == st.session_state.get(_EDITING):
                    _editing(open_study, position, item)
                else:
                    with st.container(horizontal=True, vertical_alignment="center"):
                        _step(open_study, profile, position, item)
                if item.key == refused:
                    layout.refusal(refusal)
        if any(item.key == st.session_state.get(_EDITING) for item in listed):
            return
        if _EDITING in st.session_state:
            st.warning("The step that you were editing has been changed or removed, so its form was closed unsaved.")
            st.button(
                "Dismiss", key="data-closed", type="tertiary", on_click=st.session_state.pop, args=(_EDITING, None)
            )
    if profile:
        st.session_state["data-form-profile"] = profile
    if profile or (st.session_state.get(_form_key()) and "data-form-profile" in st.session_state):
        _adding(open_study, st.session_state["data-form-profile"], is_current=profile is not None)


def _step(open_study: OpenStudy, profile: Profile | None, position: int, item: Item) -> None:
    step = open_study.study.prepare[position]
    with st.container(gap=None):
        st.markdown(f"**{position + 1}\\. {plain(described(step))}**")
        for remark in profile.remarks if profile else ():
            if remark.step == position:
                st.markdown(f":{'orange' if remark.weight == 'warning' else 'gray'}[{plain(remark.text)}]")
    if isinstance(step, Join):
        forms.repeated_keys(
            width=190, **open_study.bind(f"data-repeated-{item.key}", step.repeated, _changing(item, "repeated"))
        )
        with st.popover("Replace file", type="tertiary", key=f"data-rejoin-{item.key}"):
            label = "A newer version of this file"
            file.uploader(open_study, f"joined-{item.key}", label, list(ENDINGS), _changing(item, "file"))
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        _buttons(open_study, position, item)


def _buttons(open_study: OpenStudy, position: int, item: Item) -> None:
    def button(label: str, action: Callable[[], None], *, possible: bool = True, **look: Any) -> None:
        disabled = open_study.read_only or not possible
        st.button(label, key=f"data-{label}-{item.key}", type="tertiary", on_click=action, disabled=disabled, **look)

    def edit(change: Callable[..., Study], *more: Any) -> None:
        def changed(study: Study) -> Study:
            at = item.position_in(study.prepare)
            try:
                return change(study, at, *more)
            except Refusal as refusal:
                # The reason belongs beside the step. That the step is gone is said at the top of the page.
                st.session_state[_REFUSED] = item.key, refusal
                return study

        open_study.edit(changed)

    def move(by: int) -> None:
        as_read = open_study.peek(data.file_profile)
        edit(step_edits.with_step_moved, by, as_read.columns if as_read else ())

    if last := len(open_study.study.prepare) - 1:
        button("Up", lambda: move(-1), possible=position > 0, icon=":material/arrow_upward:")
        button("Down", lambda: move(1), possible=position < last, icon=":material/arrow_downward:")
    button("Edit", lambda: st.session_state.update({_EDITING: item.key}))
    button("Remove", lambda: edit(step_edits.without_step))


def _editing(open_study: OpenStudy, position: int, item: Item) -> None:
    """On the table as the step finds it, which is there even if the step fails."""
    step = open_study.study.prepare[position]
    st.markdown(f"**{position + 1}\\. {plain(described(step))}**")
    before = open_study.viewed_as(step_edits.before_step(open_study.study, position))
    fill = next(fill for kind, fill in forms.FORMS.values() if kind is type(step))
    profile = before.result(data.profile)
    values = profile and fill(Form(before, profile, item.key, dict(step)))
    with st.container(horizontal=True):
        saving = st.button("Save step", type="primary", key="data-save", disabled=open_study.read_only or not profile)
        st.button("Cancel", key="data-cancel", on_click=st.session_state.pop, args=(_EDITING, None))
    if not (saving and profile and values):
        return

    def replaced(study: Study, new: Preparation) -> Study:
        return step_edits.with_step_replaced(study, item.position_in(study.prepare), new, profile.columns)

    with widgets.uninterrupted():
        if accepted := _saved(open_study, type(step), values, replaced):
            del st.session_state[_EDITING]
    if accepted:
        st.rerun()


def offer_launch(open_study: OpenStudy) -> None:
    """A file of regions by month seldom has a treatment column, and the step that makes one is hard to come upon."""

    def open_form() -> None:
        st.session_state.pop(_EDITING, None)
        st.session_state["data-tab"] = "Prepare"
        st.session_state[_form_key()] = forms.LAUNCH

    label = "No column says what was done? Say who got it, and from when"
    st.button(label, type="tertiary", icon=":material/event:", on_click=open_form, disabled=open_study.read_only)


def _changing(item: Item, key: str) -> Callable[..., Any]:
    return lambda study, value: with_step_changed(study, item.position_in(study.prepare), **{key: value})


def _form_key() -> str:
    """Changes with each step that this tab adds, which closes the form."""
    return f"data-new-{st.session_state.get('data-steps-added', 0)}"


def _adding(open_study: OpenStudy, profile: Profile, *, is_current: bool) -> None:
    """A form that is open stays, on the last profile, while a colleague's step is being run."""
    title = st.pills(
        "Add a step. Steps are recorded in the study, and replayed on a new file.",
        forms.FORMS,
        key=_form_key(),
    )
    if title is None:
        return
    with st.container(border=True):
        kind, fill = forms.FORMS[title]
        values = fill(Form(open_study, profile, kind.__name__))
        if not st.button("Add step", type="primary", key="data-add", disabled=open_study.read_only or not is_current):
            return
        if _saved(open_study, kind, values, lambda study, step: step_edits.with_step(study, step, profile.columns)):
            st.session_state["data-steps-added"] = st.session_state.get("data-steps-added", 0) + 1
            st.rerun()


def _saved(open_study: OpenStudy, kind: Any, values: Keys, change: Callable[[Study, Preparation], Study]) -> bool:
    if any(value is None or value in ("", []) for value in values.values()):
        st.warning("Fill in every field first.", icon=":material/warning:")
        return False
    if not (accepted := open_study.edit(lambda study: change(study, kind.of(values)))):
        # The reason belongs beside the form, which is far from the top of the page.
        layout.refusal(st.session_state.pop("refused_edit"))
    return accepted
