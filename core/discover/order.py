"""What is known to come before what, with all that follows from it."""

from collections.abc import Iterable, Sequence

import numpy as np

from core.base.arrays import Flags
from core.discover.options import Arrow


class PartialOrder:
    def __init__(self, names: Iterable[str], pairs: Iterable[Arrow] = ()) -> None:
        self.place = {name: at for at, name in enumerate(dict.fromkeys(names))}
        # [earlier, later]. Each column reaches itself.
        self.reach: Flags = np.eye(len(self.place), dtype=bool)
        for pair in pairs:
            self.add(*pair)

    def precedes(self, earlier: str, later: str) -> bool:
        return bool(self.reach[self.place[earlier], self.place[later]])

    def relates(self, one: str, other: str) -> bool:
        return self.precedes(one, other) or self.precedes(other, one)

    def add(self, earlier: str, later: str) -> bool:
        """False, with nothing changed, if it would close a loop."""
        if self.precedes(later, earlier):
            return False
        if not self.precedes(earlier, later):
            self.reach[self.reach[:, self.place[earlier]]] |= self.reach[self.place[later]]
        return True

    def with_pairs(self, pairs: Iterable[Arrow]) -> "PartialOrder":
        order = PartialOrder(self.place)
        order.reach = self.reach.copy()
        for pair in pairs:
            order.add(*pair)
        return order

    def directing(self, lines: Sequence[Arrow]) -> tuple[list[Arrow], list[Arrow]]:
        """The arrows that it makes of these links, and the links that it leaves open."""
        arrows = [way for line in lines for way in (line, line[::-1]) if self.precedes(*way)]
        return arrows, [line for line in lines if not self.relates(*line)]
