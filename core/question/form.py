"""A variant's form as data, for a page to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from core.data.profile import ColumnProfile
from core.question.variant import TO_CHOOSE, Keys, Variant

Columns = Mapping[str, ColumnProfile]


@dataclass(frozen=True)
class Control:
    kind: Literal["one", "several", "number", "yes or no"]
    key: str
    label: str
    value: Any
    options: Sequence[Any] = ()
    placeholder: str = ""
    # The question is not whole while it has no value.
    is_required: bool = False
    # The question's keys for a chosen value, where that is more than setting `key` to it.
    sets: Callable[[Any], Keys] | None = None
    # Of a number: the least, the most, and the step of its buttons.
    span: tuple[float | None, float | None, float] = (None, None, 1.0)


# A row holds controls and remarks, side by side. A remark by itself takes the whole width.
Row = Sequence[Control | str] | str


def column(variant: Variant, key: str, label: str, names: Sequence[str], otherwise: str = "", **also: Any) -> Control:
    """`otherwise` says what no column means, if it may be left so. Choosing one `also` sets those keys."""
    chosen, unset = getattr(variant, key), None if otherwise else TO_CHOOSE
    offered = list(dict.fromkeys([*(name for name in names if name not in variant.ends), *filter(None, [chosen])]))
    hint = otherwise or "Choose a column"
    return Control("one", key, label, chosen, offered, hint, not otherwise, lambda name: {key: name or unset, **also})


def yes_or_no(variant: Variant, key: str, label: str, yes: str = "Yes") -> Control:
    return Control("yes or no", key, label, getattr(variant, key), (yes, "No"))
