"""Coverage of the default on panels as they come: `python -m benchmarks.rollouts [draws] [part of a name]`."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.designs import EFFECT, GROUPS, PANEL, echoing, estimated, long, rollout

# The rows, and the true effect.
World = tuple[pd.DataFrame, float]


def untreated(rng: np.random.Generator, units: int, periods: int) -> np.ndarray:
    return rng.normal(30, 3, (units, 1)) + rng.normal(size=periods).cumsum() + echoing(rng, units, periods)


def scheduled(outcome: np.ndarray, given: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    frame = long(outcome, np.zeros(len(outcome)), 0)
    grids = {"on": given, **columns}
    return frame.assign(**{name: 1.0 * np.broadcast_to(it, outcome.shape).ravel() for name, it in grids.items()})


def orders(seed: int) -> World:
    frame, rng = rollout(seed, 40), np.random.default_rng([seed, 1])
    frame = frame.loc[frame.index.repeat(rng.poisson(6, len(frame)))].reset_index(drop=True)
    return frame.assign(y=frame["y"] + rng.normal(0, 3, len(frame))), EFFECT


def campaign(seed: int, payback: float = -1) -> World:
    """It runs for five periods in 12 of 40 units, and is partly paid back in the next three."""
    given, effects = np.zeros((2, 40, 18))
    given[:12, 6:11], effects[:12, 6:11], effects[:12, 11:14] = 1, EFFECT, payback
    return scheduled(untreated(np.random.default_rng(seed), 40, 18) + effects, given), EFFECT


def promotions(seed: int, units: int = 40, treated: int = 40, lingers: float = 0) -> World:
    """On and off from the first period. Those who have it most gain most, and a share may linger for one period."""
    rng = np.random.default_rng(seed)
    given = (rng.uniform(size=(units, 30)) < rng.uniform(0.1, 0.5, (units, 1))) & (np.arange(units) < treated)[:, None]
    given[:treated:2, 0] = True
    effects = 1 + 4 * given.mean(axis=1, keepdims=True) + 0 * given
    after = np.pad(given, ((0, 0), (1, 0)))[:, :-1] & ~given
    outcome = untreated(rng, units, 30) + effects * (given + lingers * after)
    return scheduled(outcome, given), effects[given].mean()


def tax(seed: int, inflation: float = 0.05, units: int = 50) -> World:
    """Its real value wears away, and now and then it is raised. It bites hardest where it is raised most."""
    rng = np.random.default_rng(seed)
    rises = rng.exponential(size=(units, 12)) * (rng.uniform(size=(units, 12)) < 0.15) * (np.arange(12) > 0)
    given = rng.uniform(1, 3, (units, 1)) + rises.cumsum(axis=1)
    slopes = -0.5 - 0.2 * rises.sum(axis=1, keepdims=True)
    outcome = untreated(rng, units, 12) + slopes * given
    return scheduled(outcome, given - inflation * np.arange(12)), float((slopes * rises).sum() / rises.sum())


def discounts(seed: int) -> World:
    """Each treated unit has a depth of its own, and the effect grows."""
    rng = np.random.default_rng(seed)
    since = np.arange(12) - np.where(np.arange(60) % 2, 12, rng.integers(3, 10, 60))[:, None]
    given = (since >= 0) * rng.uniform(0.5, 2, (60, 1))
    effects = given * (1 + 0.3 * since)
    return scheduled(untreated(rng, 60, 12) + effects, given), effects.sum() / given.sum()


def growing_stores(seed: int, comes_and_goes: bool = False) -> World:
    """All grow by 2% a period, and the treatment adds 4%. The large are likelier to get it."""
    rng = np.random.default_rng(seed)
    sizes, period = np.sort(rng.lognormal(5, 0.7, 60))[:, None], np.arange(20)
    chances = np.linspace(0.1, 0.8, 60)[:, None]
    if comes_and_goes:
        given = rng.uniform(size=(60, 20)) < chances * np.linspace(0.3, 1, 20)
    else:
        given = (rng.uniform(size=(60, 1)) < chances) & (period >= rng.integers(8, 16, (60, 1)))
    outcome = sizes * np.exp(0.02 * period + 0.05 * echoing(rng, 60, 20))
    return scheduled(outcome * (1 + 0.04 * given), given), 0.04 * outcome[given].mean()


def regions(seed: int, starts: tuple[int, ...] = (10,), shocks: float = 1) -> World:
    """Whole regions get it, of 20 with 8 stores each."""
    rng, region = np.random.default_rng(seed), np.repeat(np.arange(20), 8)
    given = np.arange(16) >= np.append(starts, np.full(20 - len(starts), 16))[region, None]
    outcome = untreated(rng, 160, 16) + shocks * echoing(rng, 20, 16)[region] + EFFECT * given
    return scheduled(outcome, given, region=region[:, None]), EFFECT


def two_regions(seed: int, before: int = 12, stores: int = 30, shocks: float = 1, memory: float = 0.6) -> World:
    """One of them gets it, for four periods. No column names them."""
    rng, region = np.random.default_rng(seed), np.repeat([0, 1], stores)
    outcome = untreated(rng, 2 * stores, before + 4) + shocks * echoing(rng, 2, before + 4, memory)[region]
    return long(outcome, before + 4 * region), EFFECT


def three_starts(seed: int) -> World:
    return long(untreated(np.random.default_rng(seed), 30, 20), [8, 11, 14] + [20] * 27), EFFECT


def group_years(seed: int, memory: float = 0) -> World:
    """Two groups of 100 rows a year, each with good and bad years of its own."""
    rng = np.random.default_rng(seed)
    near, year = np.indices((2, 14)).reshape(2, -1).repeat(100, axis=1)
    outcome = 0.5 * echoing(rng, 2, 14, memory)[near, year] + near + EFFECT * near * (year >= 10)
    return pd.DataFrame({"near": 1.0 * near, "year": 2012.0 + year, "y": rng.normal(outcome, 2)}), EFFECT


WORLDS: list[tuple[str, Callable[[int], World], dict[str, Any]]] = [
    ("about six orders in each unit and period", orders, PANEL),
    ("a campaign that is partly paid back", campaign, PANEL),
    ("promotions on and off in all 40 units", promotions, PANEL),
    ("the same, half of which lingers for a period", partial(promotions, lingers=0.5), PANEL),
    ("promotions in 3 of 20 units", partial(promotions, units=20, treated=3), PANEL),
    ("a tax that bites hardest where it rises most", tax, PANEL),
    ("discounts of different depths, whose effect grows", discounts, PANEL),
    ("growing stores, the largest first", growing_stores, PANEL),
    ("growing stores, on and off", partial(growing_stores, comes_and_goes=True), PANEL),
    ("one whole region of 20", regions, PANEL),
    ("three regions, one after another", partial(regions, starts=(6, 9, 12)), PANEL),
    ("one region of two, with 30 stores each", two_regions, PANEL),
    ("the same, with four earlier periods", partial(two_regions, before=4), PANEL),
    ("three units of 30, one after another", three_starts, PANEL),
    ("two groups with their own years", group_years, GROUPS),
    ("the same, with an autocorrelation of 0.5", partial(group_years, memory=0.5), GROUPS),
]


def main(draws: int = 100, only: str = "") -> None:
    print("| data | usual method | 95% interval covers | mean error | width over that needed |\n" + "| --- " * 5 + "|")
    for name, world, question in (it for it in WORLDS if only in it[0]):
        found = [(estimated(frame, question, "auto"), truth) for frame, truth in map(world, range(draws))]
        covers = np.mean([it.low <= truth <= it.high for it, truth in found])
        errors = np.array([it.effect - truth for it, truth in found])
        width = np.median([it.high - it.low for it, _ in found]) / (3.92 * np.sqrt(np.mean(errors**2)))
        method = Counter(it.method for it, _ in found).most_common(1)[0][0]
        print(f"| {name} | `{method}` | {covers:.1%} | {errors.mean():+.2f} | {width:.2f} |", flush=True)
    if not only:
        _race()


def _race() -> None:
    from diff_diff import CallawaySantAnna

    frame = rollout(0, 20_000, 24)
    frame["first"] = frame["period"].where(frame["on"] == 1).groupby(frame["unit"]).transform("min").fillna(0)
    jobs: dict[str, Callable[[], object]] = {
        "Whyfore": lambda: estimated(frame.drop(columns="first"), PANEL, "auto"),
        "diff-diff": lambda: CallawaySantAnna().fit(frame, "y", "unit", "period", "first"),
    }
    for name, job in jobs.items():
        start = time.process_time()
        job()
        print(f"{name}, 20,000 units by 24 periods: {time.process_time() - start:.2f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, *sys.argv[2:3])
