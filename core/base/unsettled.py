"""The one way to ask what only the analyst knows."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from core.base.refusal import Refusal

# Keys of a study, nested as in its file. A whole number picks an item of a list, and None takes a key away.
Keys = Mapping[Any, Any]

MOST_SPELT_OUT = 6


@dataclass(frozen=True)
class Inserted:
    """Among `Keys`: a new item of a list, such as a step under [[prepare]]."""

    position: int
    item: Keys


@dataclass(frozen=True)
class Reply:
    """One reading, in a few words, and the keys of the study that say so."""

    label: str
    keys: Keys


class Unsettled(Refusal):
    """The readings of a table give different answers, and the table cannot choose among them.

    `seen` is a sentence that names the column in “ ”, and the likely reply comes first. A page shows the replies as
    buttons. The command, like any other place that shows a refusal, gives their keys.
    """

    def __init__(self, seen: str, question: str, replies: Sequence[Reply]) -> None:
        ways = [f"For “{reply.label}”, {_spelt(reply.keys)}." for reply in replies[:MOST_SPELT_OUT]]
        super().__init__(f"{seen} {question}", " ".join(ways) + " And so on." * (len(replies) > len(ways)))
        self.seen, self.question, self.replies = seen, question, tuple(replies)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.seen, self.question, self.replies)


def with_keys(values: Any, keys: Any) -> Any:
    """Plain values, as `model_dump` gives them, with these keys set."""
    if isinstance(keys, Inserted):
        return [*values[: keys.position], keys.item, *values[keys.position :]]
    if not isinstance(keys, Mapping):
        return keys
    if isinstance(values, list | tuple):
        return [with_keys(item, keys[at]) if at in keys else item for at, item in enumerate(values)]
    changed = {key: with_keys((values or {}).get(key), value) for key, value in keys.items()}
    return {key: value for key, value in {**(values or {}), **changed}.items() if value is not None}


def _spelt(keys: Keys) -> str:
    return "; ".join(_instructions(keys, ()))


def _instructions(keys: Keys, path: tuple[Any, ...]) -> Iterator[str]:
    own = {key: value for key, value in keys.items() if not isinstance(value, Mapping | Inserted)}
    if given := {key: value for key, value in own.items() if value is not None}:
        yield f"set {_assignments(given)}{f' under {_table(path)}' if path else ''}"
    elif own:
        yield f"leave out {' and '.join(own)}{f' under {_table(path)}' if path else ''}"
    for key, value in keys.items():
        if isinstance(value, Inserted):
            yield f"add {_assignments(value.item)} as {_table((*path, key, value.position))}"
        elif isinstance(value, Mapping):
            yield from _instructions(value, (*path, key))


def _table(path: tuple[Any, ...]) -> str:
    name = ".".join(_key(part) for part in path if isinstance(part, str))
    if isinstance(path[-1], int):
        return f"[[{name}]] number {path[-1] + 1}"
    return f"[{name}]" + (f" of {_table(path[:-1])}" if any(isinstance(part, int) for part in path) else "")


def _assignments(keys: Keys) -> str:
    return " and ".join(f"{_key(key)} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)
