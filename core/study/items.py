"""Naming one item of a study's list, so that an edit finds it again after others have added, moved or removed some."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from core.base.refusal import Refusal


def key_of(*subject: object) -> str:
    """For the key of a widget in a list: a click that is under way when the list changes must not reach a neighbour."""
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Item:
    """Known by its content. Equal items are told apart by their order, for as long as their number holds."""

    noun: str
    content: Callable[[Any], object]
    seen: object
    twins_before: int
    twins: int

    @property
    def key(self) -> str:
        return key_of(self.seen, self.twins_before, self.twins)

    def position_in(self, latest: Sequence[Any]) -> int:
        found = [position for position, it in enumerate(latest) if self.content(it) == self.seen]
        if len(found) != self.twins:
            raise Refusal(
                f"That {self.noun} was changed or removed just before, so nothing was done.",
                "Look at the list as it is now.",
            )
        return found[self.twins_before]


def items(shown: Sequence[Any], noun: str, content: Callable[[Any], object] = lambda it: it) -> list[Item]:
    """`content` leaves out what may change while the item stays the same one, such as its name."""
    contents = [content(it) for it in shown]
    return [Item(noun, content, it, contents[:at].count(it), contents.count(it)) for at, it in enumerate(contents)]
