"""What the rest of a study says of its columns, and how that joins what was told to the search itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import networkx as nx

from core.base.notice import Notice
from core.base.words import joined, quoted
from core.discover.knowledge import Knowledge, knowledge_in
from core.discover.options import Arrow, DiscoverOptions


@dataclass(frozen=True)
class Assumptions:
    # Arrows drawn by hand.
    required: tuple[Arrow, ...] = ()
    # Where two pairs contradict each other, the first holds. They may name variables that are no columns.
    earlier: tuple[Arrow, ...] = ()
    forbidden: tuple[Arrow, ...] = ()
    randomised: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())


def binding(options: DiscoverOptions, assumed: Assumptions, names: Sequence[str]) -> tuple[Knowledge, list[Notice]]:
    """All that binds a search of these columns. What the search was told itself overrules the assumptions."""
    told = knowledge_in(options)
    background = list(product(options.background, [name for name in names if name not in options.background]))
    order, overruled = nx.DiGraph([*told.precedence.edges, *background]), []
    whole = nx.DiGraph([*order.edges, *assumed.earlier])
    if not nx.is_directed_acyclic_graph(whole):
        order.add_nodes_from(whole)
        for first, second in assumed.earlier:
            if nx.has_path(order, second, first):
                overruled.append((first, second))
            else:
                order.add_edge(first, second)
    overruled += [arrow for arrow in assumed.required if arrow in told.forbidden]
    required = (*told.required, *(arrow for arrow in assumed.required if arrow not in overruled))
    forbidden = {*assumed.forbidden, *product(names, assumed.randomised)}.difference(required)
    knowledge = replace(
        told,
        required=required,
        forbidden=(*told.forbidden, *sorted(forbidden)),
        earlier=(*told.earlier, *background, *(pair for pair in assumed.earlier if pair not in overruled)),
    )
    return knowledge, _overruled_notices([pair for pair in dict.fromkeys(overruled) if set(pair) <= set(names)])


def _overruled_notices(pairs: Sequence[Arrow]) -> list[Notice]:
    if not pairs:
        return []
    shown = [f"{quoted(a)} → {quoted(b)}" for a, b in pairs[:3]] + [f"{len(pairs) - 3} more"] * (len(pairs) > 3)
    text = (
        f"Your question or graph allows {joined(shown)}, which the order or the arrows given to the search rule out. "
        "The search followed the latter, and the effect follows your question and graph. Correct one of the two."
    )
    return [Notice("overruled", text)]
