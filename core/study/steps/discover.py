"""From the table and what the analyst knows to a graph, and on to the effect under it."""

from collections.abc import Callable, Mapping
from typing import Any

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.base.work import Work
from core.data.profile import Profile
from core.data.table import Table
from core.discover.answers import answered, before_answers
from core.discover.assumptions import Assumptions
from core.discover.averaged import Averaged, averaged_effect
from core.discover.classes import candidates
from core.discover.columns import identifiers_among, searchable
from core.discover.discover import check_names, discover
from core.discover.found import Found, MarkedEdge, edge_probabilities
from core.discover.intervened import set_on_the_way
from core.discover.methods import METHODS
from core.discover.options import Arrow, DiscoverOptions
from core.discover.questions import OpenLinks, open_links
from core.estimate.inference import Interval
from core.estimate.under_graphs import EffectsUnder, effects_under
from core.graph.graph import Graph
from core.question.question import Question
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.asking.steps import about_question, about_search
from core.study.assumed_graph import ends_of, graph_of
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.steps.discover_own import assumptions_of, own_drawing, without_found
from core.study.steps.text import Texts, settling, texts_of
from core.study.study import Study

NOT_COMPARED = "not_compared"


def options_of(study: Study) -> DiscoverOptions:
    return study.discover or DiscoverOptions()


def assumed_by(study: Study) -> Assumptions:
    return Assumptions() if options_of(study).test_assumptions else assumptions_of(study)


def _reads(study: Study) -> tuple[object, ...]:
    options, question = options_of(study), study.question
    centre = (question.treatment, question.outcome) if question else ()
    design = tuple(filter(None, (question.cluster, question.weights))) if question else ()
    own = before_answers(options).changed(compare=(), effects=False, test_assumptions=False)
    return table, own, centre, design, assumed_by(study), study.seed


@step("Searching for a graph", _reads, after=lambda study: (about_search,))
def search(
    data: Table,
    options: DiscoverOptions,
    centre: tuple[str, ...],
    design: tuple[str, ...],
    assumed: Assumptions,
    seed: int,
    work: Work,
) -> Found:
    """Before the answers to “which came first?”, which `found_in` adds."""
    return discover(data, options, centre, design, seed, work, assumed)


def orderable(study: Study, data: Table, described: Profile) -> list[str]:
    """The columns worth putting in an order: those that a search would take."""
    options = options_of(study)
    apart = options.intervened, options.unit, options.time
    names = [name for name in searchable(data) if name not in (*options.leave_out, *apart)]
    if options.columns is not None:
        return [name for name in names if name in options.columns]
    suspects = [name for name in names if described.columns[name].is_identifier and name not in ends_of(study)]
    aside = identifiers_among(data, suspects)
    return [name for name in names if name not in aside and described.columns[name].distinct > 1]


def found_in(analysis: Analysis) -> Found:
    return answered(analysis.get(search), options_of(analysis.study).earlier)


def open_in(study: Study, found: Found) -> OpenLinks:
    return open_links(found, ends_of(study), options_of(study).unknown)


def _each_method(study: Study) -> tuple[object, ...]:
    options = options_of(study)
    others = [METHODS[name].name for name in dict.fromkeys(options.compare) if name != options.method]
    return search, {name: search.lazily(study.changed_in("discover", method=name, resamples=0)) for name in others}


@step("Comparing methods", _each_method)
def comparison(first: Found, others: Mapping[str, Callable[[], Found]], work: Work) -> tuple[Found, ...]:
    """A method that cannot run on these columns is left out, and the first result says why."""
    results = []
    for run in others.values():
        try:
            results.append(run())
        except Refusal as refusal:
            first = first.noting(Notice(NOT_COMPARED, f"The comparison lacks one method. {refusal.cause}"))
    return first, *results


def compared_in(analysis: Analysis) -> list[Found]:
    return [answered(found, options_of(analysis.study).earlier) for found in analysis.get(comparison)]


def no_effect_from(found: Found, question: Question) -> Refusal | None:
    """Why this search cannot lead on to the question's effect, if it cannot."""
    if cause := question.obstacle(Need.GRAPH, who="An effect under these links"):
        return Refusal(cause, "See the Effect page.")
    if missing := [name for name in (question.treatment, question.outcome) if name not in found.columns]:
        return Refusal(f"The search did not include {listed(missing)}.", "Search the treatment and the outcome too.")
    if found.method == "fci":
        cause = "FCI leaves open whether each link is a cause or a hidden common cause, so it gives no one effect."
        return Refusal(cause, "Accept the arrows that you believe, then decide the rest on the graph.")
    if found.method == "var_lingam" or found.lagged:
        cause = "These links act across rows, and the effect would be estimated within rows."
        remedy = "Add the earlier values as columns of their own, and let the default method look back 0 periods."
        return Refusal(cause, remedy)
    if cut := set_on_the_way(found, question.treatment, question.outcome):
        cause = f"In some rows {quoted(cut[0])} was set by hand, which cuts the treatment’s way to the outcome there."
        return Refusal(cause, "Accept the links, then filter out those rows and see the Effect page.")
    return None


def own_graph(study: Study) -> Graph | None:
    """What the effect keeps of the analyst's graph: all that accepting the found links would keep."""
    return None if options_of(study).test_assumptions else graph_of(without_found(study))


def sets_own_graph_aside(study: Study) -> bool:
    """Then the effect under the found links need not be the one that accepting them gives."""
    return options_of(study).test_assumptions and bool(own_drawing(study).edges)


def _effect_reads(study: Study) -> tuple[object, ...]:
    return table, search, options_of(study).earlier, study.asked, own_graph(study), study.estimate.method, study.seed


@step(
    "Estimating the effect under each graph",
    lambda study: (*_effect_reads(study), texts_of(study)),
    after=lambda study: (about_question,),
)
def effects(
    data: Table,
    found: Found,
    earlier: tuple[Arrow, ...],
    question: Question,
    own: Graph | None,
    method: str,
    seed: int,
    texts: Texts,
    work: Work,
) -> EffectsUnder:
    if refusal := no_effect_from(found, question):
        raise refusal
    graphs = candidates(answered(found, earlier), *question.ends, own)
    return effects_under(data, question, graphs, method, seed, work, settling(data, texts, own.measured if own else ()))


@step("Averaging the effect over sampled graphs", _effect_reads, after=lambda study: (about_question,))
def averaged(
    data: Table,
    found: Found,
    earlier: tuple[Arrow, ...],
    question: Question,
    own: Graph | None,
    method: str,
    seed: int,
    work: Work,
) -> Averaged:
    if refusal := no_effect_from(found, question):
        raise refusal
    return averaged_effect(data, answered(found, earlier), question, own, method, seed, work)


def warm() -> None:
    """Loads the compiled search, compiling it the first time, so that the analyst's first search need not wait."""
    from core.discover.search.auto import rehearse

    rehearse()


def output(analysis: Analysis) -> Output:
    check_names(analysis.get(table), options_of(analysis.study))
    found, *others = compared_in(analysis)
    values: dict[str, Any] = {"method": found.method, "edges": _listed(found.edges), "columns": found.columns}
    if stability := found.stability():
        values["stability"] = [vars(stability[edge]) for edge in found.edges]
    if found.again or found.sampled:
        values["strength"] = [found.strength(edge) for edge in found.edges]
    if found.sampled:
        chances = edge_probabilities(found.sampled).items()
        values["probabilities"] = [{"from": edge.a, "to": edge.b, **vars(one)} for edge, one in chances]
    if found.lagged:
        values["lagged"] = [vars(link) for link in found.lagged]
    if (left := open_in(analysis.study, found)).lines:
        values["open"] = _open(left)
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


def _open(left: OpenLinks) -> dict[str, Any]:
    experiment = left.experiment and {"set": left.experiment.column, "directs": left.experiment.directs}
    return {"links": left.lines, "deciding": left.deciding, "ask": left.ask, "experiment": experiment}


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
