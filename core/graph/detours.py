"""For a still picture: the shortest way round the nodes, for an edge that no single bend takes clear of them."""

from collections.abc import Mapping
from itertools import pairwise

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from core.graph.graph import Point

_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))
# A turn costs as much as this many pixels, so that a detour has few.
_TURN = 25
_MOST_OBSTACLES = 30


def detour(
    tail: str, head: str, positions: Mapping[str, Point], sizes: Mapping[str, Point], margin: float
) -> list[complex] | None:
    """Its corners, from the border of one node to that of the other. None if the nodes leave no way."""
    others = [name for name in positions if name not in (tail, head)]
    centres = np.array([complex(*positions[name]) for name in others])
    halves = np.array([complex(*sizes[name]) / 2 for name in others])
    ends, in_way = [complex(*positions[tail]), complex(*positions[head])], np.zeros(len(others), bool)
    path = ends
    # Only the nodes that some attempt has met are routed round, which keeps the visibility graph small.
    while (met := _meets(np.array(path[:-1]), np.array(path[1:]), centres, halves + 4 + 4j).any(axis=0)).any():
        in_way |= met
        if in_way.sum() > _MOST_OBSTACLES or not (path := _shortest(ends, centres[in_way], halves[in_way], margin)):
            return None
    first, last = _border(path[0], path[1], sizes[tail]), _border(path[-1], path[-2], sizes[head])
    return [first, *path[1:-1], last]


def _shortest(ends: list[complex], centres: NDArray, halves: NDArray, margin: float) -> list[complex]:
    corners = [centres + x * (halves.real + margin) + 1j * y * (halves.imag + margin) for x, y in _CORNERS]
    points = np.concatenate([ends, *corners])
    one, other = np.triu_indices(len(points), 1)
    clear = ~_meets(points[one], points[other], centres, halves + 5 + 5j).any(axis=1)
    sight: nx.Graph[int] = nx.empty_graph(2)
    sight.add_weighted_edges_from(
        zip(one[clear], other[clear], abs(points[one] - points[other])[clear] + _TURN, strict=True)
    )
    return points[nx.dijkstra_path(sight, 0, 1)].tolist() if nx.has_path(sight, 0, 1) else []


def _meets(starts: NDArray, ends: NDArray, centres: NDArray, halves: NDArray) -> NDArray[np.bool_]:
    """[segment, box], by the three axes that can separate the two."""
    offsets, reach = (starts + ends)[:, None] / 2 - centres, (ends - starts)[:, None] / 2
    across = abs(reach.real * offsets.imag - reach.imag * offsets.real)
    return (
        (abs(offsets.real) < halves.real + abs(reach.real))
        & (abs(offsets.imag) < halves.imag + abs(reach.imag))
        & (across < halves.real * abs(reach.imag) + halves.imag * abs(reach.real))
    )


def _border(centre: complex, towards: complex, size: Point) -> complex:
    way = towards - centre
    return centre + way / max(abs(way.real) / (size[0] / 2 + 1), abs(way.imag) / (size[1] / 2 + 1), 1)


def rounded(path: list[complex], radius: float) -> list[tuple[complex, complex, complex]]:
    """For each corner, the quadratic curve that takes its place: start, control point, end."""

    def short_of(corner: complex, towards: complex) -> complex:
        return corner + (towards - corner) * min(radius / abs(towards - corner), 0.5)

    return [(short_of(at, before), at, short_of(at, after)) for (before, at), (_, after) in pairwise(pairwise(path))]
