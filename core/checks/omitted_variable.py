"""Omitted variable bias: how far a hidden cause of a given partial R² can move an estimate.

The formulas are those of Cinelli and Hazlett (2020), and hold for doubly robust estimates with the scale of
Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis (2022). A strength is a partial R².
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.numerics.linear import fit_linear


@dataclass(frozen=True)
class BiasScale:
    """An estimate, and the scale of the bias to which it is exposed."""

    effect: float
    scale: float

    def bias(self, r2_treatment: Floats, r2_outcome: Floats) -> Floats:
        return self.scale * np.sqrt(r2_outcome * r2_treatment / (1 - r2_treatment))

    def robustness_value(self, share: float = 1.0) -> float:
        """The strength, equal on both sides, that takes away this share of the estimate."""
        loss = share * abs(self.effect)
        return 2 / (1 + math.hypot(1, 2 * self.scale / loss)) if loss else 0.0


@dataclass(frozen=True)
class Benchmark:
    """A benchmark covariate, and its partial R² with the treatment and with the outcome."""

    name: str
    r2_treatment: float
    r2_outcome: float

    def times(self, k: float) -> tuple[float, float] | None:
        """The most that a hidden cause `k` times as strong could explain. None if it would explain everything."""
        f2_treatment, f2_outcome = (share / (1 - share) for share in (self.r2_treatment, self.r2_outcome))
        if k * f2_treatment >= 1:
            return None
        r2_zx = k * self.r2_treatment * f2_treatment / (1 - k * self.r2_treatment)
        r2_outcome = (math.sqrt(k) + math.sqrt(r2_zx)) ** 2 / (1 - r2_zx) * f2_outcome
        return k * f2_treatment, min(r2_outcome, 1.0)

    def multiple_to_erase(self, bias_scale: BiasScale) -> float:
        """At most a million."""
        low, high = 1e-6, 1e6
        for _ in range(50):
            shares = self.times(middle := math.sqrt(low * high))
            erases = shares is None or bias_scale.bias(*np.array(shares)) >= abs(bias_scale.effect)
            low, high = (low, middle) if erases else (middle, high)
        return high


def linear_bias_scale(cause: Floats, outcome: Floats, controls: Floats, weights: Floats) -> BiasScale:
    """The slope of the outcome on the cause, and its classical standard error times the root of the freedom."""
    cause, outcome = fit_linear(controls, np.column_stack([cause, outcome]), weights).residuals.T
    spread = max(float(weights @ cause**2), 1e-300)
    slope = weights @ (cause * outcome) / spread
    return BiasScale(float(slope), math.sqrt(weights @ (outcome - slope * cause) ** 2 / spread))


def partial_r2(design: Floats, sources: Sequence[str | None], target: Floats, weights: Floats) -> dict[str, float]:
    """Each source's partial R², from one fit. `sources` names the source of each of the design's columns."""
    fit = fit_linear(design, target, weights)
    left, shares = weights @ fit.residuals**2, {}
    for name in dict.fromkeys(filter(None, sources)):
        own = np.array([source == name for source in sources])
        coefficients, rows = fit.coefficients[own], fit.whitening[own]
        explained = coefficients @ np.linalg.pinv(rows @ rows.T, 1e-10, hermitian=True) @ coefficients
        shares[name] = min(float(explained / max(explained + left, 1e-300)), 1 - 1e-9)
    return shares


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's: the risk ratio with both treatment and outcome that could explain this one away."""
    ratio = max(ratio, 1 / ratio) if ratio else math.inf
    return ratio + math.sqrt(ratio * (ratio - 1))
