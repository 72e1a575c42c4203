"""The default search, from columns to edges.

It orders the columns by straight lines and normal noise, which is fast, then climbs on from there under a richer
score. The ideas are those of BOSS (Andrews et al., 2023) and FLOP (Wienöbst et al., 2025).
"""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import listed
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.columns import Columns
from core.discover.found import Found, MarkedEdge
from core.discover.knowledge import Knowledge
from core.discover.methods import resamples_of
from core.discover.options import DiscoverOptions
from core.discover.search.climb import Climber, narrowed, problem_of, resampled
from core.discover.search.compiled import Ordering, SearchProblem
from core.discover.search.directions import directed_by_evidence
from core.discover.search.features import FeatureBlocks, features_of
from core.discover.search.gaps import filled
from core.discover.search.scales import log_notices, logged, without_wild_rows

# Logistic fits and the filling of gaps pass over the rows again and again.
MOST_ROWS, MOST_ROWS_MIXED = 100_000, 20_000
_PATIENCE, _PATIENCE_AGAIN = 25, 4


@dataclass(frozen=True)
class _Fit:
    columns: Columns
    features: FeatureBlocks
    problem: SearchProblem
    best: Ordering
    cost: float
    edges: tuple[MarkedEdge, ...]


def search(case: SearchCase, work: Work) -> Found:
    resamples = resamples_of(case.options)
    rng, split = np.random.default_rng(case.seed), 5 / (5 + resamples)
    plain = not (case.columns.discrete.any() or np.isnan(case.columns.values).any())
    columns, notices = case.columns.at_most(MOST_ROWS if plain else MOST_ROWS_MIXED, case.seed)
    columns, about_wild = without_wild_rows(columns)
    notices += about_wild
    known = (~np.isnan(columns.values)).astype(np.float32)
    seen = np.maximum(known @ known.T, 1).astype(float) / columns.rows
    if seen.min() < 1:
        notices += (_gaps_notice(columns, np.diag(seen)),)
        columns = filled(columns, rng, work.part(0, 0.2 * split))
    fit = _fit_on_best_scale(columns, case.knowledge, seen, rng, work.part(0.2 * split, split))
    notices += log_notices(columns, fit.columns)
    if unshaped := columns.named(~(fit.problem.shaped | columns.discrete)):
        notices += (_unshaped_notice(unshaped, len(columns.names), bool(case.knowledge.tiers)),)
    again = work.part(split, 1).map(
        lambda index: _again(fit, np.random.default_rng([case.seed, 1, index])),
        range(resamples),
        "Repeating the search on resampled rows",
    )
    return Found(fit.edges, notices, again=tuple(again), rows=columns.rows)


def rehearse() -> None:
    """A tiny search that passes through all the compiled code."""
    values = np.random.default_rng(0).normal(size=(2, 100)).cumsum(axis=0)
    columns = Columns(("a", "b"), values, np.zeros(2, int))
    search(SearchCase(columns, Knowledge(), DiscoverOptions(resamples=1), 0), Work())


def _fit_on_best_scale(
    columns: Columns, knowledge: Knowledge, seen: Floats, rng: np.random.Generator, work: Work
) -> _Fit:
    if (other := logged(columns)) is None:
        return _fit(columns, knowledge, seen, rng, work)
    plain = _fit(columns, knowledge, seen, rng, work.part(0, 0.5))
    on_logs = _fit(other[0], knowledge, seen, rng, work.part(0.5, 1))
    return on_logs if on_logs.cost + other[1] < plain.cost else plain


def _fit(columns: Columns, knowledge: Knowledge, seen: Floats, rng: np.random.Generator, work: Work) -> _Fit:
    features = features_of(columns, np.zeros(columns.values.shape, bool), rng)
    features = replace(features, coarse=features.coarse | (np.diag(seen) < 0.75))
    problem = problem_of(columns, features, knowledge, seen)
    straight = Climber.of(problem._replace(widest=problem.line, by_row=False, hill=1e300))
    best = straight.climb(straight.first_ordering(), _PATIENCE, rng, work.part(0.1, 0.4))
    curved = Climber.of(problem).curved(best)
    features, kept = features.curved_only(curved)
    problem = narrowed(problem, features, kept)
    rich = Climber.of(problem)
    settled = rich.climb(best, 0, rng, work.part(0.4, 0.4))
    # Where the richer score finds nothing that the first did not, the order has been shaken enough.
    if abs(settled.costs.sum() - best.costs.sum()) > problem.arrow_price.min():
        settled = rich.climb(settled, 2 * _PATIENCE, rng, work.part(0.4, 1))
    cost = settled.costs.sum()
    # Where the noise does not simply add, its shape would point arrows at random.
    if (uneven := rich.uneven(settled)).any():
        rich = Climber.of(problem._replace(shaped=problem.shaped & ~uneven))
        settled = rich.climb(settled, _PATIENCE, rng, work.part(1, 1))
    return _Fit(columns, features, rich.problem, settled, cost, directed_by_evidence(rich, settled, columns.names))


def _again(fit: _Fit, rng: np.random.Generator) -> tuple[MarkedEdge, ...]:
    rows = np.sort(rng.integers(fit.columns.rows, size=fit.columns.rows))
    climber = Climber.of(resampled(fit.problem, fit.columns, fit.features, rows))
    best = climber.climb(fit.best, _PATIENCE_AGAIN, rng, Work())
    return directed_by_evidence(climber, best, fit.columns.names)


def _unshaped_notice(names: list[str], among: int, ordered: bool) -> Notice:
    text = (
        f"Arrows into or out of {listed(names, 4)} may point the wrong way, however often they come back. The search "
        "reads direction from how values scatter, and these are heavily rounded or scatter unevenly. Saying which "
        "columns came first settles it."
    )
    return Notice("uneven_noise", text, serious=4 * len(names) > among and not ordered)


def _gaps_notice(columns: Columns, known: Floats) -> Notice:
    text = (
        f"Gaps in {listed(columns.named(known < 1), 4)} (up to {percent(1 - known.min())} of a column) were filled "
        "from similar rows, and links to those columns had to be stronger to count. If a gap depends on the missing "
        "value itself, links may be false: leave such a column out."
    )
    return Notice("missing", text, serious=bool(known.min() < 0.9))
