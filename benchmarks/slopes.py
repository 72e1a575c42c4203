"""The default on doses, instruments and prices: python -m benchmarks.slopes [--repeats N] [--only WORD]."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.simulation import coin, sample_of, table_of
from benchmarks.timing import heading, row
from core.base.arrays import Floats
from core.estimate.effect import find
from core.estimate.inference import Interval
from core.estimate.sample import Sample


@dataclass(frozen=True)
class World:
    """The treatment is “t” and the outcome “y”. Unless `keys` say otherwise, every other column is a confounder."""

    columns: dict[str, Any]
    truth: float
    keys: dict[str, Any] = field(default_factory=dict)
    graph: str | None = None

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)

    @property
    def question(self) -> dict[str, Any]:
        named = {"t", "y", *self.keys.get("instruments", ()), self.keys.get("unit"), self.keys.get("time")}
        confounders = [name for name in self.columns if name not in named]
        return {"treatment": "t", "outcome": "y", "confounders": confounders, **self.keys}

    def sample(self) -> Sample:
        return sample_of(table_of(self.frame), question=self.question, graph=self.graph)

    def answer(self, method: str = "auto") -> Interval:
        return find(self.sample(), method).interval


def dose_one_slope(rng: Generator) -> World:
    x, w, free, noise = rng.normal(size=(4, 1000))
    t = np.sin(2 * x) + 0.5 * w + free
    return World({"x": x, "w": w, "t": t, "y": t + 2 * np.sin(2 * x) + w + noise}, 1)


def dose_one_slope_uneven_spread(rng: Generator) -> World:
    x, free, noise = rng.normal(size=(3, 1000))
    t = x + np.exp(0.3 * x) * free
    return World({"x": x, "t": t, "y": t + x + noise}, 1)


def dose_one_slope_skewed(rng: Generator) -> World:
    x, free, noise = rng.normal(size=(3, 1000))
    t = np.exp(0.3 * x + 0.5 * free)
    return World({"x": x, "t": t, "y": t + x + noise}, 1)


def dose_slope_by_group(rng: Generator) -> World:
    group = rng.integers(2, size=1000)
    free = (1 + 1.5 * group) * rng.uniform(-2, 2, 1000)
    return World({"group": group, "t": 20 + free, "y": (2 - 2 * group) * free + group + rng.normal(0, 2, 1000)}, 1)


def dose_slope_by_a_number(rng: Generator) -> World:
    x, w, free, noise = rng.normal(size=(4, 1000))
    t = x + np.exp(0.4 * x) * free
    return World({"x": x, "w": w, "t": t, "y": (1 + x) * t + x + w + noise}, 1)


def dose_with_diminishing_returns(rng: Generator) -> World:
    x, free, noise = rng.normal(size=(3, 1000))
    t = np.exp(0.3 * x + 0.4 * free)
    return World({"x": x, "t": t, "y": np.sqrt(t) * 4 + x + noise}, 2 * np.exp(0.25 / 8))


def dose_randomised_and_curved(rng: Generator) -> World:
    """The steps are 0.3, 0.9, 1.5, 2.1 and 2.7, and the last counts for the largest dose too."""
    t = rng.integers(6, size=1000)
    return World({"t": t, "y": 0.3 * t**2 + rng.normal(size=1000)}, 1.7)


def dose_two_compared(rng: Generator) -> World:
    x, free, noise = rng.normal(size=(3, 1000))
    t = 2 + x + free
    return World({"x": x, "t": t, "y": (1 + 0.5 * x) * t + x + noise}, 1, {"control": 2.5, "treated": 3.5})


def instrument_curved(rng: Generator) -> World:
    """The effect is 2 where the instrument is a toss-up and 0 elsewhere, so the compliers' average is 1."""
    x, (w, hidden, noise) = rng.uniform(-1, 1, 1500), rng.normal(size=(3, 1500))
    z = coin(rng, 2.2 * x**2)
    t = coin(rng, 3 * z + hidden - 1.5)
    y = 2 * (np.abs(x) < 0.5) * t + 4 * x**2 + x * w + hidden + noise
    return World({"x": x, "w": w, "z": z, "t": t, "y": y}, 1, {"instruments": ["z"]})


def instrument_a_number(rng: Generator, pull: float = 0.6) -> World:
    x, w, free, hidden, noise = rng.normal(size=(5, 1000))
    z = x * w + free
    t = pull * z + hidden + np.abs(x)
    return World({"x": x, "w": w, "z": z, "t": t, "y": t + x * w + hidden + noise}, 1, {"instruments": ["z"]})


def instrument_weak(rng: Generator) -> World:
    return instrument_a_number(rng, pull=0.05)


def instrument_several(rng: Generator) -> World:
    x, free, hidden, noise = rng.normal(size=(4, 1000))
    z, other = np.cos(2 * x) + free, coin(rng, np.abs(x) - 1)
    t = coin(rng, z + 2 * other + hidden - 1)
    y = t + np.cos(2 * x) + np.abs(x) + hidden + noise
    return World({"x": x, "z": z, "other": other, "t": t, "y": y}, 1, {"instruments": ["z", "other"]})


def instrument_beside_a_code(rng: Generator) -> World:
    place, (hidden, noise) = rng.integers(80, size=1500), rng.normal(size=(2, 1500))
    wealth = rng.normal(size=80)[place]
    z = coin(rng, 0.7 * wealth)
    t = coin(rng, 3 * z + hidden - 1.5)
    return World({"area": 1000 + place, "z": z, "t": t, "y": t + wealth + hidden + noise}, 1, {"instruments": ["z"]})


def _front_door(rng: Generator, push: Floats, **covariates: Any) -> World:
    hidden, step, noise = rng.normal(size=(3, len(push)))
    t = coin(rng, push + hidden)
    m = t + push + step
    arrows = "  ".join(f"{name} -> {end}" for name in covariates for end in "tmy")
    graph = f"dag {{ t -> m -> y  t <-> y  {arrows} }}"
    return World({**covariates, "t": t, "m": m, "y": m + push + hidden + noise}, 1, {"confounders": None}, graph)


def door_beside_an_interaction(rng: Generator) -> World:
    x, w = rng.uniform(-1.5, 1.5, (2, 1000))
    return _front_door(rng, x * w, x=x, w=w)


def door_beside_a_code(rng: Generator) -> World:
    place = rng.integers(80, size=1000)
    return _front_door(rng, rng.normal(0, 0.7, 80)[place], area=place + 100)


def _sales(rng: Generator, demand: Floats, usual: float = 60) -> dict[str, Floats]:
    """Prices are raised where demand is high, and the elasticity is -1.5."""
    log_price = 0.25 * demand + rng.normal(0, 0.1, len(demand))
    return {"t": 5 * np.exp(log_price), "y": rng.poisson(usual * np.exp(demand - 1.5 * log_price))}


def price_beside_an_interaction(rng: Generator, usual: float = 60) -> World:
    heat, holiday = rng.normal(size=1500), rng.integers(2, size=1500)
    columns = {"heat": heat, "holiday": holiday, **_sales(rng, 0.4 * heat * (2 * holiday - 1), usual)}
    return World(columns, -1.5, {"elasticity": True})


def price_of_rare_sales(rng: Generator) -> World:
    return price_beside_an_interaction(rng, usual=0.7)


def price_by_numbered_store(rng: Generator) -> World:
    store = rng.integers(300, size=2000)
    return World({"store": store + 2, **_sales(rng, rng.normal(0, 0.4, 300)[store], 10)}, -1.5, {"elasticity": True})


def price_by_season(rng: Generator) -> World:
    date = pd.date_range("2022-01-01", periods=730)
    demand = 0.3 * np.cos(date.day_of_year.to_numpy() / 58.1) + 0.3 * (date.day_of_week == 5) + 0.2 * (date.day < 4)
    return World({"date": date, **_sales(rng, demand)}, -1.5, {"elasticity": True})


def price_by_product_and_store(rng: Generator) -> World:
    product, store, week = np.indices((15, 6, 20)).reshape(3, -1)
    demand = rng.normal(0, 0.4, (15, 6))[product, store] + rng.normal(0, 0.2, 20)[week]
    columns = {"store": [f"s{at}" for at in store], "product": [f"p{at}" for at in product], "week": week}
    return World(columns | _sales(rng, demand), -1.5, {"elasticity": True, "unit": "product", "time": "week"})


def price_with_an_instrument(rng: Generator) -> World:
    x, w, free, hidden = rng.normal(size=(4, 1500))
    cost = np.tanh(x * w) + free
    log_price = 0.1 * cost + 0.05 * hidden + rng.normal(0, 0.03, 1500)
    sold = rng.poisson(60 * np.exp(0.3 * np.tanh(x * w) + 0.1 * hidden - 1.5 * log_price))
    columns = {"x": x, "w": w, "cost": cost, "t": 5 * np.exp(log_price), "y": sold}
    return World(columns, -1.5, {"elasticity": True, "instruments": ["cost"]})


WORLDS: dict[str, Callable[[Generator], World]] = {
    name.replace("_", " "): make
    for name, make in list(globals().items())
    if name.startswith(("dose_", "instrument_", "price_", "door_"))
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--only", default="")
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    heading("world", "bias", "error", "coverage", "length")
    for name, make in WORLDS.items():
        if options.only in name:
            worlds = [make(np.random.default_rng(seed)) for seed in range(options.repeats)]
            answers = [world.answer(options.method).plus(-world.truth) for world in worlds]
            miss, low, high = np.array([(it.value, it.low, it.high) for it in answers]).T
            covered = np.mean((low <= 0) & (high >= 0))
            error, length = np.sqrt(np.mean(miss**2)), np.median(high - low)
            row(name, f"{miss.mean():+.3f}", f"{error:.3f}", f"{covered:.0%}", f"{length:.3f}")


if __name__ == "__main__":
    main()
