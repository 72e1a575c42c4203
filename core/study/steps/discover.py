"""From the table and what the analyst knows to a graph, and on to the effect under it."""

from typing import Any

from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.data.table import Table
from core.discover.averaged import Averaged, averaged_effect
from core.discover.classes import candidates
from core.discover.discover import discover
from core.discover.found import Found, MarkedEdge, edge_probabilities
from core.discover.options import DiscoverOptions
from core.estimate.inference import Interval
from core.estimate.under_graphs import EffectsUnder, effects_under
from core.question.question import Question
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.asking.steps import about_question, about_search
from core.study.assumed_graph import graph_of
from core.study.output import Output
from core.study.step import StepInput, step
from core.study.steps.data import table
from core.study.study import Study


def options_of(study: Study) -> DiscoverOptions:
    return study.discover or DiscoverOptions()


def _reads(study: Study) -> tuple[object, ...]:
    options, question = options_of(study), study.question
    centre = (question.treatment, question.outcome) if question else ()
    design = tuple(filter(None, (question.cluster, question.weights))) if question else ()
    return table, options.changed(compare=(), effects=False), centre, design, study.seed


@step("Searching for a graph", _reads, after=lambda study: (about_search,))
def search(
    data: Table, options: DiscoverOptions, centre: tuple[str, ...], design: tuple[str, ...], seed: int, work: Work
) -> Found:
    return discover(data, options, centre, design, seed, work)


def _each_method(study: Study) -> tuple[tuple[StepInput, ...]]:
    options = options_of(study)
    others = [name for name in dict.fromkeys(options.compare) if name != options.method]
    variants = [study.changed_in("discover", method=name, resamples=0) for name in others]
    return (tuple(search.on(variant) for variant in (study, *variants)),)


@step("Comparing methods", _each_method)
def comparison(found: tuple[Found, ...], work: Work) -> tuple[Found, ...]:
    return found


def no_effect_from(found: Found, question: Question) -> Refusal | None:
    """Why this search cannot lead on to the question's effect, if it cannot."""
    if cause := question.obstacle(Need.GRAPH, who="An effect under these links"):
        return Refusal(cause, "See the Effect page.")
    if missing := [name for name in (question.treatment, question.outcome) if name not in found.columns]:
        return Refusal(f"The search did not include {listed(missing)}.", "Search the treatment and the outcome too.")
    if found.method == "fci":
        cause = "FCI leaves open whether each link is a cause or a hidden common cause, so it gives no one effect."
        return Refusal(cause, "Accept the arrows that you believe, then decide the rest on the graph.")
    if found.method == "var_lingam":
        cause = "These links act across rows, and the effect would be estimated within rows."
        return Refusal(cause, "Add the earlier values as columns of their own, and search with the default method.")
    return None


def _effect_reads(study: Study) -> tuple[object, ...]:
    return table, search, study.asked, study.estimate.method, study.seed


@step("Estimating the effect under each graph", _effect_reads, after=lambda study: (about_question,))
def effects(data: Table, found: Found, question: Question, method: str, seed: int, work: Work) -> EffectsUnder:
    if refusal := no_effect_from(found, question):
        raise refusal
    graphs = candidates(found.edges, found.columns, question.treatment, question.outcome)
    return effects_under(data, question, graphs, method, seed, work)


@step("Averaging the effect over sampled graphs", _effect_reads, after=lambda study: (about_question,))
def averaged(data: Table, found: Found, question: Question, method: str, seed: int, work: Work) -> Averaged:
    if refusal := no_effect_from(found, question):
        raise refusal
    return averaged_effect(data, found, question, method, seed, work)


def warm() -> None:
    """Loads the compiled search, compiling it the first time, so that the analyst's first search need not wait."""
    from core.discover.search.auto import rehearse

    rehearse()


def output(analysis: Analysis) -> Output:
    found, *others = analysis.get(comparison)
    values: dict[str, Any] = {"method": found.method, "edges": _listed(found.edges), "columns": found.columns}
    if stability := found.stability():
        values["stability"] = [vars(stability[edge]) for edge in found.edges]
    if found.sampled:
        chances = edge_probabilities(found.sampled).items()
        values["probabilities"] = [{"from": edge.a, "to": edge.b, **vars(one)} for edge, one in chances]
    if found.lagged:
        values["lagged"] = [vars(link) for link in found.lagged]
    if others:
        values["compare"] = {other.method: _listed(other.edges) for other in others}
    if options_of(analysis.study).effects:
        values["effects"] = _effects(analysis.get(effects))
        if found.sampled:
            values["average"] = _average(analysis.get(averaged))
    rows = {} if analysis.study.question and graph_of(analysis.study) else {"rows": found.rows}
    return Output({**rows, "discover": values}, found.notices)


def _listed(edges: tuple[MarkedEdge, ...]) -> list[list[str]]:
    return [[edge.a, edge.mark, edge.b] for edge in edges]


def _average(found: Averaged) -> dict[str, Any]:
    return {**_figures(found.interval), "graphs": len(found.under.intervals)}


def _figures(interval: Interval | None) -> dict[str, float | None]:
    figures = (None, None, None) if interval is None else (interval.value, interval.low, interval.high)
    return dict(zip(("effect", "low", "high"), figures, strict=True))


def _effects(found: EffectsUnder) -> list[dict[str, Any]]:
    return [
        {
            "arrows": [[one.tail, one.head][:: 1 if one.how == "kept" else -1] for one in under.choices],
            "adjust": under.estimand and under.estimand.adjust,
            **_figures(under.answer.interval),
        }
        for under in found.graphs
    ]
