"""The effect under each of several graphs, and which of the edges in doubt moves it most."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Literal

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.work import Work
from core.data.table import Table
from core.estimate.build import Settle, as_it_is, build_sample
from core.estimate.effect import estimate_effect
from core.estimate.inference import Interval
from core.estimate.outcome_parts import overlooked_part
from core.graph.doubts import variants
from core.graph.graph import Graph, Mark
from core.identify.estimand import Estimand
from core.identify.identification import Identification
from core.identify.problem import Problem
from core.question.question import Question

MOST_GRAPHS = 81
# Graphs that call for the same calculation share it, so this bounds the time.
MOST_ESTIMATES = 12


@dataclass(frozen=True)
class EdgeChoice:
    """What one graph makes of an edge in doubt."""

    tail: str
    head: str
    how: Literal["kept", "reversed", "removed"]
    mark: Mark = "->"

    @property
    def edge(self) -> tuple[str, str, Mark]:
        return self.tail, self.head, self.mark


@dataclass(frozen=True)
class Candidate:
    graph: Graph
    # An edge in doubt that is not listed counts as kept.
    choices: tuple[EdgeChoice, ...] = ()


@dataclass(frozen=True)
class GraphEffect:
    """None stands for no answer, and `why_not` then gives the reason."""

    interval: Interval | None
    why_not: str = ""
    binary_outcome: bool = False
    notices: tuple[Notice, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Under:
    choices: tuple[EdgeChoice, ...]
    estimand: Estimand | None
    answer: GraphEffect


@dataclass(frozen=True)
class Lever:
    """An edge in doubt, with the two graphs between which it moves the effect most."""

    edge: tuple[str, str, Mark]
    # Infinite when it decides whether there is an answer at all.
    moves: float
    between: tuple[Under, Under]


@dataclass(frozen=True)
class EffectsUnder:
    graphs: tuple[Under, ...]
    # False when a limit left some graphs untried.
    complete: bool

    @property
    def intervals(self) -> list[Interval]:
        return [under.answer.interval for under in self.graphs if under.answer.interval]

    def distinct(self) -> list[list[Under]]:
        """The graphs, gathered by the calculation that they call for."""
        groups: dict[Estimand | None, list[Under]] = {}
        for under in self.graphs:
            groups.setdefault(under.estimand, []).append(under)
        return list(groups.values())

    def levers(self) -> list[Lever]:
        """The edges that move the effect, strongest first. Each is judged on the graphs that differ least otherwise."""
        best: dict[tuple[str, str, Mark], tuple[int, Lever]] = {}
        for one, other in combinations(self.graphs, 2):
            edges = sorted({choice.edge for choice in _changes(one) ^ _changes(other)})
            moves = _gap(one.answer.interval, other.answer.interval)
            for edge in edges:
                if edge not in best or (len(edges), -moves) < (best[edge][0], -best[edge][1].moves):
                    best[edge] = len(edges), Lever(edge, moves, (one, other))
        return sorted((lever for _, lever in best.values() if lever.moves > 0), key=lambda lever: -lever.moves)


def doubted(graph: Graph) -> Iterator[Candidate]:
    """The graph as drawn, then those that its doubtful arrows allow."""
    yield Candidate(graph)
    for variant in variants(graph):
        choices = (EdgeChoice(one.edge.tail, one.edge.head, one.how, one.edge.mark) for one in variant.changes)
        yield Candidate(variant.graph, tuple(choices))


def effects_under(
    table: Table,
    question: Question,
    candidates: Iterable[Candidate],
    method: str,
    seed: int,
    work: Work,
    settle: Settle = as_it_is,
) -> EffectsUnder:
    """Candidates are taken in order until a limit is reached, so the most important should come first."""
    tried = list(islice(candidates, MOST_GRAPHS + 1))
    estimands = [_estimand(candidate.graph, question) for candidate in tried[:MOST_GRAPHS]]
    distinct = list(dict.fromkeys(estimands))[:MOST_ESTIMATES]
    answers = {
        estimand: _answer(
            table, question, estimand, method, seed, work.part(at / len(distinct), (at + 1) / len(distinct)), settle
        )
        for at, estimand in enumerate(distinct)
    }
    graphs = tuple(
        Under(candidate.choices, estimand, answers[estimand])
        for candidate, estimand in zip(tried, estimands, strict=False)
        if estimand in answers
    )
    if not any(answer.interval for answer in answers.values()) and distinct != [None]:
        build_sample(table, question, Estimand("no_effect"))  # a fault in the question itself is refused as such
    return EffectsUnder(graphs, len(graphs) == len(tried))


def _estimand(graph: Graph, question: Question) -> Estimand | None:
    problem = Problem.of(graph, question.treatment, question.outcome)
    estimand = Identification(problem, None, question.mediators, question.instruments).estimand
    return None if estimand is None or overlooked_part(graph, question, estimand) else estimand


def _answer(
    table: Table,
    question: Question,
    estimand: Estimand | None,
    method: str,
    seed: int,
    work: Work,
    settle: Settle,
) -> GraphEffect:
    if estimand is None:
        return GraphEffect(None, "By this graph, the data cannot answer the question.")
    work.report(0)
    try:
        found = estimate_effect(build_sample(table, question, estimand, settle, seed), method, seed, work)
    except Refusal as refusal:
        return GraphEffect(None, refusal.cause)
    return GraphEffect(found.interval, binary_outcome=found.outcome_kind == "binary", notices=found.notices)


def _changes(under: Under) -> set[EdgeChoice]:
    return {choice for choice in under.choices if choice.how != "kept"}


def _gap(one: Interval | None, other: Interval | None) -> float:
    if one is None or other is None:
        return 0.0 if one is other else math.inf
    return abs(one.value - other.value)
