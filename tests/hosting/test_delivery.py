"""A fragment's timer that fires just as a run of the page ends."""

import asyncio
from unittest.mock import MagicMock

import pytest
import streamlit as st
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.scriptrunner.script_cache import ScriptCache

from components.delivery import WholeRuns


def page():
    st.fragment(st.text)("progress")
    st.text("below")


def run_to_its_end(session, message):
    """Holds up the event loop meanwhile, as a busy server does."""
    session.request_rerun(message)
    session._scriptrunner._script_thread.join()


def summary(message):
    if message.HasField("script_finished"):
        return ForwardMsg.ScriptFinishedStatus.Name(message.script_finished)
    return message.delta.new_element.text.body or (message.delta.HasField("add_block") and "block")


@pytest.mark.parametrize("is_queued", [True, False], ids=["queued but unsent", "not yet queued"])
def test_the_browser_gets_all_of_the_run_and_then_the_fragment(monkeypatch, tmp_path, is_queued):
    monkeypatch.setattr(Runtime, "_instance", MagicMock())

    async def sent():
        script = ScriptData(str(tmp_path / "app.py"), script_entrypoint=page)
        session = WholeRuns(script, MagicMock(), ScriptCache(), None, {})
        run_to_its_end(session, ClientState())
        if is_queued:
            await asyncio.sleep(0)
        (fragment,) = session._fragment_storage._fragments
        run_to_its_end(session, ClientState(fragment_id=fragment))
        await asyncio.sleep(0)
        messages = session.flush_browser_queue()
        session.shutdown()
        return messages

    assert list(filter(None, map(summary, asyncio.run(sent())))) == [
        *("block", "progress", "below", "FINISHED_SUCCESSFULLY"),
        *("block", "progress", "FINISHED_FRAGMENT_RUN_SUCCESSFULLY"),
    ]
