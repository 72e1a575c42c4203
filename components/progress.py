"""A job as the analyst sees it: its progress and Cancel, or why it stopped."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from components import layout
from components.services import jobs, visitor
from components.text import plain
from core.base.refusal import Unavailable
from core.workspace.jobs import StepJob
from core.workspace.turns import Job
from core.workspace.worker import Errand

# Each look has the browser redraw the page, which takes a good part of a core from the job. So long jobs get fewer.
_POLL, _LONG_JOB, _LONG_POLL = 0.3, 3, 1.0
# A job that ends this soon is shown at once, without a flash of its progress bar.
PATIENCE = 0.4


def begin_run() -> None:
    st.session_state["jobs_shown"] = 0


def show(job: StepJob, draw: Callable[[Any], None] | None, *, may_cancel: bool) -> None:
    """Whoever started the job may cancel it in any case."""
    # One page may wait for the same job in two places. Keys must differ, yet hold from run to run or clicks get lost.
    st.session_state["jobs_shown"] = place = st.session_state.get("jobs_shown", 0) + 1
    key = f"job-{place}-{job.fingerprint[-8:]}"
    _show(job, key, partial(jobs().forget, job), draw, may_cancel=may_cancel or job.user == visitor())


def outcome(name: str, asked: object, doing: str, errand: Callable[[], Errand]) -> Any:
    """What `errand()` gives in a worker, kept for this tab until `asked` changes. Until then, progress and None."""
    if st.session_state.get(f"job-{name}", (None,))[0] != asked:
        dismiss(name)
        st.session_state[f"job-{name}"] = asked, jobs().run(visitor(), doing, errand())
    job: Job = st.session_state[f"job-{name}"][1]
    if job.ended.wait(PATIENCE if job.running else 0) and not job.refusal and not job.cancelled:
        return job.value
    _show(job, f"job-{name}-shown", partial(dismiss, name), None, may_cancel=True)
    return None


def job_of(name: str) -> Job | None:
    """The job of `outcome`, until it is dismissed."""
    job: Job | None = st.session_state.get(f"job-{name}", (None, None))[1]
    return job


def dismiss(name: str) -> None:
    """Stops the job of `outcome`, and lets go of its value."""
    if held := st.session_state.pop(f"job-{name}", None):
        held[1].cancel()


def _show(
    job: Job, key: str, again: Callable[[], None], draw: Callable[[Any], None] | None, *, may_cancel: bool
) -> None:
    if job.refusal:
        layout.refusal(job.refusal)
        if isinstance(job.refusal, Unavailable):
            st.button("Try again", key=key, type="tertiary", icon=":material/refresh:", on_click=again)
    elif job.cancelled:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"{plain(job.doing)}: cancelled.", width="stretch")
            st.button("Run again", key=key, on_click=again)
    else:
        every = _poll_of(job)
        st.fragment(_watch, run_every=every)(job, draw, key, may_cancel, every)


def _poll_of(job: Job) -> float:
    return _POLL if time.monotonic() - job.asked_at < _LONG_JOB else _LONG_POLL


def _watch(job: Job, draw: Callable[[Any], None] | None, key: str, may_cancel: bool, every: float) -> None:
    if not job.running or _poll_of(job) != every:
        st.rerun()
    done, doing = job.progress()
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.progress(min(max(done, 0.0), 1.0), plain(f"{doing}…"))
        st.button("Cancel", key=f"{key}-running", on_click=job.cancel, disabled=not may_cancel)
    if draw and (so_far := job.partial()) is not None:
        draw(so_far)
