"""Sup-t intervals (Montiel Olea and Plagborg-Møller, 2019) for estimates made from different rows of one table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.data.table import Table
from core.estimate.inference import Interval, Quantity, covariance, simultaneous


def together(estimates: Sequence[tuple[Quantity, Ints]], table: Table, cluster: str | None) -> list[Interval]:
    """Each estimate comes with the source's numbers of its rows, and keeps its own standard error."""
    if len(estimates) < 2:
        return [quantity.interval() for quantity, _ in estimates]
    index = table.frame.index
    quantities, (first, first_rows) = [quantity for quantity, _ in estimates], estimates[0]
    if not first.is_by_row:
        # Taking them to be independent is on the safe side however they go together (Šidák's inequality).
        return simultaneous(quantities, spread=np.eye(len(quantities)))
    # A large category that confounds only some of them gives those clusters of their own.
    same_clusters = cluster is not None or all(quantity.clusters is first.clusters for quantity in quantities)
    if same_clusters and all(np.array_equal(rows, first_rows) for _, rows in estimates):
        return simultaneous(quantities)
    used = np.zeros(len(index), bool)
    for _, rows in estimates:
        used[index.get_indexer(pd.Index(rows))] = True
    clusters = None if cluster is None else pd.factorize(table.frame[cluster][used])[0]
    union = index[used]

    everywhere = [among(it, union.get_indexer(pd.Index(rows)), len(union), clusters) for it, rows in estimates]
    return simultaneous(quantities, spread=covariance(everywhere))


def among(quantity: Quantity, positions: Ints, rows: int, clusters: Ints | None) -> Quantity:
    """An estimate from the rows at these positions, as one from all of so many rows."""
    influence = np.zeros(rows)
    influence[positions] = quantity.influence * rows / len(positions)
    return replace(quantity, influence=influence, clusters=clusters)
