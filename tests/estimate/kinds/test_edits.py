from benchmarks.outcome_worlds import WORLDS
from core.question.assignments.designs import OverTime
from core.question.measures.elasticity import Elasticity
from core.question.measures.mean import Mean
from core.question.measures.ratio import Ratio
from core.question.question import Question
from core.study.history import Tried
from core.study.identified import estimand_of
from core.study.steps import drivers
from core.study.steps import question_edits as edits
from core.study.steps.data import profile
from core.study.steps.graph_edits import renamed
from core.study.study import Study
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


def test_an_event_that_becomes_the_treatment_takes_its_horizon_with_it():
    question = {"treatment": "t", "outcome": "days", "event": "left", "horizon": 30}
    study, columns = opened("duration, randomised", question=question)
    assert edits.with_ends(study, columns["left"], "days", columns).asked.checked().measure.choice == Mean.choice
    assert edits.with_ends(study, columns["size"], "days", columns).asked.horizon == 30


def test_drivers_give_one_role_to_a_column_and_keep_no_horizon_for_another_outcome():
    study = Study(drivers={"outcome": "days", "horizon": 30, "tiers": [["call", "left"]], "background": ["size"]})
    study = drivers.answered(study, {"event": "left"})
    assert study.drivers.tiers == (("call",),)
    assert drivers.with_outcome(study, "left").drivers.measure.choice == Mean.choice
    assert drivers.with_outcome(study, "size").drivers.horizon is None


def test_a_rate_at_a_cutoff_is_still_said_to_hold_only_near_it():
    question = Question(outcome="clicks", denominator="visits", running="score", cutoff=5)
    assert question.reach.startswith("in “clicks” per “visits” for rows whose “score” is near 5;")


def test_an_earlier_answer_is_named_whatever_keys_it_was_stored_with():
    question = {"treatment": "t", "outcome": "clicks", "denominator": "visits", "of_another_release": 1}
    assert Tried.model_construct(study={"question": question}).measured == "clicks per visits"
