"""All that the editor shows, as plain data."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from core.base.words import listed
from core.graph.graph import Edge, Graph
from core.present import theme
from core.present.graph.colouring import roles_of, strokes_of, verdict_if_any
from core.present.graph.scene import COLOURS, Box, Curve, Stroke, scene
from core.present.graph.web_page import vis_edge
from core.present.identify.explain import explanations
from core.present.identify.verdict import verdict_of
from core.study.assumed_graph import canvas_of, ends_of, ignored_nodes
from core.study.study import Study

_LEGEND = (
    ("the effect", theme.TREATMENT, False),
    ("open back door", theme.FAIL, False),
    ("hidden cause", theme.HIDDEN, True),
    ("doubtful", theme.MUTED, True),
)
_IGNORED = ("Ignored", "Its column is set to Ignore on the Data page, so it counts as unmeasured.")
_FLAGS = (
    ("latent", "Unmeasured", "There is no column for it"),
    ("adjusted", "Always adjust", "Put it in every adjustment set"),
    ("selected", "Selected on", "Rows are in the data because of it"),
)


def canvas_data(study: Study, columns: Collection[str] | None, cycle: Sequence[tuple[str, str]] = ()) -> dict[str, Any]:
    """`cycle` is the arrows that the last edit would have closed into one."""
    graph, found = canvas_of(study), verdict_if_any(study)
    looped = {Edge(*arrow).key: Stroke(theme.WARN, 4) for arrow in cycle}
    picture = scene(graph, roles_of(study), strokes_of(study) | looped)
    words, ends = explanations(found) if found else {}, ends_of(study)
    words |= dict.fromkeys(ignored_nodes(study), _IGNORED)
    return {
        "boxes": [_box(graph, box, words, box.name in ends) for box in picture.boxes],
        "curves": [_curve(curve) for curve in picture.curves],
        "columns": None if columns is None else [name for name in columns if name not in graph],
        "legend": _LEGEND,
        "verdict": f"{verdict.label}. {verdict.sentence}" if (verdict := found and verdict_of(study)) else "",
    }


def _box(graph: Graph, box: Box, words: Mapping[str, tuple[str, str]], is_asked: bool) -> dict[str, Any]:
    members, folded = graph.behind(box.name), box.name not in graph
    node = graph.by_name[members[0]]
    title, reason = words.get(node.name, ("A variable", "Click another to draw an arrow to it."))
    return {
        "id": box.name,
        **dict(zip(("x", "y", "width", "height"), (*box.position, *box.size), strict=True)),
        "lines": box.lines,
        "caption": box.caption,
        "role": box.role,
        "colour": COLOURS[box.role],
        "explanation": (title, f"It stands for {listed(members, 5)}." if folded else reason),
        "flags": [] if is_asked else [(*flag, getattr(node, flag[0])) for flag in _FLAGS],
        "note": node.note,
        "removable": not is_asked,
        "grouped": node.group and f"It may be related in any way to the others in “{node.group}”",
        "folded": folded,
    }


def _curve(curve: Curve) -> dict[str, Any]:
    edge = curve.edge
    return {
        "id": json.dumps(edge.key),
        "from": edge.tail,
        "to": edge.head,
        "mark": edge.mark,
        "look": vis_edge(curve),
        "visible": curve.route.visible,
        "crosses": curve.route.crosses,
        "explanation": _meaning(curve) + (f" It came from: {edge.origin}." if edge.origin else ""),
        "doubtful": edge.doubtful,
        "note": edge.note,
    }


def _meaning(curve: Curve) -> str:
    if curve.edge.undecided:
        return "Its direction is not decided. Draw an arrow over it to settle that."
    meaning = (
        "Something unmeasured affects both."
        if curve.mark == "<->"
        else f"“{curve.edge.tail}” may change “{curve.edge.head}” directly."
    )
    paths = {
        theme.TREATMENT: " It carries the effect.",
        theme.FAIL: " It lies on a back door that adjusting leaves open.",
    }
    return meaning + paths.get(curve.colour, "")
