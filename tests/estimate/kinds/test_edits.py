from benchmarks.outcome_worlds import WORLDS
from core.study.identified import estimand_of
from core.study.steps import kind_edits as edits
from core.study.steps.data import profile
from core.study.steps.designs import with_design
from core.study.steps.graph_edits import renamed
from tests.support import analyse


def opened(world, **study):
    analysis = analyse(WORLDS[world].frame(1, 600), **study)
    return analysis.study, analysis.get(profile).columns


def test_a_yes_or_no_becomes_a_duration_and_keeps_its_drawn_graph():
    question, graph = {"treatment": "t", "outcome": "left"}, "dag { size -> t  size -> left  t -> left }"
    study, columns = opened("duration, randomised", question=question, graph=graph)
    assert edits.asks_about_follow_up(study.asked, columns)
    study = edits.with_time_followed(study, "days", columns)
    assert (study.asked.outcome, study.asked.event, estimand_of(study).adjust) == ("days", "left", ("size",))
    assert renamed(study, "left", "gone").asked.event == "gone"
    assert with_design(study, "time", {}).asked.kind == "design"


def test_naming_the_only_confounder_as_the_denominator_does_not_declare_an_experiment():
    study, columns = opened(
        "ratio, randomised", question={"treatment": "t", "outcome": "clicks", "confounders": ["visits"]}
    )
    study = edits.with_part(edits.as_kind(study, "ratio", columns), "denominator", "visits")
    assert study.asked.confounders is None and study.asked.kind == "ratio"


def test_a_price_is_suggested_by_its_name_and_can_be_taken_back():
    study, columns = opened("price, 60 products", question={"treatment": "price", "outcome": "sold"})
    assert edits.likely_kind(study.asked, columns) == "elasticity"
    asked = edits.as_kind(study, "elasticity", columns)
    assert asked.asked.within == ("product", "week")
    assert edits.as_kind(asked.changed(estimate={"method": "elasticity"}), "average", columns) == study
