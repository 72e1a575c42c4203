"""The fixed effects and controls of PPML on the log price. The choice is ours; `benchmarks.slopes` holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.estimate.fixed_effects import Within
from core.estimate.groupings import confounding, groupings_of
from core.estimate.inference import Quantity
from core.estimate.least_squares import LeastSquares
from core.estimate.methods.parts.learnt_covariates import still_predict
from core.estimate.nuisance import NuisanceFits, fit_nuisances
from core.estimate.sample import Sample
from core.graph.edits import free_name
from core.identify.estimand import Estimand
from core.learn.encoding import encode, large_categories_in, textbook_columns
from core.learn.predict import held_out
from core.numerics.linear import fit_linear
from core.numerics.splines import linear_splines

ROWS_A_BEND, ROWS_A_LEVEL, ROWS_TO_FIND_LEVELS = 20, 10, 20_000
# One sale where next to none was expected must not decide what is learnt.
MOST_LOG_RATIO = 10


@dataclass(frozen=True)
class PriceModel:
    sample: Sample
    within: Within
    controls: Floats
    # The held-out models that chose its levels and weights, if any did.
    fits: NuisanceFits | None = None

    @classmethod
    def textbook(cls, sample: Sample, levels: Sequence[Ints] = ()) -> "PriceModel":
        """Large categories are absorbed as the unit is. Numbers may bend, if there are rows enough."""
        covariates, large = sample.covariates, large_categories_in(sample.covariates)
        groupings = [*(it for _, it in sample.parts.items()), *(covariates[name] for name in large)]
        codes = [pd.factorize(it, use_na_sentinel=False)[0] for it in groupings]
        columns = textbook_columns(covariates.drop(columns=large)).values
        curves = linear_splines(columns)[0] if columns.size else columns
        controls = np.column_stack([columns, curves]) if ROWS_A_BEND * curves.shape[1] <= len(sample) else columns
        return cls(sample, Within([*codes, *levels], len(sample), sample.clusters), controls)

    @classmethod
    def learnt(cls, sample: Sample, instruments: Floats, seed: int, work: Work) -> "PriceModel":
        """Adds the levels that the default finds, then held-out predictions of price, sales and instruments as columns.

        Predictions are made after the levels are absorbed. One that knew a row's level would, inside that level,
        give away the row's own sales.
        """
        # A column with blanks is not absorbed yet, so that the default sees what its blanks hide.
        gappy = [name for name in large_categories_in(sample.covariates) if sample.covariates[name].hasnans]
        filled = sample.with_covariates(sample.covariates.drop(columns=gappy))
        levels = cls.textbook(filled)._roomy_levels(instruments)
        restated = replace(cls.textbook(filled, levels), sample=sample)._restated(instruments)
        fits = fit_nuisances(restated, seed, work.part(0, 0.8), ROWS_TO_FIND_LEVELS)
        sample = replace(sample, weights=fits.weights, clusters=fits.clusters_of(sample))
        sample = sample.with_covariates(fits.as_fitted(sample).covariates[list(sample.covariates)])
        model = replace(
            cls.textbook(sample, [*levels, *(fits.levels.codes.values() if fits.levels else ())]), fits=fits
        )
        rest = sample.covariates.drop(columns=large_categories_in(sample.covariates))
        if rest.shape[1] == 0:
            return model
        sales, _, weights = model._log_sales()
        targets = [sales, *model._net_of_levels(np.column_stack([sample.treatment, instruments]), weights).T]
        features = encode(rest)
        learnt = work.part(0.8, 1).map(lambda it: held_out(features, it, fits.folds, weights, seed=seed), targets)
        columns = np.column_stack([prediction.values for prediction in learnt])
        left, free = (model._split(it, weights)[0] for it in (np.column_stack(targets), columns))
        useful = still_predict(left, free, weights)
        return replace(model, controls=np.column_stack([model.controls, columns[:, useful]]))

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.fits.notices if self.fits else ()

    def widened(self, slope: Quantity) -> Quantity:
        return self.fits.widened(slope) if self.fits else slope

    def free(self, columns: Floats) -> Floats:
        """What the levels and the controls leave of these."""
        return self._split(columns, self.sample.weights)[0]

    def poisson(self, columns: Floats | None = None) -> LeastSquares:
        """The coefficients are for the log price, then for these columns, then for the controls."""
        sample, question, price = self.sample, self.sample.question, self.sample.treatment[:, None]
        if self.free(price).var() < 1e-10 * price.var():
            held = listed([*question.measure.within, *sample.covariates])
            raise Refusal(
                f"“{question.treatment}” never differs between rows that are alike in {held}, so its effect cannot be "
                "told from theirs.",
                "If all products change price together, do without the period (“time”), and adjust for the date "
                "instead. If no product ever changes price, these data cannot answer.",
            )
        design = np.column_stack([price, *(() if columns is None else columns.T), self.controls])
        fit = self.within.poisson(design, sample.outcome, sample.weights)
        if not fit.whitening[0].any():
            cause = f"“{question.treatment}” varies too little among the rows with any “{question.outcome}”."
            raise Refusal(cause, "Add rows, or adjust for fewer columns.")
        return fit

    def _split(self, columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each column's residual, and the part of it that the controls explain."""
        left = self.within.residuals(np.column_stack([columns, self.controls]), weights)
        own, others = left[:, : columns.shape[1]], left[:, columns.shape[1] :]
        if not others.any():
            return own, np.zeros_like(own)
        slopes = fit_linear(others, own, weights).coefficients
        return own - others @ slopes, self.controls @ slopes

    def _net_of_levels(self, columns: Floats, weights: Floats) -> Floats:
        return np.add(*self._split(columns, weights))

    def _log_sales(self) -> tuple[Floats, float, Floats]:
        """Net of the levels and the price; the elasticity that was taken out; and the rows' weights in the fit.

        For large sales this is their log. Near 0, which has none, it turns into Poisson's working response.
        """
        sample, fit = self.sample, self.poisson()
        weights = np.maximum(fit.root**2, 1e-9)
        sold = sample.outcome / np.average(sample.outcome, weights=sample.weights)
        expected = np.where(fit.root > 0, weights / sample.weights, 1e-9)
        pad = 0 if sold.all() else float(np.quantile(sold[sold > 0], 0.05))
        left = np.log((sold + pad) / (expected + pad)) * (expected + pad) / expected
        left = np.clip(left, -MOST_LOG_RATIO, MOST_LOG_RATIO)
        return left + self.controls @ fit.coefficients[1:], float(fit.coefficients[0]), weights

    def _roomy_levels(self, instruments: Floats) -> list[Ints]:
        """Groupings that confound this regression, and have rows enough for a level each to cost next to nothing.

        Trees would learn most of such a code, and so hide the rest of it from the default's own search.
        """
        restated = self._restated(instruments)
        given, sales = self.free(np.column_stack([restated.treatment, restated.outcome])).T
        sales = fit_linear(given[:, None], sales, self.sample.weights).residuals
        found = confounding(groupings_of(restated.covariates.dropna(axis=1)), given, sales)
        return [each.level for each in found if ROWS_A_LEVEL * len(each.sizes) <= len(sales)]

    def _restated(self, instruments: Floats) -> Sample:
        """Log sales against the log price, or against the instruments' pull on it.

        The unit and the period join the covariates, so that a level for each product in each store can be found.
        """
        sample, (sales, elasticity, weights) = self.sample, self._log_sales()
        price, *moving = self._net_of_levels(np.column_stack([sample.treatment, instruments]), weights).T
        given = price
        if moving:
            pulls = fit_linear(self.free(instruments), sample.treatment, sample.weights).coefficients
            given = np.column_stack(moving) @ pulls
        codes = {free_name(str(name), sample.covariates): it.to_numpy(float) for name, it in sample.parts.items()}
        return replace(
            sample.with_treatment(given).with_outcome(sales + elasticity * price),
            covariates=sample.covariates.assign(**codes),
            estimand=Estimand("backdoor", sample.estimand.adjust, randomised=sample.estimand.randomised),
        )
