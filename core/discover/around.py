"""The question's Markov blanket, by forward selection. The rule is ours; `tests/discover/test_search.py` holds it."""

from collections.abc import Sequence

import numpy as np

from core.base.arrays import Floats, Ints
from core.discover.columns import Columns

MOST_AROUND = 25
_ROWS = 5000


def markov_blanket(columns: Columns, centre: Sequence[str], seed: int) -> set[str]:
    """The centre, the columns that help to predict it, and then those that help to predict them.

    The second ring is what lets a search direct the links of the first.
    """
    design, owner = _design(columns.at_most(_ROWS, seed)[0])
    ring = [columns.names.index(name) for name in centre if name in columns.names]
    chosen = list(ring)
    for _ in range(2):
        links = sorted((link for column in ring for link in _predictors(design, owner, column)), reverse=True)
        ring = [column for column in dict.fromkeys(column for _, column in links) if column not in chosen]
        ring = ring[: MOST_AROUND - len(chosen)]
        chosen += ring
    return {columns.names[column] for column in chosen}


def _design(columns: Columns) -> tuple[Floats, Ints]:
    """[feature, row], of unit length: a category's levels, or a number and its distance from the mean."""
    blocks = []
    for values, levels in zip(columns.values, columns.levels, strict=True):
        centred = np.nan_to_num(values - np.nanmean(values))
        blocks.append(values == np.arange(1, levels)[:, None] if levels else np.array([centred, np.abs(centred)]))
    design = np.vstack(blocks, dtype=float)
    design -= design.mean(axis=1, keepdims=True)
    design /= np.maximum(np.linalg.norm(design, axis=1, keepdims=True), 1e-300)
    return design, np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])


def _predictors(design: Floats, owner: Ints, column: int) -> list[tuple[float, int]]:
    """Forward selection for each of the column's features: each predictor, after the strength of its link."""
    rows, links = design.shape[1], []
    for left in design[owner == column]:
        room, basis = (owner != column).astype(float), np.empty((0, rows))
        while len(basis) < min(MOST_AROUND, rows // 4):
            strength = np.where(room > 1e-6, rows * (design @ left) ** 2 / np.maximum(room * (left @ left), 1e-12), 0)
            best = int(strength.argmax())
            if strength[best] < 2 * np.log(len(design)) + 6:
                break
            links.append((float(strength[best]), int(owner[best])))
            new = (design[best] - basis @ design[best] @ basis) / np.sqrt(room[best])
            left, room, basis = left - left @ new * new, room - (design @ new) ** 2, np.vstack([basis, new])
    return links
