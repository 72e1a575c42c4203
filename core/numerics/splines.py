"""Regression splines, in the truncated power basis."""

import numpy as np

from core.base.arrays import Flags, Floats

_MOST_KNOTS, _MOST_BENDS = 7, 300


def natural_spline(values: Floats, knots: Floats) -> Floats:
    """Cubic, and straight beyond the outer knots: the values themselves, then a column for each bend."""
    if len(knots) < 3:
        return values[:, None]
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([values, (slopes[:, :-1] - slopes[:, -1:]) / (knots[-1] - knots[0])])


def linear_splines(values: Floats) -> tuple[Floats, list[int]]:
    """Columns that let a regression curve, as many as the rows can bear, and the position that each one bends."""
    bendable = np.flatnonzero(has_middle(values)).tolist()
    count = min(_MOST_KNOTS, min(len(values) // 10, _MOST_BENDS) // max(len(bendable), 1))
    columns, sources = [np.empty((len(values), 0))], []
    for position in bendable:
        column = values[:, position]
        knots = np.unique(np.quantile(column, np.linspace(0, 1, count + 2)[1:-1], method="nearest"))
        knots = knots[(knots > column.min()) & (knots < column.max())]
        columns.append(np.maximum(column[:, None] - knots, 0))
        sources += [position] * len(knots)
    return np.column_stack(columns), sources


def has_middle(columns: Floats) -> Flags:
    """Which columns have more than two values, and so can act in a curve."""
    return ((columns > columns.min(axis=0)) & (columns < columns.max(axis=0))).any(axis=0)
