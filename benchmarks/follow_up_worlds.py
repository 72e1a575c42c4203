"""Simulated follow-up that does not start with the treatment, in ways that are meant to break the methods."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.outcome_worlds import HORIZON, World

_ASKED = {"treatment": "t", "outcome": "days", "event": "left", "horizon": HORIZON, "confounders": ["size", "member"]}
# From the time since the treatment began, and the row, to its hazard ratio.
Ratio = Callable[[Any, pd.DataFrame], Any]
RATIOS: dict[str, Ratio] = {
    "steady": lambda since, rows: 0.6,
    "none": lambda since, rows: 1.0,
    "surgery": lambda since, rows: np.where(since < 6, 3.0, 0.4),
    "fading": lambda since, rows: 1 - 0.8 * np.exp(-since / 25),
    "members": lambda since, rows: np.where(rows.member, 0.3, 1.0),
}


def _world(draw: Callable[..., pd.DataFrame], rows: int, **keys: Any) -> World:
    @cache
    def truth() -> dict[str, float]:
        control, treated = (draw(0, 200_000, arm) for arm in (0, 1))
        figures = {"effect": "left", **({"competing_risk": "died"} if "competing" in keys else {})}
        risk = lambda it, name: (it[name] * (it.days <= HORIZON)).mean()  # noqa: E731
        return {key: risk(treated, name) - risk(control, name) for key, name in figures.items()}

    return World(draw, rows, _ASKED | keys, truth)


def _people(random: np.random.Generator, rows: int, curved: bool) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.DataFrame({"size": random.normal(size=rows), "member": random.integers(0, 2, rows)})
    drive = 0.5 * frame["size"] + 0.4 * frame.member - 0.2
    if curved:
        drive = 0.8 * frame["size"].abs() + 0.8 * frame.member * np.tanh(2 * frame["size"]) - 0.7
    return frame, drive.to_numpy()


def _time_of(hazard: Callable[[float], np.ndarray], random: np.random.Generator, rows: int) -> np.ndarray:
    """For hazards that are steady within each day."""
    left, time = random.exponential(size=rows), np.zeros(rows)
    for day in range(2 * HORIZON):
        rate = hazard(day + 0.5)
        time, left = time + np.clip(left / rate, 0, 1), left - rate
    return np.where(left > 0, np.inf, time)


def late_start(
    ratio: str = "steady",
    rows: int = 1500,
    curved: bool = False,
    competing: bool = False,
    entry: bool = False,
    step: float = 0,
) -> World:
    """The sick get their turn sooner. With `step`, times are rounded up to it."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame, drive = _people(random, rows, curved)
        turn = random.exponential(50 * np.exp(-drive)) if forced is None else np.full(rows, 0 if forced else 1e9)
        plain = 0.011 * np.exp(drive)
        event = _time_of(
            lambda day: (
                plain * (1 + (RATIOS[ratio](np.maximum(day - turn, 0), frame) - 1) * np.clip(day + 0.5 - turn, 0, 1))
            ),
            random,
            rows,
        )
        died = random.exponential(200 * np.exp(-0.4 * drive)) if competing else np.inf
        entered = random.uniform(-20, 40, rows).clip(0) * (entry and forced is None)
        lost = entered + random.uniform(20, 2 * HORIZON - 40 * entry, rows) if forced is None else 2.0 * HORIZON
        days = np.minimum(np.minimum(event, died), lost)
        frame = frame.assign(t=1 * (turn < days), wait=np.where(turn < days, turn, np.nan), entered=entered, days=days)
        frame = frame.assign(left=1 * (days == event), died=1 * (days == died))[days > entered]
        frame = frame.assign(**{name: np.ceil(frame[name] / step) * step for name in ("wait", "days") if step})
        return frame.drop(columns=["entered"] * (not entry) + ["died"] * (not competing)).reset_index(drop=True)

    return _world(
        draw,
        rows,
        treated_at="wait",
        **{"competing": "died"} if competing else {},
        **{"entry": "entered"} if entry else {},
    )


def late_entry(curved: bool = False, at_once: float = 0.3, clinics: bool = False) -> World:
    """The treated and the sick come in later, and all are followed for a while from then. The hazards cross."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame, drive = _people(random, rows, curved)
        clinic = np.arange(rows) // 50
        t = clinic % 2 if clinics else 1 * (random.random(rows) < expit(drive))
        t = t if forced is None else np.full(rows, forced)
        shared = clinics * random.normal(0, 0.3, rows)[clinic]
        event = np.where(t, 150 * random.weibull(0.8, rows), 75 * random.weibull(1.4, rows)) * np.exp(-drive - shared)
        entered = random.exponential(np.where(t, 25, 10) * np.exp(0.4 * drive)) * (random.random(rows) > at_once)
        entered, lost = (entered, entered + random.uniform(20, 120, rows)) if forced is None else (0 * entered, np.inf)
        frame = frame.assign(clinic=clinic, t=t, entered=entered, days=np.minimum(event, lost), left=1 * (event < lost))
        return frame[event > entered].drop(columns=["clinic"] * (not clinics)).reset_index(drop=True)

    return _world(draw, 2000, entry="entered", **{"cluster": "clinic"} if clinics else {})


def visits() -> World:
    """A row every ten days. Those who have fallen ill begin sooner and are lost sooner, and the treatment heals."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        frame, drive = _people(random, rows, False)
        ill, t, there, stretches = np.zeros(rows, bool), np.zeros(rows, bool), np.ones(rows, bool), []
        for day in range(0, HORIZON + 20, 10):
            ill = random.random(rows) < expit(-1.2 + 2 * ill - t + 0.3 * drive)
            t = t | (random.random(rows) < expit(-2.3 + 1.6 * ill)) if forced is None else np.full(rows, bool(forced))
            event = random.exponential(200 * np.exp(-0.6 * drive - 1.3 * ill + 0.3 * t))
            stretch = {
                "id": np.arange(rows),
                "ill": 1 * ill,
                "t": 1 * t,
                "start": day,
                "days": day + event.clip(max=10),
            }
            stretches.append(frame.assign(**stretch, left=1 * (event < 10))[there])
            there &= (event >= 10) & ((random.random(rows) > 0.02 + 0.08 * ill) | (forced is not None))
        whole = pd.concat(stretches).sort_values(["id", "start"], ignore_index=True)
        return whole if forced is None else whole.drop_duplicates("id", keep="last")

    return _world(draw, 1500, entry="start", unit="id", time_varying=True, confounders=["size", "member", "ill"])


WORLDS = {
    "late start": late_start(),
    "late start, 120 rows, no effect": late_start("none", 120),
    "late start, harm and then benefit": late_start("surgery"),
    "late start, a benefit that fades": late_start("fading"),
    "late start, curved, helps members only": late_start("members", curved=True),
    "late start, late entry, competing event": late_start(competing=True, entry=True),
    "late start, times rounded to 10 days": late_start(step=10),
    "late start, illness that sways it": visits(),
    "late entry, crossing hazards": late_entry(),
    "late entry, curved, nobody from the start": late_entry(curved=True, at_once=0),
    "late entry, 40 clinics": late_entry(clinics=True),
}
