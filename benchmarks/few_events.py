"""The default's intervals where a group has few events: python -m benchmarks.few_events [--repeats N] [--only TEXT]."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from benchmarks.simulation import sample_of, table_of
from benchmarks.timing import heading, row
from core.base.arrays import Floats
from core.estimate.effect import estimate_effect
from core.estimate.result import Estimate


@dataclass(frozen=True)
class World:
    # The treatment t, the outcome y, and perhaps a confounder x.
    columns: dict[str, Floats]
    # The true means without and with the treatment.
    control: float
    treated: float
    question: dict[str, Any] = field(default_factory=dict)


def _coin(rng: Generator, chance: Floats | float, rows: int) -> Floats:
    return 1.0 * (rng.random(rows) < chance)


def yes_no(rows: int, share: float, control: float, treated: float) -> Callable[[Generator], World]:
    def make(rng: Generator) -> World:
        t = 1.0 * (np.arange(rows) < share * rows)
        return World({"t": t, "y": _coin(rng, np.where(t, treated, control), rows)}, control, treated)

    return make


def revenue(buyers: float, amounts: float, share: float = 0.015) -> Callable[[Generator], World]:
    """The treatment multiplies the buyers and their amounts by these."""

    def make(rng: Generator) -> World:
        t, usual = _coin(rng, share, 4000), 0.03 * np.exp(3 + 0.7**2 / 2)
        y = _coin(rng, 0.03 * buyers**t, 4000) * amounts**t * rng.lognormal(3, 0.7, 4000)
        return World({"t": t, "y": y}, usual, usual * buyers * amounts)

    return make


def counts(rng: Generator) -> World:
    t = _coin(rng, 0.05, 2000)
    return World({"t": t, "y": 1.0 * rng.poisson(rng.gamma(0.02, 2 - t))}, 0.04, 0.02)


def ratio(rng: Generator) -> World:
    t, visits = _coin(rng, 0.1, 2000), 1 + rng.poisson(4, 2000)
    clicks = rng.binomial(visits, 0.003 - 0.001 * t)
    return World({"t": t, "y": 1.0 * clicks, "visits": 1.0 * visits}, 0.003, 0.002, {"denominator": "visits"})


def duration(rng: Generator) -> World:
    t = _coin(rng, 0.15, 1000)
    event, leaves = rng.exponential(1 / (0.03 - 0.015 * t)), rng.uniform(0, 2.5, 1000)
    columns = {"t": t, "y": np.minimum(event, leaves), "ended": 1.0 * (event < leaves)}
    return World(columns, 1 - np.exp(-0.03), 1 - np.exp(-0.015), {"event": "ended", "horizon": 1})


def clusters(rng: Generator) -> World:
    group = np.repeat(np.arange(60), rng.integers(10, 90, 60))
    t = 1.0 * (group < 12)
    y = _coin(rng, (0.008 - 0.004 * t) * rng.exponential(size=60)[group], len(t))
    return World({"t": t, "y": y, "group": 1.0 * group}, 0.008, 0.004, {"cluster": "group"})


def dose(rng: Generator) -> World:
    t = np.round(rng.lognormal(0, 1.2, 2000))
    return World({"t": t, "y": _coin(rng, 0.004, 2000)}, 0.004, 0.004)


def confounded(slope: float, factor: float) -> Callable[[Generator], World]:
    """With a `slope` below 0, the rows at most risk are seldom treated."""

    def make(rng: Generator) -> World:
        x = rng.uniform(-1, 1, 2000)
        t, usual = _coin(rng, expit(slope * x - 2), 2000), 0.01 * np.sinh(1.5) / 1.5
        return World({"t": t, "x": x, "y": _coin(rng, 0.01 * np.exp(1.5 * x) * factor**t, 2000)}, usual, usual * factor)

    return make


WORLDS = {
    "yes/no, 1.5 events against 13, no effect": yes_no(15_000, 0.1, 0.001, 0.001),
    "yes/no, 0.2 events against 20, no effect": yes_no(4000, 0.01, 0.005, 0.005),
    "yes/no, 2 events against 6": yes_no(2000, 0.5, 0.006, 0.002),
    "yes/no, 8 events against 36": yes_no(4000, 0.1, 0.01, 0.02),
    "yes/no, nearly always yes": yes_no(600, 0.1, 0.95, 0.98),
    "yes/no, 24 rows": yes_no(24, 0.5, 0.3, 0.6),
    "revenue, 2 buyers, no effect": revenue(1, 1),
    "revenue, 4 buyers who spend more": revenue(2, 1.5),
    "revenue, 20 buyers": revenue(0.8, 1, 0.2),
    "counts in bursts": counts,
    "clicks per visit": ratio,
    "duration, 2 events": duration,
    "12 clusters, 2 events": clusters,
    "skewed dose, 8 events, no effect": dose,
    "confounded, the risky treated": confounded(1.2, 0.5),
    "confounded, the risky untreated": confounded(-1.2, 1),
}


def answer(world: World) -> Estimate:
    question = {"treatment": "t", "outcome": "y", "confounders": ["x"] * ("x" in world.columns), **world.question}
    return estimate_effect(sample_of(table_of(pd.DataFrame(world.columns), y="number"), question=question), brief=True)


def scored(make: Callable[[Generator], World], repeats: int) -> list[str]:
    worlds = [make(np.random.default_rng([2, repeat])) for repeat in range(repeats)]
    found = [answer(world) for world in worlds if np.ptp(world.columns["y"])]
    control, treated = worlds[0].control, worlds[0].treated
    value, low, high = np.array([(it.effect, it.low, it.high) for it in found]).T - (treated - control)
    lifts = [lift.low <= treated / control - 1 <= lift.high for it in found if (lift := it.scales.relative)]
    length = np.median(high - low) / (3.92 * np.sqrt(np.mean(value**2)))
    return [f"{np.mean(low > 0):.1%}", f"{np.mean(high < 0):.1%}", f"{length:.2f}", f"{np.mean(lifts):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--only", default="", metavar="TEXT")
    arguments = parser.parse_args()
    heading("data", "too high", "too low", "length over that needed", "relative change covered")
    for name, make in WORLDS.items():
        if arguments.only in name:
            row(name, *scored(make, arguments.repeats))


if __name__ == "__main__":
    main()
