"""A browser tab without the browser: a websocket that speaks Streamlit's protocol."""

import time
from contextlib import suppress
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

_PATIENCE = 120


class Tab:
    def __init__(self, url: str, headers: dict[str, str] | None = None) -> None:
        self._socket = connect(
            f"ws{url.removeprefix('http')}/_stcore/stream",
            additional_headers=headers,
            max_size=None,
            proxy=None,
            open_timeout=_PATIENCE,
            ping_interval=None,
        ).__enter__()
        self.session_id = self._page = self._query = ""
        # Of the last whole run, and of the one under way.
        self.elements: list[Any] = []
        self._arriving: list[Any] = []
        # The fragments that the page wants rerun: how often, and when next.
        self._timers: dict[str, tuple[float, float]] = {}

    def __enter__(self) -> "Tab":
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()

    @property
    def text(self) -> str:
        """All that the page was sent, in protobuf's notation."""
        return "".join(map(str, self.elements)).replace("\u2060", "")

    def all(self, kind: str) -> list[Any]:
        return [getattr(element, kind) for element in self.elements if element.WhichOneof("type") == kind]

    def widget(self, kind: str, label: str) -> Any:
        return next(widget for widget in self.all(kind) if widget.label.startswith(label))

    def visit(self, page: str, study_id: str = "") -> "Tab":
        self._page, self._query = page, f"study={study_id}" if study_id else self._query
        self._run(self._message())
        return self

    def click(self, label: str) -> None:
        self.use(id=self.widget("button", label).id, trigger_value=True)

    def type(self, label: str, text: str) -> None:
        self.use(id=self.widget("text_input", label).id, string_value=text)

    def submit(self, button: str, fields: dict[str, str]) -> None:
        """`fields` gives the text of each of a form's boxes and menus, by its label."""
        message = self._message()
        widgets = message.rerun_script.widget_states.widgets
        for field in self.all("text_input") + self.all("selectbox"):
            if field.label in fields:
                widgets.add(id=field.id, string_value=fields[field.label])
        widgets.add(id=next(it for it in self.all("button") if it.label == button).id, trigger_value=True)
        self._run(message)

    def download(self, label: str) -> str:
        """The path of the file that the button makes."""
        message = BackMsg()
        request = message.backend_operation_request
        request.request_id, request.session_id = "download", self.session_id
        request.deferred_file.file_id = self.widget("download_button", label).deferred_file_id
        self._socket.send(message.SerializeToString())
        while not (reply := self._receive(_PATIENCE)).HasField("backend_operation_response"):
            pass
        return reply.backend_operation_response.deferred_file.url

    def idle(self, seconds: float) -> None:
        """Reruns the fragments that ask for it, as a browser does."""
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            for fragment, (every, due) in list(self._timers.items()):
                if due <= now:
                    self._timers[fragment] = every, now + every
                    message = self._message()
                    message.rerun_script.fragment_id, message.rerun_script.is_auto_rerun = fragment, True
                    self._socket.send(message.SerializeToString())
            with suppress(TimeoutError):
                self._receive(min([end, *(due for _, due in self._timers.values())]) - now)

    def settle(self) -> "Tab":
        """Waits for the jobs that the page shows."""
        while any("-running" in button.id for button in self.all("button")):
            # Not by the fragments' timers: a run that one of them starts could be taken for the next answer.
            time.sleep(0.5)
            self._run(self._message())
        return self

    def _message(self) -> BackMsg:
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = self._page, self._query
        return message

    def use(self, **state: Any) -> None:
        message = self._message()
        message.rerun_script.widget_states.widgets.add(**state)
        self._run(message)

    def _run(self, message: BackMsg) -> None:
        self._socket.send(message.SerializeToString())
        begun = False
        while True:
            reply = self._receive(_PATIENCE)
            begun = begun or reply.HasField("new_session")
            if begun and reply.HasField("script_finished") and reply.script_finished == reply.FINISHED_SUCCESSFULLY:
                return

    def _receive(self, seconds: float) -> ForwardMsg:
        received = self._socket.recv(max(seconds, 0))
        assert isinstance(received, bytes)
        reply = ForwardMsg.FromString(received)
        match reply.WhichOneof("type"):
            case "new_session" if not reply.metadata.run.fragment_ids:
                self.session_id, self._arriving, self._timers = reply.new_session.initialize.session_id, [], {}
            case "delta" if reply.delta.HasField("new_element"):
                self._arriving.append(reply.delta.new_element)
            case "script_finished" if reply.script_finished == reply.FINISHED_SUCCESSFULLY:
                self.elements = [*self._arriving]
            case "auto_rerun":
                every = reply.auto_rerun.interval
                self._timers[reply.auto_rerun.fragment_id] = every, time.monotonic() + every
            case "page_info_changed":
                self._query = reply.page_info_changed.query_string
        return reply
