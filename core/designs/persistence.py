"""How long a unit's own movements last, learnt from all units together.

A structural time series: passing noise, slow swings, seasons, a random walk and a drifting slope, whose variances are
fitted by Fisher scoring. Its covariance is that of the changes from period to period, so no level has to be fitted.
"""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats

_SEASONS = (4, 7, 12, 52)
# Enough for two years of weeks. The fit's time grows with the cube of this.
_MOST_CHANGES = 120


@dataclass(frozen=True)
class Persistence:
    # The Cholesky factor of the covariance of all the changes, those to come too.
    root: Floats

    @classmethod
    def fit(cls, changes: Floats, periods: int) -> "Persistence":
        """`changes` are units by periods, each unit scaled to about the same noise."""
        from scipy.linalg import toeplitz

        changes = changes[:, -_MOST_CHANGES:]
        parts = _autocovariances(periods - 1, changes.shape[1])
        autocovariance = _variances(changes.T @ changes / len(changes), parts) @ parts
        autocovariance[0] = autocovariance[0] * (1 + 1e-6) + 1e-12
        return cls(np.linalg.cholesky(toeplitz(autocovariance / autocovariance[0])))

    def innovations(self, past: Floats) -> Floats:
        """What was new in each period but the first: the errors of forecasts one period ahead, on one scale."""
        from scipy.linalg import solve_triangular

        known = past.shape[1] - 1
        return np.asarray(solve_triangular(self.root[:known, :known], np.diff(past).T, lower=True).T)

    def forecast(self, past: Floats) -> Floats:
        known = past.shape[1] - 1
        return past[:, -1:] + np.cumsum(self.innovations(past) @ self.root[known:, :known].T, axis=1)


def _autocovariances(length: int, seen: int) -> Floats:
    """Of the changes in each kind of movement, a row for each, at lags from 0."""
    lags = np.abs(np.arange(-1, length + 1))
    levels = [memory**lags for memory in (0.0, 0.5, 0.8)]
    levels += [(lags % it == 0) * memory ** (lags / it) for it in _SEASONS if seen > 2 * it for memory in (1, 0.8)]
    changes = [-np.diff(level, 2) for level in levels] + [memory ** lags[1:-1] for memory in (0.0, 0.5, 0.85)]
    return np.array([change / change[0] for change in changes])


def _variances(covariance: Floats, parts: Floats) -> Floats:
    """Those of greatest likelihood, none negative."""
    from scipy.optimize import nnls

    count, steps = len(parts), np.arange(len(covariance))
    shapes = parts[:, np.abs(steps[:, None] - steps)]
    variances = np.full(count, covariance.diagonal().mean() / count)
    for _ in range(5):
        precision = np.linalg.inv(np.tensordot(variances, shapes, 1) + 1e-6 * np.eye(len(steps)))
        relative = precision @ shapes
        information = relative.reshape(count, -1) @ relative.transpose(0, 2, 1).reshape(count, -1).T
        score = shapes.reshape(count, -1) @ (precision @ covariance @ precision).ravel()
        size = np.sqrt(information.diagonal())
        root = np.linalg.cholesky(information / size / size[:, None] + 1e-8 * np.eye(count))
        best = nnls(root.T, np.linalg.solve(root, score / size), maxiter=100 * count)[0] / size
        variances = 0.1 * variances + 0.9 * best
    return variances
