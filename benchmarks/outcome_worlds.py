"""Simulated ratios, revenues, durations and prices, each with the study that asks about it and the true figures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

HORIZON = 60
_MANY = 1_000_000


@dataclass(frozen=True)
class World:
    # From a seed and a number of rows; `forced` gives every row that treatment, and follows it to the end.
    draw: Callable[..., pd.DataFrame]
    rows: int
    question: dict[str, Any]
    truth: Callable[[], dict[str, float]]

    def frame(self, seed: int, rows: int | None = None) -> pd.DataFrame:
        return self.draw(seed, rows or self.rows)


def _people(random: np.random.Generator, rows: int, confounded: bool, forced: int | None) -> pd.DataFrame:
    size, member = random.normal(size=rows), random.integers(0, 2, rows)
    treated = random.random(rows) < expit(confounded * (0.7 * size + 0.6 * member - 0.3))
    return pd.DataFrame({"size": size, "member": member, "t": treated * 1 if forced is None else forced})


def _asking(outcome: str, confounded: bool, **more: Any) -> dict[str, Any]:
    return {"treatment": "t", "outcome": outcome, "confounders": ["size", "member"] if confounded else [], **more}


def gaps(draw: Callable[..., pd.DataFrame], figures: Callable[[pd.DataFrame], dict[str, float]]) -> Any:
    @cache
    def truth() -> dict[str, float]:
        control, treated = (figures(draw(0, _MANY, arm)) for arm in (0, 1))
        return {key: treated[key] - control[key] for key in control}

    return truth


def clicks(confounded: bool = False, stores: bool = False) -> World:
    """The treatment brings more visits, and helps frequent visitors only."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame, store = _people(random, rows, confounded, forced), np.arange(rows) // 50
        if stores and forced is None:
            frame["t"] = store % 2
        visits = random.poisson(np.exp(1.2 + 0.7 * frame["size"] + 0.2 * frame.t))
        odds = -1.5 + 0.4 * frame["size"] + frame.t * (0.3 * (frame["size"] > 0) - 0.1)
        odds += stores * random.normal(0, 0.3, rows)[store]
        return frame.assign(store=store, visits=visits, clicks=random.binomial(visits, expit(odds)))

    question = _asking("clicks", confounded, denominator="visits", **({"cluster": "store"} if stores else {}))
    return World(draw, 2000, question, gaps(draw, lambda it: {"effect": it.clicks.sum() / it.visits.sum()}))


def revenue(confounded: bool = False, tail: float = 1.0) -> World:
    """One row in six buys. The treatment brings more buyers, and raises what they spend."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame = _people(random, rows, confounded, forced)
        buys = random.random(rows) < expit(-2 + 0.5 * frame["size"] + 0.4 * frame.member + 0.3 * frame.t)
        return frame.assign(revenue=(buys * random.lognormal(3 + 0.3 * frame["size"] + 0.1 * frame.t, tail)).round(2))

    @cache
    def truth() -> dict[str, float]:
        both = [draw(0, 2 * _MANY, arm).revenue for arm in (0, 1)]
        cap = draw(0, 2 * _MANY).revenue.quantile(0.999)
        (low, high), (few, many) = [it.mean() for it in both], [(it > 0).mean() for it in both]
        from_any = (many - few) * (low / few + high / many) / 2
        parts = {"any": many - few, "amount": high / many - low / few, "from_any": from_any}
        capped = both[1].clip(upper=cap).mean() - both[0].clip(upper=cap).mean()
        return {"effect": high - low, **parts, "from_amount": high - low - from_any, "capped": capped}

    return World(draw, 5000, _asking("revenue", confounded), truth)


def churn(confounded: bool = False, curved: bool = False, competing: bool = False, monthly: bool = False) -> World:
    """The treated, and the large, are lost sooner. `curved` breaks proportional hazards for both event and loss."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame = _people(random, rows, confounded, forced)
        drive = 0.5 * frame["size"] + 0.4 * frame.member
        if curved:
            drive = 0.8 * frame["size"].abs() + 0.8 * frame.member * np.tanh(2 * frame["size"]) - 0.4
        noise = random.lognormal(-0.3, 0.9, (2, rows)) if curved else random.weibull(1.3, (2, rows))
        event = 110 * np.exp(0.4 * frame.t - drive) * noise[0]
        lost = 170 * np.exp(-0.6 * frame.t - confounded * 0.5 * drive) * noise[1] if forced is None else np.inf
        died = random.exponential(250 * np.exp(-0.3 * frame.t - 0.3 * drive)) if competing else np.inf
        times = np.column_stack(np.broadcast_arrays(event, died, lost))
        times = np.ceil(times / 10) * 10 if monthly else times.round(2)
        first = times.argmin(axis=1)
        return frame.assign(days=times.min(axis=1), left=1 * (first == 0), died=1 * (first == 1))

    def figures(it: pd.DataFrame) -> dict[str, float]:
        by = it.days <= HORIZON
        found = {"effect": (by * it.left).mean(), "event_free_time": it.days.clip(upper=HORIZON).mean()}
        return found | ({"competing_risk": (by * it.died).mean()} if competing else {})

    more = {"event": "left", "horizon": HORIZON, **({"competing": "died"} if competing else {})}
    return World(draw, 1500, _asking("days", confounded, **more), gaps(draw, figures))


def prices(weeks: int = 30, rows: int = 1800, responds: bool = False, panel: bool = True) -> World:
    """The elasticity is −1.3. Products differ widely, demand lingers from week to week, and many weeks sell nothing."""

    def draw(seed: int, rows: int) -> pd.DataFrame:
        random, shape = np.random.default_rng(seed), (rows // weeks, weeks)

        def lingering(spread: float) -> np.ndarray:
            values = random.normal(0, spread, shape)
            for week in range(1, weeks):
                values[:, week] = panel * 0.6 * values[:, week - 1] + (0.8 if panel else 1) * values[:, week]
            return values

        appeal, season = panel * random.normal(size=(shape[0], 1)), panel * np.sin(np.arange(weeks) / 4)
        demand, cost, advert = lingering(0.3), lingering(0.15), random.integers(0, 2, shape)
        price = 0.4 * appeal + 0.1 * season - 0.1 * advert + cost + responds * 0.4 * demand + lingering(0.1)
        sold = random.poisson(np.exp(0.3 + 1.2 * appeal + 0.4 * season + 0.4 * advert + demand - 1.3 * price))
        product, week = np.indices(shape)
        columns = {"product": product, "week": week, "advert": advert, "sold": sold}
        columns |= {"cost": (4 * np.exp(cost)).round(3), "price": (10 * np.exp(price)).round(2)}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    question = {"treatment": "price", "outcome": "sold", "elasticity": True, "confounders": ["advert"]}
    question |= {"unit": "product", "time": "week"} if panel else {}
    question |= {"instruments": ["cost"]} if responds else {}
    return World(draw, rows, question, lambda: {"effect": -1.3})


WORLDS = {
    "ratio, randomised": clicks(),
    "ratio, 40 stores randomised": clicks(stores=True),
    "ratio, confounded": clicks(confounded=True),
    "revenue, randomised": revenue(),
    "revenue, very heavy tail": revenue(tail=1.6),
    "revenue, confounded": revenue(confounded=True),
    "duration, randomised": churn(),
    "duration, in whole months": churn(monthly=True, competing=True),
    "duration, confounded, competing event": churn(confounded=True, competing=True),
    "duration, confounded, curved": churn(confounded=True, curved=True),
    "price, 60 products": prices(),
    "price, 12 products": prices(weeks=60, rows=720),
    "price, no panel": prices(panel=False),
    "price, follows demand, instrument": prices(responds=True),
}
