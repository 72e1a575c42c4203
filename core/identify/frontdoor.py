"""The front-door criterion (Pearl, 1995): measured variables that carry the whole effect and are unconfounded."""

from collections.abc import Set

from core.graph.graph import ordered
from core.identify.estimand import Estimand
from core.identify.expression import probability, product, summed
from core.identify.problem import Problem


def front_door(problem: Problem) -> Estimand | None:
    """Tries without covariates first, then given the earlier causes."""
    dag, treatment, outcome = problem.dag, problem.treatment, problem.outcome
    for given in (problem.forced, problem.forced | (problem.earlier & dag.ancestors([outcome]))):
        if given <= problem.earlier and (door := _door(problem, given)):
            mediators, adjust = ordered(door), ordered(given)
            second_stage = product(
                probability([outcome], [treatment, *mediators, *adjust]), probability([treatment], adjust)
            )
            stages = product(
                probability(adjust), probability(mediators, [treatment, *adjust]), summed([treatment], second_stage)
            )
            return Estimand("frontdoor", adjust, mediators=mediators, expression=summed(mediators + adjust, stages))
    return None


def _door(problem: Problem, given: Set[str]) -> set[str]:
    dag, treatment, outcome = problem.dag, problem.treatment, problem.outcome
    door = (
        (problem.causal & problem.measured) - {outcome} - dag.without_arrows([treatment]).connected([treatment], given)
    )
    while confounded := door & dag.without_arrows(door).connected([outcome], {treatment, *given}):
        door -= confounded
    behind = dag.ancestors([outcome], avoiding=door)
    return set() if treatment in behind else door & dag.parents_of(behind)
