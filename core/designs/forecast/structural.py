"""A structural time series (Harvey, 1989) as a sum of independent parts, each with a variance to be learned.

The level is unknown, so the likelihood is that of the changes from one period to the next (REML). It is maximised,
under a wide prior, by average information (Gilmour, Thompson and Cullis, 1995).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.base.arrays import Floats, Ints

# Each log variance has a Cauchy prior of this scale around its guess, so a long past can rule a part out.
_PRIOR_SCALE = 3.0
_FURTHEST = 12.0


@dataclass(frozen=True)
class Parts:
    """Variances are listed in this order: those of the variograms, of the noises, and of the columns' coefficients."""

    ticks: Ints
    # Parts by lags: half the variance of a change over that many steps.
    variograms: Floats
    # Parts by periods: the variance of what is independent from period to period.
    noises: Floats
    # Periods by parts.
    columns: Floats
    # What each log variance is likely to be.
    guesses: Floats

    def first(self, count: int) -> "Parts":
        return replace(self, ticks=self.ticks[:count], noises=self.noises[:, :count], columns=self.columns[:count])

    def with_columns(self, columns: Floats, guesses: Floats) -> "Parts":
        return replace(self, columns=np.hstack([self.columns, columns]), guesses=np.append(self.guesses, guesses))

    @cached_property
    def lags(self) -> Ints:
        return np.abs(self.ticks[:, None] - self.ticks)

    def covariance(self, variances: Floats) -> Floats:
        """Of the changes."""
        lagged, noisy, slopes = np.split(variances, np.cumsum([len(self.variograms), len(self.noises)]))
        levels = (-lagged @ self.variograms)[self.lags] + (self.columns * slopes) @ self.columns.T
        levels[np.diag_indices_from(levels)] += noisy @ self.noises
        return np.diff(np.diff(levels, axis=0), axis=1)

    def times(self, contrast: Floats) -> Floats:
        """Each part's covariance times weights that sum to 0, as parts by periods."""
        span = int(self.ticks[-1]) + 1
        spaced, near = np.bincount(self.ticks, contrast), self.variograms[:, :span]
        circular = np.hstack([near, np.zeros((len(near), 1)), near[:, :0:-1]])
        lagged = np.fft.irfft(np.fft.rfft(circular) * np.fft.rfft(spaced, 2 * span))[:, self.ticks]
        return np.vstack([-lagged, self.noises * contrast, (self.columns * (contrast @ self.columns)).T])

    def traces(self, precision: Floats) -> Floats:
        """Of each part's covariance times this precision of the levels."""
        by_lag = np.bincount(self.lags.ravel(), precision.ravel(), self.variograms.shape[1])
        of_columns = ((precision @ self.columns) * self.columns).sum(axis=0)
        return np.concatenate([-self.variograms @ by_lag, self.noises @ precision.diagonal(), of_columns])


@dataclass(frozen=True)
class Fitted:
    log_variances: Floats
    # The log of the likelihood times the prior.
    score: float
    # Of the log variances.
    information: Floats
    # Of the changes.
    precision: Floats


def on_levels(weights: Floats) -> Floats:
    """Weights on the changes, along the first axis, as weights on the levels."""
    return -np.diff(weights, axis=0, prepend=0, append=0)


def fit(parts: Parts, series: Floats, start: Floats | None = None) -> Fitted:
    """`series` is the past alone. `start` has the log variances of an earlier fit, which may have had fewer columns."""
    from scipy.linalg import cholesky, lapack, solve_triangular

    past, changes, guesses = parts.first(len(series)), np.diff(series), parts.guesses

    def scored(at: Floats) -> tuple[float, Floats]:
        root = cholesky(past.covariance(np.exp(at)), lower=True, check_finite=False)
        shocks = solve_triangular(root, changes, lower=True, check_finite=False)
        prior = -np.log1p(((at - guesses) / _PRIOR_SCALE) ** 2).sum()
        return float(prior - np.log(root.diagonal()).sum() - shocks @ shocks / 2), root

    at = guesses if start is None else np.append(start, guesses[len(start) :])
    score, root = scored(at)
    for _ in range(30):
        lower = lapack.dpotri(root, lower=True)[0]
        precision = lower + np.tril(lower, -1).T
        of_levels, variances = on_levels(on_levels(precision).T), np.exp(at)
        pulls = of_levels @ (series - series.mean())
        moves = past.times(pulls) * variances[:, None]
        slope = (moves @ pulls - variances * past.traces(of_levels)) / 2
        firmness = 2 / (_PRIOR_SCALE**2 + (at - guesses) ** 2)
        information = moves @ of_levels @ moves.T / 2 + np.diag(np.maximum(-slope, 0) / 3 + firmness)
        slope -= (at - guesses) * firmness
        fitted, step = Fitted(at, score, information, precision), np.linalg.solve(information, slope)
        if slope @ step < 0.15:
            break
        step /= max(np.abs(step).max() / 3, 1)
        for length in (1, 0.3, 0.05):
            tried = np.clip(at + length * step, guesses - _FURTHEST, guesses + _FURTHEST)
            if (better := scored(tried))[0] > score:
                at, (score, root) = tried, better
                break
        else:
            break
    return fitted
