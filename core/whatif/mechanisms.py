"""Fitted mechanisms. Each turns inputs and noise into a value, and a value back into the noise that could have made it.

Coefficients are laid out as replicates × classes × columns. The first is the fit, and the others are its bootstrap.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.whatif.basis import Basis
from core.whatif.draws import count_at
from core.whatif.regression import predictors

Inputs = Mapping[str, Floats]
# The least and the most that the noise can have been, and the log density of the value.
Abduced = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Root:
    """A variable without causes is its own noise."""

    inputs: tuple[str, ...] = ()

    def value(self, values: Inputs, noise: Floats) -> Floats:
        return noise

    def abduced(self, values: Inputs, seen: Floats) -> Abduced:
        return seen, seen, np.zeros(len(seen))

    def first(self) -> "Root":
        return self


@dataclass(frozen=True)
class _Regressed:
    basis: Basis
    coefficients: Floats

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.basis.inputs)

    def _predictors(self, values: Inputs) -> Floats:
        return predictors(self.coefficients, self.basis.design(values))


@dataclass(frozen=True)
class LocationScale(_Regressed):
    """A mean, plus a spread times the noise. Where the spread changes, its log is a second regression."""

    spread: Floats | None = None
    log_spreads: tuple[float, float] = (0, 0)
    # The noise's log density, on a grid.
    grid: Floats | None = None
    log_density: Floats | None = None

    def expected(self, values: Inputs) -> Floats:
        return self._predictors(values)

    def value(self, values: Inputs, noise: Floats) -> Floats:
        mean, spread = self._mean_and_spread(values)
        return mean + spread * noise

    def abduced(self, values: Inputs, seen: Floats) -> Abduced:
        mean, spread = self._mean_and_spread(values)
        noise = (seen - mean) / spread
        if self.grid is None or self.log_density is None:
            return noise, noise, np.zeros(len(seen))
        inside = np.clip(noise, self.grid[0], self.grid[-1])
        tail = np.abs(noise - inside) / (self.grid[-1] - self.grid[0]) * 40
        return noise, noise, np.interp(inside, self.grid, self.log_density) - tail - np.log(spread)

    def first(self) -> "LocationScale":
        return replace(
            self, coefficients=self.coefficients[:1], spread=None if self.spread is None else self.spread[:1]
        )

    def with_noise(self, noise: Floats) -> "LocationScale":
        """Remembers the noise's density, smoothed."""
        ranked = np.sort(noise)[(np.linspace(0.001, 0.999, 400) * len(noise)).astype(int)]
        width = 0.8 * ((ranked[300] - ranked[100]) or ranked.std() or 1e-9) * min(len(noise), 2000) ** -0.2
        grid = np.unique(np.r_[ranked[::8], np.linspace(ranked[0] - 3 * width, ranked[-1] + 3 * width, 80)])
        density = np.exp(-(((grid[:, None] - ranked) / width) ** 2) / 2).mean(axis=1)
        return replace(self, grid=grid, log_density=np.log(density + 1e-6))

    def _mean_and_spread(self, values: Inputs) -> tuple[Floats, Floats]:
        design = self.basis.design(values)
        log_spread = np.zeros(1) if self.spread is None else predictors(self.spread, design)[0].clip(*self.log_spreads)
        return predictors(self.coefficients, design)[0], np.exp(log_spread)


@dataclass(frozen=True)
class Count(_Regressed):
    """Poisson, or negative binomial with the variance mean + dispersion × mean². The noise is the count's rank."""

    dispersion: float
    largest_mean: float

    def expected(self, values: Inputs) -> Floats:
        return np.exp(self._predictors(values).clip(-30, np.log(self.largest_mean)))

    def value(self, values: Inputs, noise: Floats) -> Floats:
        return count_at(noise, self.expected(values)[0], self.dispersion)

    def abduced(self, values: Inputs, seen: Floats) -> Abduced:
        mean, seen = self.expected(values)[0], np.round(seen)
        return _between(self._share_below(seen, mean), self._share_below(seen + 1, mean))

    def first(self) -> "Count":
        return replace(self, coefficients=self.coefficients[:1])

    def _share_below(self, count: Floats, mean: Floats) -> Floats:
        from scipy.special import betainc, gammaincc

        some, dispersion = np.maximum(count, 1), self.dispersion
        return (count > 0) * (
            betainc(1 / dispersion, some, 1 / (1 + dispersion * mean)) if dispersion else gammaincc(some, mean)
        )


@dataclass(frozen=True)
class Multinomial(_Regressed):
    """A chance for each value that occurs. The chances lie end to end along a uniform noise, in the values' order."""

    outcomes: Floats

    def expected(self, values: Inputs) -> Floats:
        """The chances."""
        log_odds = np.pad(self._predictors(values), ((1, 0), (0, 0)))
        odds = np.exp(log_odds - log_odds.max(axis=0))
        return odds / odds.sum(axis=0)

    def value(self, values: Inputs, noise: Floats) -> Floats:
        return self.outcomes[(noise > self.expected(values)[:-1].cumsum(axis=0)).sum(axis=0)]

    def abduced(self, values: Inputs, seen: Floats) -> Abduced:
        probabilities, outcomes = self.expected(values), self.outcomes[:, None]
        return _between(
            (probabilities * (outcomes < seen)).sum(axis=0), (probabilities * (outcomes <= seen)).sum(axis=0)
        )

    def first(self) -> "Multinomial":
        return replace(self, coefficients=self.coefficients[:1])


@dataclass(frozen=True)
class Hurdle(_Regressed):
    """Zero with some chance, and otherwise a usual size times a ratio. The noise is the amount's rank.

    The two classes of coefficients give the log odds of any amount, and the log of its usual size.
    """

    # In order, from 0. A noise above 1 is that multiple of the last.
    ratios: Floats
    log_sizes: tuple[float, float]

    def expected(self, values: Inputs) -> Floats:
        none, size = self._parts(values)
        return ((1 - none) * size * self.ratios[1:].mean())[None]

    def value(self, values: Inputs, noise: Floats) -> Floats:
        none, size = self._parts(values)
        return size * np.interp((noise - none) / (1 - none), self._ranks, self.ratios) * np.maximum(noise, 1)

    def abduced(self, values: Inputs, seen: Floats) -> Abduced:
        none, size = self._parts(values)

        def rank(nudge: float) -> Floats:
            return none + (1 - none) * np.interp(nudge * seen / size, self.ratios, self._ranks)

        # Equal amounts, such as a list price, share a stretch of ranks, as the zeros do.
        beyond = np.maximum(seen / size / self.ratios[-1], 1)
        low, high = (seen > 0) * rank(1 - 1e-9) * beyond, rank(1 + 1e-9) * beyond
        return low, high, np.log(np.where(seen > 0, rank(1.1) - rank(1 / 1.1) + 1e-6, none))

    def first(self) -> "Hurdle":
        return replace(self, coefficients=self.coefficients[:1])

    @property
    def _ranks(self) -> Floats:
        return np.linspace(0, 1, len(self.ratios))

    def _parts(self, values: Inputs) -> tuple[Floats, Floats]:
        """The chance of zero, and the usual size."""
        log_odds, log_size = self._predictors(values)
        return 1 / (1 + np.exp(log_odds.clip(-20, 20))), np.exp(log_size.clip(*self.log_sizes))


Regression = LocationScale | Hurdle | Count | Multinomial
Fitted = Root | Regression


def _between(low: Floats, high: Floats) -> Abduced:
    return low, high, np.log(np.maximum(high - low, 1e-300))
