"""Priors on what a cause does, in the variables' own units. `benchmarks.whatif` holds the intervals.

A prior is normal, and is on the average effect of one more unit of the cause with the other causes held. For a straight
line that is its coefficient. The posterior is Laplace's approximation. Each bootstrap replicate also draws the prior's
centre anew, so the replicates spread as the posterior does, and carry it into every answer.
"""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.numbers import POINTS, exact, number, span
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.estimate.inference import Interval
from core.whatif.basis import Basis
from core.whatif.options import Prior
from core.whatif.regression import Fit
from core.whatif.variable import Variable

# A prior and the data conflict when they lie this many standard errors apart.
_CONFLICT = 3


@dataclass(frozen=True)
class Family:
    """Of a linear predictor: the negative log likelihood of a value, the mean and the variance."""

    loss: Callable[[Floats, Floats], Floats]
    mean: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]
    dispersions: tuple[float, float]
    # As in the fit without priors.
    ridge: float


def _exp(predictor: Floats) -> Floats:
    return np.exp(np.minimum(predictor, 50))


def _chance(predictor: Floats) -> Floats:
    return 1 / (1 + _exp(-predictor))


FAMILIES = {
    "number": Family(lambda it, seen: (it - seen) ** 2 / 2, lambda it: it, np.ones_like, (1e-100, math.inf), 1e-9),
    "count": Family(lambda it, seen: _exp(it) - seen * it, _exp, _exp, (1, math.inf), 1e-6),
    "levels": Family(
        lambda it, seen: np.logaddexp(0, it) - seen * it, _chance, lambda it: _chance(it) * _chance(-it), (1, 1), 0.02
    ),
}


@dataclass(frozen=True)
class Weighed:
    """One cause's effect, as the analyst, the data and both have it."""

    cause: str
    prior: Prior
    data: Interval
    posterior: Interval

    def conflict(self, variable: Variable) -> tuple[Notice, ...]:
        if abs(self.data.value - self.prior.mean) <= _CONFLICT * math.hypot(self.data.se, self.prior.sd):
            return ()
        data, used = (it.times(100 if variable.levels else 1) for it in (self.data, self.posterior))
        text = (
            f"You expected the effect of {quoted(self.cause)} on {quoted(variable.name)} to be "
            f"{as_typed(self.prior, variable)}, and the data alone say {span(data.low, data.high)}. Answers use "
            f"{number(used.value, data.high - data.low)}, which suits neither. Check your units and sign, or widen it."
        )
        return (Notice("prior_conflict", text),)


def as_typed(prior: Prior, variable: Variable) -> str:
    """The page takes an effect on a chance in points."""
    factor, unit = (100, f" {POINTS}") if variable.levels else (1, "")
    return f"{exact(factor * prior.low)} to {exact(factor * prior.high)}{unit}"


@dataclass(frozen=True)
class Posterior(Fit):
    # For each prior, how far a draw of one standard deviation moves the coefficients.
    pulls: Floats
    weighed: tuple[Weighed, ...]
    name: str

    def replicates(self, design: Floats, weights: Floats, multipliers: Floats) -> Floats:
        random = np.random.default_rng(zlib.crc32(self.name.encode()))
        # Signs of the multipliers' own size, as those may have been stretched.
        draws = random.choice([-1.0, 1.0], (multipliers.shape[1], len(self.pulls))) * np.abs(multipliers[0])[:, None]
        return super().replicates(design, weights, multipliers) + np.pad(draws @ self.pulls, ((1, 0), (0, 0)))[:, None]


def check_priors(variable: Variable, causes: Mapping[str, Variable], priors: Mapping[str, Prior]) -> None:
    for name, prior in priors.items():
        opening = f"There is a prior for the effect of {quoted(name)} on {quoted(variable.name)}"
        if name not in causes:
            remedy = f"Choose among {listed(causes, last='or')}, or remove it." if causes else "Remove it."
            raise Refusal(f"{opening}, and the graph has no such arrow.", remedy)
        for one in (variable, causes[name]):
            if not takes_prior(one):
                raise Refusal(f"{opening}, but {quoted(one.name)} is neither a number nor a yes or no.", "Remove it.")
        if variable.kind == causes[name].kind == "binary" and abs(prior.mean * causes[name].step) >= 1:
            raise Refusal(f"{opening} that moves a chance by more than 1.", "Write 5 percentage points as 0.05.")


def takes_prior(variable: Variable) -> bool:
    return variable.kind in ("number", "binary") and variable.low < variable.high


def posterior(
    name: str,
    family: Family,
    flat: Fit,
    basis: Basis,
    values: Mapping[str, Floats],
    weights: Floats,
    multipliers: Floats,
    priors: Mapping[str, Prior],
) -> Posterior:
    """`flat` is the fit without priors."""
    from scipy.optimize import minimize

    design, target = basis.design(values), values[name]
    steps = [_step(basis, values, cause) for cause in priors]
    centres, sds = np.array([(prior.mean, prior.sd) for prior in priors.values()]).T
    share, ridge = weights / weights.sum(), family.ridge * np.minimum(np.arange(len(design)), 1)

    def effects(coefficients: Floats) -> tuple[Floats, Floats]:
        """Each cause's average effect, and its gradient."""
        sides = [[(side, coefficients @ at, at) for side, at in step] for step in steps]
        return (
            np.array([sum(side * share @ family.mean(line) for side, line, _ in one) for one in sides]),
            np.array([sum(side * at @ (share * family.variance(line)) for side, line, at in one) for one in sides]),
        )

    def information(coefficients: Floats) -> Floats:
        return (design * (weights * family.variance(coefficients @ design))) @ design.T + np.diag(ridge)

    start = flat.coefficients[0]
    alone, slopes = effects(start)
    variances = np.diag(slopes @ np.linalg.solve(information(start), slopes.T))
    dispersion = _dispersion(family, flat, design, weights, multipliers, slopes)

    def precision(coefficients: Floats) -> Floats:
        scaled = effects(coefficients)[1] / sds[:, None]
        return information(coefficients) / dispersion + scaled.T @ scaled

    # In these coordinates the posterior is about a unit ball, whatever the variables' units.
    spreads, axes = np.linalg.eigh(precision(start))
    unit = axes / np.sqrt(spreads.clip(1e-14 * spreads.max()))

    def loss(moves: Floats) -> tuple[float, Floats]:
        coefficients = start + unit @ moves
        line, (found, slopes) = coefficients @ design, effects(coefficients)
        misfit = weights @ family.loss(line, target) + ridge @ coefficients**2 / 2
        gradient = design @ (weights * (family.mean(line) - target)) + ridge * coefficients
        gaps = (found - centres) / sds
        return float(misfit / dispersion + gaps @ gaps / 2), (gradient / dispersion + (gaps / sds) @ slopes) @ unit

    coefficients = start + unit @ minimize(loss, np.zeros(len(start)), jac=True, method="BFGS").x
    line, (found, slopes) = coefficients @ design, effects(coefficients)
    covariance, residuals = np.linalg.inv(precision(coefficients)), (target - family.mean(line))[None]
    sides = zip(alone, dispersion * variances, found, np.diag(slopes @ covariance @ slopes.T), strict=True)
    weighed = tuple(
        Weighed(cause, prior, Interval.around(data, math.sqrt(abs(own))), Interval.around(both, math.sqrt(abs(left))))
        for (cause, prior), (data, own, both, left) in zip(priors.items(), sides, strict=True)
    )
    curvatures, pulls = family.variance(line)[None], slopes / sds[:, None] @ covariance
    return Posterior(
        coefficients[None], covariance / dispersion, residuals, curvatures, residuals**2, pulls, weighed, name
    )


def _step(basis: Basis, values: Mapping[str, Floats], cause: str) -> list[tuple[float, Floats]]:
    """Two designs, and the factors that turn their means into an effect per unit."""
    own, known = values[cause], basis.inputs[cause]
    if known.indicators is None:
        # Wide enough that a step is spread over the rows near it.
        width, ends = known.spread / 5, (own - known.spread / 10, own + known.spread / 10)
    else:
        width, ends = known.spread, (np.zeros(len(own)), np.ones(len(own)))
    return [(side / width, basis.design({**values, cause: end})) for side, end in zip((-1, 1), ends, strict=True)]


def _dispersion(
    family: Family, flat: Fit, design: Floats, weights: Floats, multipliers: Floats, slopes: Floats
) -> float:
    """How much noisier the data are than the family says. Clusters or uneven weights may make them far noisier."""
    pearson = weights @ (flat.residuals[0] ** 2 / flat.curvatures[0].clip(1e-9)) / max(len(weights) - len(design), 1)
    usual = np.clip(pearson, *family.dispersions)
    if not multipliers.size:
        return float(usual)
    replicates = flat.replicates(design, weights, multipliers / np.abs(multipliers[0]))[:, 0]
    seen = (((replicates[1:] - replicates[0]) @ slopes.T) ** 2).mean(axis=0)
    robust = np.median(seen / np.diag(slopes @ flat.inverse_hessian @ slopes.T).clip(1e-300))
    return float(robust if robust > 1.8 * usual else usual)
