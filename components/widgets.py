"""Telling what a person did to a widget from what their browser merely repeats.

With every message a browser sends the value of every widget, and Streamlit calls back for each that differs from the
server's. So once the server sets a widget, a message that was already under way looks like an edit back to the old
value, and a value that is still on its way to the browser wipes out what the person has just chosen.

A tied widget is therefore given one value in its life. From then on only the person changes it, and when the study
comes to say something else, a new widget takes its place.
"""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.runtime.scriptrunner import RerunData, RerunException, get_script_run_ctx, script_runner
from streamlit.runtime.state import get_session_state
from streamlit.runtime.state.common import (
    RegisterWidgetResult,
    WidgetMetadata,
    unpack_widget_state_value,
    user_key_from_element_id,
)
from streamlit.runtime.state.safe_session_state import SafeSessionState

_STATE, _MARK = "tied-widgets", "drawn-run-"


@dataclass
class _Widget:
    key: str
    # What the browser shows, and what the study said when the two last agreed.
    value: Any
    saved: Any
    just_edited: bool = False
    retired: bool = False
    # The value is sent with every run until the browser reports having the widget, which may be folded away.
    sent: Any = None
    sent_in: list[int] = field(default_factory=list)
    overwritten: bool = False
    # The last run that left it out, at whose end the browser forgets its value.
    absent_in: int = -1
    save: Callable[[Any], object] = lambda chosen: None

    def shows(self, saved: Any) -> bool:
        return not self.retired and (_alike(self.value, saved) if self.just_edited else saved == self.saved)

    def holds_unsent_text(self, tab: "_Tab") -> bool:
        css_class = "st-key-" + re.sub(r"[^\w-]", "-", self.key.strip(), flags=re.ASCII)
        return css_class == tab.typing_in and not (self.retired or self.just_edited)


@dataclass
class _Tab:
    by_name: dict[str, _Widget] = field(default_factory=dict)
    by_key: dict[str, _Widget] = field(default_factory=dict)
    run: int = 1
    in_run: set[str] = field(default_factory=set)
    # What the browser last said of each widget, by Streamlit's id.
    reported: dict[str, WidgetState] = field(default_factory=dict)
    # Of its latest message: the ids in it, the keys whose values were news, and the last run that it had drawn.
    held: set[str] = field(default_factory=set)
    touched: set[str | None] = field(default_factory=set)
    drawn: int = 0
    # The CSS class of the box that holds unsent text, and whether the study has moved on from what it showed.
    typing_in: str | None = None
    is_behind: bool = False
    # The last message, if it was a fragment's and was widened to the page.
    widened: WidgetStates | None = None

    def news(self, message: WidgetStates) -> list[WidgetState]:
        return [state for state in message.widgets if state.trigger_value or self.reported.get(state.id) != state]

    def hear(self, message: WidgetStates) -> None:
        self.held = {state.id for state in message.widgets}
        self.touched = {user_key_from_element_id(state.id) for state in self.news(message)}
        self.drawn = 0
        for state in message.widgets:
            if (key := user_key_from_element_id(state.id) or "").startswith(_MARK):
                self.drawn = max(self.drawn, int(key.removeprefix(_MARK)))
            else:
                self.reported[state.id] = state


def tied(name: str, saved: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keywords for a widget that shows `saved`, and calls `save` with each value that a person gives it."""
    tab = _tab(st.session_state)
    known = tab.by_name.get(name)
    if known and not known.shows(saved) and known.holds_unsent_text(tab):
        # It keeps its text, and its base: sending that will be a clash.
        widget, tab.is_behind = known, True
    else:
        widget = known if known and known.shows(saved) else _new_widget(tab, name, saved)
        widget.saved, widget.just_edited, widget.save = saved, False, save
    st.session_state[widget.key] = widget.value
    tab.in_run.add(widget.key)

    def heard() -> None:
        if widget.key not in tab.touched:
            return
        chosen = st.session_state[widget.key]
        if chosen == widget.value or (widget.overwritten and chosen == widget.sent):
            return
        if widget.sent_in and widget.sent_in[-1] > max(tab.drawn, widget.sent_in[0]):
            widget.overwritten = widget.retired = True
        widget.value, widget.just_edited = chosen, True
        widget.save(chosen)

    return {"key": widget.key, "on_change": heard}


def begin_run(typing_in: str | None) -> None:
    tab = _tab(st.session_state)
    tab.typing_in, tab.is_behind, tab.in_run = typing_in, False, set()


def are_behind() -> bool:
    """Whether the last run left a box as it was, because it was being typed in."""
    return _tab(st.session_state).is_behind


def end_run() -> None:
    """Call it in a hidden place. By this widget, a message tells how much the browser had drawn when it sent it."""
    tab = _tab(st.session_state)
    for widget in tab.by_name.values():
        if widget.key not in tab.in_run:
            widget.absent_in = tab.run
    tab.run += 1
    st.checkbox("Drawn", key=f"{_MARK}{tab.run - 1}")


def uninterrupted() -> AbstractContextManager[None]:
    """Keeps a newer message from ending the run at the block's next use of the session, halfway through an edit."""
    return _without_yielding(get_session_state())


def forget_the_rest() -> None:
    """Clears the session, but for what it knows of the browser, which keeps its widgets."""
    tab = _tab(st.session_state)
    st.session_state.clear()
    st.session_state[_STATE] = tab


def install() -> None:
    script_runner.SafeSessionState = _SessionState  # type: ignore[misc]


def _tab(state: Any) -> _Tab:
    if _STATE not in state:
        state[_STATE] = _Tab()
    tab: _Tab = state[_STATE]
    return tab


def _new_widget(tab: _Tab, name: str, saved: Any) -> _Widget:
    # A browser may still hold a widget from before the server restarted.
    is_taken = name in tab.by_name or name in map(user_key_from_element_id, tab.held)
    widget = _Widget(f"{name}-{uuid4().hex[:8]}" if is_taken else name, saved, saved)
    tab.by_name[name] = tab.by_key[widget.key] = widget
    return widget


def _alike(typed: Any, saved: Any) -> bool:
    """Whether saving only tidied the value, so that the widget can stay and keep the keyboard's focus."""
    if isinstance(typed, str) and isinstance(saved, str):
        return typed.strip() == saved.strip()
    if isinstance(typed, float) and isinstance(saved, float):
        return math.isclose(typed, saved, rel_tol=1e-12)
    if isinstance(typed, list) and isinstance(saved, list):
        return len(typed) == len(saved) and all(it in saved for it in typed)
    return bool(typed == saved)


class _SessionState(SafeSessionState):
    """Streamlit's own, which alone sees the browser's messages and decides what is sent back."""

    def on_script_will_rerun(self, fresh_widget_states: WidgetStates | None, **replayed: Any) -> None:
        if fresh_widget_states is not None:
            self._drop_repeated_clicks(fresh_widget_states)
            self._widen_to_page(fresh_widget_states)
            _tab(self._state).hear(fresh_widget_states)
        # Streamlit would abandon a callback for a newer message, and never call it again.
        with _without_yielding(self):
            super().on_script_will_rerun(fresh_widget_states, **replayed)

    def register_widget(self, metadata: WidgetMetadata[Any], user_key: str | None) -> RegisterWidgetResult[Any]:
        tab = _tab(self._state)
        if user_key is None or (widget := tab.by_key.get(user_key)) is None:
            return super().register_widget(metadata, user_key)
        is_held = metadata.id in tab.held and tab.drawn > widget.absent_in
        before = self._state._new_widget_state.widget_metadata.get(metadata.id)
        if is_held and before and before.serializer(widget.value) != metadata.serializer(widget.value):
            # A browser knows an option by its label, and the chosen one has a new label.
            widget.retired = True
            st.rerun()
        result = super().register_widget(metadata, user_key)
        if not is_held:
            widget.sent, widget.sent_in = widget.value, [*widget.sent_in[:1], tab.run]
        return replace(result, value_changed=not is_held)

    def _widen_to_page(self, message: WidgetStates) -> None:
        """What is done just as a fragment sends something is sent for that fragment alone, and would go unseen."""
        run = get_script_run_ctx()
        if run and run.fragment_ids_this_run and any(map(self._changes_page, _tab(self._state).news(message))):
            _tab(self._state).widened = message
            raise RerunException(
                RerunData(run.query_string, message, run.page_script_hash, context_info=run.context_info)
            )

    def _drop_repeated_clicks(self, message: WidgetStates) -> None:
        """A click that a fragment's timer carried off early comes again in a message of its own."""
        tab, known = _tab(self._state), self._state._new_widget_state.widget_metadata
        if tab.widened is None or tab.widened is message:
            return
        early, tab.widened = {state.id for state in tab.widened.widgets if state.trigger_value}, None
        for state in message.widgets:
            if state.id in early and state.id in known and known[state.id].callback:
                state.trigger_value = False

    def _changes_page(self, state: WidgetState) -> bool:
        metadata = self._state._new_widget_state.widget_metadata.get(state.id)
        if metadata is None or metadata.fragment_id:
            return False
        try:
            known = self._state._getitem(state.id, user_key_from_element_id(state.id))
        except KeyError:
            # The widget has left the page since.
            return state.id in _tab(self._state).reported
        return bool(metadata.deserializer(unpack_widget_state_value(state)) != known)


@contextmanager
def _without_yielding(state: SafeSessionState) -> Iterator[None]:
    may_yield = state._yield_callback
    object.__setattr__(state, "_yield_callback", lambda: None)
    try:
        yield
    finally:
        object.__setattr__(state, "_yield_callback", may_yield)
