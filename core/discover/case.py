"""What a method is handed."""

from collections.abc import Callable
from dataclasses import dataclass

from core.base.work import Work
from core.discover.columns import Columns
from core.discover.found import Found
from core.discover.knowledge import Knowledge
from core.discover.options import DiscoverOptions


@dataclass(frozen=True)
class SearchCase:
    columns: Columns
    knowledge: Knowledge
    options: DiscoverOptions
    seed: int


Search = Callable[[SearchCase, Work], Found]
