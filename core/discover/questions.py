"""The “which came first?” that settles most. The rule is ours; `benchmarks/conversation.py` counts its questions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from core.base.arrays import Floats
from core.discover.answers import order_of
from core.discover.classes import deciding_lines, split
from core.discover.experiment import Experiment, best_experiment
from core.discover.found import Found
from core.discover.options import Arrow
from core.discover.order import PartialOrder

# Between two columns an answer is one bit, and a survey's open links hold a dozen or more.
MOST_CHOICES = 5
_STARTS = 30


@dataclass(frozen=True)
class OpenLinks:
    # Links that have no direction to find are not among these.
    lines: tuple[Arrow, ...]
    # Those whose direction can change the question's effect.
    deciding: tuple[Arrow, ...]
    # The columns of which to ask for the earliest. Empty when nothing is left to ask.
    ask: tuple[str, ...]
    # For the links of which the analyst cannot say.
    experiment: Experiment | None


def open_links(found: Found, ends: Sequence[str], unknown: Sequence[Sequence[str]]) -> OpenLinks:
    """`ends` is the treatment and the outcome, if there is a question. `unknown` holds the questions passed over."""
    lines = [line for line in split(found.edges)[1] if not found.has_no_direction(*line)]
    deciding = deciding_lines(found.edges, *ends) if ends and set(ends) <= set(found.columns) else []
    order = order_of(found)
    passed = {frozenset(pair) for group in unknown for pair in combinations(group, 2)}
    askable = [line for line in lines if set(line) not in map(set, unknown)]
    beyond = [line for line in lines if line not in askable]
    return OpenLinks(
        tuple(lines),
        tuple(line for line in deciding if line in lines),
        _best_question(order, askable, _worth(order, lines, deciding), passed),
        best_experiment(order, lines, deciding, [name for line in beyond for name in line]),
    )


def answer_pairs(first: str, asked: Sequence[str]) -> list[Arrow]:
    return [(first, other) for other in asked if other != first]


def _worth(order: PartialOrder, lines: Sequence[Arrow], deciding: Collection[Arrow]) -> Floats:
    """[column, column]. A link that decides the effect outweighs all the others together."""
    worth = np.zeros(order.reach.shape)
    for a, b in lines:
        worth[order.place[a], order.place[b]] = len(lines) if (a, b) in deciding else 1
    return worth + worth.T


def _best_question(
    order: PartialOrder, lines: Sequence[Arrow], worth: Floats, passed: Collection[frozenset[str]]
) -> tuple[str, ...]:
    """Grows each promising link into a set of columns in no known order, for as long as an answer then settles more.

    Two columns of a question that was passed over are asked about only by themselves.
    """
    names, reach = list(order.place), order.reach
    # [column, other]: the worth of the links that join the column, or anything before it, to the other.
    from_before = reach.T @ worth
    apart = ~(reach | reach.T)
    for one, other in (pair for pair in passed if len(pair) == 2 and pair <= order.place.keys()):
        apart[order.place[one], order.place[other]] = apart[order.place[other], order.place[one]] = False

    def settled(group: list[int]) -> float:
        after = reach[group].sum(axis=0)
        return float((from_before[group] * (after > reach[group])).sum() / len(group))

    def grown(group: list[int]) -> list[int]:
        while len(group) < MOST_CHOICES and apart[group[0], group[1]]:
            further = np.flatnonzero(apart[group].all(axis=0) & worth[group].any(axis=0))
            best = max(([*group, int(column)] for column in further), key=settled, default=group)
            if settled(best) <= settled(group):
                break
            group = best
        return group

    starts = sorted(([order.place[a], order.place[b]] for a, b in lines), key=settled, reverse=True)[:_STARTS]
    best: list[int] = max(map(grown, starts), key=settled, default=[])
    return tuple(names[column] for column in sorted(best))
