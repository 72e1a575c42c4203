"""Drawings of what a search found, each with its legend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from core.base.numbers import percent
from core.discover.compare import Differences, Vote
from core.discover.found import Found, MarkedEdge
from core.graph import graph as drawn
from core.present import theme
from core.present.discover.words import FIRM, SIGNS, edge_words, is_doubtful, strength_words
from core.present.graph.scene import Role, Stroke
from core.present.graph.svg import svg
from core.study.steps.discover_edits import DRAWN_MARKS
from core.study.study import Study

_STRONG, _MIDDLING, _WEAK = (
    Stroke(theme.TREATMENT, 3, False),
    Stroke(theme.MUTED, 1.7, False),
    Stroke(theme.MUTED, 1.2, True),
)
_MEANINGS = {
    "->": "causes",
    "--": "linked, direction unknown",
    "<->": "a hidden common cause",
    "o->": "causes, or shares a hidden cause",
    "o-o": "linked, nothing more known",
}


@dataclass(frozen=True)
class Picture:
    svg: str
    # What each kind of line means, then each kind of end.
    lines: tuple[tuple[Stroke, str], ...]
    marks: tuple[tuple[str, str], ...]
    columns: int


def suggested(study: Study, found: Found, near: str | None = None) -> Picture:
    """Lines by their strength. `near` narrows any of these pictures to one column and its neighbours."""
    kinds = {
        f"right {percent(FIRM)} of the time or more": _STRONG,
        "right more often than not": _MIDDLING,
        "doubtful": _WEAK,
        "required by you": Stroke(theme.ADJUSTED, 3, False),
        "": Stroke(theme.TREATMENT, 2, False),
    }
    strong, middling, weak, required, untested = kinds

    def kind_of(edge: MarkedEdge) -> str:
        if (chance := found.strength(edge)) is None:
            return required if edge in found.required else untested
        return strong if chance >= FIRM else weak if is_doubtful(found, edge) else middling

    remarks = {edge: strength_words(found, edge) for edge in found.edges}
    return _picture(study, found, {edge: kind_of(edge) for edge in found.edges}, kinds, near, remarks)


def overlaid(study: Study, found: Found, differences: Differences, near: str | None = None) -> Picture:
    groups = {
        "in both": (differences.shared, _MIDDLING),
        "found, not drawn": (differences.only_found, Stroke(theme.ADJUSTED, 3, False)),
        "drawn, not found": (differences.only_drawn, Stroke(theme.WARN, 2, True)),
        "drawn the other way": (differences.opposite, Stroke(theme.FAIL, 4, True)),
    }
    shown = {edge: kind for kind, (edges, _) in groups.items() for edge in edges}
    return _picture(study, found, shown, {kind: stroke for kind, (_, stroke) in groups.items()}, near, {})


def agreed(study: Study, found: Found, tally: Sequence[Vote], near: str | None = None) -> Picture:
    kinds = {
        "found by every method": _STRONG,
        "by several": _MIDDLING,
        "by one": _WEAK,
        "pointed both ways": Stroke(theme.FAIL, 3, True),
    }
    every, several, one, clash = kinds
    shown = {
        vote.edge: clash if vote.clash else every if all(vote.found) else several if vote.support > 1 else one
        for vote in tally
    }
    return _picture(study, found, shown, kinds, near, {})


def _picture(
    study: Study,
    found: Found,
    shown: Mapping[MarkedEdge, str],
    kinds: Mapping[str, Stroke],
    near: str | None,
    remarks: Mapping[MarkedEdge, str],
) -> Picture:
    names = set(found.columns).union(*(edge.pair for edge in shown))
    if near:
        names = {near}.union(*(edge.pair for edge in shown if near in edge.pair))
        shown = {edge: kind for edge, kind in shown.items() if edge.pair <= names}
    graph = drawn.Graph.of(map(drawn.Node, names), (drawn.Edge(e.a, e.b, DRAWN_MARKS[e.mark]) for e in shown))
    strokes = {
        (edge.a, edge.b): replace(kinds[kind], title=f"{edge_words(edge)}\n{remarks.get(edge, kind)}".strip())
        for edge, kind in shown.items()
    }
    roles: dict[str, Role] = (
        {study.question.treatment: "treatment", study.question.outcome: "outcome"} if study.question else {}
    )
    marks = {edge.mark for edge in shown}
    meanings = _MEANINGS | ({"--": "linked, direction unknown or both ways"} if found.lagged else {})
    return Picture(
        svg(graph, roles, strokes),
        tuple((stroke, kind) for kind, stroke in kinds.items() if kind and kind in shown.values()),
        tuple((SIGNS[mark], meaning) for mark, meaning in meanings.items() if mark in marks),
        len(names),
    )
