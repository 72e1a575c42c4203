"""Simulated waits whose quantiles are known, most of them made to break an interval."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.outcome_worlds import World, gaps

Recording = Callable[[np.ndarray], np.ndarray]


def waits(
    quantile: float,
    rows: int = 2000,
    confounding: str = "",
    recorded: Recording = np.asarray,
    stores: int = 0,
    **keys: Any,
) -> World:
    """The treatment shifts the log of the wait and stretches it. `size` moves either its level or its spread."""

    def draw(seed: int, rows: int, forced: int | None = None) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        size, store = random.normal(size=rows), np.arange(rows) % (stores if stores and forced is None else rows)
        odds = {"": 0 * size, "level": 0.8 * size, "spread": 0.8 * size, "curved": 1.2 * np.abs(size) - 1}[confounding]
        chosen = store % 2 if stores else 1 * (random.random(rows) < expit(odds))
        treated = chosen if forced is None else forced
        level: Any = {"spread": 0, "curved": 0.8 * np.abs(size)}.get(confounding, 0.6 * size)
        noise = random.normal(size=rows) * (np.exp(0.5 * size) if confounding == "spread" else 1)
        log = 1.5 + level + 0.15 * treated + (0.5 + 0.2 * treated) * noise
        log += bool(stores) * random.normal(0, 0.5, rows)[store]
        return pd.DataFrame(
            {"size": size, "store": store, "chosen": chosen, "t": treated, "wait": recorded(np.exp(log))}
        )

    def figures(frame: pd.DataFrame) -> dict[str, float]:
        asked = frame[frame.chosen == 1] if keys.get("population") == "treated" else frame
        return {"effect": float(np.quantile(asked.wait, quantile, method="inverted_cdf"))}

    question = {"treatment": "t", "outcome": "wait", "quantile": quantile, "confounders": ["size"] * bool(confounding)}
    return World(draw, rows, question | keys | ({"cluster": "store"} if stores else {}), gaps(draw, figures))


QUANTILE_WORLDS = {
    "median, randomised": waits(0.5),
    "median, randomised, 30 rows": waits(0.5, 30),
    "99th percentile, randomised, 1,200 rows": waits(0.99, 1200),
    "95th percentile, randomised, very heavy tail": waits(0.95, recorded=lambda wait: wait**4),
    "median, randomised, whole numbers": waits(0.5, recorded=np.round),
    "75th percentile, randomised, mostly zeros": waits(0.75, recorded=lambda wait: wait * (wait > 7.5)),
    "90th percentile, randomised, near a timeout": waits(0.9, recorded=lambda wait: np.minimum(wait, 22)),
    "median, randomised, 20 stores": waits(0.5, stores=20),
    "95th percentile, randomised, 40 stores": waits(0.95, stores=40),
    "median, confounded": waits(0.5, confounding="level"),
    "95th percentile, confounded": waits(0.95, confounding="level"),
    "median, confounded, curved": waits(0.5, confounding="curved"),
    "90th percentile, confounded by spread": waits(0.9, confounding="spread"),
    "90th percentile, confounded, the treated": waits(0.9, confounding="level", population="treated"),
}
