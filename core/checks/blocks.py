"""Hundreds of OLS or IPW refits at once, a row of a block for each. Ours; `tests/checks/test_refits.py` holds it.

Each method answers with one effect a refit. NaN hands that refit back to the estimator itself.
"""

from typing import Literal

import numpy as np

from core.base.arrays import Floats
from core.estimate.least_squares import least_squares
from core.estimate.sample import TREATED, Sample
from core.numerics.ridge import solve_ridge

# What a block holds: new treatments, new outcomes, one more covariate, or flags of the rows to keep.
Varied = Literal["treatment", "outcome", "covariate", "rows"]

# Newton's decrement, which is about the squared distance from the exact fit in standard errors.
_CLOSE_ENOUGH, _MOST_STEPS = 1e-4, 25


def _centred(values: Floats, centre: float) -> Floats:
    """Single precision is twice as quick, and enough once the common level is taken out."""
    return np.subtract(values, centre, out=np.empty(values.shape, np.float32))


class BatchedOls:
    """Least squares. The covariates are factored once, and every refit is a projection."""

    def __init__(self, sample: Sample) -> None:
        fit = least_squares(sample.design(), sample.outcome, sample.weights)
        self.contrast = sample.contrast
        self.centres = {"treatment": float(sample.treatment.mean()), "outcome": float(sample.outcome.mean())}
        treatment = fit.root * sample.treatment
        treatment -= fit.basis @ (fit.basis.T @ treatment)
        # All are scaled by the root of the weights, and the last two are what the covariates leave.
        self.columns = np.column_stack([fit.basis, treatment, fit.root * fit.residuals]).astype(np.float32)
        self.root = fit.root.astype(np.float32)
        self.gram = (self.columns.T @ self.columns).astype(float)

    def effects(self, varied: Varied, block: Floats) -> Floats:
        spread, shared = self.gram[-2, -2:]
        if varied == "rows":
            return self.contrast * np.array([self._slope_without(~kept.astype(bool)) for kept in block])
        scaled = _centred(block, self.centres.get(varied, 0.0)) * self.root
        products = (scaled @ self.columns).astype(float)
        with_treatment, with_outcome = products[:, -2:].T
        if varied == "outcome":
            return self.contrast * with_treatment / spread
        left = np.vecdot(scaled, scaled) - (products[:, :-2] ** 2).sum(axis=1)
        if varied == "treatment":
            return self.contrast * with_outcome / left
        return self.contrast * (shared - with_treatment * with_outcome / left) / (spread - with_treatment**2 / left)

    def _slope_without(self, dropped: np.ndarray) -> float:
        lost = self.columns.compress(dropped, axis=0)
        gram = self.gram - lost.T @ lost
        # A level whose rows are all dropped leaves an empty direction, in which there is only rounding error.
        spread, shared = gram[-2, -2:] - gram[-2, :-2] @ solve_ridge(gram[:-2, :-2], gram[:-2, -2:], 1e-5)
        return shared / spread if spread > 1e-3 * self.gram[-2, -2] else np.nan


class BatchedIpw:
    """Inverse weighting. Each propensity takes Newton's steps from a nearby fit, with that fit's Hessian."""

    def __init__(self, sample: Sample, propensity: Floats) -> None:
        self.population = sample.population
        self.design = np.ascontiguousarray(sample.design().T, np.float32)
        self.treatment, self.weights = sample.treatment.astype(np.float32), sample.weights.astype(np.float32)
        self.level = float(sample.outcome.mean())
        self.outcome = _centred(sample.outcome, self.level)
        self.fitted = np.clip(propensity[:, TREATED], 1e-7, 1 - 1e-7).astype(np.float32)
        self._starts: dict[bool, tuple[Floats, Floats, Floats]] = {}

    def effects(self, varied: Varied, block: Floats) -> Floats:
        treatment = _centred(block, 0) if varied == "treatment" else self.treatment
        weights = block * self.weights if varied == "rows" else self.weights
        if varied == "outcome":
            return self._contrast(self.fitted, treatment, weights, _centred(block, self.level))
        propensity, settled = self._refitted(varied, block, treatment, weights)
        return np.where(settled, self._contrast(propensity, treatment, weights, self.outcome), np.nan)

    def _start(self, shuffled: bool) -> tuple[Floats, Floats, Floats]:
        """The propensity, minus its logit, and the inverse Hessian. A shuffled treatment's is nearly constant."""
        if shuffled not in self._starts:
            propensity = np.full_like(self.fitted, self.treatment.mean()) if shuffled else self.fitted
            hessian = (self.design * (self.weights * propensity * (1 - propensity))) @ self.design.T
            inverse_hessian = np.linalg.pinv(hessian.astype(float), 1e-6, hermitian=True).astype(np.float32)
            self._starts[shuffled] = propensity, np.log((1 - propensity) / propensity), inverse_hessian
        return self._starts[shuffled]

    def _refitted(self, varied: Varied, block: Floats, treatment: Floats, weights: Floats) -> tuple[Floats, np.ndarray]:
        propensity, start, inverse_hessian = self._start(varied == "treatment")
        if varied == "rows":
            inverse_hessian = inverse_hessian / block[0].mean()
        elif varied == "covariate":
            # Noise is nearly orthogonal to the other columns, so its coefficient can take steps of its own.
            curvature = block[0].var() * (weights @ (propensity * (1 - propensity)))
        minus_logit, residuals = np.tile(start, (len(block), 1)), np.empty(block.shape, np.float32)
        for taken in range(_MOST_STEPS):
            np.subtract(treatment, propensity, out=residuals)
            residuals *= weights
            gradient = residuals @ self.design.T
            step = gradient @ inverse_hessian
            decrement = np.vecdot(step, gradient)
            if varied == "covariate":
                own = np.vecdot(residuals, block) / curvature
                decrement += own**2 * curvature
            if taken and not (decrement > _CLOSE_ENOUGH).any():
                break
            minus_logit -= np.matmul(step, self.design, out=residuals)
            if varied == "covariate":
                minus_logit -= np.multiply(block, own[:, None], out=residuals)
            propensity = np.exp(minus_logit)
            propensity += 1
            np.reciprocal(propensity, out=propensity)
        return propensity, decrement <= _CLOSE_ENOUGH

    def _contrast(self, propensity: Floats, treatment: Floats, weights: Floats, outcome: Floats) -> Floats:
        # The propensity of the row's own arm: positive if treated, and negative if not.
        signed = weights / (propensity - (1 - treatment))
        if self.population in ("treated", "overlap"):
            signed *= propensity
        if self.population in ("untreated", "overlap"):
            signed *= 1 - propensity
        treated = signed * treatment
        signed -= treated
        return np.vecdot(treated, outcome) / treated.sum(axis=-1) - np.vecdot(signed, outcome) / signed.sum(axis=-1)
