"""Segments for ratios, prices, instruments and quantiles, against planted effects that do and do not vary.

`python -m benchmarks.segment_kinds [--repeats N] [--only WORD]`

In each world the effect depends on `flag` or on nothing. What would fool a careless method depends on `flag` always:
the denominator, the instrument's strength, the depth of the price cuts, or the outcome's level.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from benchmarks.simulation import sample_of, table_of
from benchmarks.timing import heading, row
from core.base.work import Work
from core.estimate.nuisance import fit_nuisances
from core.segments.cate_data import CateData, EffectModifiers
from core.segments.effects import Segments, find_segments
from core.segments.kinds.table import Route, route_of
from core.segments.learners.table import Choice
from core.segments.slices import subgroups

BY = ("flag", "size")


@dataclass(frozen=True)
class Planted:
    # From the rows' columns, each one's effect and a source of chance, to the other columns.
    draw: Callable[[pd.DataFrame, Any, np.random.Generator], pd.DataFrame]
    question: dict[str, Any]
    # Without `flag`, and with it where the effect varies.
    effects: tuple[float, float]
    rows: int = 3000
    by: tuple[str, ...] = BY

    def frame(self, seed: int, varies: bool, rows: int | None = None) -> pd.DataFrame:
        random, rows = np.random.default_rng(seed), rows or self.rows
        frame = pd.DataFrame({"flag": np.arange(rows) // 50 % 2, "size": random.normal(size=rows)})
        truth = np.where(varies & (frame.flag == 1), self.effects[1], self.effects[0])
        return self.draw(frame, truth, random).assign(truth=truth)


def _clicks(frame: pd.DataFrame, effect: Any, random: np.random.Generator) -> pd.DataFrame:
    treated = 1 * (random.random(len(frame)) < expit(0.6 * frame["size"]))
    visits = random.poisson(np.exp(0.7 + 0.5 * frame["size"] + frame.flag * (0.8 + 0.4 * treated)))
    chance = 0.15 + 0.2 * frame.flag + 0.2 * expit(frame["size"]) + effect * treated
    return frame.assign(t=treated, visits=visits, y=random.binomial(visits, chance))


def _offers(frame: pd.DataFrame, effect: Any, random: np.random.Generator) -> pd.DataFrame:
    keen, noise = random.normal(size=(2, len(frame)))
    offer = 1 * (random.random(len(frame)) < expit(0.5 * frame["size"]))
    treated = 1 * (keen + offer * (0.9 + 1.3 * frame.flag) > 1)
    return frame.assign(offer=offer, t=treated, y=effect * treated + keen + frame["size"] + frame.flag + 0.7 * noise)


def _nudges(frame: pd.DataFrame, effect: Any, random: np.random.Generator) -> pd.DataFrame:
    keen, noise, offer = random.normal(size=(3, len(frame)))
    dose = keen + offer * (0.3 + 0.5 * frame.flag) + 0.5 * frame["size"]
    return frame.assign(offer=offer, t=dose, y=effect * dose + keen + frame["size"] ** 2 + 0.7 * noise)


def _sales(follows_demand: bool = False, together: bool = False) -> Callable[..., pd.DataFrame]:
    def draw(frame: pd.DataFrame, elasticity: Any, random: np.random.Generator) -> pd.DataFrame:
        product, week = np.divmod(np.arange(len(frame)), 50)
        demand, cost = random.normal(0, 0.2, (2, len(frame)))
        price = -(0.2 + 0.2 * frame.flag) * (random.random(len(frame)) < 0.15) + random.normal(0, 0.03, len(frame))
        price += together * random.normal(0, 0.12, (2, 50))[frame.flag, week]
        price += follows_demand * (0.5 * demand + (0.4 + 0.5 * frame.flag) * cost)
        usual, level = random.normal(0, 0.5, (2, product.max() + 1))[:, product]
        sold = random.poisson(
            np.exp(2.5 + level + 0.2 * np.sin(week) + 0.2 * frame["size"] + demand + elasticity * price)
        )
        return frame.assign(product=product, week=week, cost=cost, t=np.exp(usual + price), y=sold)

    return draw


def _waits(frame: pd.DataFrame, effect: Any, random: np.random.Generator) -> pd.DataFrame:
    """The 90th percentile moves by the effect, and the median not at all."""
    treated = 1 * (random.random(len(frame)) < expit(0.6 * frame["size"]))
    spread = np.sqrt((1 + treated * effect / ndtri(0.9)) ** 2 - 0.6**2)
    return frame.assign(
        t=treated, y=10 + 3 * frame.flag + 0.6 * frame["size"] + spread * random.normal(size=len(frame))
    )


_ASKED = {"treatment": "t", "outcome": "y", "confounders": list(BY)}
_PRICED = _ASKED | {"elasticity": True, "unit": "product", "time": "week", "confounders": ["size"]}
WORLDS = {
    "ratio": Planted(_clicks, _ASKED | {"denominator": "visits"}, (0.1, 0.22)),
    "instrument, yes or no": Planted(_offers, _ASKED | {"instruments": ["offer"]}, (1, 3)),
    "instrument, a number": Planted(_nudges, _ASKED | {"instruments": ["offer"]}, (1, 1.8)),
    "price": Planted(_sales(), _PRICED, (-1, -2.2)),
    "price, also by product": Planted(_sales(), _PRICED, (-1, -2.2), by=(*BY, "product", "week")),
    "price, groups move together": Planted(_sales(together=True), _PRICED, (-1, -2.2), 1000),
    "price, with an instrument": Planted(_sales(follows_demand=True), _PRICED | {"instruments": ["cost"]}, (-1, -2.2)),
    "quantile": Planted(_waits, _ASKED | {"quantile": 0.9}, (0.5, 1.5)),
}


def segmented(frame: pd.DataFrame, question: dict[str, Any], by: tuple[str, ...] = BY) -> tuple[CateData, Segments]:
    table = table_of(frame)
    sample = sample_of(table, question=question)
    route = route_of(sample.question, sample.estimand.strategy)
    assert isinstance(route, Route)
    data = route.gather(table, sample, EffectModifiers(by, True), lambda: fit_nuisances(sample), 0, Work())
    return data, find_segments(data, Choice("auto"), 0, Work())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    heading("world", "effect", "variation claimed", "both subgroups' intervals cover", "rows' intervals cover")
    for name, world in WORLDS.items():
        for varies in (False, True) if options.only in name else ():
            hits = []
            for seed in range(options.repeats):
                frame = world.frame(seed, varies)
                data, found = segmented(frame, world.question, world.by)
                groups, truth = subgroups(data, ["flag"]).groups, frame.groupby("flag").truth.mean().to_numpy()
                rows = frame.truth.between(found.effects.low[:, 0], found.effects.high[:, 0]).mean()
                hits.append((found.varies, ((groups.low <= truth) & (truth <= groups.high)).all(), rows))
            *shares, rows = (f"{share:.0%}" for share in np.mean(hits, axis=0))
            row(name, "varies" if varies else "constant", *shares, "" if found.no_rows else rows)


if __name__ == "__main__":
    main()
