"""Coverage and speed of the designs, on simulated data with autocorrelated errors: `python -m benchmarks.designs`."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.work import Work
from core.data.kinds import typed
from core.data.table import Table
from core.designs.arrange import arrange
from core.designs.effect import estimate_of, find
from core.estimate.result import Estimate
from core.question.question import Question

EFFECT = 2.0
PANEL = {"treatment": "on", "outcome": "y", "unit": "unit", "time": "period"}
SERIES = {"treatment": "on", "outcome": "y", "time": "period"}
GROUPS = {"treatment": "near", "outcome": "y", "time": "year", "start": 2022}
CUTOFF = {"treatment": "on", "outcome": "y", "running": "score", "cutoff": 0}
LIFETIME = {**CUTOFF, "event": "ended", "horizon": 1}
PER = {"denominator": "visits"}


def echoing(rng: np.random.Generator, units: int, periods: int, memory: float = 0.6) -> Floats:
    noise = rng.normal(size=(units, periods))
    for period in range(1, periods):
        noise[:, period] = memory * noise[:, period - 1] + np.sqrt(1 - memory**2) * noise[:, period]
    return noise


def long(outcome: Floats, starts: Any, effect: Any = EFFECT) -> pd.DataFrame:
    unit, period = np.indices(outcome.shape)
    on = period >= np.asarray(starts)[:, None]
    columns = {"unit": unit, "period": period, "on": on, "y": outcome + effect * on}
    return pd.DataFrame({name: 1.0 * values.ravel() for name, values in columns.items()})


def rollout(seed: int, units: int = 60, periods: int = 12) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    starts = np.where(np.arange(units) % 2, periods, rng.integers(periods // 3, periods - 1, units))
    return long(rng.normal(size=(units, 1)) + rng.normal(size=periods).cumsum() + echoing(rng, units, periods), starts)


def cities(seed: int, units: int = 40, treated: int = 4, periods: int = 30, smallest: bool = False) -> pd.DataFrame:
    """Figures per head, which are noisier in small cities. Each city feels a common swing in its own measure."""
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(0, 1, units)
    sizes = np.sort(sizes) if smallest else sizes
    swing = rng.normal(1, 0.3, (units, 1)) * echoing(rng, 1, periods)
    outcome = rng.normal(20, 1, (units, 1)) + swing + echoing(rng, units, periods) / np.sqrt(sizes)[:, None]
    return long(outcome, np.where(np.arange(units) < treated, periods * 4 // 5, periods))


def one_series(seed: int, periods: int = 72) -> pd.DataFrame:
    rng, month = np.random.default_rng(seed), np.arange(periods)
    return long(0.05 * month + 2 * np.sin(month * np.pi / 6) + echoing(rng, 1, periods), [periods * 2 // 3])


def daily(seed: int, first: str, start: str, last: str, more: Callable[[Any], Any] = lambda days: 0) -> pd.DataFrame:
    """Busier at weekends, and by `more` of the dates."""
    days = pd.date_range(first, last)
    noise, on = np.random.default_rng(seed).normal(0, 2, len(days)), 1.0 * (days >= start)
    return pd.DataFrame(
        {"period": days, "on": on, "y": 100 + 8 * (days.day_of_week > 4) + more(days) + noise + EFFECT * on}
    )


def wandering(seed: int, before: int = 200, after: int = 28) -> pd.DataFrame:
    steps = np.random.default_rng([seed, 1]).normal(0, 0.7, before + after)
    days = pd.date_range("2024-02-01", periods=before + after).strftime("%F")
    return daily(seed, days[0], days[before], days[-1], lambda _: steps.cumsum())


def two_groups(seed: int, rows: int = 600, periods: tuple[int, ...] = (2019, 2020, 2021, 2022, 2023)) -> pd.DataFrame:
    """Different houses are sold each year. Those near a new plant are smaller, and their prices more spread out."""
    rng = np.random.default_rng(seed)
    street, year = rng.integers(0, 100, rows), rng.choice(periods, rows)
    near = 1.0 * (street < 30)
    size = rng.normal(-near, 1)
    y = 3 * size - 4 * near + np.sin(year) + EFFECT * near * (year >= 2022) + rng.normal(0, 1 + near)
    return pd.DataFrame({"street": 1.0 * street, "year": 1.0 * year, "near": near, "size": size, "y": y})


def scores(seed: int, rows: int = 2000, fuzzy: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    score, keen = rng.uniform(-1, 1, rows), rng.normal(size=rows)
    on = keen + 2 * (score >= 0) > 1 if fuzzy else score >= 0
    noise = keen + echoing(rng, 1, rows)[0] if rows < 10**5 else keen
    return pd.DataFrame({"score": score, "on": 1.0 * on, "y": np.sin(3 * score) + score**2 + EFFECT * on + noise})


def per_visit(world: Callable[[int], pd.DataFrame], seed: int) -> pd.DataFrame:
    """The world's outcome is the rate. Units differ widely in size, and the rates of small ones are noisier."""
    frame, rng = world(seed), np.random.default_rng([seed, 1])
    sizes = rng.lognormal(3, 1, len(frame))[frame.get("unit", frame.index).astype(int)]
    visits = 1.0 + rng.poisson(sizes)
    return frame.assign(visits=visits, y=visits * frame["y"] + rng.normal(0, 3 * np.sqrt(visits)))


def lifetimes(seed: int, rows: int = 2000) -> pd.DataFrame:
    """The risk by time 1 jumps from 30% to 50%, and the treated are lost sooner."""
    rng = np.random.default_rng(seed)
    score = rng.uniform(-1, 1, rows)
    on = score >= 0
    time = rng.exponential(-1 / np.log(0.7 - 0.2 * on - 0.1 * score))
    lost = rng.exponential(np.where(on, 0.8, 4))
    return pd.DataFrame({"score": score, "on": 1.0 * on, "y": np.minimum(time, lost), "ended": 1.0 * (time < lost)})


def estimated(frame: pd.DataFrame, question: dict[str, Any], method: str) -> Estimate:
    columns = {str(name): typed(column.to_numpy()) for name, column in frame.items()}
    kinds = {name: kind for name, (_, kind) in columns.items()}
    table = Table(pd.DataFrame({name: values for name, (values, _) in columns.items()}), kinds)
    layout = arrange(table, Question.of(question))
    return estimate_of(layout, method, find(layout, method, Work()))


_BLENDS = ("did", "synthetic_control", "synthetic_did")
_OF_SERIES = ("forecast", "interrupted_series")
WORLDS: list[tuple[str, Callable[[int], pd.DataFrame], dict[str, Any], tuple[str, ...]]] = [
    ("staggered rollout in 30 of 60 units", rollout, PANEL, ("did", "twfe")),
    ("launch in 4 of 40 unequal cities", cities, PANEL, _BLENDS),
    ("launch in the 4 smallest of them", partial(cities, smallest=True), PANEL, _BLENDS),
    ("launch in 1 of 20", partial(cities, units=20, treated=1), PANEL, _BLENDS),
    ("one series of 72 months", one_series, SERIES, _OF_SERIES),
    ("228 days of a level that wanders", wandering, SERIES, _OF_SERIES),
    ("two groups, 600 rows in 5 years", two_groups, {**GROUPS, "confounders": ["size"]}, ("two_groups",)),
    ("sharp cutoff, 2,000 rows", scores, CUTOFF, ("rd",)),
    ("fuzzy cutoff, 2,000 rows", partial(scores, fuzzy=True), CUTOFF, ("rd",)),
    ("the rollout, per visit", partial(per_visit, rollout), PANEL | PER, ("did",)),
    ("the 4 cities, per visit", partial(per_visit, cities), PANEL | PER, ("did", "synthetic_did")),
    ("the series, per visit", partial(per_visit, one_series), SERIES | PER, _OF_SERIES),
    ("the two groups, per visit", partial(per_visit, two_groups), GROUPS | PER, ("two_groups",)),
    ("the sharp cutoff, per visit", partial(per_visit, scores), CUTOFF | PER, ("rd",)),
    ("a risk that jumps by 0.2, 2,000 rows", lifetimes, LIFETIME, ("rd",)),
]


def main(draws: int = 200) -> None:
    print("| data | method | 95% interval covers | mean error | median width |\n| --- | --- | --- | --- | --- |")
    for name, world, question, methods in WORLDS:
        for method in methods:
            found = [estimated(world(seed), question, method) for seed in range(draws)]
            truth = 0.2 if question is LIFETIME else EFFECT
            covers = np.mean([it.low <= truth <= it.high for it in found])
            error, width = np.mean([it.effect for it in found]) - truth, np.median([it.high - it.low for it in found])
            print(f"| {name} | `{method}` | {covers:.1%} | {error:+.2f} | {width:.2f} |", flush=True)
    print("\n| job | CPU seconds |\n| --- | --- |")
    for name, frame, question, method in (
        ("10,000 units by 50 periods", rollout(0, 10_000, 50), PANEL, "did"),
        ("200 donors and their placebos", cities(0, 201, 1, 50), PANEL, "synthetic_control"),
        ("the same, by synthetic differences", cities(0, 201, 1, 50), PANEL, "synthetic_did"),
        ("three years of days", daily(0, "2021-01-01", "2024-01-01", "2024-01-28"), SERIES, "forecast"),
        ("a cutoff on a million rows", scores(0, 10**6), CUTOFF, "rd"),
    ):
        start = time.process_time()
        estimated(frame, question, method)
        print(f"| {name} | {time.process_time() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
