"""“Did my launch work?”: one form from the sheet to the answer."""

import streamlit as st

from components import layout
from components.data.form import Form, Keys
from components.session import OpenStudy
from core.data.options import WideToLong
from core.data.profile import Profile
from core.study.steps import data, launch_edits
from core.study.steps.designs import possible_starts
from core.study.steps.step_edits import with_step
from core.study.study import Study


def is_asked(study: Study) -> bool:
    return study.question is None and study.app is not None and study.app.entrance == "launch"


def ask(open_study: OpenStudy, profile: Profile) -> None:
    with st.container(border=True), layout.refusals():
        stacking = launch_edits.stacking(profile)
        has_dates = any(column.kind == "date" for column in profile.columns.values())
        if stacking and not st.toggle("Each period has a column of its own", not has_dates, key="data-launch-wide"):
            stacking = None
        view = open_study.viewed_as(_stacked(open_study.study, stacking, profile))
        if long := view.result(data.profile):
            likely = launch_edits.likely_roles(long, stacking)
            told = _fields(Form(view, long, f"launch-{bool(stacking)}", likely), is_wide=stacking is not None)
            _buttons(open_study, profile, told, is_wide=stacking is not None)


def _stacked(study: Study, stacking: WideToLong | None, profile: Profile) -> Study:
    return with_step(study, stacking, profile.columns) if stacking else study


def _fields(form: Form, *, is_wide: bool) -> Keys:
    outcome: str | None
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with first:
        if is_wide:
            time, outcome = form.was["time"], form.new_name("outcome", "What do the figures measure?")
        else:
            outcome = form.column("outcome", "What should it have changed?", "number", "binary")
            with third:
                time = form.column("time", "Which column says when?")
    others = [name for name in form.names() if name not in (time, outcome, form.was["outcome"] if is_wide else None)]
    with second:
        unit = form.optional_choice("unit", "Which column says who or where?", others, "None: it is one series")
    told: Keys = {"outcome": outcome, "time": time}
    first, second, _ = st.columns(3, vertical_alignment="bottom")
    with first:
        starts = None
        if time and outcome and time != outcome:
            # The list of periods reads only the time.
            asked = form.open_study.study.changed(
                question={"treatment": f"{outcome}?", "outcome": outcome, "time": time}
            )
            starts = form.open_study.viewed_as(asked).result(possible_starts)
        told["start"] = form.choice("start", "First period with the launch", starts or (), placeholder="Choose or type")
    with second:
        if unit:
            return told | {"unit": unit, "units": form.levels("units", "Who got it?", unit, of="unit", others=True)}
        figures = [name for name in others if name in form.names("number", "binary")]
        label = "Control series that it cannot have changed"
        controls = st.multiselect(label, figures, placeholder="None", key=form.key("controls")) if figures else []
    return told | ({"controls": controls} if controls else {})


def _buttons(open_study: OpenStudy, profile: Profile, told: Keys, *, is_wide: bool) -> None:
    def asked(study: Study) -> Study:
        if not is_wide or (stacking := launch_edits.stacking(profile, told["outcome"])) is None:
            return launch_edits.with_launch(study, profile.columns, **told)
        columns, keys = [*stacking.keep, stacking.time, stacking.value], told | {"outcome": stacking.value}
        return launch_edits.with_launch(_stacked(study, stacking, profile), columns, **keys)

    def leave() -> None:
        open_study.edit(lambda study: study.changed_in("app", entrance=None))

    with st.container(horizontal=True, vertical_alignment="center"):
        waits = open_study.read_only or not all(told.values())
        if st.button("See the answer", type="primary", disabled=waits):
            if open_study.edit(asked):
                st.switch_page("pages/effect.py")
            st.rerun()
        label = "A column already says who got it, or they began on different dates"
        st.button(label, type="tertiary", on_click=leave, disabled=open_study.read_only)
