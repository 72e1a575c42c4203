"""The answers tried in a study. An answer picked from many is weaker than it looks, so the report counts them."""

import hashlib
import math
import time
from collections.abc import Iterator
from typing import Any, Literal

from pydantic_core import to_json

from core.base.options import Options
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.question.question import Question
from core.study.study import Study

# The parts of a study that can change its answer.
_DECIDING = ("data", "reading", "columns", "prepare", "question", "identify", "estimate", "text", "seed")


class Tried(Options):
    format: Literal[1] = 1
    when: float
    # As it was stored, so that an old entry never depends on today's keys.
    study: dict[str, Any]
    headline: str
    method: str
    rows: int
    adjusted: tuple[str, ...]
    # What the figures are multiplied by for display, and their unit then.
    factor: float
    unit: str
    effect: float
    # None where the interval is unbounded.
    low: float | None
    high: float | None

    @property
    def key(self) -> str:
        """Alike for the same figures on the same question, so that moving a node or upgrading adds no entry."""
        asked = self.study.get("question", {})
        figures = [None if figure is None else f"{figure:.9g}" for figure in (self.effect, self.low, self.high)]
        return hashlib.sha256(to_json([asked.get("treatment"), asked.get("outcome"), figures])).hexdigest()[:32]

    @property
    def measured(self) -> str:
        """What the effect is on. One outcome column can make an average, a ratio or a duration."""
        return Question.model_construct(**{"outcome": "", **self.study.get("question", {})}).measured

    def shares_axis(self, other: "Tried") -> bool:
        # Only an elasticity is in percent without being multiplied.
        return len({(it.measured, it.factor, it.unit == "%") for it in (self, other)}) == 1

    @property
    def interval(self) -> Interval:
        low, high = -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high
        return Interval(self.effect, math.nan, low, high)


def tried(study: Study, estimate: Estimate, headline: str, factor: float, unit: str) -> Tried:
    low, high = (end if math.isfinite(end) else None for end in (estimate.low, estimate.high))
    return Tried(
        when=time.time(),
        study=study.stored(),
        headline=headline,
        method=estimate.title,
        rows=len(estimate.rows),
        adjusted=estimate.adjusted,
        factor=factor,
        unit=unit,
        effect=estimate.effect,
        low=low,
        high=high,
    )


def differences(first: Tried, second: Tried) -> list[tuple[str, Any, Any]]:
    """Each key of the study file on which they differ, with both values."""
    one, other = (dict(flattened({key: it.study.get(key) for key in _DECIDING})) for it in (first, second))
    one["adjusted for"], other["adjusted for"] = list(first.adjusted), list(second.adjusted)
    return [(key, one.get(key), other.get(key)) for key in one | other if one.get(key) != other.get(key)]


def flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
