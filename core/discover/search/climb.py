"""Finds the order of the columns that costs least. The penalties are ours; `benchmarks.discover` holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.work import Work
from core.discover.columns import MOST_LEVELS, Columns
from core.discover.knowledge import Knowledge
from core.discover.search import compiled
from core.discover.search.compiled import Ordering, Scratch, SearchProblem
from core.discover.search.features import FeatureBlocks

# The shape of the noise is judged on this many rows. Discrete columns need them all.
SHAPE_ROWS = 5000
# An arrow must raise the log-likelihood by this many times log(rows): BIC asks half of one.
ARROW_PRICE = 1.1
# In the same unit. Logistic fits are dear, so with discrete columns a move that has cost this much goes no further.
HILL = 6


def problem_of(columns: Columns, features: FeatureBlocks, knowledge: Knowledge, seen: Floats) -> SearchProblem:
    """`seen` is, for each pair of columns, the share of rows in which neither was filled in."""
    targets = features.by_hand.any(axis=1)
    return SearchProblem(
        grams=features.covariances(),
        gram_of=np.where(targets, np.cumsum(targets), 0),
        rows=columns.rows - features.by_hand.sum(axis=1, dtype=float),
        start=features.start,
        line=features.line,
        widest=features.widest,
        response=features.response,
        discrete=columns.discrete,
        shaped=~(columns.discrete | features.coarse),
        allowed=knowledge.allowed_matrix(columns.names).T.copy(),
        required=knowledge.required_matrix(columns.names).T.copy(),
        # Filled-in values repeat the chance patterns of the rest and add their own, so links there must be stronger.
        arrow_price=ARROW_PRICE * np.log(max(columns.rows, len(columns.names) ** 2 / 2)) * (1 / seen + 1 - seen),
        before=knowledge.before_matrix(columns.names),
        by_row=True,
        hill=HILL * np.log(columns.rows) if columns.discrete.any() else 1e300,
        **_sample(columns, features, np.arange(columns.rows)),
    )


def narrowed(problem: SearchProblem, features: FeatureBlocks, kept: Flags) -> SearchProblem:
    return problem._replace(
        grams=np.ascontiguousarray(problem.grams[:, kept][:, :, kept]),
        sample=problem.sample[kept],
        start=features.start,
        widest=features.widest,
        response=features.response,
    )


def resampled(problem: SearchProblem, columns: Columns, features: FeatureBlocks, rows: Ints) -> SearchProblem:
    grams = features.covariances(np.bincount(rows, minlength=columns.rows))
    return problem._replace(grams=grams, **_sample(columns, features, rows))


def _sample(columns: Columns, features: FeatureBlocks, rows: Ints) -> dict[str, Any]:
    if len(rows) > SHAPE_ROWS and not columns.discrete.any():
        rows = rows[np.linspace(0, len(rows) - 1, SHAPE_ROWS).astype(int)]
    codes = np.where(columns.discrete[:, None], columns.values[:, rows], 0)
    codes[features.by_hand[:, rows]] = compiled.BY_HAND
    sample = features.values.take(rows, axis=1)
    sample -= sample.mean(axis=1, keepdims=True)
    return {"sample": sample, "codes": np.ascontiguousarray(codes, np.uint8)}


@dataclass(frozen=True)
class Climber:
    problem: SearchProblem
    scratch: Scratch

    @staticmethod
    def of(problem: SearchProblem) -> "Climber":
        count, rows = len(problem.start), problem.sample.shape[1]
        levels = int(problem.line.max()) + 1
        room = int(problem.widest.sum() + problem.widest.max()) + 2
        scratch = Scratch(
            stack=np.zeros(room, np.int64),
            lower=np.zeros((room, room)),
            along=np.zeros((MOST_LEVELS, room)),
            left=np.zeros((room, MOST_LEVELS)),
            slopes=np.zeros(room),
            noise=np.zeros(rows),
            shares=np.zeros(levels),
            probabilities=np.zeros((levels, rows)),
            gradient=np.zeros((levels, rows)),
            heading=np.zeros((levels, rows)),
            bins=np.zeros(compiled.BINS),
            keys=np.zeros(2**17, np.int64),
            known=np.zeros(2**17),
            rank=np.zeros(count, np.int64),
            passed=np.zeros((count, count), np.uint8),
            passed_costs=np.zeros(count),
            moving=np.zeros(count, np.uint8),
            best_moving=np.zeros(count, np.uint8),
            waiting=np.zeros(count, np.uint8),
        )
        return Climber(problem, scratch)

    def first_ordering(self) -> Ordering:
        problem = self.problem
        # Whatever comes before a column has fewer known forerunners than it has.
        order = np.argsort(problem.before.sum(axis=0), kind="stable")
        return Ordering(order, (problem.required * problem.line).astype(np.uint8), np.zeros(len(order)))

    def climb(self, start: Ordering, patience: int, rng: np.random.Generator, work: Work) -> Ordering:
        """Climbs to a local best, then shakes it and climbs again, until `patience` shakes running have not helped."""
        best = _copied(start)
        np.minimum(best.terms, self.problem.widest.astype(np.uint8), out=best.terms)
        compiled.settle(self.problem, self.scratch, best)
        count, cost, helped = len(best.order), best.costs.sum(), -1
        # Earlier periods are fixed in place, so shaking them would waste the patience.
        loose = np.flatnonzero((self.problem.before | self.problem.before.T).sum(axis=1) < count - 1)
        draws = rng.integers([[max(len(loose), 1)], [2]], size=(5 * patience * bool(len(loose)), 2, 2))
        for shake, (columns, ends) in enumerate(draws):
            if shake - helped > patience:
                break
            work.report(shake / (shake + patience))
            trial = _copied(best)
            compiled.shake(self.problem, self.scratch, trial, loose[columns], ends * (count - 1))
            if (change := trial.costs.sum() - cost) < compiled.TIE:
                best, cost, helped = trial, cost + change, shake if change < -0.1 else helped
        return best

    def curved(self, ordering: Ordering) -> Flags:
        curved = np.zeros(len(ordering.order), bool)
        for terms in (ordering.terms, np.zeros_like(ordering.terms)):
            compiled.find_curves(self.problem, self.scratch, terms, curved)
        return curved

    def cost(self, child: int, parents: list[int]) -> float:
        terms = np.zeros(len(self.problem.start), np.uint8)
        terms[parents] = self.problem.line[parents]
        return compiled.cost_with(self.problem, self.scratch, child, terms)


def used_by(start: Ints, terms: Ints) -> list[int]:
    return [at for parent in np.flatnonzero(terms) for at in range(start[parent], start[parent] + terms[parent])]


def _copied(ordering: Ordering) -> Ordering:
    return Ordering(ordering.order.copy(), ordering.terms.copy(), ordering.costs.copy())
