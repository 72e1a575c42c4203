"""The check that runs with every answer."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.leftover import HARMLESS, MISSED, codes, curved_instrument, driven, examined, month_ends, priced_by_shop
from core.checks.methods import leftover
from core.present.summary import summary
from core.study.steps.checks import checks, remedied
from core.study.steps.estimate import estimate
from tests.checks.worlds import adjusted, analysis_of, confounded, evidence, random
from tests.support import analyse, run


@pytest.mark.parametrize("name", MISSED)
def test_a_missed_pattern_fails_and_the_moved_effect_is_near_the_truth(name):
    found = examined(MISSED[name](random()))
    assert found["status"] == "fail"
    assert found["effect"] == approx(1, abs=0.5)


@pytest.mark.parametrize("name", HARMLESS)
def test_a_pattern_that_biases_nothing_passes(name):
    assert examined(HARMLESS[name](random()))["status"] == "pass"


@pytest.mark.parametrize("make", [codes, priced_by_shop, curved_instrument])
def test_the_default_learns_those_patterns_and_passes(make):
    assert examined(make(random(), method="auto"))["status"] == "pass"


@pytest.mark.parametrize("method", ["auto", "regression", "ipw"])
def test_blanks_in_every_kind_of_column_and_rows_without_weight_are_no_obstacle(method):
    frame, generator = confounded(400), random(1)
    moments = pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(generator.integers(9000, size=400), "h")
    more = {"when": moments, "flag": generator.choice(["yes", "no"], 400), "kind": generator.choice(list("abc"), 400)}
    frame = frame.join(pd.DataFrame(more).mask(generator.uniform(size=(400, 3)) < 0.1)).assign(w=frame.index % 3)
    assert evidence(adjusted(frame, method, ["x", "z", *more], weights="w"), "leftover").status == "pass"


def test_it_sees_what_the_models_beside_an_instrument_miss():
    generator = random()
    x, hidden = generator.normal(size=(2, 3000))
    ripple = np.sin(60 * x)
    z = ripple + generator.normal(size=3000)
    t = z + hidden + generator.normal(size=3000)
    frame = pd.DataFrame({"x": x, "z": z, "t": t, "y": t + 3 * ripple + hidden + generator.normal(size=3000)})
    found = evidence(adjusted(frame, "auto", ["x"], instruments=["z"]), "leftover")
    assert (found.status, found.figures["effect"]) == ("fail", approx(1, abs=0.4))


def test_the_moved_effect_is_that_of_a_regression_with_a_term_for_each_code():
    frame, study = codes(random())
    as_category = run(frame, **study, columns={"branch": "category"})
    assert as_category["checks"]["leftover"]["status"] == "pass"
    found = examined((frame, study))
    assert found["among"] == "rows with the same “branch”"
    assert found["effect"] == approx(as_category["estimate"]["effect"], abs=0.02)


def test_the_calendar_part_is_named():
    assert "day of the month in “date”" in examined(month_ends(random()))["among"]


def test_units_row_order_and_the_contrast_carry_over():
    frame, study = codes(random(), dose=True)
    plain = examined((frame, study))["effect"]
    study["question"] |= {"control": 1, "treated": -1}
    assert examined((frame.assign(y=1e6 + 50 * frame.y)[::-1], study))["effect"] == approx(-100 * plain)


def test_a_weight_counts_as_so_many_rows():
    frame, study = codes(random())
    heavy = frame.branch % 2 == 0
    frame = frame.assign(y=frame.y + 2 * frame.t * heavy, w=np.where(heavy, 9, 1))
    study["question"]["weights"] = "w"
    assert examined((frame, study))["effect"] == approx(1 + 2 * np.average(heavy, weights=frame.w), abs=0.15)


def test_it_is_as_sure_on_a_part_of_many_rows(monkeypatch):
    monkeypatch.setattr(leftover, "MOST_ROWS", 1000)
    found = examined(codes(random()))
    assert (found["status"], found["effect"]) == ("fail", approx(1, abs=0.25))


def test_a_treatment_given_to_whole_clusters_raises_no_alarm():
    generator, store = random(), np.arange(40).repeat(30)
    size, t, luck = generator.normal(size=40), generator.integers(2, size=40), generator.normal(size=40)
    frame = pd.DataFrame({"store": store, "x": size[store], "t": t[store], "z": generator.normal(size=1200)})
    frame["y"] = frame.t + frame.x + luck[store] + generator.normal(size=1200)
    assert evidence(adjusted(frame, cluster="store"), "leftover").status == "pass"


def test_an_effect_that_differs_where_there_are_blanks_is_a_doubt():
    frame = confounded(2000)
    blank = frame.index % 3 == 0
    found = evidence(adjusted(frame.assign(z=frame.z.mask(blank), y=frame.y + 3 * frame.t * blank), "auto"), "leftover")
    assert (found.status, found.figures["among"]) == ("warn", "rows with no blanks")
    assert found.figures["effect"] == approx(2, abs=0.2)


def test_its_remedy_mends_a_line_fitted_to_a_curve():
    x = random(1).normal(size=1500)
    analysis = analysis_of(driven(random(), np.abs(x) - 0.8, x=x), run=["leftover"])
    (remedy,) = analysis.get(checks).results[0].evidence.remedies
    mended = analysis.of(remedied(analysis.study, remedy))
    assert mended.get(checks).results[0].status == "pass"
    assert mended.get(estimate).effect == approx(1, abs=0.2)


@pytest.mark.parametrize("asked", [{}, {"checks": {"run": ["placebo"]}}])
def test_the_command_reports_it_unasked(asked):
    frame, study = codes(random())
    assert run(frame, **study, **asked)["checks"]["leftover"]["status"] == "fail"
    lines = summary(analyse(frame, **study, **asked), ())["Checks"]
    assert "should not be used" in lines[0] and lines[1].startswith("[fail] Confounding left over")


def test_an_experiment_without_checks_has_none_in_its_output():
    assert "checks" not in run(confounded(200), question={"treatment": "t", "outcome": "y", "confounders": []})


@pytest.mark.parametrize("method", ["stratification", "propensity_strata"])
def test_strata_are_not_blamed_for_what_their_own_lines_take_out(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list("abcd"))
    frame["t"] = 1 * (rng.logistic(size=3000) < frame["a"])
    frame["y"] = frame["t"] + 5 * frame["a"] + rng.normal(size=3000)
    question = {"treatment": "t", "outcome": "y", "confounders": list("abcd")}
    found = run(frame, question=question, estimate={"method": method}, checks={"run": ["leftover"]})
    assert found["estimate"]["effect"] == pytest.approx(1, abs=0.15) and found["checks"]["leftover"]["status"] == "pass"
