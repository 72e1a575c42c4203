"""Bends arrows round the nodes in their way. A bend is vis-network's `roundness`, positive to the left of travel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.graph.graph import Edge, Point

# How far a curve may stand off its straight line, in pixels, the least first.
_BULGES = np.array([0.0, *(side * size for size in range(12, 150, 12) for side in (1, -1))])
_ROUNDNESS = np.linspace(0, 0.8, 17)
_BULGE_PER_LENGTH = (1 + _ROUNDNESS) / 4 * np.sin(np.pi / 2 * _ROUNDNESS)
_STEPS = np.linspace(0, 1, 81)
_CLEARANCE = 9.0
# With more edges than this no curve is clear, so all stay straight and are drawn over the nodes.
MOST_ROUTED = 300


@dataclass(frozen=True)
class Route:
    bend: float
    control: Point
    # The curve from the border of one node to the border of the other: start, control point, end.
    visible: tuple[Point, Point, Point]
    # Nodes that no bend avoids.
    crosses: tuple[str, ...]


def routes(edges: Sequence[Edge], positions: Mapping[str, Point], sizes: Mapping[str, Point]) -> list[Route]:
    names = list(positions)
    index = {name: place for place, name in enumerate(names)}
    centres = np.array([complex(*positions[name]) for name in names])
    halves = np.array([complex(*sizes[name]) / 2 for name in names])
    taken: dict[tuple[int, int], list[float]] = {}
    found = []
    for edge in edges:
        ends = [index[edge.tail], index[edge.head]]
        start, end = centres[ends]
        others = np.delete(np.arange(len(names)), ends)
        bends = _allowed(edge, taken.setdefault((ends[0], ends[1]), []), end - start)
        for tried in (bends[:1], bends[:7], bends)[: 3 if len(edges) <= MOST_ROUTED else 1]:
            controls = start + (end - start) * (1 + abs(tried)) / 2 * np.exp(-1j * np.pi / 2 * tried)
            curves = _at(start, controls[:, None], end, _STEPS)
            near = others[_overlapping(curves, centres[others], halves[others])]
            hits = np.asarray(_inside(curves[:, :, None], centres[near], halves[near], _CLEARANCE).any(axis=1))
            cuts = _inside(curves[:, :, None], centres[near], halves[near], 2).any(axis=1)
            # Better to pass close by several nodes than through one.
            best = int(np.argmin(np.sum(hits + 4 * cuts, axis=1) + abs(tried)))
            if not hits[best].any():
                break
        taken[ends[0], ends[1]].append(tried[best])
        taken.setdefault((ends[1], ends[0]), []).append(-tried[best])
        visible = _trimmed(start, controls[best], end, halves[ends])
        found.append(
            Route(float(tried[best]), _point(controls[best]), visible, tuple(names[at] for at in near[hits[best]]))
        )
    return found


def _allowed(edge: Edge, taken: list[float], line: complex) -> NDArray[np.float64]:
    """The bends to try, best first. A hidden common cause always arches, and no two edges share a curve."""
    length = max(abs(line), 1)
    bulges = _BULGES if line.real >= 0 else -_BULGES
    used = np.sign(taken) * length * np.interp(np.abs(taken), _ROUNDNESS, _BULGE_PER_LENGTH)
    free = np.all(abs(bulges[:, None] - used) > 20, axis=1) & (abs(bulges) >= (48 if edge.mark == "<->" else 0))
    bulges = bulges[free] if free.any() else bulges
    return np.sign(bulges) * np.interp(abs(bulges) / length, _BULGE_PER_LENGTH, _ROUNDNESS)


def _at(start: complex, control: complex | NDArray, end: complex, steps: NDArray) -> NDArray:
    return (1 - steps) ** 2 * start + 2 * steps * (1 - steps) * control + steps**2 * end


def _inside(points: NDArray, centres: NDArray | complex, halves: NDArray | complex, margin: float) -> NDArray[np.bool_]:
    offsets = points - centres
    return (abs(offsets.real) <= halves.real + margin) & (abs(offsets.imag) <= halves.imag + margin)


def _overlapping(curves: NDArray, centres: NDArray, halves: NDArray) -> NDArray[np.bool_]:
    low, high = complex(curves.real.min(), curves.imag.min()), complex(curves.real.max(), curves.imag.max())
    return _inside(centres, (low + high) / 2, halves + (high - low) / 2, _CLEARANCE)


def _trimmed(start: complex, control: complex, end: complex, halves: NDArray) -> tuple[Point, Point, Point]:
    steps = np.linspace(0, 1, 601)
    curve = _at(start, control, end, steps)
    outside = steps[~(_inside(curve, start, halves[0], 1) | _inside(curve, end, halves[1], 1))]
    first, last = (outside[0], outside[-1]) if len(outside) else (0.4, 0.6)
    middle = (1 - first) * (1 - last) * start + (first + last - 2 * first * last) * control + first * last * end
    begin, finish = _at(start, control, end, np.array([first, last]))
    return _point(begin), _point(middle), _point(finish)


def _point(value: complex) -> Point:
    return round(float(value.real), 1), round(float(value.imag), 1)
