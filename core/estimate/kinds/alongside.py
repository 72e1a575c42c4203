"""The answer's own method, on another outcome of the same rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from core.base.arrays import Floats
from core.estimate.few_events import with_unseen
from core.estimate.method import Context, Estimator, Finding
from core.estimate.methods.flexible_iv import ReducedForm
from core.estimate.methods.parts.dose_effect import slope_modifiers
from core.estimate.methods.table import METHODS
from core.estimate.nuisance import NuisanceFits, refit_outcome
from core.estimate.sample import Sample
from core.estimate.traits import Trait
from core.numerics.linear import fit_linear, with_intercept


def is_repeatable(name: str) -> bool:
    return any(method.name == name and Trait.REPEATABLE in method.traits for method in METHODS)


def on_another(method: Estimator, sample: Sample, context: Context, values: Floats) -> Finding:
    """The model of the treatment is reused, and that of the outcome is learnt anew."""
    other = sample.plain().with_outcome(values)
    fits = cache(lambda: refit_outcome(other, context.fits(), context.seed))
    return method.run(other, replace(context, fits=fits))


def on_related(name: str, sample: Sample, context: Context, seen: Floats) -> Callable[[Floats], Finding]:
    """For outcomes close to the sample's own, whose predictions need only be rescaled and mended."""

    modifiers = cache(lambda: slope_modifiers(sample, context.fits(), context))

    def run(other: Sample) -> Finding:
        fits = cache(lambda: _carried_over(sample, context.fits(), other.outcome))
        return METHODS[name].run(other, replace(context, fits=fits, modifiers=modifiers))

    answer = _by_instrument(sample.plain(), context) if name == "flexible_iv" else run

    def find(values: Floats) -> Finding:
        other = sample.plain().with_outcome(values)
        return with_unseen(answer(other), other, seen)

    return find


def _by_instrument(sample: Sample, context: Context) -> Callable[[Sample], Finding]:
    reduced = ReducedForm(sample, context)
    untreated = reduced.restated.with_outcome(reduced.while_untreated(sample.outcome))
    of_untreated = cache(lambda: reduced.learnt(untreated.outcome))
    return lambda other: reduced.finding(
        other.outcome,
        _carried_over(reduced.restated, reduced.fits, other.outcome),
        lambda values: _carried_over(untreated, of_untreated(), values),
    )


def _carried_over(sample: Sample, fits: NuisanceFits, values: Floats) -> NuisanceFits:
    """The sample's own outcome gets back exactly its own predictions."""
    slope = fit_linear(with_intercept(sample.outcome), values, fits.weights).coefficients[1]
    rest, predicted = values - slope * sample.outcome, slope * fits.outcome
    groups = [np.ones(len(sample), bool)] if sample.is_dose else sample.in_arm.T
    for at, own in enumerate(groups):
        expected = fits.outcome[:, at] - fits.outcome[own, at].mean()
        expected = np.clip(expected, *np.quantile(expected[own], [0.005, 0.995]))
        design = with_intercept(expected, expected**2)
        predicted[:, at] += design @ fit_linear(design, rest, fits.weights * own).coefficients
    return replace(fits, outcome=predicted, unread=None if fits.unread is None else slope * fits.unread)
