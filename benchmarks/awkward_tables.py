"""Random tables as people bring them, each with a known effect and a study whose assumptions are true.

A table crosses one kind of question with up to three confounders of awkward shapes and up to two blemishes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.simulation import coin
from core.base.arrays import Floats

FIRST_DAY = pd.Timestamp("2024-01-01")
# The columns as the file has them, and their joint push on the treatment and the outcome.
Confounder = tuple[dict[str, Any], Floats]


@dataclass(frozen=True)
class AwkwardTable:
    frame: pd.DataFrame
    truth: float
    question: dict[str, Any] = field(default_factory=dict)
    traits: tuple[str, ...] = ()


def _days(rng: Generator, rows: int, span: int) -> pd.DatetimeIndex:
    return FIRST_DAY + pd.to_timedelta(rng.integers(span, size=rows), "D")


def _by_level(rng: Generator, labels: Any) -> Floats:
    level = pd.factorize(labels)[0]
    return rng.normal(size=level.max() + 1)[level]


def line(rng: Generator, rows: int) -> Confounder:
    score = rng.normal(size=rows)
    return {"score": score}, score


def valley(rng: Generator, rows: int) -> Confounder:
    age = rng.integers(18, 81, rows)
    return {"age": age}, (age - 49.0) ** 2


def long_tail(rng: Generator, rows: int) -> Confounder:
    size = rng.normal(size=rows)
    return {"income": np.exp(10 + size).round(2)}, size


def product(rng: Generator, rows: int) -> Confounder:
    width, depth = rng.uniform(-1, 1, (2, rows))
    return {"width": width, "depth": depth}, width * depth


def many_weak(rng: Generator, rows: int) -> Confounder:
    items = rng.normal(size=(8, rows)) + 0.4 * rng.normal(size=rows)
    return {f"item{at}": values for at, values in enumerate(items)}, items.sum(axis=0)


def worded_levels(rng: Generator, rows: int) -> Confounder:
    region = rng.integers(rng.choice([4, 12, 60]), size=rows)
    return {"region": [f"R{at}" for at in region]}, _by_level(rng, region)


def numbered_levels(rng: Generator, rows: int) -> Confounder:
    store = rng.integers(rng.choice([8, 40, rows // 8]), size=rows) + 1
    return {"store": store}, _by_level(rng, store)


def postcodes(rng: Generator, rows: int) -> Confounder:
    """Hardly two rows share one, and the district in its first digits is what matters."""
    code = rng.integers(10_000, 70_000, rows)
    return {"postcode": code}, _by_level(rng, code // 1000)


def day_by_day(rng: Generator, rows: int) -> Confounder:
    moment = _days(rng, rows, rows // 12) + pd.to_timedelta(rng.integers(86_400, size=rows), "s")
    return {"ordered_at": moment}, _by_level(rng, moment.normalize())


def week_by_week(rng: Generator, rows: int) -> Confounder:
    day = _days(rng, rows, 500)
    return {"visit": day}, _by_level(rng, day.to_period("W"))


def pay_days(rng: Generator, rows: int) -> Confounder:
    day = _days(rng, rows, 730)
    return {"billed": day}, 1.0 * np.isin(day.day, [1, 2, 15, 16, 28, 29, 30, 31])


def seasons(rng: Generator, rows: int) -> Confounder:
    day = _days(rng, rows, 1400)
    return {"joined": day}, np.cos(np.asarray(day.day_of_year) / 58) + 0.8 * (day.day_of_week > 4)


def cells(rng: Generator, rows: int) -> Confounder:
    """Each branch has its own good and bad quarters."""
    branch, quarter = rng.integers(10, size=rows), rng.integers(1, 9, rows)
    return {"branch": [f"B{at}" for at in branch], "quarter": quarter}, _by_level(rng, 10 * quarter + branch)


def average(rng: Generator, push: Floats) -> AwkwardTable:
    t = coin(rng, push)
    return AwkwardTable(pd.DataFrame({"t": t, "y": t * (1 + 0.5 * push) + 2 * push + rng.normal(size=len(t))}), 1)


def on_the_treated(rng: Generator, push: Floats) -> AwkwardTable:
    truth = np.average(1 + 0.5 * push, weights=1 / (1 + np.exp(-push)))
    return replace(average(rng, push), truth=float(truth), question={"population": "treated"})


def yes_or_no(rng: Generator, push: Floats) -> AwkwardTable:
    t, chance = coin(rng, push), lambda t: 1 / (1 + np.exp(1 - 1.3 * push - 0.5 * t))
    frame = pd.DataFrame({"t": t, "y": (rng.random(len(t)) < chance(t)).astype(int)})
    return AwkwardTable(frame, float(np.mean(chance(1) - chance(0))))


def revenue(rng: Generator, push: Floats) -> AwkwardTable:
    table = yes_or_no(rng, push)
    spent = table.frame.y * rng.lognormal(3, 0.6, len(push)).round(2)
    return AwkwardTable(table.frame.assign(y=spent), table.truth * float(np.exp(3.18)))


def dose(rng: Generator, push: Floats) -> AwkwardTable:
    t = push + rng.normal(size=len(push)) * (1 + 0.4 * np.tanh(push))
    y = (1 + 0.3 * push) * t + 2 * push + 1.5 * rng.normal(size=len(t))
    return AwkwardTable(pd.DataFrame({"t": t, "y": y}), 1)


def ratio(rng: Generator, push: Floats) -> AwkwardTable:
    t, visits = coin(rng, push), 1 + rng.poisson(6, len(push))
    clicks = rng.binomial(visits, 0.3 + 0.2 * np.tanh(push) + 0.05 * t)
    return AwkwardTable(pd.DataFrame({"t": t, "y": clicks, "visits": visits}), 0.05, {"denominator": "visits"})


def duration(rng: Generator, push: Floats) -> AwkwardTable:
    t, rate = coin(rng, push), lambda t: np.exp(0.8 * push - 0.5 * t) / 150
    event, end = rng.exponential(1 / rate(t)), rng.uniform(30, 400, len(t))
    frame = pd.DataFrame({"t": t, "y": np.minimum(event, end), "event": (event <= end).astype(int)})
    truth = np.mean(np.exp(-90 * rate(0)) - np.exp(-90 * rate(1)))
    return AwkwardTable(frame, float(truth), {"event": "event", "horizon": 90})


def elasticity(rng: Generator, push: Floats) -> AwkwardTable:
    log_price = 0.1 * push + rng.normal(0, 0.1, len(push))
    frame = pd.DataFrame({"t": 5 * np.exp(log_price), "y": rng.poisson(80 * np.exp(0.4 * push - 1.5 * log_price))})
    return AwkwardTable(frame, -1.5, {"elasticity": True})


def instrument(rng: Generator, push: Floats) -> AwkwardTable:
    z, hidden = coin(rng, push), rng.normal(size=len(push))
    t = coin(rng, 3 * z + hidden - 1.5)
    frame = pd.DataFrame({"z": z, "t": t, "y": t + 2 * push + hidden + rng.normal(size=len(t))})
    return AwkwardTable(frame, 1, {"instruments": ["z"]})


def _blanked(table: AwkwardTable, where: Callable[[], Any], names: Sequence[str]) -> AwkwardTable:
    return replace(table, frame=table.frame.assign(**{name: table.frame[name].mask(where()) for name in names}))


def blanks_by_chance(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    return _blanked(table, lambda: rng.random(len(table.frame)) < 0.3, table.question["confounders"][:1])


def blanks_everywhere(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    return _blanked(table, lambda: rng.random(len(table.frame)) < 0.15, table.question["confounders"])


def blanks_by_treatment(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    chance = np.where(table.frame.t > table.frame.t.mean(), 0.1, 0.4)
    return _blanked(table, lambda: rng.random(len(chance)) < chance, table.question["confounders"][:1])


def blanks_by_outcome(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    log_odds = 2 * table.frame.y.rank(pct=True).to_numpy() - 2
    return _blanked(table, lambda: coin(rng, log_odds) == 1, table.question["confounders"][:1])


def blanks_by_own_value(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    name = table.question["confounders"][0]
    return _blanked(table, lambda: coin(rng, 3 * table.frame[name].rank(pct=True).to_numpy() - 2.5) == 1, [name])


def one_huge_value(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    numbers = table.frame[table.question["confounders"]].select_dtypes("number")
    frame = table.frame.astype(dict.fromkeys(numbers, float))
    frame.loc[rng.choice(frame.index), numbers.columns[:1]] = 4_718_203_651.0
    return replace(table, frame=frame)


def lost_outcomes(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    chance = np.where(table.frame.t > table.frame.t.mean(), 0.25, 0.1)
    return _blanked(table, lambda: rng.random(len(chance)) < chance, ["y"])


def copied_rows(rng: Generator, table: AwkwardTable) -> AwkwardTable:
    rows = table.frame.index.repeat(rng.integers(1, 5, len(table.frame)))
    return replace(table, frame=table.frame.loc[rng.permutation(rows)].reset_index(drop=True))


SHAPES = [line, valley, long_tail, product, many_weak, worded_levels, numbered_levels, postcodes]
SHAPES += [day_by_day, week_by_week, pay_days, seasons, cells]
QUESTIONS = [average, on_the_treated, yes_or_no, revenue, dose, ratio, duration, elasticity, instrument]
BLANKS = [blanks_by_chance, blanks_everywhere, blanks_by_treatment, blanks_by_outcome, blanks_by_own_value]
# In the order in which they befall a table.
BLEMISHES = [*BLANKS, one_huge_value, lost_outcomes, copied_rows]
TRAITS: dict[str, Any] = {trait.__name__: trait for trait in (*QUESTIONS, *SHAPES, *BLEMISHES)}


def table_with(rng: Generator, traits: Sequence[str], rows: int) -> AwkwardTable:
    """`traits` names a question, at least one shape, and any blemishes."""
    chosen = [TRAITS[name] for name in traits]
    confounders = [shape(rng, rows) for shape in chosen if shape in SHAPES]
    push = sum((own - own.mean()) / own.std() for _, own in confounders)
    columns = {name: values for own, _ in confounders for name, values in own.items()}
    table = next(trait for trait in chosen if trait in QUESTIONS)(rng, 0.75 * push / np.std(push))
    question = {"treatment": "t", "outcome": "y", "confounders": list(columns), **table.question}
    table = AwkwardTable(table.frame.assign(**columns), table.truth, question, tuple(traits))
    for blemish in (blemish for blemish in BLEMISHES if blemish in chosen):
        table = blemish(rng, table)
    return table


def random_table(rng: Generator) -> AwkwardTable:
    def some(traits: Sequence[Any], count: int) -> list[str]:
        return [traits[at].__name__ for at in rng.choice(len(traits), count, replace=False)]

    blemishes = some(BLANKS, int(rng.random() < 0.4)) + some(BLEMISHES[len(BLANKS) :], int(rng.random() < 0.4))
    traits = [*some(QUESTIONS, 1), *some(SHAPES, rng.choice([1, 2, 3], p=[0.4, 0.4, 0.2])), *blemishes]
    return table_with(rng, traits, int(rng.choice([600, 1500, 3000])))
