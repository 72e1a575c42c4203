"""The effect of a dose, from the default's held-out models."""

from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.estimate.dose import Response, dose_basis, straight_line
from core.estimate.fits import Fits
from core.estimate.inference import joint_p_value
from core.estimate.least_squares import least_squares
from core.estimate.method import Finding, contrast_of
from core.estimate.sample import Sample
from core.estimate.scores import residuals
from core.learn.logistic import with_intercept

# Below this p-value the curve is taken to bend, and a contrast of two doses is read from it.
BENDS = 0.05
LEAST_FREE_VARIATION = 0.05


def dose_effect(sample: Sample, fits: Fits) -> Finding:
    dose, outcome = residuals(sample, fits)
    notices = _variation_notices(sample, float(dose.var() / sample.treatment.var()))
    slope = least_squares(with_intercept(dose), outcome, fits.weights, sample.clusters).coefficient(1)
    free = dose_basis(sample.treatment, fits.knots) - fits.treatment
    fit = least_squares(with_intercept(free), outcome, fits.weights, sample.clusters)
    coefficients = [fit.coefficient(1 + column) for column in range(free.shape[1])]
    curved = Response(sample, coefficients, fits.knots, fits.weights)
    bends = len(coefficients) > 1 and joint_p_value(coefficients[1:]) < BENDS
    if bends and not sample.doses:
        text = (
            f"One more unit of “{sample.question.treatment}” does not have the same effect at every dose, and this "
            "figure is an average slope. Read the curve, or name two doses to compare."
        )
        notices += (Notice("curved", text, False),)
    means = (curved if bends and sample.doses else straight_line(sample, slope, fits.weights)).means()
    return Finding(contrast_of(means), means, curve=curved.curve, notices=notices)


def _variation_notices(sample: Sample, free: float) -> tuple[Notice, ...]:
    name = sample.question.treatment
    if free < 1e-4:
        cause = f"The adjusted columns determine “{name}”, which leaves no variation from which to judge its effect."
        raise Refusal(cause, "Check whether one of them only restates the treatment.")
    text = (
        f"The adjusted columns explain {percent(1 - free)} of the variation in “{name}”, so similar rows had nearly "
        "the same dose and larger changes are extrapolated. Check whether one only restates the treatment."
    )
    return (Notice("overlap", text),) if free < LEAST_FREE_VARIATION else ()
