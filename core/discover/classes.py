"""The DAGs of a CPDAG: one by Dor and Tarsi (1992), or one for each effect, as in IDA (Maathuis et al., 2009)."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import networkx as nx

from core.discover.found import MarkedEdge, edges_of
from core.estimate.under_graphs import Candidate, EdgeChoice
from core.graph import graph as drawn
from core.graph.equivalence import meek

Name = TypeVar("Name", bound=Hashable)
Pair = tuple[str, str]


def split(edges: Iterable[MarkedEdge]) -> tuple[list[Pair], list[Pair]]:
    """The arrows, and the undirected edges."""
    edges = list(edges)
    return [(e.a, e.b) for e in edges if e.mark == "->"], [(e.a, e.b) for e in edges if e.mark == "--"]


def with_implied_arrows(edges: Iterable[MarkedEdge]) -> tuple[MarkedEdge, ...]:
    return edges_of(*meek(*split(edges)))


def consistent_extension(
    arrows: Sequence[tuple[Name, Name]], lines: Sequence[tuple[Name, Name]], order: Sequence[Name]
) -> list[tuple[Name, Name]]:
    """Directs the lines with no loop, with no new collider if that can be done, and otherwise along `order`.

    It peels off one column after another that can come last.
    """
    beside: defaultdict[Name, set[Name]] = defaultdict(set)
    children: defaultdict[Name, set[Name]] = defaultdict(set)
    adjacent: defaultdict[Name, set[Name]] = defaultdict(set)
    for a, b in arrows:
        children[a].add(b)
    for links, pairs in ((beside, lines), (adjacent, [*arrows, *lines])):
        for a, b in pairs:
            links[a].add(b)
            links[b].add(a)

    def safe(name: Name) -> bool:
        return all(adjacent[name] - adjacent[other] <= {other} for other in beside[name])

    left = list(reversed(order))
    directed: list[tuple[Name, Name]] = []
    while len(directed) < len(lines):
        last = next((name for name in left if not children[name] and safe(name)), None)
        if last is None:
            last = next((name for name in left if not children[name]), left[0])
        directed += [(other, last) for other in left if other in beside[last]]
        left.remove(last)
        for other in adjacent[last]:
            for links in (beside, children, adjacent):
                links[other].discard(last)
    return directed


def candidates(edges: Iterable[MarkedEdge], names: Sequence[str], treatment: str, outcome: str) -> Iterator[Candidate]:
    """One graph for each way of directing the treatment's own edges, which is all that its effect depends on."""
    arrows, lines = split(edges)
    ways = nx.DiGraph([*arrows, *lines, *(line[::-1] for line in lines)])
    ways.add_nodes_from((treatment, outcome))
    ways.remove_node(treatment)
    # An edge to a column from which nothing can lead on to the outcome may point either way.
    leading = nx.ancestors(ways, outcome) | {outcome}
    open_edges = [line for line in lines if treatment in line and leading.intersection(line)]
    open_edges.sort(key=lambda line: outcome not in line)
    for settled, rest in _ways(arrows, lines, open_edges):
        whole = [*settled, *consistent_extension(settled, rest, names)]
        dag = nx.DiGraph(whole)
        dag.add_nodes_from((treatment, outcome))
        # An effect too weak for the search to see is still to be estimated, not declared to be nothing.
        if not (nx.has_path(dag, treatment, outcome) or nx.has_path(dag, outcome, treatment)):
            whole.append((treatment, outcome))
        graph = drawn.Graph.of(edges=(drawn.Edge(*arrow) for arrow in whole))
        yield Candidate(
            graph, tuple(EdgeChoice(*line, "kept" if line in settled else "reversed") for line in open_edges)
        )


def _ways(arrows: list[Pair], lines: list[Pair], wanted: list[Pair]) -> Iterator[tuple[list[Pair], list[Pair]]]:
    line = next((line for line in wanted if line in lines), None)
    if line is None:
        yield arrows, lines
        return
    others = [other for other in lines if other != line]
    for arrow in (line, line[::-1]):
        # A pattern that came from tests or from noise may contradict itself, and Meek's rules then make loops.
        for settled, rest in (meek([*arrows, arrow], others), ([*arrows, arrow], others)):
            if nx.is_directed_acyclic_graph(nx.DiGraph(settled)):
                yield from _ways(settled, rest, wanted)
                break
