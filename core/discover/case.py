"""What a method is handed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from core.base.arrays import Flags
from core.base.work import Work
from core.discover.columns import Columns
from core.discover.found import Found
from core.discover.knowledge import Knowledge
from core.discover.options import DiscoverOptions
from core.discover.timeline import Timeline


@dataclass(frozen=True)
class SearchCase:
    columns: Columns
    knowledge: Knowledge
    options: DiscoverOptions
    seed: int
    # For each column that experiments set, the table's rows in which they did.
    by_hand: Mapping[str, Flags] = field(default_factory=dict)
    timeline: Timeline | None = None


Search = Callable[[SearchCase, Work], Found]
