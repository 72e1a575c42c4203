"""Simulated tables whose true effects are known, and a short way from a table to a sample."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from core.data.table import Table
from core.estimate.build import build_sample
from core.identify.estimand import Estimand
from core.question.question import Question

ADJUSTED = Estimand("backdoor", ("x", "g"))
INSTRUMENTED = Estimand("instrument", ("x",), ("z",))
FRONT_DOOR = Estimand("frontdoor", ("x",), mediators=("m",))
MEDIATED = Estimand("backdoor", ("x",), mediators=("m",))


def sample_of(frame, estimand, **question):
    """The treatment is “t” and the outcome “y”. Columns of whole numbers or words are categories."""
    kinds = {name: "number" if column.dtype == float else "category" for name, column in frame.items()}
    typed = frame.astype({name: "category" for name, kind in kinds.items() if kind == "category"})
    contrast = {"treated": 1, "control": 0} if kinds["t"] == "category" else {}
    return build_sample(Table(typed, kinds), Question(treatment="t", outcome="y", **contrast | question), estimand)


def truth(frame, population="all"):
    """The mean of each row's own effect, which the worlds keep in “gain”."""
    if population == "overlap":
        return np.average(frame["gain"], weights=frame["tilt"])
    return (
        frame["gain"].mean() if population == "all" else frame["gain"][frame["t"] == (population == "treated")].mean()
    )


def confounded(rows=1500, seed=0, levels=2, bend=0.0, site_size=1):
    """The effect grows with x, as does the chance of treatment. A site shares its treatment and half of its noise."""
    rng = np.random.default_rng(seed)
    site = np.arange(rows) // site_size
    x, g = rng.normal(size=rows)[site], rng.integers(3, size=rows)[site]
    pull = 0.7 * x + 0.4 * (g - 1)
    chances = softmax(pull[:, None] * [0, 1, -0.5][:levels], axis=1)
    t = (rng.random(rows)[site, None] > chances.cumsum(axis=1)).sum(axis=1)
    noise = (rng.normal(size=rows)[site] + rng.normal(size=rows) * (1 + 0.5 * (t == 1))) / np.sqrt(2)
    gain = 2 + x
    y = (t == 1) * gain - (t == 2) + x + bend * x**2 + g + noise
    tilt = 1 / (1 / chances).sum(axis=1)
    return pd.DataFrame({"x": x, "g": g, "t": t, "y": y, "gain": gain, "tilt": tilt, "site": site})


def dosed(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    x, g = rng.normal(size=rows), rng.integers(3, size=rows)
    t = x + 0.5 * g + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "g": g, "t": t, "y": 2 * t + x + g + rng.normal(size=rows), "gain": 2.0})


def instrumented(rows=1500, seed=0, dose=False, strength=1.5, count=1):
    """The instruments z, z1, z2… are valid only given x."""
    rng = np.random.default_rng(seed)
    x, hidden = rng.normal(size=(2, rows))
    z = 0.5 * x[:, None] + rng.normal(size=(rows, count))
    pull = strength * z.mean(axis=1) + 0.3 * x + hidden + 0.5 * rng.normal(size=rows)
    t = pull if dose else (pull > 0).astype(int)
    y = 2 * t + x + (hidden + 0.5 * rng.normal(size=rows)) * (0.7 + 0.5 * np.abs(z[:, 0]))
    return pd.DataFrame({"x": x, "t": t, "y": y, "gain": 2.0} | {f"z{at or ''}": z[:, at] for at in range(count)})


def front_door(rows=1500, seed=0, levels=2):
    """The mediator matters more where the hidden cause is present, and so among the treated. No levels make a dose."""
    rng = np.random.default_rng(seed)
    x, hidden = rng.normal(size=rows), rng.integers(2, size=rows)
    t = rng.binomial(levels - 1, 0.25 + 0.5 * hidden) if levels else hidden + rng.normal(size=rows)
    m = t + 0.5 * x + rng.normal(size=rows)
    gain = 1.0 + 2 * hidden
    return pd.DataFrame({"x": x, "t": t, "m": m, "y": gain * m + 3 * hidden + x + rng.normal(size=rows), "gain": gain})


def mediated(rows=1500, seed=0, levels=2):
    """For 1 against 0, the natural direct effect is 1.5 and the indirect effect 3. No levels make a dose."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    t = rng.binomial(levels - 1, expit(0.7 * x)) if levels else 0.5 * x + rng.normal(size=rows)
    m = 1 + 2 * t + 0.5 * x + rng.normal(size=rows)
    y = t + m + 0.5 * t * m + x + rng.normal(size=rows)
    tilt = expit(0.7 * x) * expit(-0.7 * x)
    return pd.DataFrame({"x": x, "t": t, "m": m, "y": y, "gain": 4.5 + 0.25 * x, "tilt": tilt})
