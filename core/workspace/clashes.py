"""Two people changing one thing at once. Edits to different things simply both apply."""

from collections.abc import Callable, Mapping
from typing import Any

from core.base.refusal import Refusal
from core.study.history import flattened
from core.study.study import Study


class Clash(Refusal):
    """Its remedy may hold the only copy of what the user typed."""


def written(before: Study, after: Study) -> dict[str, Any]:
    """The keys that an edit changed, with their new values."""
    old, new = (dict(flattened(study.stored())) for study in (before, after))
    return {key: new.get(key) for key in new | old if old.get(key) != new.get(key)}


def refuse_overwriting(
    seen: Study, own: Mapping[str, Any], latest: Study, edited: Study, change: Callable[[Study], Study], by: str
) -> None:
    """Refuses an edit that would wipe out what was changed elsewhere since its author last saw the study.

    That is one that gives a key the same value with or without their change. Adding an arrow to a graph does not.
    `own` is what the same tab has `written`: one may always overwrite that, drawn yet or not.
    """
    mine = dict(flattened(edited.stored()))
    theirs = {key: value for key, value in written(seen, latest).items() if (key, value) not in own.items()}
    contested = [key for key, value in theirs.items() if value != mine.get(key)]
    if not contested:
        return
    try:
        alone = dict(flattened(change(seen).stored()))
    except Refusal:
        return
    for key in contested:
        if alone.get(key) == mine.get(key):
            typed = f" Yours was: {mine[key]}" if isinstance(mine.get(key), str) and key != "graph" else ""
            raise Clash(
                f"{by} changed the key “{key}” just before you, so your change was not saved.",
                f"Look at theirs, and make yours again if you still want it.{typed}",
            )


def refuse_newer_rows(replaced: str | None, latest: Study) -> None:
    """Rows that were asked for a while ago replace only the file that the study had then."""
    if latest.data != replaced:
        raise Clash(
            "The study was given other rows while yours were being fetched, so yours were not used.",
            "Look at them on the Data page, and fetch yours again if you still want them.",
        )
