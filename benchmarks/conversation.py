"""How many answers to “which came first?” settle a survey's links.

`python -m benchmarks.conversation FILE.csv ...`
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.simulation import analyse
from core.discover.answers import answered, order_of
from core.discover.found import Found
from core.discover.options import Arrow
from core.discover.proposal import TimeOrder, proposed
from core.discover.questions import OpenLinks, answer_pairs, open_links
from core.study.steps.data import profile
from core.study.steps.discover import found_in

ORDERS = 20
Asker = Callable[[OpenLinks], Sequence[str]]


def answers_needed(found: Found, rng: np.random.Generator, ask: Asker = lambda left: left.ask) -> int:
    """For an analyst who knows one order, drawn at random from those that agree with what is settled."""
    order, names = order_of(found), list(found.columns)
    for a, b in (rng.permutation(names)[:2] for _ in range(20 * len(names) ** 2)):
        order.add(a, b)
    earlier: list[Arrow] = []
    count = 0
    while (left := open_links(answered(found, earlier), (), ())).lines:
        asked = ask(left)
        earlier += answer_pairs(max(asked, key=lambda name: order.reach[order.place[name]].sum()), asked)
        count += 1
    return count


def measure(name: str, frame: pd.DataFrame) -> None:
    described = analyse(frame).get(profile)
    for label, order in (("no order", TimeOrder()), ("proposal", proposed(described.columns, (), None))):
        found = found_in(analyse(frame, discover={"resamples": 0, **vars(order)}))
        began = process_time()
        ours = [answers_needed(found, np.random.default_rng(seed)) for seed in range(ORDERS)]
        each = (process_time() - began) / max(sum(ours), 1)
        singly = [
            answers_needed(found, np.random.default_rng(seed), lambda left: left.lines[0]) for seed in range(ORDERS)
        ]
        print(
            f"{name:14} {len(found.columns)} columns, {label}: {len(open_links(found, (), ()).lines)} of "
            f"{len(found.edges)} links open, {fmean(ours):.1f} answers (at most {max(ours)}; "
            f"{1000 * each:.0f} ms each), link by link {fmean(singly):.1f}"
        )


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        measure(file.name.partition(".")[0], pd.read_csv(file))
