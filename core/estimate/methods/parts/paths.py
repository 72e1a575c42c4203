"""The mediation formula (Imai, Keele and Tingley, 2010): the mediators follow one treatment, and the outcome another.

One regression predicts the mediators, and a second the outcome. Both start as straight lines, with the treatment and
the mediators interacting, and gain curves and further interactions where the data clearly show them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.estimate.dose import knots_for
from core.estimate.inference import Quantity, simultaneous
from core.estimate.least_squares import LeastSquares, least_squares
from core.estimate.population import membership
from core.estimate.sample import CONTROL, TREATED, Sample
from core.learn.encoding import is_text, textbook_columns
from core.numerics.splines import natural_spline

# An arm's code or a dose: one for all rows, or one for each.
Setting = float | Floats
# What the outcome answers to, and what the mediators follow.
Pair = tuple[Setting, Setting]

EXTRAS = ("bent_dose", "bent_covariates", "treatment_by_covariates", "bent_mediators", "mediators_by_covariates")
CLEARLY = 0.001
MOST_MEDIATOR_COLUMNS, MOST_TERMS, ROWS_A_TERM = 40, 200, 10


@dataclass(frozen=True)
class PathDesign:
    sample: Sample
    # With the intercept.
    covariates: Floats
    mediators: Floats
    extras: frozenset[str] = frozenset()
    treatment_by_mediators: bool = True

    def treatment(self, setting: Setting) -> Floats:
        given = self.sample.treatment
        values = np.broadcast_to(setting, given.shape)
        if not self.sample.is_dose:
            return (values[:, None] == np.arange(1, len(self.sample.arms))).astype(float)
        return (
            natural_spline(values, self.knots) - np.eye(max(len(self.knots) - 1, 1))[0] * given.mean()
        ) / given.std()

    @cached_property
    def knots(self) -> Floats:
        return knots_for(self.sample.treatment) if "bent_dose" in self.extras else np.empty(0)

    @cached_property
    def carried(self) -> Floats:
        """The functions of the mediators that the outcome responds to."""
        if "bent_mediators" not in self.extras:
            return self.mediators
        one, other = np.triu_indices(self.mediators.shape[1])
        return np.column_stack([self.mediators, self.mediators[:, one] * self.mediators[:, other]])

    def for_mediators(self, setting: Setting) -> Floats:
        treatment, plain = self.treatment(setting), self.covariates[:, 1:]
        blocks = [self.covariates, treatment]
        if "bent_covariates" in self.extras:
            blocks.append(plain**2)
        if "treatment_by_covariates" in self.extras:
            blocks.append(_products(treatment, plain))
        return np.column_stack(blocks)

    def modifiers(self, setting: Setting) -> Floats:
        """What the outcome's slope in each mediator may depend on."""
        given = self.covariates if "mediators_by_covariates" in self.extras else self.covariates[:, :1]
        return np.column_stack([given, self.treatment(setting)]) if self.treatment_by_mediators else given

    def for_outcome(self, setting: Setting, carried: Floats) -> Floats:
        return np.column_stack([self.for_mediators(setting), _products(carried, self.modifiers(setting))])

    def width(self) -> int:
        """Of the outcome's design, found from a single row so that one too wide is never built."""
        one = replace(self, covariates=self.covariates[:1], mediators=self.mediators[:1])
        treatment = max(len(self.knots) - 1, len(self.sample.arms) - 1, 1)
        plain = self.covariates.shape[1] - 1
        repeats = 1 + ("bent_covariates" in self.extras) + treatment * ("treatment_by_covariates" in self.extras)
        modifiers = 1 + treatment + plain * ("mediators_by_covariates" in self.extras)
        return 1 + treatment + plain * repeats + one.carried.shape[1] * modifiers


class Paths:
    def __init__(self, terms: PathDesign) -> None:
        self.terms, self.sample = terms, terms.sample
        given, weights, clusters = self.sample.treatment, self.sample.weights, self.sample.clusters
        self.first, self.second = terms.for_mediators(given), terms.for_outcome(given, terms.carried)
        shared = least_squares(self.first, terms.carried[:, 0], weights, clusters)
        self.mediators = [shared.refitted(self.first, column) for column in terms.carried.T]
        self.outcome = least_squares(self.second, self.sample.outcome, weights, clusters)

    @cached_property
    def members(self) -> Floats:
        return membership(self.sample)

    def mean(self, outcome_under: Setting, mediators_under: Setting) -> Quantity:
        first, second = self._designs(outcome_under, mediators_under)
        average = self.sample.mean(second @ self.outcome.coefficients, self.members)
        modifiers = self.terms.modifiers(outcome_under)
        slopes = modifiers @ self.outcome.coefficients[first.shape[1] :].reshape(-1, modifiers.shape[1]).T
        # Three sources of error: the rows that make up the population, and each of the two regressions.
        errors = [self.outcome.combination(self._shares() @ second)]
        errors += map(LeastSquares.combination, self.mediators, (slopes.T * self._shares()) @ first)
        return sum((error - error.value for error in errors), average)

    def determines(self, needed: Sequence[Pair]) -> bool:
        typical = ([self._shares() @ design for design in self._designs(*pair)] for pair in needed)
        return self.outcome.rank < len(self.sample) and all(
            self.mediators[0].determines(self.first, first) and self.outcome.determines(self.second, second)
            for first, second in typical
        )

    def improves_on(self, simpler: "Paths") -> bool:
        from scipy.special import chdtrc

        plain = self.terms.mediators.shape[1]
        for fit, before in zip(
            [self.outcome, *self.mediators[:plain]], [simpler.outcome, *simpler.mediators[:plain]], strict=True
        ):
            left, was_left = (float(self.sample.weights @ each.residuals**2) for each in (fit, before))
            gain = (len(self.sample) - fit.rank) * (was_left - left) / max(left, 1e-12 * was_left, 1e-300)
            if fit.rank > before.rank and chdtrc(fit.rank - before.rank, max(gain, 0)) < CLEARLY:
                return True
        return False

    def _designs(self, outcome_under: Setting, mediators_under: Setting) -> tuple[Floats, Floats]:
        first = self.terms.for_mediators(mediators_under)
        expected = first @ np.column_stack([fit.coefficients for fit in self.mediators])
        return first, self.terms.for_outcome(outcome_under, expected)

    def _shares(self) -> Floats:
        people = self.sample.weights * self.members
        return people / people.sum()


def fit_paths(sample: Sample, needed: Sequence[Pair]) -> tuple[Paths, tuple[Notice, ...]]:
    """The richest model that the data call for and that can still tell the `needed` means."""
    names, treatment = listed(sample.mediators), sample.question.treatment
    terms = PathDesign(sample, sample.design(), textbook_columns(sample.mediators).values)
    if not 0 < terms.mediators.shape[1] <= MOST_MEDIATOR_COLUMNS:
        raise Refusal(
            f"The values of {names} make {counted(terms.mediators.shape[1], 'column')} that vary, and the method needs "
            f"between 1 and {MOST_MEDIATOR_COLUMNS}.",
            "Choose other mediators, or merge their levels.",
        )
    paths, notices = Paths(terms), []
    if not paths.determines(needed):
        paths = Paths(replace(terms, treatment_by_mediators=False))
        if not paths.determines(needed):
            raise Refusal(
                f"These rows cannot tell “{treatment}” apart from {names} and the adjusted columns.",
                "Check whether one of them only restates the treatment, or add rows.",
            )
        text = (
            f"Some values of {names} never occur at one level of “{treatment}”, so the answer assumes that they act "
            "alike at every level. Merge rare values, or add such rows."
        )
        notices.append(Notice("extrapolation", text))
    return _enriched(paths, needed), tuple(notices)


def _enriched(paths: Paths, needed: Sequence[Pair]) -> Paths:
    for extra in EXTRAS:
        richer = replace(paths.terms, extras=paths.terms.extras | {extra})
        if not paths.terms.width() < richer.width() <= min(MOST_TERMS, len(paths.sample) / ROWS_A_TERM):
            continue
        candidate = Paths(richer)
        if not (candidate.improves_on(paths) and candidate.determines(needed)):
            continue
        # Such a curve makes the answer rest on how the treatment spreads the mediators, which is poorly measured.
        if extra != "bent_mediators" or _moves_answer(paths, candidate, needed):
            paths = candidate
    return paths


def _moves_answer(paths: Paths, candidate: Paths, needed: Sequence[Pair]) -> bool:
    shifts = [candidate.mean(*pair) - paths.mean(*pair) for pair in needed]
    return any((later - earlier).interval().p_value < 0.05 for earlier, later in pairwise(shifts))


def contrast_settings(sample: Sample) -> tuple[Setting, Setting, float]:
    """Control, treated, and what turns their difference into the effect. Per unit, that is the average slope."""
    if not sample.is_dose:
        return CONTROL, TREATED, 1.0
    if sample.doses:
        return *sample.doses, 1.0
    step = 0.01 * float(sample.treatment.std())
    return sample.treatment - step, sample.treatment + step, 1 / (2 * step)


def dose_curve(sample: Sample, mean_at: Callable[[float], Quantity]) -> Callable[[], pd.DataFrame] | None:
    def curve() -> pd.DataFrame:
        ends = [*np.quantile(sample.treatment, [0.01, 0.99]), *(sample.doses or ())]
        doses = np.linspace(min(ends), max(ends), 15)
        band = simultaneous([mean_at(dose) for dose in doses])
        rows = [(dose, at.value, at.low, at.high) for dose, at in zip(doses, band, strict=True)]
        return pd.DataFrame(rows, columns=["dose", "mean", "low", "high"])

    return curve if sample.is_dose else None


def needs_measurable_mediators(sample: Sample) -> str | None:
    text = [name for name, column in sample.mediators.items() if is_text(column)]
    return f"It cannot follow an effect through the free text in {listed(text)}." if text else None


def _products(one: Floats, other: Floats) -> Floats:
    return (one[:, :, None] * other[:, None, :]).reshape(len(one), -1)
