"""Where nodes go: in layers from left to right, or where the analyst put them. Units are pixels, y downwards."""

from collections.abc import Mapping
from itertools import accumulate, combinations, islice, pairwise
from statistics import fmean, median

import networkx as nx
import numpy as np

from core.graph.graph import Graph, Point

Sizes = Mapping[str, Point]

LAYER_GAP, ROW_GAP = 44.0, 24.0
_ASPECT = 1.8
_FIRST_ROW, _ROW_PITCH = 140.0, 84.0
_SWEEPS = 8
_NUDGES = (-40, 40, -80, 80, -120, 120)
_MOST_NUDGED = 40
_ZIGZAG = [(150.0 * step, 110.0 * (2 * row + step % 2)) for row in range(3) for step in range(5)]


def placed(graph: Graph, sizes: Sizes) -> dict[str, Point]:
    """Keeps the positions that the graph has and finds room for the rest, unless the rest are most of it."""
    scale = pixels_per_unit(graph, sizes)
    known = {node.name: (at[0] * scale, at[1] * scale) for node in graph.nodes if (at := node.position)}
    linked = {name for edge in graph.edges for name in (edge.tail, edge.head)}
    if 2 * len(linked - known.keys()) > len(linked):
        return layered(graph, sizes)
    if not linked and len(known) == len(graph.nodes) - 1:
        known |= _next_in_zigzag(graph, known, sizes)
    return _with_room(graph, known, sizes)


def layered(graph: Graph, sizes: Sizes) -> dict[str, Point]:
    """Causes stand left of their effects, and each node near its neighbours. Unlinked nodes go in rows above."""
    neighbours = nx.Graph([(edge.tail, edge.head) for edge in graph.edges])
    layers = _layers(graph, neighbours)
    heights = dict.fromkeys(neighbours, 0.0)
    for sweep in range(_SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = {name: fmean(heights[other] for other in neighbours[name]) for name in layer}
            layer.sort(key=wanted.__getitem__)
            heights |= _spread(layer, wanted, sizes)
    widths = [max(sizes[name][0] for name in layer) for layer in layers]
    gap, stretch = _proportions(widths, max(heights.values(), default=0) - min(heights.values(), default=0))
    left, positions = 0.0, dict[str, Point]()
    for layer, width in zip(layers, widths, strict=True):
        positions |= {name: (round(left + width / 2, 0), round(heights[name] * stretch, 0)) for name in layer}
        left += width + gap
    return _with_room(graph, _nudged(graph, positions, sizes), sizes)


def _proportions(widths: list[float], height: float) -> tuple[float, float]:
    """The gap between layers and the stretch of heights that bring a graph nearest to the shape of a screen."""
    gaps = max(len(widths) - 1, 1)
    gap = min(max((max(height * _ASPECT, 520) - sum(widths)) / gaps, LAYER_GAP), 240 if height > 300 else 90)
    return gap, min(max((sum(widths) + gap * gaps) / _ASPECT / max(height, 1), 1), 1.7 if len(widths) > 3 else 1)


def _layers(graph: Graph, neighbours: nx.Graph) -> list[list[str]]:
    arrows = nx.DiGraph([(edge.tail, edge.head) for edge in graph.edges if edge.mark in ("->", "@->")])
    arrows.add_nodes_from(neighbours)
    # Searches and files can give cycles, and those must be drawn too.
    while not nx.is_directed_acyclic_graph(arrows):
        arrows.remove_edge(*nx.find_cycle(arrows)[-1])
    # Edges without a direction follow the same order, so that they run between layers too.
    order = list(nx.topological_sort(arrows))
    rank = {name: index for index, name in enumerate(order)}
    lines = [(edge.tail, edge.head) for edge in graph.edges if edge.mark in ("--", "@--", "@-@")]
    arrows.add_edges_from(sorted(line, key=rank.__getitem__) for line in lines if line[0] != line[1])
    depth: dict[str, int] = {}
    for name in order:
        depth[name] = max((depth[parent] + 1 for parent in arrows.predecessors(name)), default=0)
    for name in reversed(order):
        if arrows.out_degree(name) > arrows.in_degree(name):
            depth[name] = min(depth[child] for child in arrows.successors(name)) - 1
    return [[name for name in order if depth[name] == level] for level in sorted(set(depth.values()))]


def _spread(layer: list[str], wanted: Mapping[str, float], sizes: Sizes) -> dict[str, float]:
    """The heights nearest to those wanted that keep the order and the gaps, by pooling neighbours that collide."""
    steps = ((sizes[above][1] + sizes[below][1]) / 2 + ROW_GAP for above, below in pairwise(layer))
    offsets = list(accumulate(steps, initial=0.0))
    pools: list[tuple[float, int]] = []
    for name, offset in zip(layer, offsets, strict=True):
        level, members = wanted[name] - offset, 1
        while pools and pools[-1][0] > level:
            other, others = pools.pop()
            level, members = (level * members + other * others) / (members + others), members + others
        pools.append((level, members))
    levels = [level for level, members in pools for _ in range(members)]
    return {name: level + offset for name, level, offset in zip(layer, levels, offsets, strict=True)}


def _nudged(graph: Graph, positions: dict[str, Point], sizes: Sizes) -> dict[str, Point]:
    """Lifts or lowers nodes so that fewer straight arrows meet one: a confounder then stands above its two effects."""
    names = list(positions)
    if not 2 < len(names) <= _MOST_NUDGED:
        return positions
    (xs, ys), (widths, heights) = (np.array([each[name] for name in names], float).T for each in (positions, sizes))
    ends = np.array(
        [(names.index(edge.tail), names.index(edge.head)) for edge in graph.edges if edge.mark != "<->"], int
    )
    tails, heads = ends.reshape(-1, 2, 1).transpose(1, 0, 2)
    between, run = (xs - xs[tails]) * (xs - xs[heads]) < 0, xs[heads] - xs[tails]

    def meetings(levels: np.ndarray) -> int:
        slopes = (levels[heads] - levels[tails]) / np.where(run == 0, 1, run)
        gaps = abs(levels[tails] + slopes * (xs - xs[tails]) - levels)
        return int((between & (gaps < (heights + abs(slopes) * widths) / 2 + 10)).sum())

    for index in [*range(len(names))] * 2:
        own = np.arange(len(names)) == index
        mates, room = (xs == xs[index]) & ~own, (heights + heights[index]) / 2 + ROW_GAP - 1
        free = [nudge for nudge in _NUDGES if (abs(ys[index] + nudge - ys) >= room)[mates].all()]
        ys = min([ys, *(ys + own * nudge for nudge in free)], key=meetings)
    return dict(zip(names, zip(xs.tolist(), ys.tolist(), strict=True), strict=True))


def pixels_per_unit(graph: Graph, sizes: Sizes) -> float:
    """Other tools use any scale. One on which most nodes overlap is stretched until few do."""
    sample = dict(islice(((node.name, node.position) for node in graph.nodes if node.position), 100))
    if len(sample) < 2:
        return 1
    needed = dict.fromkeys(sample, 0.0)
    for (one, (x1, y1)), (other, (x2, y2)) in combinations(sample.items(), 2):
        width, height = ((sizes[one][axis] + sizes[other][axis]) / 2 for axis in (0, 1))
        apart = max(abs(x1 - x2) / (width + LAYER_GAP), abs(y1 - y2) / (height + ROW_GAP))
        for name in (one, other) if apart > 1e-9 else ():
            needed[name] = max(needed[name], 1 / apart)
    if median(needed.values()) < 4:
        return 1
    return round(min(max(needed.values()), 2 * median(needed.values())))


def _next_in_zigzag(graph: Graph, positions: dict[str, Point], sizes: Sizes) -> dict[str, Point]:
    """For variables added one by one before any arrow: in a line, most arrows would have to bend round the others."""
    (name,) = graph.by_name.keys() - positions.keys()

    def is_clear(spot: Point, other: str) -> bool:
        apart = (
            2 * abs(spot[axis] - positions[other][axis]) - sizes[other][axis] - sizes[name][axis] for axis in (0, 1)
        )
        return max(apart) >= 2 * ROW_GAP

    return next(({name: spot} for spot in _ZIGZAG if all(is_clear(spot, other) for other in positions)), {})


def _with_room(graph: Graph, positions: dict[str, Point], sizes: Sizes) -> dict[str, Point]:
    """Puts the other nodes in rows above every effect, filling each row from its middle outwards."""
    waiting = [name for name in graph.by_name if name not in positions]
    effects = (
        [positions[edge.head] for edge in graph.edges if edge.head in positions] or [*positions.values()] or [(0, 0)]
    )
    linked = {name for edge in graph.edges for name in (edge.tail, edge.head)}
    xs = [x for name, (x, _) in positions.items() if name in linked or not linked] or [0.0]
    middle, reach = (min(xs) + max(xs)) / 2, max((max(xs) - min(xs)) / 2, 300, 75 * len(waiting) ** 0.5)
    y, found = min(y for _, y in effects) - _FIRST_ROW, dict(positions)
    while waiting:
        row = [name for name, (_, level) in found.items() if abs(level - y) < sizes[name][1] / 2 + _ROW_PITCH / 2]
        ends = [found[name][0] + side * (sizes[name][0] / 2 + ROW_GAP) for name in row for side in (-1, 1)]
        while waiting:
            half = sizes[waiting[0]][0] / 2
            x = min((max(ends) + half, min(ends) - half), key=lambda x: abs(x - middle)) if ends else middle
            if ends and abs(x - middle) + half > reach:
                break
            found[waiting.pop(0)] = (round(x, 0), round(y, 0))
            ends += [x - half - ROW_GAP, x + half + ROW_GAP]
        y -= _ROW_PITCH
    return found
