"""How often the `leftover` check alarms, on sound analyses and on those that miss a pattern.

python -m benchmarks.leftover [DRAWS]
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.checks import SOUND, Made, Random, answered
from benchmarks.simulation import coin

ROWS = 2000


def driven(random: Random, cause: Any, method: str = "regression", dose: bool = False, **columns: Any) -> Made:
    """`cause` drives the treatment and the outcome, and the effect is 1."""
    cause = np.asarray(cause, float)
    t = cause + random.normal(size=len(cause)) if dose else coin(random, cause)
    frame = pd.DataFrame(columns).assign(t=t, y=t + 2 * cause + random.normal(size=len(cause)))
    question = {"treatment": "t", "outcome": "y", "confounders": list(columns)}
    return frame, {"question": question, "estimate": {"method": method}}


def dates(random: Random, days: int, unit: str = "D") -> pd.DatetimeIndex:
    return pd.Timestamp("2024-02-01") + pd.to_timedelta(random.integers(days, size=ROWS), unit)


def codes(random: Random, method: str = "regression", count: int = 80, dose: bool = False) -> Made:
    branch = random.integers(count, size=ROWS)
    numbers = random.permutation(9000)[branch] + 1000
    return driven(random, 0.7 * random.normal(size=count)[branch], method, dose, branch=numbers)


def single_days(random: Random, method: str = "regression") -> Made:
    date = dates(random, 150)
    return driven(random, 0.7 * random.normal(size=367)[date.day_of_year], method, date=date)


def month_ends(random: Random, method: str = "regression") -> Made:
    date = dates(random, 3000)
    return driven(random, 1.5 * (date.day > 25) - 0.5, method, date=date)


def evenings(random: Random, method: str = "regression") -> Made:
    moment = dates(random, 500_000, "min")
    return driven(random, 1.5 * (moment.hour > 17) - 0.5, method, moment=moment)


def shaped(random: Random, shape: Callable[..., Any], method: str = "regression", count: int = 8) -> Made:
    columns = random.normal(size=(count, ROWS))
    return driven(random, shape(*columns[:2]), method, **{f"x{at}": column for at, column in enumerate(columns)})


def priced_by_shop(random: Random, method: str = "elasticity") -> Made:
    """Sales rise 1% for each 1% of `t`."""
    shop, x = random.integers(50, size=ROWS), random.normal(size=ROWS)
    pull = random.normal(size=50)[shop]
    t = np.exp(0.1 * pull + 0.05 * x + 0.1 * random.normal(size=ROWS))
    frame = pd.DataFrame({"shop": shop, "x": x, "t": t, "y": random.poisson(30 * t * np.exp(0.3 * pull + 0.2 * x))})
    question = {"treatment": "t", "outcome": "y", "confounders": ["shop", "x"], "elasticity": True}
    return frame, {"question": question, "estimate": {"method": method}}


def curved_instrument(random: Random, bend: float = 1, method: str = "iv") -> Made:
    x, hidden = random.normal(size=(2, ROWS))
    z = coin(random, 1.5 * bend * (np.abs(x) - 0.8) + 0.3 * x)
    t = coin(random, 3 * z + hidden - 1.5)
    frame = pd.DataFrame({"x": x, "z": z, "t": t, "y": t + 3 * np.abs(x) + hidden + random.normal(size=ROWS)})
    question = {"treatment": "t", "outcome": "y", "confounders": ["x"], "instruments": ["z"]}
    return frame, {"question": question, "estimate": {"method": method}}


def one_sided(random: Random, method: str, moves: str) -> Made:
    """A code and a curve that move only the treatment or only the outcome, and so bias nothing."""
    x, branch = random.normal(size=ROWS), random.integers(300, size=ROWS)
    pattern = random.normal(size=300)[branch] + np.abs(x) - 0.8
    t = coin(random, 0.4 * x + pattern * (moves == "t"))
    y = t + 0.5 * x + 2 * pattern * (moves == "y") + random.normal(size=ROWS)
    frame, study = driven(random, x, method, x=x, branch=branch)
    return frame.assign(t=t, y=y), study


def among_many_unlike(random: Random) -> Made:
    """Weighting leaves a curve in age, which matters only to earners, who are nothing like the treated."""
    age, earns = random.uniform(-2, 2, 8000), random.uniform(size=8000) < 0.85
    t = coin(random, 0.5 - age**2 - 7 * earns)
    frame, study = driven(random, age, "ipw", age=age, earns=1 * earns)
    study["question"]["population"] = "treated"
    return frame.assign(t=t, y=t + 3 * earns * age**2 + random.normal(size=8000)), study


def few_rows(random: Random) -> Made:
    columns = random.normal(size=(5, 60)).round(1)
    return driven(random, 0.5 * columns[0], **{f"x{at}": column for at, column in enumerate(columns)})


MISSED: dict[str, Callable[[Random], Made]] = {
    "numbered branches": codes,
    "numbered branches, by weighting": lambda random: codes(random, "ipw"),
    "numbered branches and a dose": lambda random: codes(random, dose=True),
    "numbered people, three rows each": lambda random: codes(random, count=700),
    "single days": single_days,
    "the ends of months": month_ends,
    "evenings": lambda random: evenings(random, "standardisation"),
    "a curve": lambda random: shaped(random, lambda a, b: np.abs(a) - 0.8),
    "a ripple": lambda random: shaped(random, lambda a, b: np.sin(25 * a)),
    "a product": lambda random: shaped(random, lambda a, b: 0.7 * a * b),
    "a price, in numbered shops": priced_by_shop,
    "a curve beside an instrument": curved_instrument,
}
HARMLESS: dict[str, Callable[[Random], Made]] = {
    **{
        f"{method}, a pattern in {moves} alone": lambda random, method=method, moves=moves: one_sided(
            random, method, moves
        )
        for method in ("regression", "ipw", "standardisation", "matching")
        for moves in "ty"
    },
    "60 columns": lambda random: shaped(random, lambda a, b: 0.5 * (a - b), count=60),
    "the treated, among many unlike them": among_many_unlike,
    "60 rows": few_rows,
    "a straight instrument": lambda random: curved_instrument(random, 0),
}


def examined(made: Made) -> dict[str, Any]:
    frame, study = made
    return answered(frame, {**study, "checks": {"run": ["leftover"]}})[0]["leftover"]


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 20
    for title, worlds in {"Missed": MISSED, "Harmless": HARMLESS, "Sound": SOUND}.items():
        for name, make in worlds.items():
            statuses = Counter(examined(make(np.random.default_rng(seed)))["status"] for seed in range(draws))
            print(f"{title}: {name}: {dict(statuses)}", flush=True)
