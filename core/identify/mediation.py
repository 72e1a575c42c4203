"""Whether natural effects are identified, by sequential ignorability (Imai, Keele and Tingley, 2010)."""

from collections.abc import Set

from core.base.refusal import Refusal
from core.base.words import listed
from core.graph.graph import ordered
from core.identify.adjustment import Names, is_valid
from core.identify.problem import Problem


def mediation_set(problem: Problem, mediators: Names) -> Names:
    """One set that serves the outcome and the mediators alike. Refuses if there is none."""
    dag, ends = problem.dag, {problem.outcome, *mediators}
    earlier = problem.earlier & dag.ancestors({problem.treatment, *ends, *problem.held}) | problem.forced
    adjust = earlier & dag.connected(ends, earlier | problem.selected | {problem.treatment}) | problem.forced
    check_mediation(problem, mediators, adjust)
    return ordered(adjust)


def check_mediation(problem: Problem, mediators: Names, adjust: Set[str]) -> None:
    dag, treatment, outcome = problem.dag, problem.treatment, problem.outcome
    given = problem.selected | adjust
    if unfit := [name for name in mediators if name not in problem.measured & problem.causal]:
        raise _refusal(
            f"{listed(unfit)} is not a measured step on the way from “{treatment}” to “{outcome}”",
            "Draw the arrows through it, or choose another mediator.",
        )
    cut = dag.without_arrows(mediators)
    shared = cut.ancestors(mediators, {treatment}) & cut.ancestors([outcome], {treatment})
    if induced := ordered(name for name in shared & problem.affected if name in problem.measured):
        raise _refusal(
            f"“{treatment}” changes {listed(induced)}, which affects both the mediators and “{outcome}”",
            "Count it among the mediators, or ask for the total effect.",
        )
    unconfounded = dag.without_arrows([treatment]).separated([treatment], mediators, given)
    if not (unconfounded and is_valid(problem, adjust) and given.isdisjoint(problem.affected)):
        raise _refusal(
            f"adjustment cannot remove the bias between “{treatment}” and what follows it",
            "Measure their common causes, or ask for the total effect.",
        )
    if not cut.separated(mediators, [outcome], given | {treatment}):
        raise _refusal(
            f"{listed(mediators)} and “{outcome}” share a cause that is not adjusted for",
            "Measure that cause and adjust for it, or ask for the total effect.",
        )


def _refusal(reason: str, remedy: str) -> Refusal:
    return Refusal(f"The natural direct and indirect effects are not identified, because {reason}.", remedy)
