"""The one way to say no."""

import errno
import logging
from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(Exception):
    """Input that cannot be used. Cause and remedy are whole sentences of plain text."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class Unavailable(Refusal):
    """Something that Whyfore relies on has failed, which says nothing about the input. So a retry may help."""


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """A remedy for an unknown name: the nearest known one, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean “{by_folded[nearest[0]]}”?" if nearest else otherwise


def as_refusal(error: Exception) -> Refusal:
    """What the user reads of any failure. One that is the product's own mistake is also logged, with its traceback."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Unavailable("The disk is full.", "Everything saved earlier is safe. Free some space and try again.")
    if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EACCES):
        logging.error("%s: %s", error.strerror, error.filename)
        return Unavailable(
            f"Whyfore may not use one of its files: {error.strerror}.", "The log names it. Correct its rights."
        )
    logging.error("Whyfore failed", exc_info=error)
    return Unavailable(
        f"Whyfore ran into a fault of its own ({type(error).__name__}: {error!s:.200}).",
        "The study is unharmed. Please report this, with the details from the log.",
    )
