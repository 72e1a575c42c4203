"""What a study's graph says of its question. Memoised, and no step, as it needs no data."""

from functools import lru_cache

from core.base.refusal import Refusal
from core.base.words import listed
from core.graph.graph import Graph
from core.identify.estimand import Estimand, Strategy
from core.identify.identification import Identification
from core.identify.problem import Problem
from core.question.variant import Need
from core.study.assumed_graph import ends_of, graph_of, ignored_nodes
from core.study.study import Study

# Asking for one of these methods asks for its strategy, even where adjusting would work too.
_STRATEGY_OF: dict[str, Strategy] = {"iv": "instrument", "flexible_iv": "instrument", "frontdoor": "frontdoor"}


def identification(study: Study) -> Identification:
    question, graph = study.asked, graph_of(study)
    question.require(Need.GRAPH, who="This", remedy="Change that on the Graph page.")
    if graph is None:
        raise Refusal(
            f"The study does not say how “{question.treatment}” came about.",
            "List the earlier columns as confounders, draw a graph, or declare it randomised (confounders = []).",
        )
    choices = study.identify.adjust, question.mediators, question.instruments, _STRATEGY_OF.get(study.estimate.method)
    return _identification(graph, question.treatment, question.outcome, *choices)


def estimand_of(study: Study) -> Estimand | None:
    """None when the effect is not identified."""
    if not study.asked.checked().has(Need.GRAPH):
        if study.asked.second_treatment:
            study.asked.require(Need.GRAPH, who="A second treatment", remedy="Leave it out (“second_treatment”).")
        return Estimand("design", study.asked.assignment.covariates)
    check_ignored(study)
    found = identification(study)
    if study.estimate.method == "mediation" and found.mediators and isinstance(found.mediation, Refusal):
        raise Refusal(found.mediation.cause, found.mediation.remedy)
    return found.estimand


def check_ignored(study: Study) -> None:
    """Refuses a study that an ignored column stands in the way of. The data could answer it, so that is no verdict."""
    asked_for = (*ends_of(study), *(study.identify.adjust or ()))
    needed = [name for name in asked_for if study.columns.get(name) == "ignore"]
    if not needed and (ignored := ignored_nodes(study)) and (found := identification(study)).estimand is None:
        heeding = study.changed(columns={name: kind for name, kind in study.columns.items() if name not in ignored})
        if identification(heeding).estimand:
            needed = next((list(names) for names in found.measure if set(names) <= set(ignored)), list(ignored))
    if needed:
        raise Refusal(
            f"The answer needs {listed(needed)}, which {'is' if len(needed) == 1 else 'are'} set to be ignored.",
            "Choose another kind on the Data page, or change the question, the graph or the chosen set.",
        )


def after_treatment(study: Study) -> set[str]:
    """What the graph says that the treatment changes, and any other column that the analyst put after it."""
    question, graph = study.asked, graph_of(study) or Graph()
    affected = identification(study).problem.affected & graph.by_name.keys() if graph.nodes else set()
    return affected | {name for name in question.later if name not in graph}


def before_treatment(study: Study) -> tuple[str, ...]:
    """Measured columns of the graph that neither the treatment nor the outcome affects."""
    problem, graph = identification(study).problem, graph_of(study) or Graph()
    earlier = problem.earlier - problem.dag.descendants([problem.outcome])
    return tuple(name for name in graph.measured if name in earlier)


@lru_cache(maxsize=32)
def _identification(
    graph: Graph,
    treatment: str,
    outcome: str,
    chosen: tuple[str, ...] | None,
    mediators: tuple[str, ...],
    instruments: tuple[str, ...],
    wanted: Strategy | None,
) -> Identification:
    return Identification(Problem.of(graph, treatment, outcome), chosen, mediators, instruments, wanted)
