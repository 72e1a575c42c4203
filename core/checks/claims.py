"""What a study assumes, apart from any estimate."""

from dataclasses import dataclass

from core.data.table import Table
from core.graph.graph import Graph
from core.identify.estimand import Estimand
from core.question.question import Question


@dataclass(frozen=True)
class Claims:
    """A graph and the data that could contradict it. It can be checked even where the question has no answer."""

    question: Question
    graph: Graph
    table: Table
    seed: int
    estimand: Estimand | None = None


def untestable(question: Question, estimand: Estimand | None) -> str:
    """The assumptions on which the answer rests, and which no check can confirm."""
    also = f" Nor can they show that {claim}." if (claim := question.measure.untestable) else ""
    return _about_the_assignment(question, estimand) + also


def _about_the_assignment(question: Question, estimand: Estimand | None) -> str:
    treatment, outcome = f"“{question.treatment}”", f"“{question.measured}”"
    strategy = estimand.strategy if estimand else ""
    if estimand and estimand.randomised:
        return f"No data can show that chance alone decided {treatment}, or that no row’s treatment affected another."
    claim = question.assignment.untestable or {
        "backdoor": f"nothing unmeasured drives both {treatment} and {outcome}",
        "instrument": f"the instrument is as good as random, and reaches {outcome} only through {treatment}",
        "frontdoor": f"the whole effect of {treatment} passes through measured steps that no hidden cause touches",
    }.get(strategy, "every arrow left out of the graph is absent")
    return f"No data can show that {claim}."
