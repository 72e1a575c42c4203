"""Whether the columns that remove one treatment's bias also serve for a second. Both must pass the back door."""

from core.base.refusal import Refusal
from core.graph.graph import Graph
from core.identify.adjustment import is_valid
from core.identify.estimand import Estimand
from core.identify.problem import Problem
from core.question.question import Question


def check_second_treatment(question: Question, graph: Graph, estimand: Estimand) -> None:
    """One that the graph lacks is taken to have come about as the first did."""
    if (second := question.second_treatment) is None or second in question.ends:
        return
    first, leave = question.treatment, "Leave it out (“second_treatment”)"
    if estimand.strategy != "backdoor":
        cause = f"A second treatment needs an effect that is found by adjusting, and that of “{first}” is not."
        raise Refusal(cause, f"{leave}.")
    problem = Problem.of(graph, first, question.outcome)
    if second in question.later or second in problem.affected:
        cause = f"“{second}” comes after “{first}”, so it cannot be a second treatment."
        raise Refusal(cause, f"{leave}, or ask about it as a mediator.")
    if second not in graph:
        return
    both = {first, second, *estimand.adjust}
    own = Problem.of(graph, second, question.outcome)
    # The first treatment may follow from the second, which the four groups hold fixed.
    held = both - {second} - (own.forbidden & {first})
    if not is_valid(problem, both - {first}) or not is_valid(own, held):
        cause = f"By the graph, the columns that remove the bias for “{first}” leave one for “{second}”."
        raise Refusal(cause, f"{leave}, or adjust for what drives both “{second}” and “{question.outcome}”.")
