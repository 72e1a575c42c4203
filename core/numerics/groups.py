"""Sums, means and fixed effects by group. Groups are codes from 0, and values have a row for each code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.base.arrays import Floats, Ints


def group_sums(values: Any, groups: Ints | None) -> Floats:
    """Without groups, each row is its own."""
    if groups is None:
        return values
    if values.ndim > 1:
        return np.array([group_sums(column, groups) for column in values.T]).reshape(-1, groups.max() + 1).T
    return np.asarray(np.bincount(groups, values), float)


def group_means(values: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    """0 for a group without weight."""
    totals = group_sums(values if weights is None else (weights * values.T).T, groups)
    return (totals.T / np.maximum(np.bincount(groups, weights), 1e-300)).T


def demeaned(values: Floats, groups: Ints, weights: Floats | None = None) -> Floats:
    return values - group_means(values, groups, weights)[groups]


def leave_one_out_sums(values: Floats, groups: Ints) -> Floats:
    """For each row, the sum over the other rows of its group."""
    return group_sums(values, groups)[groups] - values


def indicators(*groupings: Ints) -> Any:
    """A SciPy CSR matrix with a column for each group of each grouping."""
    from scipy.sparse import csr_matrix, hstack

    rows = len(groupings[0])
    return hstack([csr_matrix((np.ones(rows), groups, np.arange(rows + 1))) for groups in groupings], format="csr")


class FixedEffects:
    """Several crossed groupings, absorbed together by conjugate gradients."""

    def __init__(self, groupings: Sequence[Ints]) -> None:
        self.groupings, self._members = groupings, indicators(*groupings)
        self._levels = self._members.T.tocsr()

    def residuals(self, columns: Floats, weights: Floats) -> Floats:
        """What the groups leave of each column. Nothing, where that is only the solver's error."""
        centred = columns - weights @ columns / weights.sum()
        left = centred - self.fitted(centred, weights)
        return left * (weights @ left**2 > 1e-12 * (weights @ centred**2))

    def fitted(self, columns: Floats, weights: Floats) -> Floats:
        """Also in the rows without weight."""
        return self._solved(columns * weights[:, None], weights, np.sqrt(weights @ columns**2))

    def representer(self, loadings: Floats, weights: Floats) -> Floats:
        """Times the weights, how each row of any column counts in `loadings @ fitted`."""
        size = np.linalg.norm(loadings) / np.sqrt(weights.max())
        return self._solved(loadings[:, None], weights, np.array([size]))[:, 0]

    def _solved(self, loads: Floats, weights: Floats, sizes: Floats) -> Floats:
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import cg

        weighted = self._levels.copy()
        weighted.data = weights[weighted.indices]
        gram = weighted @ self._members
        scaling = diags_array(1 / np.sqrt(np.maximum(gram.diagonal(), 1e-300)))
        gram = scaling @ gram @ scaling
        solved = [
            cg(gram, totals, rtol=0, atol=1e-10 * size, maxiter=2000)[0]
            for totals, size in zip((scaling @ (self._levels @ loads)).T, sizes, strict=True)
        ]
        return self._members @ (scaling @ np.column_stack(solved))
