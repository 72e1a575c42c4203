"""A run of the page reaches the browser whole and in its place, however close to it a fragment runs.

Streamlit discards what is still unsent when the next run begins. That is harmless before a run of the whole page, but a
fragment, such as a progress bar on its timer, draws only itself again, and the page is left with a hole.
"""

from typing import Any

from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import websocket_session_manager
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent


class WholeRuns(AppSession):
    def request_rerun(self, client_state: ClientState | None) -> None:
        """A fragment's message that crossed a change of page would take the browser back, to an empty page."""
        page = client_state.page_script_hash if client_state and client_state.fragment_id else ""
        if page in ("", self._pages_manager.current_page_script_hash):
            super().request_rerun(client_state)

    def _clear_queue(self, fragment_ids_this_run: list[str] | None = None) -> None:
        """Without the fragment's block a browser closes the gap, and the fragment then overwrites what came after."""
        super()._clear_queue(None if fragment_ids_this_run is None else [])

    def _on_scriptrunner_event(
        self, sender: ScriptRunner | None, event: ScriptRunnerEvent, *details: Any, **named: Any
    ) -> None:
        """A fragment leaves its thread inside its container, where a run that follows at once would draw the page."""
        if event is ScriptRunnerEvent.FRAGMENT_STOPPED_WITH_SUCCESS:
            context_dg_stack.set(get_default_dg_stack_value())
        super()._on_scriptrunner_event(sender, event, *details, **named)

    def _handle_scriptrunner_event_on_event_loop(
        self, sender: ScriptRunner | None, event: ScriptRunnerEvent, *details: Any, **named: Any
    ) -> None:
        """With `fastReruns` off, a runner is replaced only once it has ended, so its last events still count."""
        current = self._scriptrunner
        if sender is current or event is ScriptRunnerEvent.SHUTDOWN:
            return super()._handle_scriptrunner_event_on_event_loop(sender, event, *details, **named)
        self._scriptrunner = sender
        try:
            return super()._handle_scriptrunner_event_on_event_loop(sender, event, *details, **named)
        finally:
            self._scriptrunner = current


def install() -> None:
    websocket_session_manager.AppSession = WholeRuns  # type: ignore[misc]
