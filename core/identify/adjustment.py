"""Adjustment sets by the complete criterion (van der Zander et al., 2014), the minimal ones by Takata (2010)."""

from collections.abc import Iterator, Set

from core.graph.graph import ordered
from core.identify.expression import Expression, probability, product, summed
from core.identify.problem import Problem

Names = tuple[str, ...]


def is_valid(problem: Problem, adjust: Set[str]) -> bool:
    given = problem.selected | adjust
    return given.isdisjoint(problem.forbidden) and problem.back_doors.separated(
        [problem.treatment], [problem.outcome], given
    )


def most_precise(problem: Problem) -> Names | None:
    """The valid set that says most about the outcome and least about the treatment. None if no set is valid.

    Without hidden variables this is the optimal set of Henckel, Perković and Maathuis: the parents of the outcome and
    of the mediators.
    """
    ancestors = (_relevant(problem) & problem.measured) - problem.forbidden | problem.forced
    if not is_valid(problem, ancestors):
        return None
    dag, treatment = problem.dag, problem.treatment
    harmless = problem.earlier - dag.connected([treatment], ancestors | problem.selected)
    widest = ancestors | harmless
    return ordered(widest & dag.connected([problem.outcome], widest | problem.selected | {treatment}) | problem.forced)


def minimal_sets(problem: Problem) -> Iterator[Names]:
    """Every valid set from which nothing can be dropped, with a polynomial wait for each."""
    for separator in _separators(problem, problem.measured - problem.forbidden, problem.held):
        yield ordered(separator | problem.forced)


def sets_to_measure(problem: Problem, candidates: Set[str]) -> Iterator[Names]:
    """The minimal sets of hidden `candidates` that, with what is measured already, would allow adjustment."""
    free = (problem.measured - problem.forbidden) | problem.held
    return map(ordered, _separators(problem, candidates - problem.forbidden, free))


def formula(problem: Problem, adjust: Names) -> Expression:
    return summed(adjust, product(probability([problem.outcome], [problem.treatment, *adjust]), probability(adjust)))


def _relevant(problem: Problem) -> set[str]:
    return problem.back_doors.ancestors({problem.treatment, problem.outcome} | problem.held)


def _separators(problem: Problem, allowed: Set[str], fixed: Set[str]) -> Iterator[set[str]]:
    """Takata's search: each variable on the treatment's border either stays in the separator or joins its side."""
    if not problem.held.isdisjoint(problem.forbidden):
        return
    dag, outcome, within = problem.back_doors, problem.outcome, _relevant(problem)
    walls = {*allowed, *fixed}
    # These border on the outcome's side however small it is, so there is no use in trying to pass them.
    last = dag.flood([outcome], within, walls)[1]
    waiting = [({problem.treatment}, set[str]())]
    while waiting:
        side, kept = waiting.pop()
        inside, border = dag.flood(side, within, walls)
        if outcome in inside:
            continue
        separator = dag.flood([outcome], within, border | fixed)[1] - fixed
        if kept <= separator:
            yield separator
            side = dag.flood(side, within, separator | fixed)[0]
            movable = ordered(separator - kept - last)
            waiting += [(side | {name}, kept.union(movable[:index])) for index, name in enumerate(movable)]
