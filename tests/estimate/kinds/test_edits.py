from benchmarks.outcome_worlds import WORLDS
from core.question.assignments.designs import OverTime
from core.question.measures.elasticity import Elasticity
from core.question.measures.mean import Mean
from core.question.measures.ratio import Ratio
from core.study.identified import estimand_of
from core.study.steps import question_edits as edits
from core.study.steps.data import profile
from core.study.steps.graph_edits import renamed
from tests.support import analyse


def opened(world, **study):
    analysis = analyse(WORLDS[world].frame(1, 600), **study)
    return analysis.study, analysis.get(profile).columns


def test_a_yes_or_no_becomes_a_duration_and_keeps_its_drawn_graph():
    question, graph = {"treatment": "t", "outcome": "left"}, "dag { size -> t  size -> left  t -> left }"
    study, columns = opened("duration, randomised", question=question, graph=graph)
    (equal,), _ = study.asked.measure.form(columns)
    (_, time), _ = edits.answered(study, {equal.key: False}).asked.measure.form(columns)
    study = edits.answered(study, time.sets("days"))
    assert (study.asked.outcome, study.asked.event, estimand_of(study).adjust) == ("days", "left", ("size",))
    assert renamed(study, "left", "gone").asked.event == "gone"
    assert isinstance(edits.with_assignment(study, OverTime, {}).asked.assignment, OverTime)


def test_naming_the_only_confounder_as_the_denominator_does_not_declare_an_experiment():
    study, columns = opened(
        "ratio, randomised", question={"treatment": "t", "outcome": "clicks", "confounders": ["visits"]}
    )
    study = edits.answered(edits.with_measure(study, Ratio, columns), {"denominator": "visits"})
    assert not study.asked.assignment.is_stated and study.measured == "clicks per visits"


def test_a_price_is_suggested_by_its_name_and_can_be_taken_back():
    study, columns = opened("price, 60 products", question={"treatment": "price", "outcome": "sold"})
    assert [type(it) for it in edits.measures_offered(study, columns) if it.is_likely(columns)] == [Elasticity]
    asked = edits.with_measure(study, Elasticity, columns)
    assert asked.asked.measure.within == ("product", "week")
    assert edits.with_measure(asked.changed(estimate={"method": "elasticity"}), Mean, columns) == study
