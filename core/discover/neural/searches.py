"""Nonlinear NOTEARS and DECI. Each proposes links by gradient descent, and held-out rows then settle them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations

import networkx as nx
import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.found import Found, MarkedEdge, edge_probabilities, edges_of
from core.discover.neural.mechanisms import TrainingRows
from core.discover.neural.proposals import Proposal, by_deci, by_notears
from core.discover.neural.settle import Space, sampled_graphs
from core.discover.obey import obeying
from core.discover.search.scales import log_notices, logged, without_wild_rows

Propose = Callable[[TrainingRows, Flags, Flags, np.random.Generator, Work], Proposal]
_RESTARTS = 3
# A link is directed if it points one way in this share of the graphs that have it.
_ONE_WAY = 0.9


def notears_mlp(case: SearchCase, work: Work) -> Found:
    return replace(_search(case, by_notears, work, learn_noise=False), sampled=())


def deci(case: SearchCase, work: Work) -> Found:
    return _search(case, by_deci, work, learn_noise=True)


def _search(case: SearchCase, propose: Propose, work: Work, *, learn_noise: bool) -> Found:
    """Long-tailed columns are searched as they are and as logarithms, and the better fit is kept."""
    columns, notices = without_wild_rows(case.columns)
    case, other = replace(case, columns=columns), logged(columns)
    sampled, score = _sampled(case, propose, learn_noise, work.part(0, 0.5 if other else 1))
    if other:
        on_logs, score_on_logs = _sampled(replace(case, columns=other[0]), propose, learn_noise, work.part(0.5, 1))
        if score_on_logs - columns.rows * other[1].sum() > score:
            sampled, notices = on_logs, (*notices, *log_notices(columns, other[0]))
    return Found(obeying(_likely(sampled), case.knowledge, columns.names), notices, sampled=sampled)


def _sampled(
    case: SearchCase, propose: Propose, learn_noise: bool, work: Work
) -> tuple[tuple[tuple[MarkedEdge, ...], ...], float]:
    names, knowledge = case.columns.names, case.knowledge
    rows = TrainingRows.of(case.columns, learn_noise=learn_noise)
    allowed, required = knowledge.allowed_matrix(names).T, knowledge.required_matrix(names).T
    proposals = work.part(0, 0.3).map_parts(
        lambda at, part: propose(rows, allowed, required, np.random.default_rng([case.seed, at]), part),
        range(_RESTARTS),
        "Training the networks",
    )
    starts, orders = zip(*(_acyclic(case, own.graph) for own in proposals), strict=True)
    proposed = np.any([own.favoured for own in proposals], axis=0)
    space = Space((proposed | proposed.T) & allowed & ~required, required, knowledge.before_matrix(names).T)
    work.report(0.3, "Trying each link on held-out rows")
    graphs, score = sampled_graphs(rows, space, starts, np.array(orders), case.seed, work.part(0.3, 1))
    return tuple(edges_of((names[a], names[b]) for b, parents in graph for a in parents) for graph in graphs), score


def _acyclic(case: SearchCase, strengths: Floats) -> tuple[Flags, Ints]:
    """The proposal without loops, as [effect, cause], and each column's place in an order that fits it."""
    names, knowledge = case.columns.names, case.knowledge
    arrows = sorted(np.argwhere(strengths).tolist(), key=lambda pair: -strengths[tuple(pair)])
    edges = obeying([MarkedEdge(names[a], "->", names[b]) for b, a in arrows], knowledge, names)
    graph = nx.empty_graph(names, nx.DiGraph)
    graph.add_edges_from((edge.a, edge.b) for edge in edges)
    order = [name for name in nx.topological_sort(nx.compose(graph, knowledge.precedence)) if name in names]
    return nx.to_numpy_array(graph, names).T > 0, np.array([order.index(name) for name in names])


def _likely(sampled: Sequence[tuple[MarkedEdge, ...]]) -> list[MarkedEdge]:
    """The links that most graphs have, likeliest first.

    Arrows that meet in most graphs keep their heads: drawn without, they would claim that they do not meet.
    """
    likely = {arrow: support for arrow, support in edge_probabilities(sampled).items() if support.joined >= 0.5}
    joined, graphs = {arrow.pair for arrow in likely}, [set(edges) for edges in sampled]
    meeting = {
        one
        for one, other in permutations(likely, 2)
        if one.b == other.b
        and {one.a, other.a} not in joined
        and 2 * sum({one, other} <= graph for graph in graphs) > len(graphs)
    }
    return [
        arrow
        if arrow in meeting or support.same >= _ONE_WAY * support.joined
        else MarkedEdge.of(arrow.a, "--", arrow.b)
        for arrow, support in likely.items()
    ]
