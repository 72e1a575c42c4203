"""What the analyst knows beforehand: time tiers, and arrows that must or must not be there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import networkx as nx
import numpy as np

from core.base.arrays import Flags
from core.base.refusal import Refusal
from core.base.words import quoted
from core.discover.options import Arrow, DiscoverOptions


@dataclass(frozen=True)
class Knowledge:
    required: tuple[Arrow, ...] = ()
    forbidden: tuple[Arrow, ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    # Pairs of which the first came before the second.
    earlier: tuple[Arrow, ...] = ()

    @property
    def names(self) -> list[str]:
        groups = (*self.required, *self.forbidden, *self.tiers, *self.earlier)
        return list(dict.fromkeys(name for group in groups for name in group))

    def check(self) -> None:
        """Refuses statements that cannot all hold."""
        for cause, effect in (*self.required, *self.forbidden):
            if cause == effect:
                raise Refusal(f"An arrow leads from {quoted(cause)} to itself.", "Remove it.")
        for cause, effect in sorted(set(self.required) & set(self.forbidden)):
            arrow = f"{quoted(cause)} → {quoted(effect)}"
            raise Refusal(f"The arrow {arrow} is both required and forbidden.", "Keep one of the two.")
        placed: set[str] = set()
        for tier in self.tiers:
            for name in sorted(placed.intersection(tier)):
                raise Refusal(f"{quoted(name)} is in two time tiers.", "Keep it in one.")
            placed.update(tier)
        if not nx.is_directed_acyclic_graph(self.precedence):
            raise self._loop()

    def _loop(self) -> Refusal:
        steps = nx.find_cycle(self.precedence)
        for first, second in (step for step in steps if step in self.earlier):
            cause = f"That {quoted(first)} came before {quoted(second)} contradicts the rest of the order."
            return Refusal(cause, "Take back that answer, or change the order.")
        arrows = ", ".join(f"{quoted(a)} → {quoted(b)}" for a, b in steps if (a, b) in self.required)
        if all(step in self.required for step in steps):
            return Refusal(f"The required arrows {arrows} form a loop.", "Remove one of them.")
        return Refusal(
            f"The required {arrows} would lead back to an earlier time tier.", "Change the arrow or the tiers."
        )

    @cached_property
    def precedence(self) -> nx.DiGraph:
        """A path leads from each column to all those that are known to come after it."""
        tiers = [tier for tier in self.tiers if tier]
        in_tiers = (pair for both in pairwise(tiers) for pair in product(*both))
        return nx.DiGraph([*self.required, *self.earlier, *in_tiers])

    @cached_property
    def _before(self) -> frozenset[Arrow]:
        return frozenset((a, b) for a in self.precedence for b in nx.descendants(self.precedence, a))

    @cached_property
    def _ruled_out(self) -> frozenset[Arrow]:
        return frozenset(self.forbidden) | {(b, a) for a, b in self._before}

    def allows(self, cause: str, effect: str) -> bool:
        return (cause, effect) not in self._ruled_out

    def required_among(self, names: Iterable[str]) -> list[Arrow]:
        known = set(names)
        return [arrow for arrow in dict.fromkeys(self.required) if known.issuperset(arrow)]

    def before_among(self, names: Iterable[str]) -> tuple[Arrow, ...]:
        return tuple(sorted(filter(set(names).issuperset, self._before)))

    def before_matrix(self, names: Sequence[str]) -> Flags:
        """[earlier, later]"""
        return _matrix(self._before, names)

    def required_matrix(self, names: Sequence[str]) -> Flags:
        """[cause, effect]"""
        return _matrix(self.required, names)

    def allowed_matrix(self, names: Sequence[str]) -> Flags:
        """[cause, effect]"""
        return ~(_matrix(self._ruled_out, names) | np.eye(len(names), dtype=bool))


def knowledge_in(options: DiscoverOptions) -> Knowledge:
    """Refuses statements that cannot all hold."""
    tiers = (options.background, *options.tiers) if options.background else options.tiers
    knowledge = Knowledge(options.required, options.forbidden, tiers, options.earlier)
    knowledge.check()
    for cause, effect in (*options.required, *options.earlier):
        if effect in options.background and cause not in options.background:
            text = f"{quoted(cause)} cannot come before {quoted(effect)}, which was fixed from the start."
            raise Refusal(text, "Take back one of the two.")
    return knowledge


def _matrix(pairs: Iterable[Arrow], names: Sequence[str]) -> Flags:
    place = {name: i for i, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)), bool)
    for a, b in pairs:
        if a in place and b in place:
            matrix[place[a], place[b]] = True
    return matrix
