"""Asks which column stands for one that the study uses and the data lack."""

from collections.abc import Collection
from contextlib import suppress

import streamlit as st

from components import progress
from components.services import jobs
from components.session import OpenStudy
from components.text import plain
from core.base.refusal import Refusal
from core.base.words import counted, quoted
from core.data.profile import Profile
from core.study.steps import data
from core.study.steps.stand_ins import Lack, lacks, lacks_at_end, with_stand_in
from core.study.steps.step_edits import before_step

_MOST_ASKED = 5


def ask(open_study: OpenStudy, as_read: Profile, prepared: Profile | None) -> None:
    """Worked out from the study on every run, so that the question outlasts a reload."""
    study = open_study.study

    def columns_after(steps: int) -> Collection[str] | None:
        if not steps:
            return as_read.columns
        found = _before_failure(open_study, steps)
        return found.columns if found else None

    found = lacks(study, columns_after) if prepared is None else lacks_at_end(study, prepared.columns)
    if not found:
        return
    with st.container(border=True, key="data-lacking"):
        for lack in found[:_MOST_ASKED]:
            _stand_in(open_study, lack, as_read.columns)
        if len(found) > _MOST_ASKED:
            st.caption(f"After these, {counted(len(found) - _MOST_ASKED, 'more column')}.")


def _before_failure(open_study: OpenStudy, steps: int) -> Profile | None:
    """The table after so many steps, once the whole has failed. The page already shows that refusal."""
    before = open_study.viewed_as(before_step(open_study.study, steps))
    with suppress(Refusal):
        is_needed = before.peek(data.profile) is None and jobs().start(open_study.saved, data.profile).refusal
        if is_needed and (job := jobs().start(before.saved, data.profile)).running:
            progress.show(job, None, may_cancel=False)
    return before.peek(data.profile)


def _stand_in(open_study: OpenStudy, lack: Lack, file_columns: Collection[str]) -> None:
    if not lack.spare:
        st.markdown(plain(f"The study uses {quoted(lack.name)}, and no column is left to stand for it."))
        return
    bound = open_study.bind(
        f"data-stand-in-{lack.name}",
        None,
        lambda study, column: with_stand_in(study, column, lack.name, lack.place_for(column, file_columns)),
    )
    label = plain(f"The study uses {quoted(lack.name)}, which the data lack. Which column is that now?")
    st.selectbox(label, lack.spare, None, placeholder="Choose a column", width=620, **bound)
