"""What a search gives."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from core.base.notice import Notice

Mark = Literal["->", "--", "<->", "o->", "o-o"]
_MIRRORED = ("--", "<->", "o-o")


@dataclass(frozen=True, order=True)
class MarkedEdge:
    a: str
    mark: Mark
    b: str

    @staticmethod
    def of(a: str, mark: Mark, b: str) -> "MarkedEdge":
        """An edge that reads the same both ways has its ends sorted, so that equal edges compare equal."""
        return MarkedEdge(b, mark, a) if mark in _MIRRORED and b < a else MarkedEdge(a, mark, b)

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.a, self.b))


@dataclass(frozen=True)
class Lagged:
    cause: str
    effect: str
    lag: int
    # In standard deviations of each.
    weight: float


@dataclass(frozen=True)
class Stability:
    """Shares of the resamples or sampled graphs in which the pair was joined at all, and with the same mark."""

    joined: float
    same: float

    def of(self, edge: MarkedEdge) -> float:
        """An edge with no direction claims only a link, so any resample that joins the pair bears it out."""
        return self.joined if edge.mark in ("--", "o-o") else self.same


@dataclass(frozen=True)
class Found:
    edges: tuple[MarkedEdge, ...]
    notices: tuple[Notice, ...] = ()
    lagged: tuple[Lagged, ...] = ()
    # For each resample, the edges that it gave.
    again: tuple[tuple[MarkedEdge, ...], ...] = ()
    method: str = ""
    columns: tuple[str, ...] = ()
    rows: int = 0
    # Arrows that the analyst required, which the data need not support.
    required: tuple[MarkedEdge, ...] = ()
    # Every (earlier, later) pair that is known from the analyst, and the columns that were fixed from the start.
    before: tuple[tuple[str, str], ...] = ()
    background: tuple[str, ...] = ()
    # Draws from a distribution over graphs, for a method that gives one.
    sampled: tuple[tuple[MarkedEdge, ...], ...] = ()
    # False where the default search withheld a direction, so that the lines are no CPDAG's and Meek's rules fail.
    fits: bool = True
    # Whether the default search's model failed its tests, for some columns or for all.
    misfit: bool = False
    # How often a claim like each edge's is right. Empty without resamples or sampled graphs.
    chances: Mapping[MarkedEdge, float] = field(default_factory=dict)
    # The columns that experiments set.
    set_by_hand: tuple[str, ...] = ()
    # The time and the unit, if the rows were searched as series.
    timed_by: tuple[str, ...] = ()
    # The default search's arrows that rest on the data, and not on knowledge or time.
    inferred: tuple[MarkedEdge, ...] = ()

    def noting(self, *notices: Notice) -> "Found":
        return replace(self, notices=(*self.notices, *notices))

    def has_no_direction(self, one: str, other: str) -> bool:
        """Both were fixed from the start, or each moves the other in a later period."""
        lagged = {(link.cause, link.effect) for link in self.lagged}
        return {one, other} <= set(self.background) or {(one, other), (other, one)} <= lagged

    def strength(self, edge: MarkedEdge) -> float | None:
        return self.chances.get(edge)

    def stability(self) -> dict[MarkedEdge, Stability]:
        """Empty without resamples."""
        return _shares(self.edges, self.again)

    def support(self) -> dict[MarkedEdge, Stability]:
        """Each edge's probability if there are sampled graphs, and otherwise its stability."""
        return _shares(self.edges, self.sampled or self.again)

    def turned(self) -> dict[MarkedEdge, float]:
        """Of the sampled graphs or resamples that join each edge's pair, the share whose arrow points the other way."""
        opposite = {edge: MarkedEdge(edge.b, "->", edge.a) for edge in self.edges}
        shares = _shares(opposite.values(), self.sampled or self.again)
        return {edge: shares[to].same / (shares[to].joined or 1) for edge, to in opposite.items() if to in shares}


def edge_probabilities(sampled: Sequence[tuple[MarkedEdge, ...]]) -> dict[MarkedEdge, Stability]:
    """Every pair that some graph joins, as its commoner arrow, likeliest first."""
    shares = _shares(sorted({edge for edges in sampled for edge in edges}), sampled)
    commoner = {edge.pair: edge for edge in sorted(shares, key=lambda edge: shares[edge].same)}
    ranked = sorted(commoner.values(), key=lambda edge: (-shares[edge].joined, -shares[edge].same, edge))
    return {edge: shares[edge] for edge in ranked}


def _shares(wanted: Iterable[MarkedEdge], graphs: Sequence[tuple[MarkedEdge, ...]]) -> dict[MarkedEdge, Stability]:
    same = Counter(edge for edges in graphs for edge in edges)
    joined = Counter(edge.pair for edges in graphs for edge in edges)
    return {edge: Stability(joined[edge.pair] / len(graphs), same[edge] / len(graphs)) for edge in wanted if graphs}


def edges_of(arrows: Iterable[Sequence[str]], lines: Iterable[Iterable[str]] = ()) -> tuple[MarkedEdge, ...]:
    return tuple(sorted([*(MarkedEdge(a, "->", b) for a, b in arrows), *(MarkedEdge.of(a, "--", b) for a, b in lines)]))


def with_lagged(edges: tuple[MarkedEdge, ...], lagged: Iterable[Lagged]) -> tuple[MarkedEdge, ...]:
    """One edge a pair: the link at the same moment if there is one, and undirected where each moves the other."""
    arrows = {(link.cause, link.effect) for link in lagged if link.cause != link.effect}
    later = {frozenset((a, b)): MarkedEdge.of(a, "--" if (b, a) in arrows else "->", b) for a, b in arrows}
    return tuple(sorted((later | {edge.pair: edge for edge in edges}).values()))
