"""The fields of a step's form, empty for a new step and filled in for one that is being changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from components.session import OpenStudy
from core.data.cells import tidy, value_text
from core.data.labels import find_level
from core.data.profile import Profile

# A step's keys, with None, "" or [] for what must still be filled in. An optional key that is unfilled is left out.
Keys = dict[str, Any]


@dataclass(frozen=True)
class Form:
    """Every field has a key: without one, its value is lost when a colleague's step changes the columns."""

    # The study and the table as the step finds them.
    open_study: OpenStudy
    profile: Profile
    name: str
    was: Mapping[str, Any] = field(default_factory=dict)

    def key(self, key: str) -> str:
        return f"data-form-{self.name}-{key}"

    def names(self, *kinds: str) -> list[str]:
        return [name for name, column in self.profile.columns.items() if not kinds or column.kind in kinds]

    def choice(self, key: str, label: str, options: Sequence[Any], likely: Any = None, **widget: Any) -> Any:
        chosen = self.was.get(key) if self.was.get(key) in options else likely
        return st.selectbox(label, options, options.index(chosen) if chosen else None, key=self.key(key), **widget)

    def optional_choice(self, key: str, label: str, names: list[str], without: str) -> str | None:
        """A menu that starts filled in cannot be emptied, so it offers `without` as a choice."""
        options = [*names, None] if self.was.get(key) in names else names
        return self.choice(key, label, options, placeholder=without, format_func=lambda name: name or without)

    def column(self, key: str, label: str, *kinds: str) -> str | None:
        names = self.names(*kinds)
        return self.choice(key, label, names, placeholder="Choose a column" if names else "There is no such column")

    def text(self, key: str, label: str, default: str = "", **widget: Any) -> str:
        return st.text_input(label, value_text(self.was.get(key)) or default, key=self.key(key), **widget).strip()

    def new_name(self, key: str = "name", label: str = "New column’s name", default: str = "", **widget: Any) -> str:
        return tidy(self.text(key, label, default, **widget))

    def levels(self, key: str, label: str, name: str | None, *, of: str = "column", others: bool = False) -> list[Any]:
        """`name` is the column that was chosen in the field `of`."""
        column = self.profile.columns.get(name or "")
        levels = [level for level, _ in column.levels] if column and column.kind != "text" else []
        if column and column.missing_code and column.missing_code[0] not in levels:
            levels.append(column.missing_code[0])
        earlier = self.was.get(key, ()) if name == self.was.get(of) else ()
        chosen = [it if (level := find_level(levels, it)) is None else level for it in earlier]
        options = list(dict.fromkeys([*levels, *chosen]))
        return st.multiselect(label, options, chosen, value_text, self.key(f"{key}-{name}"), accept_new_options=others)


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom")


def optional(**keys: Any) -> Keys:
    return {key: value for key, value in keys.items() if value}
