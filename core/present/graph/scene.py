"""A graph ready to be drawn: boxes and curves with their colours. The picture, the editor and the web page share it."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from core.base.words import counted
from core.graph.edits import move
from core.graph.frame import scaled, unframed
from core.graph.graph import Edge, Graph, Mark, Point
from core.graph.layout import layered, pixels_per_unit, placed
from core.graph.routing import Route, routes
from core.present import theme

Role = Literal["treatment", "outcome", "adjusted", "instrument", "hidden", "ignored", "plain"]
COLOURS: dict[Role, str] = {
    "treatment": theme.TREATMENT,
    "outcome": theme.OUTCOME,
    "adjusted": theme.ADJUSTED,
    "instrument": theme.WARN,
    "hidden": theme.HIDDEN,
    "ignored": theme.HIDDEN,
    "plain": theme.MUTED,
}
FONT_SIZE, LINE_HEIGHT = 15, 17


@dataclass(frozen=True)
class Stroke:
    """How one edge looks. What is left as None follows the edge: doubtful and hidden ones are dashed."""

    colour: str | None = None
    width: float = 1.5
    dashed: bool | None = None
    mark: Mark | None = None
    # Shown on hovering.
    title: str = ""


Roles = Mapping[str, Role]
# By tail and head, or by tail, head and mark where two edges join one pair.
Strokes = Mapping[tuple[str, str], Stroke] | Mapping[tuple[str, str, Mark], Stroke]


@dataclass(frozen=True)
class Box:
    name: str
    lines: tuple[str, ...]
    # Small print under the name, so that colour is never the only sign of a role.
    caption: str
    role: Role
    position: Point
    size: Point
    title: str


@dataclass(frozen=True)
class Curve:
    edge: Edge
    route: Route
    mark: Mark
    colour: str
    width: float
    dashed: bool
    title: str


@dataclass(frozen=True)
class Scene:
    boxes: tuple[Box, ...]
    curves: tuple[Curve, ...]


def scene(
    graph: Graph, roles: Roles | None = None, strokes: Strokes | None = None, extra: Sequence[Edge] = ()
) -> Scene:
    """`extra` edges are drawn too, but move no node. Roles, strokes and extra edges may name members of groups."""
    whole = graph.changed(edges=[*extra, *graph.edges]) if extra else graph
    shown = whole.folded()
    looks = {node.name: _look(whole, node.name, roles or {}) for node in shown.nodes}
    sizes = _sizes(whole)
    positions = placed(shown.changed(edges=graph.folded().edges) if extra else shown, sizes)
    boxes = (
        Box(name, _lines(name), caption, role, positions[name], sizes[name], _title(whole, name))
        for name, (role, caption) in looks.items()
    )
    drawn = {name: node.drawn_as for name, node in whole.by_name.items()}
    by_ends = {(*(drawn.get(end, end) for end in key[:2]), *key[2:]): stroke for key, stroke in (strokes or {}).items()}
    curves = (
        _curve(edge, route, by_ends)
        for edge, route in zip(shown.edges, routes(shown.edges, positions, sizes), strict=True)
    )
    return Scene(tuple(boxes), tuple(curves))


def pinned(graph: Graph) -> Graph:
    """With every node fixed where it is drawn now, so that the next edit moves nothing."""
    shown, sizes = graph.folded(), _sizes(graph)
    return move(scaled(graph, pixels_per_unit(shown, sizes)), placed(shown, sizes))


def tidied(graph: Graph) -> Graph:
    return move(unframed(graph), layered(graph.folded(), _sizes(graph)))


def tint(colour: str, strength: float = 0.14) -> str:
    """A pale, opaque fill, on which dark text reads whatever the page's ground."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()


def _look(graph: Graph, drawn: str, roles: Roles) -> tuple[Role, str]:
    members = [graph.by_name[name] for name in graph.behind(drawn)]
    found = {roles.get(node.name, "hidden" if node.latent else "plain") for node in members}
    role = next(role for role in COLOURS if role in found)
    if drawn not in graph:
        return role, counted(len(members), "variable") + (", adjusted" if found == {"adjusted"} else "")
    if members[0].selected:
        return role, "selected on"
    return role, {"plain": "", "hidden": "unmeasured"}.get(role, role)


def _title(graph: Graph, drawn: str) -> str:
    members = graph.behind(drawn)
    return "\n".join(filter(None, [", ".join(members), graph.by_name[members[0]].note]))


def _lines(name: str) -> tuple[str, ...]:
    longest_word = max(map(len, re.split(r"[\s_]", name))) + 1
    pieces = textwrap.wrap(
        name.replace("_", "_\t"), min(max(longest_word, 14), 20), expand_tabs=False, replace_whitespace=False
    )
    lines = [" ".join(piece.replace("\t", "").split()) for piece in pieces] or [name]
    return tuple(lines) if len(lines) <= 3 else (*lines[:2], f"{lines[2][:19]}…")


def _sizes(graph: Graph) -> dict[str, Point]:
    """Each has room for any caption, so that a change of role moves nothing."""
    return {node.drawn_as: _size(node.drawn_as, 58 if node.drawn_as == node.name else 112) for node in graph.nodes}


@lru_cache(maxsize=1024)
def _size(name: str, least: float) -> Point:
    lines = _lines(name)
    width = max(*(FONT_SIZE * sum(map(_breadth, line)) for line in lines), least)
    return round(width + 22), LINE_HEIGHT * len(lines) + 25


def _breadth(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWm@%":
        return 0.95
    return 0.32 if character in "iljtfr.,:;'()! " else 0.7 if character.isupper() or character == "w" else 0.57


def _curve(edge: Edge, route: Route, strokes: Mapping[tuple[str, ...], Stroke]) -> Curve:
    pairs = [(edge.tail, edge.head), *([] if edge.mark == "->" else [(edge.head, edge.tail)])]
    keys = [*((*pair, edge.mark) for pair in pairs), *pairs]
    stroke = next((strokes[key] for key in keys if key in strokes), Stroke())
    mark = stroke.mark or edge.mark
    colour = stroke.colour or (theme.HIDDEN if mark == "<->" else theme.MUTED)
    dashed = (edge.doubtful or mark == "<->") if stroke.dashed is None else stroke.dashed
    return Curve(edge, route, mark, colour, stroke.width, dashed, stroke.title or edge.note)
