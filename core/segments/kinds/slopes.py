"""An instrument's effect and an elasticity, within groups and for rows alike.

A group's is its own reduced form over its own first stage, with Fieller's (1954) interval. The learners get the
outcome's residual against the part of the treatment that the instrument moves in rows alike. Were that part taken as
the same for all, the effect would seem to vary wherever the instrument's strength does. The rules are ours;
`benchmarks.segment_kinds` holds them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.data.table import Table
from core.estimate.fixed_effects import Within
from core.estimate.inference import TAIL, Interval, Quantity, fieller_interval, mean
from core.estimate.kinds.elasticity import net_of_price
from core.estimate.kinds.price_rows import within_products
from core.estimate.least_squares import least_squares
from core.estimate.method import Context
from core.estimate.methods.flexible_iv import ReducedForm
from core.estimate.methods.iv import WEAK
from core.estimate.nuisance import NuisanceFits
from core.estimate.residuals import Residuals
from core.estimate.sample import Sample
from core.estimate.scores import aipw_scores
from core.learn.folds import cross_fit, make_folds
from core.numerics.groups import demeaned
from core.question.question import Question
from core.segments.cate_data import CateData, EffectModifiers, unscored
from core.segments.learners.curves import fit_curves
from core.segments.training import Training

MOST_STEPS = 30
# Of the usual first stage, or of a difference that fixed effects leave. Less is too near 0 to divide by.
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Quotient(Quantity):
    """Its interval holds however weak the first stage is. Arithmetic falls back on the influence values."""

    terms: tuple[Quantity, ...] = ()

    def interval(self, tail: float = TAIL) -> Interval:
        reduced, first = self.terms
        of_reduced = reduced.interval(tail)
        endless = Interval(self.value, self.se, -math.inf, math.inf, of_reduced.p_value)
        return fieller_interval(reduced, first, of_reduced) or endless


@dataclass(frozen=True, kw_only=True)
class SlopeData(CateData):
    # Its outcome is net of `slope`, the effect in all rows together.
    left: Residuals
    slope: float
    # The part of the treatment that the learners are given, for a change of one unit.
    moved: Floats
    # For a yes/no instrument: doubly robust scores of its effect on the outcome, and on the treatment.
    averaged: tuple[Floats, Floats] | None = None
    is_additive = False

    @property
    def row_weights(self) -> Floats:
        return self.sample.weights

    def effect(self, within: Floats | Flags | float = 1.0) -> Quantity:
        reduced, first = self.stages(within)
        reduced = self.fits.widened(reduced) * self.sample.contrast
        return Quotient(**vars(reduced / first), terms=(reduced, first))

    def measured(self, within: Floats | Flags, fewest: int) -> Quantity | None:
        found = super().measured(within, fewest)
        return found if isinstance(found, Quotient) and _is_strong(found) else None

    def stages(self, within: Floats | Flags | float) -> tuple[Quantity, Quantity]:
        """The reduced form and the first stage."""
        weights = self.left.weights * within
        if self.averaged:
            return mean(self.averaged[0], weights, self.clusters), mean(self.averaged[1], weights, self.clusters)
        return self._regressed(self.left.outcome, self.left.treatment, self.slope, weights)

    def _regressed(
        self, outcome: Floats, treatment: Floats, slope: float, weights: Floats
    ) -> tuple[Quantity, Quantity]:
        design = np.column_stack([self.left.riesz, np.ones(len(self))])
        fit = least_squares(design, treatment, weights, self.clusters)
        if (first := fit.coefficient(0)).value == 0:
            raise Refusal("The treatment does not move in a group.", "Compare larger groups.")
        return fit.refitted(design, outcome).coefficient(0) + first * slope, first

    def training(self, comparison: int = 0) -> Training:
        outcome = self.slope * self.moved + self.left.outcome
        return self.as_slopes(self.moved / self.sample.contrast, outcome, self.left.weights)


@dataclass(frozen=True, kw_only=True)
class PriceData(SlopeData):
    """`left.outcome` is sales as a share above those expected."""

    within: Within
    # The log price, less its product's usual level alone.
    price: Floats

    def restoring(self, effects: Floats) -> tuple[float, float]:
        if np.ptp(effects) < 1e-5:
            return 0.0, 1.0
        kept, _, centre = self._absorbed(effects)
        return self.slope - centre / (kept := max(kept, LEAST_SHARE)), kept

    def _absorbed(self, effects: Floats) -> tuple[float, float, float]:
        """Levels that were fitted with one elasticity take up part of a difference: much, if prices move in groups.

        Gives the share of these differences that is left, and their centre as the learners and as that fit weigh them.
        """
        left, pull = self.left, self.left.weights * self.left.riesz
        seen, centre = (float((pull * price) @ effects / (pull @ price)) for price in (left.treatment, self.price))
        gaps = effects - seen
        free = self.within.residuals((gaps * left.riesz)[:, None], left.weights)[:, 0]
        return float((left.weights * free) @ (gaps * self.price) / (pull @ (gaps**2 * left.treatment))), seen, centre

    def stages(self, within: Floats | Flags | float) -> tuple[Quantity, Quantity]:
        reduced, first = self._solved(self.left.weights * within)
        flags = np.broadcast_to(np.asarray(within, float), len(self))
        # A group that holds nearly every change in price has the elasticity of all rows.
        if (self.weights @ flags) > (1 - 1e-3) * self.weights.sum() or np.ptp(flags) < 1e-5:
            return reduced, first
        kept, seen, centre = self._absorbed(flags)
        if not kept >= LEAST_SHARE or centre >= 1:
            raise Refusal("A group’s prices cannot be told from the periods.", "Compare other groups.")
        kept *= (1 - seen) / (1 - centre)
        return reduced - first * self._overall * (1 - kept), first * kept

    @cached_property
    def _overall(self) -> Quantity:
        reduced, first = self._solved(self.left.weights)
        return reduced / first

    def _solved(self, weights: Floats) -> tuple[Quantity, Quantity]:
        """Newton's method finds the elasticity at which the group's sales no longer follow the price, or what moved it.

        One step would do for small changes in price, but is biased by a few deep cuts.
        """
        if not (shares := weights * (1 + self.left.outcome)).any():
            raise Refusal("A group sold nothing.", "Compare larger groups.")
        price, riesz = (it - np.average(it, weights=weights) for it in (self.left.treatment, self.left.riesz))
        change = 0.0
        for _ in range(MOST_STEPS):
            tilt = np.exp(np.clip(-change * price, -30, 30))
            tilt *= weights.sum() / (shares @ tilt)
            sales, centred = (1 + self.left.outcome) * tilt, price - np.average(price, weights=shares * tilt)
            if (pull := (weights * riesz) @ (sales * centred)) <= 0:
                break
            step = (weights * riesz) @ sales / pull
            if abs(step) < 1e-8:
                return self._regressed(sales, sales * centred, self.slope + change, weights)
            change += float(np.clip(step, -1, 1))
        raise Refusal("The price varies too little to give an elasticity.", "Compare larger groups.")


def by_instrument(
    table: Table, sample: Sample, columns: EffectModifiers, fitted: Callable[[], NuisanceFits], seed: int, work: Work
) -> CateData:
    data = unscored(table, sample, columns)
    sample, reduced = data.sample, ReducedForm(data.sample, Context(seed, work, fitted))
    averaged = None
    if reduced.averages:
        pairs = (sample.outcome, reduced.fits), (sample.treatment, reduced.of_treatment)
        side = math.copysign(1, reduced.first_stage[0].value)
        outcome, treatment = (
            aipw_scores(reduced.restated.with_outcome(it), fits) @ [-side, side] for it, fits in pairs
        )
        averaged = outcome, treatment
    left = reduced.residuals_of(sample.outcome, reduced.fits)
    slope = float((left.weights * left.riesz) @ left.outcome / ((left.weights * left.riesz) @ left.treatment))
    data = replace(data, sample=replace(sample, clusters=reduced.fits.as_fitted(sample).clusters), fits=reduced.fits)
    return _with_slopes(SlopeData, data, left.net_of_effect(), slope, averaged=averaged)


def by_price(
    table: Table, sample: Sample, columns: EffectModifiers, fitted: Callable[[], NuisanceFits], seed: int, work: Work
) -> CateData:
    if sample.question.measure.own_cluster in columns.by:
        sample = within_products(sample, table)
    data = unscored(table, sample, columns)
    absorbed = data.sample.covariates.drop(columns=list(sample.parts), errors="ignore")
    model, slope, left = net_of_price(data.sample.with_covariates(absorbed), Context(seed, work, fitted))
    clusters = model.sample.clusters
    fits = replace(model.fits or data.fits, folds=make_folds(len(data), seed, clusters=clusters), levels=None)
    data = replace(data, sample=replace(data.sample, clusters=clusters), fits=fits)
    price = demeaned(sample.treatment, model.within.groupings[0], left.weights)
    return _with_slopes(PriceData, data, left, slope, within=model.within, price=price)


def _with_slopes(kind: type[SlopeData], data: CateData, left: Residuals, slope: float, **more: Any) -> CateData:
    left = replace(left, weights=left.weights / left.weights.mean())
    is_instrumented = data.sample.estimand.strategy == "instrument"
    moved = _moved(data, left) if is_instrumented and data.by else left.riesz
    moved = np.where(np.abs(moved) > 1e-6 * moved.std(), moved, 1e-6 * moved.std())
    # With these weights, the mean of the scores is the slope of least R-loss.
    weights = np.maximum(left.weights * moved**2, 1e-300)
    weights, ones = weights / weights.mean(), np.ones(len(data))
    own: dict[str, Any] = {
        "fits": replace(data.fits, weights=weights),
        "scores": data.sample.contrast * (slope + left.outcome / moved)[:, None],
        "information": fit_curves(data.as_slopes(ones, weights, ones), 0) if data.by else None,
    }
    found = kind(**vars(data) | own, left=left, slope=slope, moved=moved, **more)
    return (
        replace(found, no_rows=_too_weak(data.sample)) if is_instrumented and not _is_strong(found.effect()) else found
    )


def _moved(data: CateData, left: Residuals) -> Floats:
    """The part of the treatment that the instruments move, by a held-out first stage that may differ among rows."""
    first = data.as_slopes(left.riesz, left.treatment, left.weights)

    def predicted(train: Ints, test: Ints) -> Floats:
        return fit_curves(first.take(train), 0).predict(first.modifiers[test])

    return left.riesz * np.maximum(cross_fit(predicted, data.fits.folds), LEAST_SHARE * first.slope())


def _is_strong(effect: Quantity) -> bool:
    assert isinstance(effect, Quotient)
    return effect.terms[1].value > math.sqrt(WEAK) * effect.terms[1].se


def _too_weak(sample: Sample) -> Refusal:
    return Refusal(
        f"“{sample.question.treatment}” barely moves with {listed(sample.instruments)} in all rows together, so it "
        "cannot tell an effect for each. Only groups in which it is strong are compared.",
        "A stronger instrument or more rows would help.",
    )


def no_complier_policy(question: Question) -> Refusal:
    return Refusal(
        f"An instrument speaks only for the rows whose “{question.treatment}” it changes, and nobody can tell which "
        "those are. What treating any other row would gain is unknown.",
        "To choose whom to offer it to, make the instrument the treatment.",
    )


def no_price_policy(question: Question) -> Refusal:
    return Refusal(
        "A price is set, not given or withheld, and the best one depends on your margin.",
        "Use each row’s elasticity: revenue rises with the price where that is above −1, and falls where it is below.",
    )
