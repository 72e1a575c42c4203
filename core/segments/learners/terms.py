"""An S-learner on a short sum of products of steps, ramps and lines. Ours; `benchmarks.segments` holds it.

Where a few columns matter and noise is low, it needs far fewer rows than trees do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.learn.stepwise import select_terms
from core.learn.terms import Evaluator, Factor, Shape, Term, cuts_of
from core.numerics.ridge import ridge
from core.segments.training import Training

MOST_ROWS = 30_000


@dataclass(frozen=True)
class SparseFormula:
    """Only the terms that hold the treatment, which is the last column."""

    terms: Sequence[Term]
    cuts: Sequence[Floats]
    coefficients: Floats
    # The two values of the treatment that are compared.
    ends: tuple[float, float]
    # Products run wild outside the data, so no effect may leave the range of those fitted.
    limits: tuple[float, float] = (-np.inf, np.inf)

    def predict(self, covariates: Floats) -> Floats:
        under = (np.column_stack([covariates, np.full(len(covariates), end, np.float32)]) for end in self.ends)
        control, treated = (self.coefficients @ Evaluator(values, self.cuts)(self.terms) for values in under)
        return np.clip(treated - control, *self.limits)


def fit_terms(rows: Training, seed: int) -> SparseFormula:
    rows = rows.at_most(MOST_ROWS, seed)
    two_valued = bool(np.isin(rows.treatment, (0, 1)).all())
    dose_unit, outcome_unit = 1.0 if two_valued else rows.treatment.std() or 1.0, rows.outcome.std() or 1.0
    values = np.column_stack([rows.covariates, rows.treatment / dose_unit]).astype(np.float32)
    target, weights = (rows.outcome - rows.outcome.mean()) / outcome_unit, rows.weights / rows.weights.mean()
    cuts, last = cuts_of(values), values.shape[1] - 1
    if two_valued:
        cuts[last] = np.array([0.5], np.float32)
    forced: list[Term] = [(), (Factor(last, Shape.ABOVE if two_valued else Shape.LINE),)]
    units = np.unique(rows.units, return_inverse=True)[1]
    clusters = units if units.max() + 1 < len(rows) else None
    terms = [*forced, *select_terms(values, cuts, target, weights, forced, clusters, np.random.default_rng(seed))]
    design = Evaluator(values, cuts)(terms, np.sqrt(weights)).astype(float)
    fitted = ridge(design.T, np.sqrt(weights) * target, 1e-30, relative=1e-7)
    kept = [at for at, term in enumerate(terms) if any(factor.column == last for factor in term)]
    ends = (0.0, 1.0) if two_valued else (-1.0, 1.0)
    model = SparseFormula(
        [terms[at] for at in kept], cuts, fitted[kept] * outcome_unit / dose_unit / np.ptp(ends), ends
    )
    effects = model.predict(rows.covariates)
    return replace(model, limits=(effects.min(), effects.max()))
