"""The drivers' coverage, false leads and speed: python -m benchmarks.drivers [--repeats N] [--rows N]."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scorecard import analysis_of, speed
from benchmarks.simulation import analyse
from benchmarks.timing import heading, row
from core.base.work import cores
from core.drivers.result import Driver
from core.study.analysis import Analysis
from core.study.steps.drivers import ranking

BACKGROUND = ["age", "size", "tenure"]
TIERS = [["call", "plan"], ["seats"], ["emails", "badge"]]
PLANS = {"basic": 0.0, "plus": 0.0, "top": 0.4}


def customers(random: np.random.Generator, rows: int, effect: float) -> pd.DataFrame:
    """The background bends both the drivers and the outcome. `effect` scales every true effect."""
    age, size, tenure = random.normal(size=(3, rows))
    call = random.logistic(size=rows) < 0.6 * age + 0.5 * np.tanh(2 * size)
    plan = np.digitize(0.7 * size + random.logistic(size=rows), [0, 1.3])
    seats = call + 0.4 * size**2 + random.normal(size=rows)
    usual = age + 0.5 * size**2 + np.sin(2 * tenure) + random.normal(size=rows)
    caused = 0.3 * call + np.take(list(PLANS.values()), plan) + 0.2 * seats
    return pd.DataFrame(
        {
            **dict(zip(BACKGROUND, (age, size, tenure), strict=True)),
            "call": pd.Categorical(1 * call, ordered=True),
            "plan": pd.Categorical.from_codes(plan, list(PLANS)),
            "seats": seats,
            "emails": 0.5 * seats + np.sin(2 * tenure) + random.normal(size=rows),
            "badge": pd.Categorical(1 * (random.logistic(size=rows) < 0.5 * seats + 0.5 * age - 1), ordered=True),
            "usage": usual + effect * caused,
        }
    )


def truth(driver: Driver) -> float:
    """With `effect` at 1. A call works partly through seats."""
    control: Any = driver.question.control
    treated: Any = driver.question.treated
    if driver.name == "plan":
        return PLANS[treated] - PLANS[control]
    return {"call": 0.5, "seats": 0.2}.get(driver.name, 0.0) * (treated - control)


def accuracy(repeats: int, rows: int) -> None:
    random, options = np.random.default_rng(rows), {"outcome": "usage", "background": BACKGROUND, "tiers": TIERS}
    found = [analysis_of(customers(random, rows, 1), drivers=options).get(ranking) for _ in range(repeats)]
    records = [
        (
            at,
            it.name,
            (it.alone.value - truth(it)) / it.alone.se,
            it.alone.low <= truth(it) <= it.alone.high,
            it.effect.low <= truth(it) <= it.effect.high,
        )
        for at, ranked in enumerate(found)
        for it in ranked.drivers
    ]
    held = pd.DataFrame(records, columns=["repeat", "driver", "error", "alone", "corrected"])
    false = [any(truth(driver) == 0 for driver in ranked.leads) for ranked in found]
    heading(
        f"{repeats} rankings of {rows:,} rows",
        "corrected interval covers",
        "its study’s interval covers",
        "mean error in standard errors",
    )
    for name, own in held.groupby("driver"):
        row(name, f"{own.corrected.mean():.1%}", f"{own.alone.mean():.1%}", f"{own.error.mean():+.2f}")
    row("all five at once", f"{held.groupby('repeat').corrected.all().mean():.1%}", "", "")
    print(f"\nA driver without an effect was called a lead in {np.mean(false):.1%} of them.\n")


def twenty() -> Analysis:
    """Ten numbers, eight yes/no columns and two categories, in four steps, on 100,000 rows."""
    random = np.random.default_rng(0)
    copies = [customers(random, 100_000, 1) for _ in range(4)]
    frame = pd.concat([copy.add_suffix(f" {at}") for at, copy in enumerate(copies)], axis=1)
    frame["usage"] = sum(copy["usage"] for copy in copies)
    for at in (2, 3):
        frame[f"plan {at}"] = frame[f"plan {at}"].cat.codes + random.normal(size=len(frame))
    tiers = [[f"{name} {at}" for tier in TIERS for name in tier] for at in range(4)]
    background = [f"{name} {at}" for name in BACKGROUND for at in (0, 1)]
    return analyse(frame.round(3), cores(), drivers={"outcome": "usage", "background": background, "tiers": tiers})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15, help="rankings for each figure; 0 only times it")
    parser.add_argument("--rows", type=int, default=2000, help="rows in each of them")
    arguments = parser.parse_args()
    if arguments.repeats:
        accuracy(arguments.repeats, arguments.rows)
    speed("20 drivers on 100,000 rows", twenty(), ranking)
