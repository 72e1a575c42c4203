"""Parts of the page that run in the browser and send their edits back in order."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

BrowserEdit = Mapping[str, Any]
_HERE = Path(__file__).parent


def mount(
    name: str, data: Mapping[str, Any], receive: Callable[[BrowserEdit], None] | None = None, folder: Path = _HERE
) -> None:
    """Shows the part whose files are `name`.html, .css and .js. `receive` gets each edit exactly once."""
    counter = f"{name}_acknowledged"

    def take() -> None:
        for edit in st.session_state[name].get("edits") or []:
            if receive and edit["n"] > st.session_state.get(counter, 0):
                receive(edit)
                st.session_state[counter] = edit["n"]

    part = st.components.v2.component(f"graph_{name}", **_sources(name, folder))
    part(key=name, data={**data, "acknowledged": st.session_state.get(counter, 0)}, on_edits_change=take)


@cache
def _sources(name: str, folder: Path) -> dict[str, Any]:
    def joined(own: str, *shared: str) -> str:
        files = [*(_HERE / file for file in shared), *sorted(folder.glob(own))]
        return "\n".join(file.read_text("utf-8") for file in files)

    return {
        "html": joined(f"{name}.html"),
        "css": joined(f"{name}.css", "shared.css"),
        "js": joined(f"{name}*.js", "queue.js"),
    }
