"""The study's preparations, and a form for one more."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components import layout
from components.data import file, forms
from components.session import OpenStudy
from components.text import plain
from core.data.formats import ENDINGS
from core.data.options import Join
from core.data.profile import Profile
from core.present.data.steps import described
from core.study.items import Item, items
from core.study.steps import data_edits


def steps(open_study: OpenStudy, profile: Profile | None) -> None:
    """Without a profile, a step has failed or is still running, and none can be added."""
    # One container, so that a colleague's new step does not move the form and make the browser rebuild it.
    with st.container(key="data-steps"):
        for position, item in enumerate(items(open_study.study.prepare, "step")):
            with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"data-step-{item.key}"):
                _step(open_study, profile, position, item)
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
    st.button(
        "Remove",
        key=f"data-remove-{item.key}",
        type="tertiary",
        on_click=_remove,
        args=(open_study, item),
        disabled=open_study.read_only,
    )


def offer_launch(open_study: OpenStudy) -> None:
    """A file of regions by month seldom has a treatment column, and the step that makes one is hard to come upon."""

    def open_form() -> None:
        st.session_state["data-tab"] = "Prepare"
        st.session_state[_form_key()] = forms.LAUNCH

    label = "No column says what was done? Say who got it, and from when"
    st.button(label, type="tertiary", icon=":material/event:", on_click=open_form, disabled=open_study.read_only)


def _changing(item: Item, key: str) -> Callable[..., Any]:
    return lambda study, value: data_edits.with_step_changed(study, item.position_in(study.prepare), **{key: value})


def _remove(open_study: OpenStudy, item: Item) -> None:
    open_study.edit(lambda study: data_edits.without_step(study, item.position_in(study.prepare)))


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
        values = fill(open_study, profile)
        if not st.button("Add step", type="primary", key="data-add", disabled=open_study.read_only or not is_current):
            return
        if any(value is None or value in ("", []) for value in values.values()):
            st.warning("Fill in every field first.", icon=":material/warning:")
            return
        step = kind.of(values)
        if open_study.edit(lambda study: data_edits.with_step(study, step, profile.columns)):
            st.session_state["data-steps-added"] = st.session_state.get("data-steps-added", 0) + 1
            st.rerun()
        # The reason belongs beside the form, which is far from the top of the page.
        layout.refusal(st.session_state.pop("refused_edit"))
