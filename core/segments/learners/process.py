"""A Gaussian process with ARD (Rasmussen and Williams, 2006): a surface that both arms share, plus one for each."""

from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.numerics.ridge import ridge
from core.segments.training import Training

MOST_ROWS = 1_200
ITERATIONS = 18
_BLOCK = 2_000
# The prior variance of each arm's own level, in units of the outcome's.
_LEVELS = 4.0


@dataclass(frozen=True)
class GaussianProcess:
    # Turns covariates into the kernel's coordinates.
    mapping: Floats
    points: Floats
    loadings: Floats
    level: float

    def predict(self, covariates: Floats) -> Floats:
        blocks = (covariates[start : start + _BLOCK] @ self.mapping for start in range(0, len(covariates), _BLOCK))
        return self.level + np.concatenate([_kernel(block, self.points) @ self.loadings for block in blocks])


def fit_process(rows: Training, seed: int) -> GaussianProcess:
    from scipy.optimize import minimize

    unit = rows.outcome.std() or 1.0
    inputs = np.column_stack([np.eye(rows.covariates.shape[1]), _prognostic_score(rows)])
    likelihood = _Likelihood(rows.covariates @ inputs, rows, (rows.outcome - rows.outcome.mean()) / unit)
    width = inputs.shape[1]
    start = np.r_[np.full(width, -np.log(4 * width) / 2), np.log([1, 0.2, 0.2, 0.2])]
    bounds = [(-7, 1.5)] * width + [(-9, 7)] * 3 + [(-7, 1)]
    best = minimize(likelihood, start, (start,), "L-BFGS-B", True, bounds=bounds, options={"maxfun": ITERATIONS}).x
    likelihood(best, start)
    scales, (_, control, treated, _) = np.exp(best[:width]), np.exp(best[width:])
    solution = likelihood.solution * unit / likelihood.step
    loadings = solution * (likelihood.arms @ [-control, treated])
    level = float(solution @ likelihood.arms @ [-1, 1]) * _LEVELS
    return GaussianProcess(inputs * scales, likelihood.values * scales, loadings, level)


def _prognostic_score(rows: Training) -> Floats:
    """The direction in which the outcome rises. Effects often follow it, and no single column's scale can say so."""
    design = np.column_stack([np.ones(len(rows)), rows.treatment / (rows.treatment.std() or 1), rows.covariates])
    slopes = ridge(design, rows.outcome - rows.outcome.mean(), np.r_[1e-6, 1e-6, np.full(design.shape[1] - 2, 10.0)])[
        2:
    ]
    return slopes / ((rows.covariates @ slopes).std() or 1)


class _Likelihood:
    """Minus the log posterior of the logs of: each column's scale, the three surfaces' variances, and the noise."""

    def __init__(self, values: Floats, rows: Training, target: Floats) -> None:
        self.values, self.target = values, target
        # A dose mixes the two arms' surfaces, in steps of its own range.
        self.step = float(np.ptp(rows.treatment)) or 1.0
        self.arms = np.column_stack([1 - rows.treatment / self.step, rows.treatment / self.step])
        self.same = self.arms @ self.arms.T
        self.noise = rows.weights.mean() / rows.weights
        self.solution = np.zeros(len(target))

    def __call__(self, logs: Floats, start: Floats) -> tuple[float, Floats]:
        from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

        points, (shared, control, treated, noise) = self.values * np.exp(logs[:-4]), np.exp(logs[-4:])
        near = _kernel(points, points)
        amplitude = shared + (self.arms * [control, treated]) @ self.arms.T
        covariance = near * amplitude + _LEVELS * self.same
        covariance.flat[:: len(points) + 1] += noise * self.noise
        root, _ = dpotrf(covariance.T, lower=True, overwrite_a=True)
        self.solution, _ = dpotrs(root, self.target, lower=True)
        loss = self.target @ self.solution / 2 + np.log(root.diagonal()).sum()
        half, _ = dpotri(root, lower=True, overwrite_c=True)
        slack = half + half.T - np.outer(self.solution, self.solution)
        slack.flat[:: len(points) + 1] -= half.diagonal()
        by_noise = noise * slack.diagonal() @ self.noise
        slack *= near
        by_arms = self.arms.T @ slack @ self.arms
        slack *= amplitude
        by_scales = 2 * ((slack @ points) * points).sum(axis=0) - 2 * slack.sum(axis=0) @ points**2
        gradient = np.r_[by_scales, shared * by_arms.sum(), by_arms.diagonal() * [control, treated], by_noise] / 2
        pull = (logs - start) / 3**2
        return float(loss + pull @ (logs - start) / 2), gradient + pull


def _kernel(some: Floats, others: Floats) -> Floats:
    closeness = some @ others.T
    closeness -= (some**2).sum(axis=1)[:, None] / 2
    closeness -= (others**2).sum(axis=1) / 2
    return np.exp(np.clip(closeness, -60, 0, out=closeness), out=closeness)
