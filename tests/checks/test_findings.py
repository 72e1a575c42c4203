"""Each check on a study with one known flaw, and what its remedy then gives."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.checks import drawn, instrumented, shop
from core.checks.methods import dowhy
from core.present.units import Scale
from core.study.steps.checks import checks, remedied
from core.study.steps.estimate import estimate
from tests.checks.worlds import adjusted, analysis_of, confounded, evidence, random


def mended(made, name):
    """The check's evidence, and the analysis after its first remedy."""
    analysis = analysis_of(made, run=[name])
    found = analysis.get(checks).results[0].evidence
    return found, analysis.of(remedied(analysis.study, found.remedies[0]))


def status(analysis):
    return analysis.get(checks).results[0].status


def graphed(frame, graph, **question):
    return frame, {"graph": f"dag {{ {graph} }}", "question": {"treatment": "t", "outcome": "y", **question}}


def test_rows_that_are_never_treated_fail_overlap_until_the_question_is_about_the_treated():
    frame = confounded(1500).eval("z = z > 0.3").astype({"z": int}).eval("t = t * (1 - z)")
    found, after = mended(adjusted(frame), "overlap")
    assert found.status == "fail"
    assert found.figures["stranded"] == pytest.approx(frame.z.mean(), abs=0.01)
    assert (after.study.asked.population, status(after)) == ("treated", "pass")


def test_the_effective_size_is_that_of_the_weights():
    frame = pd.DataFrame({"x": [0] * 100 + [1] * 100, "t": [1] * 20 + [0] * 80 + [1] * 80 + [0] * 20})
    found = evidence(adjusted(frame.assign(y=random().normal(size=200)), "ipw", ["x"]), "overlap")
    assert found.figures["effective_treated"] == pytest.approx(200**2 / (20 * 5**2 + 80 * 1.25**2))


def test_one_mistyped_outcome_is_named_by_its_row():
    frame = confounded()
    frame.loc[41, "y"] = 900
    found = evidence(adjusted(frame), "overlap")
    assert found.status == "warn"
    assert found.sentence.startswith("Row 41 ")


def test_a_dose_that_a_confounder_all_but_determines_fails_overlap():
    assert evidence(adjusted(confounded().eval("t = z + before / 50")), "overlap").status == "fail"


def test_the_difference_before_weighting_is_the_standardised_one():
    frame = confounded(3000)
    groups = frame.groupby("t").x
    expected = groups.mean().diff().iloc[-1] / groups.var(ddof=0).mean() ** 0.5
    found = evidence(adjusted(frame, "ipw"), "balance")
    assert found.figures["before"] == pytest.approx(expected, rel=1e-4)
    assert found.status == "pass" and found.figures["after"] < 0.05


def test_an_unadjusted_comparison_fails_until_the_method_is_automatic():
    found, after = mended(adjusted(confounded(), "difference"), "balance")
    assert (found.status, status(after)) == ("fail", "pass")
    assert evidence(adjusted(confounded(), "difference"), "dummy_outcome").status == "fail"


@pytest.mark.parametrize(
    ("said", "expected"), [({"baseline": ["x"]}, "fail"), ({}, "warn"), ({"later": ["x"]}, "skipped")]
)
def test_a_column_refutes_randomisation_only_if_it_came_first(said, expected):
    made = adjusted(confounded()[["x", "t", "y"]], confounders=[], **said)
    assert evidence(made, "balance").status == expected


def test_the_offered_arrow_mends_the_graph_and_the_answer():
    made = graphed(confounded(2000), "x -> t  z -> t  z -> y  t -> y  x -> before")
    found, after = mended(made, "graph")
    assert found.status == "fail"
    assert [remedy.arrow for remedy in found.remedies] == [("x", "y")], "“before” only echoes “x”"
    assert status(after) == "pass"
    assert after.get(estimate).effect == pytest.approx(2, abs=0.12)


def test_a_link_too_faint_to_matter_passes_however_certain():
    x, z, noise = random().normal(size=(3, 20_000))
    frame = pd.DataFrame({"x": x, "t": z + 0.035 * x, "y": z + noise})
    assert evidence(graphed(frame, "t -> y  x"), "graph").status == "pass"


def test_listed_confounders_may_be_related():
    assert evidence(adjusted(confounded(), confounders=["x", "before"]), "graph").status == "skipped"


def test_two_sets_that_the_graph_calls_valid_must_agree():
    found = evidence(graphed(confounded(3000), "before -> x  before -> t  x -> y  t -> y"), "agreement")
    assert found.status == "fail"
    assert found.sentence.startswith("Adjusting for “before”")


def test_a_line_through_curves_passes_once_the_method_is_automatic():
    found, after = mended(drawn(shop(random(), curved=True), "regression"), "agreement")
    assert (found.status, status(after)) == ("fail", "pass")


def test_a_negative_outcome_shows_the_confounder_until_it_is_adjusted_for():
    def status_given(*confounders):
        return evidence(
            adjusted(confounded(), confounders=confounders), "negative_outcome", negative_outcome="before"
        ).status

    assert [status_given("z"), status_given("x", "z"), status_given("before")] == ["fail", "pass", "skipped"]


def test_a_negative_outcome_is_adjusted_for_the_causes_that_the_graph_gives_it():
    made = graphed(confounded(2000).eval("y = y - x"), "x -> t  x -> before  z -> t  z -> y  t -> y")
    assert evidence(made, "negative_outcome", negative_outcome="before").status == "pass"


def test_the_doubtful_arrow_that_moves_the_answer_most_is_named():
    made = graphed(confounded(2000), "x -> t  z -> t  t -> y  z -> y [doubtful]  x -> y [doubtful]")
    found = evidence((made[0], {**made[1], "estimate": {"method": "regression"}}), "doubtful_arrows")
    assert found.status == "warn"
    assert "“x” → “y” moves the answer most" in found.sentence


def test_a_mediator_that_restates_the_treatment_fails():
    frame = confounded().assign(m=lambda it: it.t + random().normal(size=800)[::-1] / 50)
    assert evidence(adjusted(frame, "mediation", mediators=["m"]), "mediator").status == "fail"


def awkward():
    """A column named as DoWhy's own scores, in tiny units, and labels that sort the wrong way."""
    frame = confounded(400)
    frame = frame.assign(propensity_score=frame.x / 1000, t=np.where(frame.t, "drug", "placebo"))
    return frame, {"confounders": ["propensity_score", "z"], "treated": "drug", "control": "placebo"}


def one_instrument():
    frame, study = instrumented(random(), rows=400)
    return frame.eval("y = y + 50"), {
        "question": study["question"] | {"instruments": ["z1"], "treated": 5, "control": 2},
        "estimate": {"method": "iv"},
    }


SECOND_OPINIONS = {
    "regression": lambda: adjusted(awkward()[0], **awkward()[1]),
    "weighting the treated": lambda: adjusted(awkward()[0], "ipw", population="treated", **awkward()[1]),
    "an instrument and a contrast": one_instrument,
}


@pytest.mark.parametrize("name", SECOND_OPINIONS)
def test_dowhy_is_guarded_into_the_same_answer(name):
    made = SECOND_OPINIONS[name]()
    found = evidence(made, "dowhy")
    assert found.status == "pass"
    assert found.figures["effect"] == pytest.approx(analysis_of(made).get(estimate).effect, rel=1e-3)
    assert found.picture.mark == ("DoWhy", found.figures["effect"])
    assert all(interval.low < interval.high for interval in found.picture.intervals.values())


def test_dowhy_finding_something_else_is_reported(monkeypatch):
    monkeypatch.setattr(dowhy, "_by_dowhy", lambda *_: (3.0, {"Placebo": 0.0}))
    assert evidence(adjusted(confounded()), "dowhy").status == "warn"


@pytest.mark.parametrize("unit", ["", "kg", "$", "%"])
@pytest.mark.parametrize("size", [-0.01, 1, 10, 1000])
def test_figures_read_as_they_do_on_the_effect_page(unit, size):
    frame, study = adjusted(confounded().eval(f"y = y * {size}"))
    analysis = analysis_of((frame, {**study, "outcome_unit": unit}), run=["agreement"])
    answer = Scale(1, unit).value(analysis.get(estimate).interval)
    assert analysis.get(checks).results[0].evidence.sentence.endswith(f"yours is {answer}.")


def test_a_yes_no_negative_outcome_is_in_percentage_points():
    made = adjusted(confounded().eval("before = before > 0"), confounders=["z"])
    found = evidence(made, "negative_outcome", negative_outcome="before")
    assert f"by {100 * found.figures['effect']:.0f} percentage points" in found.sentence
    assert found.picture.intervals["By the same method"].value == pytest.approx(100 * found.figures["effect"])


def test_a_missing_link_is_offered_both_ways_when_either_would_do():
    made = graphed(confounded(2000), "x -> t  z -> t  x -> y  z -> y  t -> y  before")
    analysis = analysis_of(made, run=["graph"])
    remedies = analysis.get(checks).results[0].evidence.remedies
    assert {remedy.arrow for remedy in remedies} == {("x", "before"), ("before", "x")}
    assert [status(analysis.of(remedied(analysis.study, remedy))) for remedy in remedies] == ["pass", "pass"]


def test_groups_that_weighting_leaves_apart_are_offered_a_narrower_question():
    frame = confounded(1500).eval("z = z > 0.3").astype({"z": int}).eval("t = t * (1 - z)")
    found, after = mended(adjusted(frame), "balance")
    left = after.get(checks).results[0].evidence
    assert (found.status, after.study.asked.population) == ("warn", "overlap")
    assert left.figures["after"] < found.figures["after"] / 4
    assert not left.remedies and "narrower" not in left.advice
