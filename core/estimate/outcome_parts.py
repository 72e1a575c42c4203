"""A ratio or a duration is made of several columns, and a graph is asked about only one of them."""

from core.base.refusal import Refusal
from core.graph.graph import Graph
from core.identify.adjustment import is_valid
from core.identify.estimand import Estimand
from core.identify.problem import Problem
from core.question.question import Question


def overlooked_part(graph: Graph, question: Question, estimand: Estimand) -> Refusal | None:
    """Why an estimand that suits the outcome does not suit its denominator or its event, if the graph has those too."""
    treatment, outcome = question.treatment, question.outcome
    for part in question.measure.parts:
        if part not in graph.measured or part in (treatment, outcome, *estimand.adjust):
            continue
        problem = Problem.of(graph, treatment, part)
        if estimand.strategy == "no_effect" and part in problem.affected:
            cause = f"By the graph, “{treatment}” changes “{part}” but not “{outcome}”"
        elif estimand.strategy == "backdoor" and not is_valid(problem, set(estimand.adjust)):
            cause = f"By the graph, the columns that remove the bias in “{outcome}” leave one in “{part}”"
        else:
            continue
        return Refusal(
            f"{cause}, and the answer is made of both.",
            f"Let “{outcome}” stand for both in the graph: give it the arrows that lead to “{part}”, and remove that.",
        )
    return None
