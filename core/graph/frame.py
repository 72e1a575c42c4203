"""DAGitty's frame (`bb`) and the bends of its edges, which share a scale with the nodes' positions."""

from dataclasses import replace

from core.graph.graph import Extras, Graph

_MARGIN = 0.1


def scaled(graph: Graph, factor: float) -> Graph:
    def stretched(extras: Extras, key: str) -> Extras:
        return _with(extras, key, [factor * value for value in _numbers(extras, key)])

    if factor == 1:
        return graph
    nodes = (
        replace(node, position=(factor * node.position[0], factor * node.position[1])) if node.position else node
        for node in graph.nodes
    )
    edges = (replace(edge, extras=stretched(edge.extras, "pos")) for edge in graph.edges)
    return Graph.of(nodes, edges, graph.kind, stretched(graph.extras, "bb"))


def unframed(graph: Graph) -> Graph:
    """For a new layout, in which the old frame and bends mean nothing."""
    edges = (replace(edge, extras=_with(edge.extras, "pos", [])) for edge in graph.edges)
    return Graph.of(graph.nodes, edges, graph.kind, _with(graph.extras, "bb", []))


def framed(graph: Graph) -> Graph:
    """With a frame that holds every node, if it has one at all. DAGitty shows only what lies inside."""
    frame, points = _numbers(graph.extras, "bb"), [node.position for node in graph.nodes if node.position]
    if len(frame) != 4 or all(frame[0] <= x <= frame[2] and frame[1] <= y <= frame[3] for x, y in points):
        return graph
    xs, ys = zip(*points, strict=True)
    margin = _MARGIN * max(max(xs) - min(xs), max(ys) - min(ys)) or 1
    frame = [min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin]
    return replace(graph, extras=_with(graph.extras, "bb", frame))


def _numbers(extras: Extras, key: str) -> list[float]:
    try:
        return [float(part) for part in (dict(extras).get(key) or "").split(",")]
    except ValueError:
        return []


def _with(extras: Extras, key: str, numbers: list[float]) -> Extras:
    """No numbers remove the option."""
    text = ",".join(f"{value:.3f}" for value in numbers)
    return tuple((name, text if name == key else value) for name, value in extras if name != key or numbers)
