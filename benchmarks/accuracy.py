"""The default estimator's error and coverage: python -m benchmarks.accuracy [--repeats N] [--acic FOLDER].

FOLDER holds the ACIC 2016 data: covariates.csv.gz, outcomes.csv.gz (setting, z, y) and settings.csv (setting, satt).
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.simulation import coin, sample_of, table_of
from core.base.arrays import Floats
from core.estimate.effect import find
from core.estimate.inference import Interval

World = tuple[pd.DataFrame, float]


def _frame(x: Floats, t: Floats, y: Floats) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(t=t, y=y)


def straight_lines(rng: Generator, rows: int = 2000) -> World:
    x = rng.normal(size=(rows, 6))
    t = coin(rng, x @ [0.5, 0.4, -0.3, 0, 0, 0])
    return _frame(x, t, t + x @ [1, 0.5, -0.7, 0.5, 0.2, 0] + rng.normal(size=rows)), 1


def only_100_rows(rng: Generator) -> World:
    return straight_lines(rng, 100)


def many_weak_confounders(rng: Generator) -> World:
    x = rng.normal(size=(1000, 50))
    t = coin(rng, 0.12 * x.sum(axis=1))
    return _frame(x, t, t + 0.15 * x.sum(axis=1) + rng.normal(size=1000)), 1


def curves_and_steps(rng: Generator, rows: int = 2000) -> World:
    x = rng.normal(size=(rows, 6))
    shape = np.abs(x[:, 0]) + (x[:, 1] > 0.5) + np.tanh(x[:, 2] * x[:, 3])
    t = coin(rng, 0.8 * shape - 1)
    return _frame(x, t, t * (1 + x[:, 1]) + 1.5 * shape + rng.normal(size=rows)), 1


def rare_treatment(rng: Generator) -> World:
    x = rng.uniform(-1.5, 1.5, (4000, 4))
    t = coin(rng, 0.7 * x[:, 0] - 3.6)
    return _frame(x, t, t + 2 * x[:, 0] + x[:, 1] ** 2 + (1 + t) * rng.normal(size=4000)), 1


def yes_no_outcome(rng: Generator) -> World:
    x = rng.uniform(size=(2000, 4))
    t = coin(rng, 2 * x[:, 0] - 1)
    return _frame(x, t, 1.0 * (rng.random(2000) < 0.02 + 0.3 * x[:, 0] * x[:, 1] + 0.05 * t)), 0.05


def thirty_clusters(rng: Generator) -> World:
    group = np.repeat(np.arange(30), rng.integers(10, 60, 30))
    shared = rng.normal(size=30)
    x = np.column_stack([shared[group], rng.normal(size=(len(group), 3))])
    t = coin(rng, 0.5 * shared)[group]
    y = t + x[:, :2].sum(axis=1) + 0.7 * rng.normal(size=30)[group] + rng.normal(size=len(group))
    return _frame(x, t, y).assign(group=group), 1


def category_of_200_levels(rng: Generator) -> World:
    shop, appeal, x = rng.integers(200, size=4000), rng.normal(size=200), rng.normal(size=(4000, 2))
    t = coin(rng, 0.7 * appeal[shop] + 0.3 * x[:, 0])
    return _frame(x, t, t + appeal[shop] + x[:, 0] + rng.normal(size=4000)).assign(x_shop=[f"s{at}" for at in shop]), 1


def lost_outcomes(rng: Generator) -> World:
    x = rng.normal(size=(2000, 3))
    t = coin(rng, 0.5 * x[:, 0])
    y = t * (1 + x[:, 1]) + x[:, 0] + rng.normal(size=2000)
    return _frame(x, t, np.where(coin(rng, 0.8 * x[:, 1] + t - 1.5), np.nan, y)), 1


def dose(rng: Generator) -> World:
    x = rng.normal(size=(1500, 4))
    shape = np.cos(1.5 * x[:, 0]) + 0.5 * x[:, 1] * x[:, 2]
    t = shape + rng.normal(size=1500)
    return _frame(x, t, t + 2 * shape + x[:, 3] + rng.normal(size=1500)), 1


WORLDS: list[Callable[[Generator], World]] = [
    straight_lines,
    only_100_rows,
    many_weak_confounders,
    curves_and_steps,
    rare_treatment,
    yes_no_outcome,
    thirty_clusters,
    category_of_200_levels,
    lost_outcomes,
    dose,
]


def answer(frame: pd.DataFrame, method: str, **question: Any) -> Interval:
    """The effect of t on y, adjusted for the columns whose names begin with x."""
    question |= {"confounders": list(frame.filter(regex="^x")), "cluster": "group" if "group" in frame else None}
    return find(sample_of(table_of(frame), question={"treatment": "t", "outcome": "y", **question}), method).interval


def scored(answers: list[Interval], truths: Floats, units: Floats | float = 1.0) -> str:
    value, low, high = np.array([(found.value, found.low, found.high) for found in answers]).T
    error = np.sqrt(np.mean(((value - truths) / units) ** 2))
    return f"{error:.4f} | {np.mean((low <= truths) & (truths <= high)):.0%} | {np.mean((high - low) / units):.3f}"


def simulated(world: Callable[[Generator], World], repeats: int) -> str:
    frames, truths = zip(*(world(np.random.default_rng([1, repeat])) for repeat in range(repeats)), strict=True)
    scores = (
        scored([answer(frame, method) for frame in frames], np.array(truths)) for method in ("auto", "regression")
    )
    return f"| {world.__name__.replace('_', ' ')} | {' | '.join(scores)} |"


def acic(folder: Path) -> str:
    covariates = pd.read_csv(folder / "covariates.csv.gz")
    covariates = covariates.apply(lambda it: 1 * (it == it.max()) if it.nunique() == 2 else it)
    truths = pd.read_csv(folder / "settings.csv", index_col="setting").satt.sort_index().to_numpy()
    settings = pd.read_csv(folder / "outcomes.csv.gz").groupby("setting")
    frames = [covariates.assign(t=rows.z.to_numpy(), y=rows.y.to_numpy()) for _, rows in settings]
    units = np.array([frame.y.std() for frame in frames])
    ours = scored([answer(frame, "auto", population="treated") for frame in frames], truths, units)
    return f"| ACIC 2016, in outcome SD | {ours} | {scored([answer(f, 'regression') for f in frames], truths, units)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--only", default="", metavar="PATTERN", help="the worlds whose name matches")
    parser.add_argument("--acic", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    print("| data | auto: error | coverage | length | regression: error | coverage | length |")
    print("| --- " * 7 + "|")
    for world in WORLDS if arguments.repeats else []:
        if re.search(arguments.only, world.__name__):
            print(simulated(world, arguments.repeats), flush=True)
    if arguments.acic:
        print(acic(arguments.acic))


if __name__ == "__main__":
    main()
