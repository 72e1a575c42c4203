"""The graph that a question's lists stand for, laid over whatever is drawn."""

from dataclasses import replace
from itertools import combinations, product

from core.base.refusal import Refusal
from core.graph.dag import Dag
from core.graph.edits import free_name
from core.graph.graph import Edge, Graph, Node
from core.question.question import Question
from core.question.variant import Need

# A longer list is drawn as one node.
MOST_APART = 6


def has_shorthand(question: Question) -> bool:
    return _takes_effect_as_possible(question) or bool(question.instruments)


def _takes_effect_as_possible(question: Question) -> bool:
    """A change in percent compares rows with their own usual level, so it needs no list to rest on."""
    return question.assignment.is_stated or not question.has(Need.DIFFERENCE)


def assumed(drawn: Graph, question: Question) -> Graph:
    """Where the two disagree the drawing wins: a column that it puts after the treatment is no confounder."""
    _check_lists(question)
    treatment, outcome = question.treatment, question.outcome
    linked = {name for edge in drawn.edges for name in (edge.tail, edge.head)}
    dag = Dag({}, {}).with_arrows(drawn.arrows, [*drawn.by_name, treatment, outcome])
    later = dag.descendants([treatment, outcome])
    confounders = [
        name
        for name in dict.fromkeys([*question.assignment.confounders, *question.measure.within])
        if name not in later
    ]
    baseline = [name for name in question.baseline if name not in later and name not in confounders]
    instruments = [name for name in question.instruments if name not in linked]
    mediators = [name for name in question.mediators if name not in linked]
    arrows = [
        *product(confounders, [treatment, outcome, *instruments, *mediators]),
        *product(baseline, [outcome, *mediators]),
        *product(instruments, [treatment]),
        *product([treatment], mediators),
        *product(mediators, [outcome]),
    ]
    # The lists take an effect to be possible, unless the drawing already leads from one of the two to the other.
    unrelated = outcome not in dag.descendants([treatment]) | dag.ancestors([treatment])
    if unrelated and (instruments or _takes_effect_as_possible(question)):
        arrows.append((treatment, outcome))
    edges = [Edge(*arrow) for arrow in arrows] + [Edge(treatment, outcome, "<->")] * bool(instruments)
    graph = drawn.changed(edges=[*edges, *drawn.edges])
    for title, names in (
        ("Before treatment", confounders + baseline),
        ("Instruments", instruments),
        ("Mediators", mediators),
    ):
        graph = _grouped(graph, title, names)
    ends = [graph.by_name[name] for name in (treatment, outcome) if name in graph and graph.by_name[name].group]
    return (
        graph.changed(nodes=[*graph.nodes, *(replace(node, group="", apart=False) for node in ends)]) if ends else graph
    )


def _grouped(graph: Graph, title: str, names: list[str]) -> Graph:
    members: list[Node] = [graph.by_name[name] for name in dict.fromkeys(names) if not graph.by_name[name].group]
    if len(members) < 2:
        return graph
    group, apart = free_name(title, [*graph.by_name, *graph.groups]), len(members) <= MOST_APART
    return graph.changed(nodes=[*graph.nodes, *(replace(node, group=group, apart=apart) for node in members)])


def _check_lists(question: Question) -> None:
    roles = {"the treatment": {question.treatment}, "the outcome": {question.outcome}}
    roles |= {
        f"among the {key}": set(getattr(question.assignment, key))
        for key in ("confounders", "instruments", "mediators")
    }
    roles["a baseline column"] = set(question.baseline)
    roles["after the treatment"] = set(question.later) - {question.treatment, question.outcome, *question.mediators}
    for (role, names), (other_role, others) in combinations(roles.items(), 2):
        if both := names & others:
            raise Refusal(f"“{min(both)}” is both {role} and {other_role}.", "Give it one role.")
