"""One still picture of a graph, legible on light and dark grounds, for every page and the report."""

import cmath
import html
import re
from collections.abc import Sequence
from itertools import cycle

from core.graph.detours import detour, rounded
from core.graph.graph import Edge, Graph
from core.graph.routing import MOST_ROUTED
from core.present.graph.scene import COLOURS, FONT_SIZE, LINE_HEIGHT, Box, Curve, Roles, Scene, Strokes, scene, tint

INK = "#1B2433"
_MARGIN = 12
_DISTANCES, _RADIUS = (12, 19, 15, 23), 40


def svg(graph: Graph, roles: Roles | None = None, strokes: Strokes | None = None, extra: Sequence[Edge] = ()) -> str:
    """A whole SVG document, which `st.image` shows. `core.present.graph.colouring.roles_of` gives a study's roles."""
    picture = scene(graph, roles, strokes, extra)
    detours = _detours(picture)
    left, top, width, height = _frame(picture, detours)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" '
        f'width="{width:.0f}" height="{height:.0f}" role="img" aria-label="A causal graph" text-anchor="middle" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" style="max-width:100%;height:auto">'
        f"{''.join(map(_box, picture.boxes))}{''.join(map(_curve, picture.curves, detours))}</svg>"
    )


def _detours(picture: Scene) -> list[list[complex] | None]:
    positions, sizes = ({box.name: getattr(box, key) for box in picture.boxes} for key in ("position", "size"))
    # Detours round the same node keep different distances from it, so that they can be told apart.
    margins = cycle(_DISTANCES)
    return [
        detour(curve.edge.tail, curve.edge.head, positions, sizes, next(margins))
        if curve.route.crosses and len(picture.curves) <= MOST_ROUTED
        else None
        for curve in picture.curves
    ]


def _frame(picture: Scene, detours: Sequence[list[complex] | None]) -> tuple[float, float, float, float]:
    points = [complex(*box.position) + side * complex(*box.size) / 2 for box in picture.boxes for side in (-1, 1)]
    for curve, corners in zip(picture.curves, detours, strict=True):
        start, control, end = (complex(*point) for point in curve.route.visible)
        points += corners or [(1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end for t in (0.25, 0.5, 0.75)]
    xs, ys = [point.real for point in points] or [0], [point.imag for point in points] or [0]
    return min(xs) - _MARGIN, min(ys) - _MARGIN, max(xs) - min(xs) + 2 * _MARGIN, max(ys) - min(ys) + 2 * _MARGIN


def _box(box: Box) -> str:
    (x, y), (width, height), colour = box.position, box.size, COLOURS[box.role]
    first = y + 5 - LINE_HEIGHT * (len(box.lines) - 1) / 2 - 6 * bool(box.caption)
    texts = [
        f'<text x="{x}" y="{first + LINE_HEIGHT * row}">{_text(line)}</text>' for row, line in enumerate(box.lines)
    ]
    if box.caption:
        baseline = first + LINE_HEIGHT * len(box.lines) - 4
        texts.append(f'<text x="{x}" y="{baseline}" font-size="10.5" opacity=".72">{box.caption}</text>')
    return (
        f'<g fill="{INK}"><title>{_text(box.title)}</title><rect x="{x - width / 2}" y="{y - height / 2}" '
        f'width="{width}" height="{height}" rx="9" fill="{tint(colour)}" stroke="{colour}" '
        f'stroke-width="{1.2 if box.role == "plain" else 2}"{_dashes(box.role == "hidden")}/>{"".join(texts)}</g>'
    )


def _curve(curve: Curve, corners: list[complex] | None) -> str:
    points = corners or [complex(*point) for point in curve.route.visible]
    tail, start = _end(curve.mark[0], points[0], points[1], curve.width)
    head, end = _end(curve.mark[-1], points[-1], points[-2], curve.width)
    way = f"Q{_at(points[1])} {_at(end)}"
    if corners:
        turns = rounded([start, *corners[1:-1], end], _RADIUS)
        way = (
            "".join(f"L{_at(begin)} Q{_at(corner)} {_at(finish)} " for begin, corner, finish in turns) + f"L{_at(end)}"
        )
    title = f"<title>{_text(curve.title)}</title>" if curve.title else ""
    return (
        f'<g stroke="{curve.colour}" fill="{curve.colour}">{title}<path d="M{_at(start)} {way}" '
        f'fill="none" stroke-width="{curve.width:.1f}"{_dashes(curve.dashed)}/>{tail}{head}</g>'
    )


def _end(sign: str, tip: complex, towards: complex, width: float) -> tuple[str, complex]:
    """An arrowhead or a circle, and where the line then stops."""
    back = cmath.rect(1, cmath.phase(towards - tip))
    if sign == "@":
        centre = tip + 5 * back
        return (
            f'<circle cx="{centre.real:.1f}" cy="{centre.imag:.1f}" r="4" fill="none" stroke-width="1.5"/>',
            tip + 9 * back,
        )
    if sign == "-":
        return "", tip
    length = 8 + 1.5 * width
    corners = " ".join(_at(tip + length * back * slant) for slant in (0, 1 + 0.4j, 1 - 0.4j))
    return f'<polygon points="{corners}" stroke="none"/>', tip + (length - 1) * back


def _at(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def _dashes(dashed: bool) -> str:
    return ' stroke-dasharray="6 4"' if dashed else ""


def _text(text: str) -> str:
    # XML has no way to write most control characters.
    return html.escape(re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text))
