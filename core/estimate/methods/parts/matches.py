"""Bias-corrected matching with replacement (Abadie and Imbens, 2011). Errors come from each row's use as a match."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.work import Work
from core.estimate.method import Finding, contrast_of
from core.estimate.methods.parts.balance import BiasCorrected, unmatched_notices
from core.estimate.methods.parts.neighbours import nearest
from core.estimate.population import membership
from core.estimate.sample import Sample
from core.numerics.splines import has_middle

NEIGHBOURS = 5
UNITS_A_TERM = 10


@dataclass(frozen=True)
class MatchedSets:
    """For each point, the rows of one arm that stand in for it, each in proportion to its sampling weight."""

    # Each row's point.
    place: Ints
    # Sparse, points by points.
    links: Any
    # 0 outside the arm.
    weights: Floats

    def total(self, values: Floats) -> Floats:
        """For each row, the sum over its pool."""
        return (self.links @ np.bincount(self.place, values))[self.place]

    def handed_back(self, values: Floats) -> Floats:
        """For each row, the sum over the rows in whose pool it is."""
        return (self.links.T @ np.bincount(self.place, values))[self.place]

    def shares(self) -> tuple[Floats, Floats]:
        """A unit of weight's share of each row's pool, and the sum of that pool's squared shares."""
        total = self.total(self.weights)
        unit = np.divide(1, total, out=np.zeros(len(total)), where=total > 0)
        return unit, self.total(self.weights**2) * unit**2

    def uses(self, seeking: Floats, exact: Flags) -> Floats:
        """How much of the weight in `seeking` each of the arm's rows stands in for."""
        unit, squares = self.shares()
        # A weighted mean of few rows leans towards the unweighted one. This term, 0 for equal weights, undoes that.
        leaning = seeking * ~exact
        plain = self.handed_back((seeking - leaning * squares) * unit)
        return self.weights * (plain + self.weights * self.handed_back(leaning * unit**2))


def match(sample: Sample, design: Floats, coordinates: Floats, propensity: Floats | None, work: Work) -> Finding:
    """Rows are as far apart as their `coordinates`; `design` serves the regression."""
    from scipy import sparse

    place = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(coordinates.round(9) + 0.0), index=False))[0]
    points = coordinates[np.unique(place, return_index=True)[1]]
    people = sample.weights * membership(sample, propensity)
    design = _with_squares(design, int(sample.units[:2].min()))
    arms, means, table = [], [], []
    for arm, own in enumerate(sample.in_arm.T):
        part = work.part(arm / len(sample.arms), (arm + 1) / len(sample.arms))
        rows, seeking = np.bincount(place[own], minlength=len(points)), people * ~own
        # The arm's own rows look for neighbours too, by which their noise is judged.
        asking = np.unique(place[people + own > 0]) if seeking.any() else np.empty(0, int)
        around = nearest(points, rows, asking, NEIGHBOURS, part)
        exact = rows > 0
        matches = around.multiply(~exact[:, None]) + sparse.diags(exact.astype(float))
        uses = MatchedSets(place, matches.tocsr(), sample.weights * own).uses(seeking, exact[place])
        balanced = BiasCorrected.of(sample, arm, design, people, people * own + uses)
        if sample.clusters is None and uses.any():
            means.append(balanced.mean(*_local_noise(MatchedSets(place, around, sample.weights * own), balanced, uses)))
        else:
            # Neighbours from one cluster would hide what the cluster shares, so whole residuals count as noise.
            means.append(balanced.mean(np.zeros(len(sample)), np.ones(len(sample))))
        arms.append(balanced)
        table.append(
            {
                "Group": sample.arms[arm],
                "Rows": int(own.sum()),
                "Rows used as matches": np.count_nonzero(uses),
                "Rows that sought a match here": np.count_nonzero(seeking),
                "Of those, matched exactly": np.count_nonzero(seeking * rows[place]),
                "Effective rows": round(balanced.weights.sum() ** 2 / (balanced.weights**2).sum()),
            }
        )
    return Finding(
        contrast_of(means),
        means,
        propensity=propensity,
        row_weights=np.sum([arm.weights for arm in arms], axis=0),
        details=pd.DataFrame(table),
        notices=unmatched_notices(arms),
    )


def _with_squares(design: Floats, units: int) -> Floats:
    """Matches lie nearer the centre than the rows that seek them, which only a curve can correct."""
    graded = has_middle(design)
    affordable = (design.shape[1] + graded.sum()) * UNITS_A_TERM <= units
    return np.column_stack([design, design[:, graded] ** 2]) if affordable else design


def _local_noise(around: MatchedSets, balanced: BiasCorrected, uses: Floats) -> tuple[Floats, Floats]:
    unit, squares = around.shares()
    local = around.total(around.weights * balanced.fit.residuals) * unit
    kept = np.maximum(1 - 2 * around.weights * unit + squares, 0.1)
    # A row's weight as itself needs nothing restored: what its residual lost is counted through its local mean.
    as_match = uses / np.maximum(balanced.weights, 1e-300)
    return local, 1 + as_match * (1 / np.sqrt(kept) - 1)
