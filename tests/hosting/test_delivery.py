"""A fragment's timer that fires just before or just after a run of the page."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import MagicMock

import pytest
import streamlit as st
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.scriptrunner import RerunData, ScriptRunnerEvent
from streamlit.runtime.scriptrunner.script_cache import ScriptCache

from components.delivery import WholeRuns

PAGE = ["block in sidebar", "progress in sidebar", "answer in main", "FINISHED_SUCCESSFULLY"]
FRAGMENT = ["block in sidebar", "progress in sidebar", "FINISHED_FRAGMENT_RUN_SUCCESSFULLY"]


def page():
    with st.sidebar:
        st.fragment(st.text)("progress")
    st.text("answer")


class ClickedAsTheFragmentEnds(WholeRuns):
    def _on_scriptrunner_event(self, sender, event, **details):
        super()._on_scriptrunner_event(sender, event, **details)
        if event is ScriptRunnerEvent.FRAGMENT_STOPPED_WITH_SUCCESS:
            sender.request_rerun(RerunData())


def summary(message):
    if message.HasField("script_finished"):
        return ForwardMsg.ScriptFinishedStatus.Name(message.script_finished)
    if message.HasField("delta"):
        place = ("main", "sidebar")[message.metadata.delta_path[0]]
        return f"{message.delta.new_element.text.body or 'block'} in {place}"
    return None


@pytest.fixture
def sent(monkeypatch, tmp_path):
    """What the browser is sent for a run of the page and then one of its fragment, while the server is busy."""
    monkeypatch.setattr(Runtime, "_instance", MagicMock())

    async def sent(kind, is_queued=True, sent_from=""):
        session = kind(
            ScriptData(str(tmp_path / "app.py"), script_entrypoint=page), MagicMock(), ScriptCache(), None, {}
        )
        session.request_rerun(ClientState())
        session._scriptrunner._script_thread.join()
        if is_queued:
            await asyncio.sleep(0)
        (fragment,) = session._fragment_storage._fragments
        session.request_rerun(ClientState(fragment_id=fragment, page_script_hash=sent_from))
        if session._scriptrunner:
            session._scriptrunner._script_thread.join()
        await asyncio.sleep(0)
        messages = session.flush_browser_queue()
        session.shutdown()
        return list(filter(None, map(summary, messages)))

    def in_a_thread(*arguments):
        # Playwright may have an event loop running in this one.
        with ThreadPoolExecutor() as pool:
            return pool.submit(asyncio.run, sent(*arguments)).result()

    return in_a_thread


@pytest.mark.parametrize("is_queued", [True, False], ids=["queued but unsent", "not yet queued"])
def test_the_browser_gets_all_of_the_run_and_then_the_fragment(sent, is_queued):
    assert sent(WholeRuns, is_queued) == PAGE + FRAGMENT


def test_a_run_that_follows_a_fragment_at_once_is_not_drawn_in_its_container(sent):
    assert sent(ClickedAsTheFragmentEnds)[-4:] == PAGE


def test_a_fragments_message_from_a_page_that_was_left_is_dropped(sent):
    assert sent(WholeRuns, True, "another page") == PAGE
