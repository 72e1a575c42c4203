"""The effect of a dose, from the default's held-out models: residual on residual, with a slope that may differ.

One slope for all rows counts each by how much its dose varies, and each dose by how far it is from the usual one.
So the regression has terms for both, and its slope is then averaged over everybody. That is the average partial
effect (Hirshberg and Wager, 2021). Least squares on a small basis for it is our rule; `benchmarks.slopes` holds it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.estimate.dose import DoseResponse, straight_line
from core.estimate.inference import Quantity, joint_p_value, mean
from core.estimate.least_squares import least_squares
from core.estimate.method import Context, Finding, contrast_of
from core.estimate.nuisance import NuisanceFits, features_of
from core.estimate.sample import Sample
from core.estimate.scores import residuals
from core.learn.predict import held_out
from core.numerics.linear import fit_linear, with_intercept
from core.numerics.splines import natural_spline

# Below this p-value, terms are taken to be needed.
NEEDED = 0.05
LEAST_FREE_VARIATION = 0.05
# A row's variance of the dose counts as at least this share of the mean variance.
LEAST_VARIANCE = 0.05
FEWEST_FOR_MODIFIERS, MOST_LEARNT_FROM = 50, 20_000


@dataclass(frozen=True)
class _PartialEffect:
    """The outcome follows `natural_spline @ curve`, and each modifier, centred, adds its interaction to the slope."""

    sample: Sample
    weights: Floats
    knots: Floats
    curve: Sequence[Quantity]
    modifiers: Sequence[Floats]
    interactions: Sequence[Quantity]

    @classmethod
    def fit(
        cls, sample: Sample, fits: NuisanceFits, knots: Floats, modifiers: Sequence[Floats] = ()
    ) -> "_PartialEffect":
        """`knots` are some of those in `fits`, so that their basis is a mix of the one that was learnt."""
        dose, outcome = residuals(sample, fits)
        learnt = natural_spline(sample.treatment, fits.knots) - fits.treatment
        bends = learnt @ _bends_from(fits.knots, knots)
        centred = [values - np.average(values, weights=fits.weights) for values in modifiers if np.ptp(values) > 1e-6]
        design = with_intercept(dose, bends, *(dose * values for values in centred))
        fit = least_squares(design, outcome, fits.weights, sample.clusters)
        found, count = [fit.coefficient(at) for at in range(1, design.shape[1])], 1 + bends.shape[1]
        return cls(sample, fits.weights, knots, found[:count], centred, found[count:])

    def slope(self) -> Quantity:
        """The tangent at each row's dose. For whole numbers, the step to the next, or else up to the largest."""
        given = self.sample.treatment
        step = 1.0 if (given == np.round(given)).all() else 1e-4 * float(given.std())
        doses = np.minimum(given, given.max() - step)
        rises = (natural_spline(doses + step, self.knots) - natural_spline(doses, self.knots)) / step
        return self._averaged(self.curve, rises.T) + self._averaged(self.interactions, self.modifiers)

    def response(self) -> DoseResponse:
        slope = self.curve[0] + self._averaged(self.interactions, self.modifiers)
        # Rows whose slope is steep may also have had the larger doses, which no one dose for all would repeat.
        matched = self._averaged(self.interactions, [values * self.sample.treatment for values in self.modifiers])
        centre = float(np.average(self.sample.treatment, weights=self.weights))
        shift = self._averaged(self.interactions, self.modifiers) * centre - matched
        return DoseResponse(self.sample, [slope, *self.curve[1:]], self.knots, self.weights, shift)

    def _averaged(self, coefficients: Sequence[Quantity], columns: Sequence[Floats] | Floats) -> Quantity:
        means = (mean(column, self.weights, self.sample.clusters) for column in columns)
        return sum((one * other for one, other in zip(coefficients, means, strict=True)), self.curve[0] * 0)


def dose_effect(sample: Sample, fits: NuisanceFits, context: Context) -> Finding:
    """Always one bend and the main modifiers; the finer terms, which cost precision, only if the data show them."""
    notices = _variation_notices(sample, fits)
    main, finer = context.modifiers() if context.modifiers else slope_modifiers(sample, fits, context)
    knots = fits.knots[[0, len(fits.knots) // 2, -1]] if len(fits.knots) > 3 else fits.knots
    plain, rich = (
        _PartialEffect.fit(sample, fits, knots, main),
        _PartialEffect.fit(sample, fits, fits.knots, [*main, *finer]),
    )
    model = (
        rich if _are_needed([*rich.curve[len(plain.curve) :], *rich.interactions[len(plain.interactions) :]]) else plain
    )
    means = (model.response() if sample.doses else straight_line(sample, model.slope(), fits.weights)).means()
    return _finding(sample, means, rich, notices)


def partially_linear(sample: Sample, fits: NuisanceFits) -> Finding:
    """One slope for all rows. A contrast of two doses is read from the curve if that bends."""
    notices, curved = _variation_notices(sample, fits), _PartialEffect.fit(sample, fits, fits.knots)
    model = curved if sample.doses and _are_needed(curved.curve[1:]) else _PartialEffect.fit(sample, fits, np.empty(0))
    return _finding(sample, model.response().means(), curved, notices)


def _finding(sample: Sample, means: Sequence[Quantity], curved: _PartialEffect, notices: tuple[Notice, ...]) -> Finding:
    if not sample.doses and _are_needed(curved.curve[1:]):
        text = (
            f"One more unit of “{sample.question.treatment}” does not have the same effect at every dose, and this "
            "figure is an average slope. Read the curve, or name two doses to compare."
        )
        notices += (Notice("curved", text, False),)
    return Finding(contrast_of(means), means, curve=lambda: curved.response().curve(), notices=notices)


def _are_needed(terms: Sequence[Quantity]) -> bool:
    return bool(terms) and joint_p_value(terms) < NEEDED


def _bends_from(learnt: Floats, knots: Floats) -> Floats:
    """How the bends at `knots` are made of the learnt basis. A natural spline is settled by its values at the knots."""
    basis, wanted = (np.diff(natural_spline(learnt, each), axis=0) for each in (learnt, knots))
    return fit_linear(basis, wanted[:, 1:]).coefficients if len(knots) >= 3 else np.empty((basis.shape[1], 0))


def slope_modifiers(sample: Sample, fits: NuisanceFits, context: Context) -> tuple[list[Floats], list[Floats]]:
    """What the slope may vary with: the dose's variance, the expected dose, and the slope learnt from other rows."""
    if sample.estimand.randomised or sample.covariates.shape[1] == 0 or len(sample) < FEWEST_FOR_MODIFIERS:
        return [], []
    predict = partial(held_out, features_of(sample, fits), clusters=fits.clusters_of(sample), seed=context.seed)

    def learnt(target: Floats, weights: Floats) -> Floats:
        return predict(target, fits.folds, weights, work=context.work.part(1, 1), most_rows=MOST_LEARNT_FROM).values

    dose, outcome = (values / (values.std() or 1) for values in residuals(sample, fits))
    # Sizes have lighter tails than squares, and so are learnt better.
    size = learnt(np.abs(dose), fits.weights) / np.abs(dose).mean()
    variance = np.maximum(size, LEAST_VARIANCE**0.5) ** 2
    # Nie and Wager's R-learner. The floor keeps a row at its expected dose from having an endless slope.
    squares = dose**2 + 0.1 * variance
    left = fit_linear(with_intercept(dose), outcome, fits.weights).residuals
    slopes = learnt(left * dose / squares, fits.weights * squares)
    return [np.log(variance), fits.treatment[:, 0] / sample.treatment.std(), slopes], [1 / variance]


def _variation_notices(sample: Sample, fits: NuisanceFits) -> tuple[Notice, ...]:
    name, free = sample.question.treatment, float(residuals(sample, fits)[0].var() / sample.treatment.var())
    if free < 1e-4:
        cause = f"The adjusted columns determine “{name}”, which leaves no variation from which to judge its effect."
        raise Refusal(cause, "Check whether one of them only restates the treatment.")
    text = (
        f"The adjusted columns explain {percent(1 - free)} of the variation in “{name}”, so similar rows had nearly "
        "the same dose and larger changes are extrapolated. Check whether one only restates the treatment."
    )
    return (Notice("overlap", text),) if free < LEAST_FREE_VARIATION else ()
