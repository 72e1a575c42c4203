"""Which level of a treatment is the control? Only the analyst knows, unless a level's own label says so."""

import re
from collections.abc import Sequence
from typing import Any

from core.base.unsettled import Reply, Unsettled
from core.base.words import listed
from core.data.cells import value_text
from core.data.gaps import is_gap

_PLAIN = re.compile(r"(\d )?((control|placebo|untreated|holdout|none)( group| arm)?|(no|not|without)( \D+)?)")
# These only order the replies.
_LIKELY = (
    *("control", "placebo", "holdout", "none", "no", "current", "baseline", "existing", "original", "default"),
    *("standard", "usual", "old", "before", "off", "0", "a"),
)


def plain_control(levels: Sequence[Any]) -> Any:
    """The one level that calls itself the control: “Control group” or “No email”, but not “Remote control”."""
    named = [level for level in levels if _PLAIN.fullmatch(" ".join(_words(level)))]
    return named[0] if len(named) == 1 else None


def which_control(name: str, levels: Sequence[Any], treated: Any) -> Unsettled:
    """`treated` is the level that the study names so, if any."""
    likely = sorted(levels, key=lambda level: [*(word in _words(level) for word in _LIKELY), True].index(True))
    replies = [
        Reply(value_text(level), {"question": {"control": level, "treated": _other(levels, level, treated)}})
        for level in likely
    ]
    return Unsettled(
        f"“{name}” has the levels {listed(map(value_text, levels))}, and the study does not say which to compare.",
        f"Which level of “{name}” is the control?",
        replies,
    )


def which_treated(name: str, levels: Sequence[Any], control: Any) -> Unsettled:
    return Unsettled(
        f"“{name}” has the levels {listed(map(value_text, levels))}, and the study does not say which is treated.",
        f"Which is to be compared with “{value_text(control)}” first?",
        [Reply(value_text(level), {"question": {"treated": level}}) for level in levels if level != control],
    )


def _other(levels: Sequence[Any], control: Any, treated: Any) -> Any:
    told = sorted(levels, key=lambda level: is_gap(value_text(level)))
    return next(level for level in (treated, *told) if level is not None and level != control)


def _words(level: object) -> list[str]:
    return re.findall(r"[^\W_]+", value_text(level).casefold())
