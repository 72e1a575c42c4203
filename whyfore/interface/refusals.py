"""Refusals, open questions and warnings, worded for somebody who passes keywords."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from core.base import unsettled
from core.base.refusal import Refusal
from core.study.keywords import keywords_for, reworded
from core.study.study import Study

__all__ = ["Caution", "Refusal", "Unsettled", "in_keywords"]


class Caution(UserWarning):
    """Something that weakens an answer, and that a script which reads only the figures would never see."""


class Unsettled(Refusal):
    """The answer hangs on something that the table cannot tell.

    `replies` has each reading, the likely one first, with the keywords of `analyse` that choose it.
    """

    def __init__(self, cause: str, replies: Mapping[str, dict[str, Any]]) -> None:
        ways = [
            f"\n  For “{label}”, pass {', '.join(f'{key}={value!r}' for key, value in keywords.items())}"
            for label, keywords in list(replies.items())[: unsettled.MOST_SPELT_OUT]
        ]
        more = "\n  The error’s `replies` has the rest." * (len(replies) > len(ways))
        super().__init__(cause, f"Tell `analyse`:{''.join(ways)}{more}")
        self.replies = dict(replies)
        self.args = cause, self.replies


@contextmanager
def in_keywords(study: Study | None = None) -> Iterator[None]:
    """Raises a refusal anew, without the traceback of the steps, which would bury its message."""
    try:
        yield
    except Refusal as refusal:
        if study and isinstance(refusal, unsettled.Unsettled):
            replies = {reply.label: keywords_for(study, study.replied(reply)) for reply in refusal.replies}
            raise Unsettled(refusal.cause, replies) from None
        if isinstance(refusal, Unsettled):
            raise
        raise Refusal(reworded(refusal.cause), reworded(refusal.remedy)) from None
