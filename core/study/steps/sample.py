"""From the table and the estimand to the rows of one analysis, and the models fitted to them."""

from core.base.refusal import Refusal
from core.base.work import Work
from core.data.repeats import Unit
from core.data.table import Table
from core.estimate.build import build_sample
from core.estimate.kinds.table import kind_of
from core.estimate.nuisance import NuisanceFits, fit_nuisances
from core.estimate.outcome_parts import overlooked_part
from core.estimate.sample import Sample
from core.graph.graph import Graph
from core.identify.estimand import Estimand
from core.identify.second_treatment import check_second_treatment
from core.question.question import Question
from core.question.variant import Need
from core.study.asking.assignment import ask_who_was_assigned
from core.study.asking.follow_up import ask_about_follow_up, follow_up_reads, may_need_asking
from core.study.asking.sizes import ask_if_denominator_is_a_size, may_lack_a_size
from core.study.asking.steps import DOING, about_question
from core.study.assumed_graph import graph_of
from core.study.identified import estimand_of
from core.study.step import step
from core.study.steps.data import asks_for_unit, table, units
from core.study.steps.text import Texts, texts_of, with_texts
from core.study.study import Study


def _identified(study: Study) -> Estimand:
    study.asked.require(Need.GRAPH, who="This", remedy="See the Effect and Checks pages.")
    if (estimand := estimand_of(study)) is None:
        raise Refusal("By the graph, these data cannot answer the question.", "See what would have to be measured.")
    if (graph := graph_of(study)) and (refusal := overlooked_part(graph, study.asked, estimand)):
        raise refusal
    check_second_treatment(study.asked, graph or Graph(), estimand)
    return estimand


def _about_everyone(study: Study) -> Study:
    """The fits are the same for every population, so asking about another one reuses them."""
    return study if study.asked.population == "all" else study.changed_in("question", population="all")


@step(
    "Choosing the rows",
    lambda study: (table, study.asked, _identified(study), texts_of(study), study.seed),
    after=lambda study: (about_question,),
)
def sample(data: Table, question: Question, estimand: Estimand, texts: Texts, seed: int, work: Work) -> Sample:
    return build_sample(data, question, estimand, lambda rows: with_texts(rows, data, texts, work), seed)


@step(DOING, lambda study: (sample, table, *follow_up_reads(study)))
def about_follow_up(rows: Sample, data: Table, drawn: bool, graph: str | None, work: Work) -> bool:
    ask_about_follow_up(rows, data, drawn, graph)
    return True


@step(DOING, lambda study: (sample, table, units))
def about_assignment(rows: Sample, data: Table, repeated: list[Unit], work: Work) -> bool:
    ask_who_was_assigned(rows, data, repeated)
    return True


@step(DOING, lambda study: (sample, table, not study.reading.independent_rows))
def about_measure(rows: Sample, data: Table, may_be_related: bool, work: Work) -> bool:
    if ask := kind_of(rows.question).ask:
        ask(rows, data, may_be_related)
    return True


@step(DOING, lambda study: (sample, table))
def about_denominator(rows: Sample, data: Table, work: Work) -> bool:
    ask_if_denominator_is_a_size(rows, data)
    return True


def about_rows(study: Study) -> tuple[object, ...]:
    """What is asked once the rows are chosen."""
    own = (about_measure,) * (study.asked.has(Need.GRAPH) and kind_of(study.asked).ask is not None)
    own += (about_denominator,) * bool(study.asked.measure.per and may_lack_a_size(study))
    return own + (about_follow_up,) * may_need_asking(study) + (about_assignment,) * asks_for_unit(study)


@step("Fitting the models", lambda study: (sample.on(_about_everyone(study)), study.seed, study.estimate.learn_rows))
def fits(rows: Sample, seed: int, learn_rows: int | None, work: Work) -> NuisanceFits:
    return fit_nuisances(rows, seed, work, learn_rows)
