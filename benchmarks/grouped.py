"""How often the intervals for rows that stand for many cover the truth, and what such a table costs.

`python -m benchmarks.grouped [--repeats N] [--only WORD] [--speed]`
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.outcomes import estimated
from benchmarks.timing import cpu_seconds, heading, row

Random = np.random.Generator
# A table, the keys of its question, and the true effect.
World = tuple[pd.DataFrame, dict[str, Any], float]
ASKED = {"treatment": "t", "outcome": "y", "size": "n"}


def pivot(
    random: Random, people: float = 400, base: float = 0.05, shock: float = 0, shape: tuple[int, int] = (8, 5)
) -> World:
    """The treated are mostly in the bands that convert anyway, and the treatment adds a fifth."""
    band, region, t = np.indices((*shape, 2)).reshape(3, -1)
    uptake = (band + 1) / (shape[0] + 1)
    n = random.poisson(people * np.where(t, uptake, 1 - uptake))
    usual = base * (1 + 5 * uptake + 0.2 * region + 0.5 * (band % 2) * (region % 2))
    y = random.binomial(n, (usual * (1 + 0.2 * t) + random.normal(0, shock, len(t))).clip(0))
    frame = pd.DataFrame({"band": pd.Categorical(band), "region": pd.Categorical(region), "t": t, "n": n, "y": y})
    return frame, {**ASKED, "confounders": ["band", "region"]}, float(np.average(0.2 * usual, weights=n))


def two_rows(random: Random, chance: float = 0.1) -> World:
    frame = pd.DataFrame({"t": [0, 1], "n": [2000, 1000], "y": random.binomial([2000, 1000], [chance, 1.5 * chance])})
    return frame, {**ASKED, "confounders": [], "holds": "cases"}, chance / 2


def stores(random: Random, count: int, shock: float = 0.02, weeks: int = 1, treated: int | None = None) -> World:
    """Whole stores get the treatment, and each has a level of its own."""
    store = np.repeat(np.arange(count), weeks)
    t, n = 1 * (store < (treated or count // 2)), random.lognormal(7, 0.5, count).astype(int)[store]
    y = random.binomial(n, 0.15 + 0.02 * t + random.normal(0, shock, count)[store])
    keys = {**ASKED, "confounders": [], **({"cluster": "store"} if weeks > 1 else {})}
    return pd.DataFrame({"store": store, "t": t, "n": n, "y": y}), keys, 0.02


def stores_by_income(random: Random) -> World:
    frame, keys, truth = stores(random, 40)
    x = random.normal(frame.t - 0.5)
    return frame.assign(x=x, y=frame.y + (0.02 * x * frame.n).round()), {**keys, "confounders": ["x"]}, truth


def revenue(random: Random) -> World:
    frame, keys, _ = pivot(random)
    usual = 1 + frame.band.cat.codes * 0.3 + 0.2 * frame.t
    return frame.assign(y=random.gamma(frame.n * 0.05, usual / 0.05).round(2)), keys, 0.2


def claims(random: Random, rows: int = 3000, banded: bool = False) -> World:
    """One policy a row. The treated stay for longer, and some holders claim far more than others."""
    x = random.integers(-2, 3, rows) / 2 if banded else random.uniform(-1, 1, rows)
    t = 1 * (random.random(rows) < expit(1.5 * x))
    n = random.uniform(0.2, 2, rows) * (1 + t)
    y = random.poisson(n * 0.3 * np.exp(x) * random.gamma(1, 1, rows) * (1 + 0.4 * t))
    truth = 0.12 * float(np.average(np.exp(x), weights=n))
    return pd.DataFrame({"x": x, "t": t, "n": n, "y": y}), {**ASKED, "confounders": ["x"]}, truth


WORLDS: dict[str, Callable[[Random], World]] = {
    "pivot table, 80 cells": pivot,
    "the same with 16 million people": partial(pivot, people=400_000),
    "the same with 240 people": partial(pivot, people=6),
    "the same with 25 events": partial(pivot, base=0.0004),
    "the same with a shock to each cell": partial(pivot, shock=0.03),
    "12 pairs with a shock to each cell": partial(pivot, people=4000, shock=0.03, shape=(12, 1)),
    "revenue in 80 cells": revenue,
    "one row an arm": two_rows,
    "one row an arm, 7 events": partial(two_rows, chance=0.002),
    "6 stores": partial(stores, count=6),
    "6 stores that do not differ": partial(stores, count=6, shock=0),
    "1 store against 9": partial(stores, count=10, treated=1),
    "40 stores": partial(stores, count=40),
    "40 stores, confounded": stores_by_income,
    "12 stores by week, clustered": partial(stores, count=12, weeks=8),
    "3,000 policies in five bands": partial(claims, banded=True),
    "1,000 policies, curved": partial(claims, rows=1000),
}


def coverage(name: str, repeats: int) -> None:
    found = []
    for seed in range(repeats):
        frame, question, truth = WORLDS[name](np.random.default_rng(seed))
        it = estimated(frame, question)
        found.append((it.low <= truth <= it.high, it.effect - truth, it.high - it.low))
    covered, errors, widths = np.array(found).T
    needed = 3.92 * np.sqrt(np.mean(errors**2))
    row(
        name,
        repeats,
        f"{covered.mean():.1%}",
        f"{errors.mean() / errors.std():+.2f}",
        f"{np.median(widths) / needed:.2f}",
    )


def speed() -> None:
    import statsmodels.formula.api as smf
    from statsmodels.api import families

    heading("table", "rows", "CPU seconds", "a plain average", "statsmodels’ GLM")
    random = np.random.default_rng(0)
    worlds = {
        "16,000 people": pivot(random),
        "16 billion people": pivot(random, 4e8),
        "400,000 people": pivot(random, shape=(50, 20), base=0.02),
        "policies": claims(random, 10_000),
    }
    for name, (frame, question, _) in worlds.items():
        plain = {key: value for key, value in question.items() if key != "size"}
        frame = frame[frame.n > 0]
        formula = "y ~ t + " + " + ".join(question["confounders"])

        def glm(frame: pd.DataFrame = frame, formula: str = formula) -> object:
            return smf.glm(formula, frame, family=families.Poisson(), exposure=frame.n).fit()

        runs: list[Callable[[], object]] = [partial(estimated, frame, question), partial(estimated, frame, plain), glm]
        if len(frame) < 100:
            for run in runs:
                run()
        row(name, f"{len(frame):,}", *(f"{cpu_seconds(run):.2f}" for run in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--only", default="")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        return speed()
    heading("world", "draws", "covered", "bias over spread", "width over the width needed")
    for name in WORLDS:
        if options.only in name:
            coverage(name, options.repeats)
    return None


if __name__ == "__main__":
    main()
