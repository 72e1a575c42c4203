"""A test of an effect that stays valid however weak the instruments are, and the interval that inverting it gives.

It is the conditional likelihood ratio test of Kleibergen (2005), which allows for unequal noise and clusters. With one
instrument it is the Anderson-Rubin test.
"""

import math
from collections.abc import Sequence

import numpy as np

from core.base.arrays import Floats
from core.estimate.inference import LEVEL, Interval, Quantity, covariance

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(48)


class ConditionalLikelihoodRatio:
    """A supposed effect is an angle: `tan(angle)` standard errors from the estimate, so infinity is a right angle."""

    def __init__(self, usual: Interval, on_residual: Sequence[Quantity], on_treatment: Sequence[Quantity]) -> None:
        """Each instrument's coefficient for the outcome less the estimated effect, and for the treatment."""
        from scipy.special import ndtri

        self.usual, self.count = usual, len(on_treatment)
        both = [*(coefficient / usual.se for coefficient in on_residual), *on_treatment]
        self.values = np.array([coefficient.value for coefficient in both]).reshape(2, -1)
        spread = covariance(both)
        # An instrument that settles the treatment leaves that half with no variance at all.
        spread += 1e-12 * spread.trace() * np.eye(len(spread))
        self.spread = spread.reshape(2, self.count, 2, self.count).transpose(0, 2, 1, 3)
        # As cautious in a small sample as the usual interval's t distribution.
        self.caution = (ndtri((1 + LEVEL) / 2) * usual.se / (usual.high - usual.value)) ** 2

    def interval(self) -> Interval:
        """The smallest one around the estimate and every effect that is not rejected; endless if those are."""
        from scipy.optimize import brentq

        angles = np.linspace(-math.pi / 2, math.pi / 2, 201)
        inside = np.flatnonzero(self._p_values(angles) > 1 - LEVEL)
        low, high = -math.inf, math.inf
        if not len(inside):
            low, high = self.usual.low, self.usual.high
        elif inside[0] > 0 and inside[-1] < len(angles) - 1:
            edges = (
                brentq(lambda angle: self._p_values(np.array([angle]))[0] - (1 - LEVEL), *angles[at : at + 2])
                for at in (inside[0] - 1, inside[-1])
            )
            low, high = (self.usual.value + self.usual.se * math.tan(edge) for edge in edges)
        value, se = self.usual.value, self.usual.se
        p_value = float(self._p_values(np.array([math.atan(-value / se)]))[0])
        return Interval(value, se, min(low, value), max(high, value), p_value)

    def overidentification_p(self) -> float:
        """The p-value of the test that all the instruments point to one effect."""
        from scipy.special import chdtrc

        ar = self._statistics(np.linspace(-math.pi / 2, math.pi / 2, 201))[0].min()
        return float(chdtrc(self.count - 1, ar * self.caution))

    def _statistics(self, angles: Floats) -> tuple[Floats, Floats, Floats]:
        """The Anderson-Rubin statistic, Kleibergen's LM statistic, and the rank statistic of the first stage."""
        along, across = np.array([np.cos(angles), -np.sin(angles)]).T, np.array([np.sin(angles), np.cos(angles)]).T

        def spread(one: Floats, other: Floats) -> Floats:
            return np.tensordot(one[:, :, None] * other[:, None, :], self.spread)

        def inner(one: Floats, matrix: Floats, other: Floats) -> Floats:
            return (one * (matrix @ other)).sum(axis=(1, 2))

        ar, precision = (along @ self.values)[..., None], np.linalg.inv(spread(along, along))
        shared = spread(across, along) @ precision
        pi = (across @ self.values)[..., None] - shared @ ar
        strength = inner(pi, np.linalg.inv(spread(across, across) - shared @ spread(along, across)), pi)
        lm = inner(ar, precision, pi) ** 2 / np.maximum(inner(pi, precision, pi), 1e-300)
        return inner(ar, precision, ar), lm, strength

    def _p_values(self, angles: Floats) -> Floats:
        from scipy.special import chdtrc

        ar, lm, strength = (statistic * self.caution for statistic in self._statistics(angles))
        if self.count == 1:
            return chdtrc(1, ar)
        lr = np.maximum(ar - strength + np.sqrt((ar - strength) ** 2 + 4 * lm * strength), 0) / 2
        # Given the strength, the ratio is exceeded when χ²(1) / ratio + χ²(count - 1) / (ratio + strength) > 1.
        turn = (_NODES + 1) * math.pi / 4
        density = np.sqrt(lr[:, None] * 2 / math.pi) * np.exp(-lr[:, None] * np.sin(turn) ** 2 / 2) * np.cos(turn)
        rest = chdtrc(self.count - 1, (lr + strength)[:, None] * np.cos(turn) ** 2)
        return chdtrc(1, lr) + (density * rest) @ _NODE_WEIGHTS * math.pi / 4
