"""The columns, to drag into an order in time."""

from dataclasses import asdict
from pathlib import Path

import streamlit as st

from components.graph.bridge import BrowserEdit, mount
from components.session import OpenStudy, opened
from core.data.profile import Profile
from core.data.table import Table
from core.discover.proposal import TimeOrder, proposed
from core.study.steps.discover import assumed_by, options_of, orderable
from core.study.steps.discover_edits import time_order, with_order

_PUT_AWAY = "order-put-away"


def show(open_study: OpenStudy, data: Table, profile: Profile) -> bool:
    """Says whether a proposal awaits the analyst's word."""
    study, saved = open_study.study, time_order(open_study.study)
    treatment = study.question.treatment if study.question else None
    columns, draft = orderable(study, data, profile), saved
    if saved == TimeOrder():
        draft = proposed({name: profile.columns[name] for name in columns}, assumed_by(study).earlier, treatment)
    has_answered = bool(options_of(study).earlier or options_of(study).unknown)
    # The first answer must not fold it, or the next question would move from under the pointer.
    put_away = st.session_state.setdefault(_PUT_AWAY, int(has_answered))
    is_open = saved == TimeOrder() and not put_away and not open_study.read_only
    title = "Order in time: what came first?" if saved == TimeOrder() else "Order in time: as you confirmed it"
    with st.expander(title, is_open, key=f"order-{is_open}-{put_away}", icon=":material/schedule:"):
        named = [*draft.background, *(name for tier in draft.tiers for name in tier)]
        shown = {"columns": list(dict.fromkeys([*columns, *named])), "draft": asdict(draft), "saved": asdict(saved)}
        mount("timeline", shown | {"readOnly": open_study.read_only}, _receive, Path(__file__).parent)
    return is_open and draft != saved


def _receive(message: BrowserEdit) -> None:
    if "order" in message:
        order, seen = (
            TimeOrder(tuple(message[key]["background"]), tuple(map(tuple, message[key]["tiers"])))
            for key in ("order", "seen")
        )
        if not opened().edit(lambda study: with_order(study, order, seen)):
            return
    st.session_state[_PUT_AWAY] = st.session_state.get(_PUT_AWAY, 0) + 1
