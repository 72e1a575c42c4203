"""A tree of a few readable questions. It looks two questions ahead, so a tree of two levels is the best there is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.segments.groups import Condition, questions_of

MOST_QUESTIONS = 130

Path = tuple[Condition, ...]
# What a leaf is worth, from its sums: the weight first on the last axis, then each weighted target.
Worth = Callable[[Floats], Floats]


def squared_mean(sums: Floats) -> Floats:
    """The worth that makes a regression tree."""
    return (sums[..., 1:] ** 2).sum(axis=-1) / np.maximum(sums[..., 0], 1e-12)


@dataclass(frozen=True)
class Questions:
    conditions: list[Condition]
    # A row for each condition: 1 where it holds.
    answers: Floats

    @classmethod
    def about(cls, frame: pd.DataFrame, targets: Floats, weights: Floats) -> "Questions":
        """Those of the columns that, alone, say most about the targets."""
        sums = _sums(targets - weights @ targets / weights.sum(), weights)
        ranked = []
        for name in frame:
            if own := questions_of(frame[name]):
                yes = _answers(own, frame) @ sums
                ranked.append(((squared_mean(yes) + squared_mean(sums.sum(axis=0) - yes)).max(), own))
        kept = [one for _, own in sorted(ranked, key=lambda pair: -pair[0]) for one in own][:MOST_QUESTIONS]
        return cls(kept, _answers(kept, frame))

    def grow(
        self, targets: Floats, weights: Floats, worth: Worth, depth: int, price: float, least: float
    ) -> list[Path]:
        """The leaves. Each split must gain `price`, and each leaf hold the share `least` of the weight."""
        search = _TreeSearch(self, _sums(targets, weights), worth, price, least * weights.sum())
        return [_shortened(path) for path in search.leaves((), weights > 0, depth)]


def members(path: Path, frame: pd.DataFrame) -> Flags:
    return np.all([np.ones(len(frame), bool), *(condition.flags(frame) for condition in path)], axis=0)


@dataclass(frozen=True)
class _TreeSearch:
    questions: Questions
    sums: Floats
    worth: Worth
    price: float
    least: float

    def leaves(self, path: Path, inside: Flags, depth: int) -> Iterator[Path]:
        gains = self._gains(inside, depth) if depth and self.questions.conditions else np.zeros(1)
        best = int(gains.argmax())
        if gains[best] <= 0:
            yield path
            return
        asked, yes = self.questions.conditions[best], self.questions.answers[best] > 0
        yield from self.leaves((*path, asked), inside & yes, depth - 1)
        yield from self.leaves((*path, asked.denied()), inside & ~yes, depth - 1)

    def _gains(self, inside: Flags, depth: int) -> Floats:
        answers, sums = self.questions.answers[:, inside], self.sums[inside]
        whole, yes = sums.sum(axis=0, dtype=float), (answers @ sums).astype(float)
        gains = self._gain(yes, whole)
        if depth > 1:
            both = np.stack([(answers * column) @ answers.T for column in sums.T], axis=-1).astype(float)
            for part, parent in ((both, yes), (yes - both, whole - yes)):
                gains += np.maximum(self._gain(part, parent[:, None]).max(axis=1), 0)
        return gains

    def _gain(self, part: Floats, whole: Floats) -> Floats:
        gain = self.worth(part) + self.worth(whole - part) - self.worth(whole) - self.price
        return np.where(np.minimum(part, whole - part)[..., 0] >= self.least, gain, -np.inf)


def _answers(conditions: list[Condition], frame: pd.DataFrame) -> Floats:
    return np.array([condition.flags(frame) for condition in conditions], np.float32).reshape(-1, len(frame))


def _sums(targets: Floats, weights: Floats) -> Floats:
    return np.column_stack([weights, weights[:, None] * targets]).astype(np.float32)


def _shortened(path: Path) -> Path:
    """Of two bounds on the same side of one column, the later is the tighter."""
    kinds = {(one.column, one.holds) if one.test == "at most" else one: one for one in path}
    return tuple(kinds.values())
