"""The best order of the columns, and what speaks for and against its arrows.

The columns are ordered by straight lines and normal noise, which is fast; the climb goes on from there under a richer
score. The ideas are those of BOSS (Andrews et al., 2023) and FLOP (Wienöbst et al., 2025).
"""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.work import Work
from core.discover.columns import Columns
from core.discover.knowledge import Knowledge
from core.discover.search.climb import Climber, narrowed, problem_of
from core.discover.search.compiled import Ordering
from core.discover.search.features import FeatureBlocks, features_of
from core.discover.search.misfit import Misfit, misfit_of
from core.discover.search.past import Past
from core.discover.search.scales import logged

_PATIENCE = 25


@dataclass(frozen=True)
class Setting:
    """What a fit needs besides the columns."""

    knowledge: Knowledge
    # For each pair of columns, the share of rows in which neither was filled in.
    seen: Floats
    by_hand: Flags
    past: Past | None


@dataclass(frozen=True)
class Fit:
    # On the scale that fits best.
    given: Columns
    # With their earlier periods, if any, for which `present` is false.
    columns: Columns
    present: Flags
    with_trends: FeatureBlocks
    features: FeatureBlocks
    climber: Climber
    best: Ordering
    cost: float
    misfit: Misfit
    # The columns that the model does not fit.
    doubted: Flags


def fit_on_best_scale(columns: Columns, setting: Setting, rng: np.random.Generator, work: Work) -> Fit:
    if (other := logged(columns, ~setting.by_hand, growing=setting.past is not None)) is None:
        return _fit(columns, setting, rng, work)
    plain = _fit(columns, setting, rng, work.part(0, 0.5))
    on_logs = _fit(other[0], setting, rng, work.part(0.5, 1))
    correction = other[1] @ plain.climber.problem.rows[plain.present]
    return on_logs if on_logs.cost + correction < plain.cost else plain


def _fit(given: Columns, setting: Setting, rng: np.random.Generator, work: Work) -> Fit:
    columns, seen, past = given, setting.seen, setting.past
    features = features_of(given, setting.by_hand, rng)
    # No noise that simply adds leaves a number with a few values, or with one value in many rows.
    stepped = features.coarse
    with_trends = features = replace(features, coarse=features.coarse | (np.diag(seen) < 0.75))
    if past:
        columns, with_trends = past.stacked(given, features)
        features, seen = past.detrended(with_trends), np.tile(seen, (past.lags + 1,) * 2)
    present = np.arange(len(columns.names)) < len(given.names)
    problem = problem_of(columns, features, setting.knowledge, seen)
    problem = past.constrained(problem, features, present) if past else problem
    straight = Climber.of(problem._replace(widest=problem.line, by_row=False, hill=1e300))
    best = straight.climb(straight.first_ordering(), _PATIENCE, rng, work.part(0.1, 0.4))
    features, kept = features.curved_only(Climber.of(problem).curved(best))
    problem = narrowed(problem, features, kept)
    rich = Climber.of(problem)
    settled = rich.climb(best, 0, rng, work.part(0.4, 0.4))
    # Where the richer score finds nothing that the first did not, the order has been shaken enough.
    if abs(settled.costs.sum() - best.costs.sum()) > problem.arrow_price.min():
        settled = rich.climb(settled, 2 * _PATIENCE, rng, work.part(0.4, 1))
    cost, misfit = settled.costs[present].sum(), misfit_of(problem, settled, present)
    # Where the noise does not simply add, its shape would bend the graph round it.
    if (plain := misfit.uneven | bool(misfit.signs)).any():
        rich = Climber.of(problem._replace(shaped=problem.shaped & ~plain))
        settled = rich.climb(settled, _PATIENCE, rng, work.part(1, 1))
        misfit = misfit if misfit.signs else misfit_of(rich.problem, settled, present)
    doubted = misfit.doubted | np.pad(stepped, (0, len(present) - len(stepped)))
    return Fit(given, columns, present, with_trends, features, rich, settled, cost, misfit, doubted)
