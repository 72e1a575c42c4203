"""The tails of a sum of exponential variables and a normal one, by saddlepoint: r* of Barndorff-Nielsen (1986)."""

import math
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats

# In units of the largest size: a blur that gives every value a saddlepoint, even one beyond the sum's range.
LEAST_SPREAD = 1e-5


@dataclass(frozen=True)
class Exponentials:
    """`sizes @ E + spread * Z`, where each E is a standard exponential variable and Z is a standard normal one."""

    sizes: Floats
    spread: float

    def cdf(self, value: float) -> float:
        from scipy.optimize import brentq
        from scipy.special import ndtr

        unit = max(float(np.abs(self.sizes).max(initial=0)), self.spread)
        if not unit:
            return float(np.heaviside(value, 0.5))
        sizes, variance, value = self.sizes / unit, max(self.spread / unit, LEAST_SPREAD) ** 2, value / unit
        slight = np.abs(sizes) < LEAST_SPREAD
        sizes, value = sizes[~slight], float(np.clip(value - sizes[slight].sum(), -1 / LEAST_SPREAD, 1 / LEAST_SPREAD))
        furthest = (abs(value) + float(np.abs(sizes).sum()) + 1) / variance
        least, most = (side * (1 - 1e-12) / (side * sizes).max(initial=1 / furthest) for side in (-1, 1))

        def miss(stretched: float) -> float:
            saddlepoint = math.sinh(stretched)
            return float((sizes / (1 - saddlepoint * sizes)).sum()) + saddlepoint * variance - value

        saddlepoint = math.sinh(brentq(miss, math.asinh(least), math.asinh(most), xtol=1e-13))
        tilted = sizes / (1 - saddlepoint * sizes)
        curvature = float(tilted @ tilted) + variance
        wald = saddlepoint * math.sqrt(curvature)
        if abs(wald) < 1e-4:
            return float(ndtr(wald + (tilted**3).sum() / 3 / curvature**1.5))
        divergence = (
            float((saddlepoint * tilted + np.log1p(-saddlepoint * sizes)).sum()) + saddlepoint**2 * variance / 2
        )
        root = math.copysign(math.sqrt(2 * divergence), saddlepoint)
        return float(ndtr(root + math.log(wald / root) / root))
