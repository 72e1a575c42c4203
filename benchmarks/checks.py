"""The checks' speed beside DoWhy's refuters, and how often they raise an alarm: `python -m benchmarks.checks`.

`--large` adds 100,000 rows to the race. `--alarms N` runs every check on N data sets of each kind instead.
"""

import argparse
import logging
import time
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.simulation import analyse, coin
from benchmarks.timing import row
from core.base.work import cores
from core.study.replay import as_object, replay

Random = np.random.Generator
Made = tuple[pd.DataFrame, dict[str, Any]]

COLUMNS = [f"x{position}" for position in range(10)]
DOWHY_METHODS = {"regression": "backdoor.linear_regression", "ipw": "backdoor.propensity_score_weighting"}
REFUTERS = {
    "placebo_treatment_refuter": {"placebo_type": "permute"},
    "random_common_cause": {},
    "data_subset_refuter": {},
}
ARROWS = (
    *("age -> income", "region -> income", "income -> t", "region -> t", "age -> member", "member -> t"),
    *("income -> y", "age -> y", "t -> y", "t -> calls", "y -> calls", "income -> before"),
)


def shop(random: Random, rows: int = 1500, **how: Any) -> pd.DataFrame:
    """Skewed numbers, a category, a flag and a count. The effect is 1. `how` switches on each complication."""
    age, region, hidden = random.uniform(-2, 2, rows), random.integers(0, 4, rows), random.normal(size=rows)
    store = np.arange(rows) % 60
    income = 0.5 * age + 0.4 * (region == 1) + random.gamma(4, 0.5, rows) - 2
    member = coin(random, age)
    bend = np.abs(income) - 1 if how.get("curved") else 0
    push = how.get("selection", 0.6) * income + 1.5 * bend + 0.7 * (region == 2) + 0.6 * member - 0.5
    push += how.get("hidden", 0) * hidden
    t = push + random.normal(size=rows) if how.get("dose") else coin(random, push)
    shared = np.zeros(rows)
    if how.get("clustered"):
        t, shared = coin(random, np.zeros(60))[store], random.normal(size=60)[store]
    y = t + income + 0.5 * age + bend * (2 + 0.5 * age) + how.get("hidden", 0) * hidden + shared
    y = coin(random, y - 1) if how.get("binary") else y + random.standard_t(5, rows)
    frame = pd.DataFrame({"age": age, "income": income, "member": member, "store": store, "t": t, "y": y})
    return frame.assign(
        region=np.array(["north", "south", "east", "west"])[region],
        calls=random.poisson(np.exp(np.tanh(0.5 * t + 0.4 * y))),
        before=income + how.get("hidden", 0) * hidden + random.normal(size=rows),
    )


def drawn(frame: pd.DataFrame, method: str = "auto", without: tuple[str, ...] = (), **question: Any) -> Made:
    return frame, {
        "graph": f"dag {{ {'; '.join(arrow for arrow in ARROWS if arrow not in without)} }}",
        "question": {"treatment": "t", "outcome": "y", **question},
        "estimate": {"method": method},
        "checks": {"negative_outcome": "before"},
    }


def instrumented(random: Random, strength: float = 1.0, leak: float = 0.0, rows: int = 1500) -> Made:
    x, hidden, z1, z2 = random.normal(size=(4, rows))
    t = strength * (z1 + z2) + x + hidden + random.normal(size=rows)
    frame = pd.DataFrame(
        {"x": x, "z1": z1, "z2": z2, "t": t, "y": t + x + hidden + leak * z2 + random.normal(size=rows)}
    )
    question = {"treatment": "t", "outcome": "y", "confounders": ["x"], "instruments": ["z1", "z2"]}
    return frame, {"question": question, "checks": {}}


def through_a_door(random: Random, rows: int = 1500) -> Made:
    hidden = random.normal(size=rows)
    t = coin(random, hidden)
    m = t + random.normal(size=rows)
    study = {"graph": "dag { t -> m -> y  t <-> y }", "question": {"treatment": "t", "outcome": "y"}, "checks": {}}
    return pd.DataFrame({"t": t, "m": m, "y": m + hidden + random.normal(size=rows)}), study


_UNCAUSED = ("income -> t", "region -> t", "member -> t")
SOUND: dict[str, Callable[[Random], Made]] = {
    "curves and interactions": lambda random: drawn(shop(random, curved=True)),
    "yes/no outcome": lambda random: drawn(shop(random, binary=True)),
    "dose": lambda random: drawn(shop(random, dose=True)),
    "200 rows": lambda random: drawn(shop(random, 200)),
    "regression": lambda random: drawn(shop(random), "regression"),
    "weighting, on the treated": lambda random: drawn(shop(random), "ipw", population="treated"),
    "stores randomised": lambda random: drawn(shop(random, clustered=True), "difference", _UNCAUSED, cluster="store"),
    "two instruments": instrumented,
    "front door": through_a_door,
}
# By the check that should fail.
BROKEN: dict[tuple[str, str], Callable[[Random], Made]] = {
    ("graph", "a confounder left out"): lambda random: drawn(shop(random), without=("income -> t", "income -> y")),
    ("graph", "a category's arrow left out"): lambda random: drawn(shop(random).eval("y = y + (region == 'east')")),
    ("balance", "falsely called random"): lambda random: drawn(shop(random), "difference", _UNCAUSED),
    ("overlap", "no comparable rows"): lambda random: drawn(shop(random, selection=6)),
    ("agreement", "a line fitted to curves"): lambda random: drawn(shop(random, curved=True), "regression"),
    ("rehearsal", "a line fitted to curves"): lambda random: drawn(shop(random, curved=True), "regression"),
    ("negative_outcome", "a hidden cause"): lambda random: drawn(shop(random, hidden=0.7)),
    ("instrument", "weak instruments"): lambda random: instrumented(random, strength=0.04),
    ("agreement", "a leaking instrument"): lambda random: instrumented(random, leak=0.5),
}


def answered(frame: pd.DataFrame, study: dict[str, Any]) -> tuple[dict[str, Any], float]:
    """The checks' output, and the seconds from the file to it."""
    analysis, start = analyse(frame, cores(), **study), time.perf_counter()
    return as_object(replay(analysis))["checks"], time.perf_counter() - start


def alarms(repeats: int) -> None:
    def failed(made: Made, *only: str) -> list[str]:
        frame, study = made
        checks = answered(frame, {**study, "checks": {**study["checks"], "run": only or None}})[0]
        return [name for name, check in checks.items() if check["status"] == "fail"]

    random = np.random.default_rng(1)
    print(f"| analysis | failed, of {repeats} | by |\n| --- | --- | --- |")
    for title, make in SOUND.items():
        runs = [failed(make(random)) for _ in range(repeats)]
        culprits = Counter(name for names in runs for name in names)
        print(f"| sound: {title} | {sum(map(bool, runs))} | {', '.join(culprits)} |", flush=True)
    for (check, title), make in BROKEN.items():
        row(f"broken: {title}", sum(len(failed(make(random), check)) for _ in range(repeats)), check)


def customers(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, len(COLUMNS)))
    t = coin(random, 0.4 * x[:, :3].sum(axis=1))
    y = t + np.sin(x[:, 0]) + x[:, 1:6].sum(axis=1) + random.normal(size=rows)
    return pd.DataFrame(x, columns=COLUMNS).assign(t=t, y=y).round(4)


def by_dowhy(frame: pd.DataFrame, method: str) -> float:
    from dowhy import CausalModel

    start = time.perf_counter()
    graph = nx.DiGraph([("t", "y"), *((name, child) for name in COLUMNS for child in "ty")])
    model = CausalModel(frame.astype({"t": bool}), "t", "y", graph=graph)
    estimand = model.identify_effect()
    estimate = model.estimate_effect(estimand, method_name=DOWHY_METHODS[method])
    for name, options in REFUTERS.items():
        model.refute_estimate(estimand, estimate, method_name=name, num_simulations=100, **options)
    return time.perf_counter() - start


def race(sizes: list[int]) -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    question = {"treatment": "t", "outcome": "y", "confounders": COLUMNS}
    print("| job | rows | Whyfore (s) | DoWhy (s) | times faster |\n| --- | --- | --- | --- | --- |")
    for rows in sizes:
        for method in DOWHY_METHODS:
            study = {"question": question, "estimate": {"method": method}}
            study["checks"] = {"run": ["placebo", "random_cause", "subset"]}
            ours = float(np.median([answered(customers(rows), study)[1] for _ in range(5)]))
            theirs = by_dowhy(customers(rows), method)
            row(f"{method} and 300 refits", f"{rows:,}", f"{ours:.3f}", f"{theirs:.1f}", f"{theirs / ours:.0f}")
    seconds = answered(customers(5000), {"question": question, "checks": {}})[1]
    print(f"| auto and every check | 5,000 | {seconds:.1f} | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--alarms", type=int, metavar="N")
    asked = parser.parse_args()
    if asked.alarms:
        alarms(asked.alarms)
    else:
        race([5_000, 100_000] if asked.large else [5_000])
