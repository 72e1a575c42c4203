import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import designs
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.present.estimate.terms import terms
from core.present.report.cover import cover
from core.present.report.findings import Findings
from tests.support import analyse, codes, run

ASKED = {"treatment": "t", "outcome": "y", "confounders": []}
LOGGED = {**ASKED, "logged": True}
_random = np.random.default_rng(0)
WAGES = pd.DataFrame({"t": [0, 1] * 200, "wage": np.exp(3 - 0.5 * (np.arange(400) % 2) + _random.normal(0, 0.4, 400))})
LOGS = WAGES[["t"]].assign(y=np.log(WAGES.wage))


@pytest.mark.parametrize(
    ("logarithm", "factor"), [(None, 1), ("log10", 1 / np.log(10)), ("log2", 1 / np.log(2)), ("100ln", 100)]
)
def test_the_percentage_is_that_of_a_log_linear_regression_in_any_base(logarithm, factor):
    import statsmodels.formula.api as smf

    fit = smf.ols("y ~ t", LOGS).fit(cov_type="HC2", use_t=True)
    found = run(LOGS.assign(y=factor * LOGS.y), question={**LOGGED, "logarithm": logarithm})["estimate"]
    wanted = np.expm1([fit.params.t, *fit.conf_int().loc["t"]])
    assert [found[f"relative{end}"] for end in ("", "_low", "_high")] == approx(wanted, rel=1e-3)
    assert found["effect"] == approx(factor * fit.params.t) and "total" not in found


@pytest.mark.parametrize("over_time", [{}, {"time": "period", "start": 1}])
def test_the_logarithm_of_whole_weeks_is_noticed_without_its_name(over_time):
    weeks = np.random.default_rng(0).geometric(0.1, 400).astype(float)
    weeks[:40] = 0.25
    frame = WAGES[["t"]].assign(y=np.log(weeks) + np.log(8), period=np.arange(400) // 2 % 2)
    found = run(frame, question={**ASKED, **over_time})
    assert "logged" in codes(found) and "relative" not in found["estimate"]


def test_a_fall_is_said_in_percent_on_the_first_page():
    findings = Findings(analyse(LOGS, question=LOGGED))
    fall, page = findings.answer.estimate.scales.relative.times(-100), cover(findings)
    assert f"lowers the amount behind “y” by {fall.value:.1f}%" in page.answer
    assert f"to fall by between {fall.low:.1f}% and {fall.high:.1f}%" in page.action
    levels = [term.interval.value for term in page.terms[:2]]
    assert levels == approx(np.exp(LOGS.groupby("t").y.mean()).tolist())
    assert terms(findings.answer)[-1].value.endswith("%")


@pytest.mark.parametrize(
    ("name", "values"),
    [("lwage", LOGS.y), ("LnSales", LOGS.y), ("l_homicide", LOGS.y), ("pay", np.log(WAGES.wage.round(2)))],
)
def test_a_column_that_may_be_one_gets_no_percentage_until_the_study_says(name, values):
    frame, question = LOGS[["t"]].assign(**{name: values}), {**ASKED, "outcome": name}
    found = run(frame, question=question)
    assert "relative" not in found["estimate"] and [it["code"] for it in found["warnings"]] == ["logged"]
    denied = run(frame, question={**question, "logged": False})["estimate"]
    assert denied["relative"] == approx(denied["effect"] / denied["mean_control"])


@pytest.mark.parametrize(("name", "scale"), [("length", 1), ("logins", 1), ("y", 0.005)])
def test_other_columns_keep_their_relative_change(name, scale):
    assert (
        "relative" in run(LOGS[["t"]].assign(**{name: scale * LOGS.y}), question={**ASKED, "outcome": name})["estimate"]
    )


@pytest.mark.parametrize(
    ("name", "formula", "derived", "likely"),
    [
        ("log10_wage", "log10(wage)", False, "log10"),
        ("y", "100 * log(wage)", False, "100ln"),
        ("y", "log(1 + wage * (wage > 12))", False, "log1p"),
        ("y", "log(wage) / log(10)", True, "log10"),
        ("y", "2 * log(wage)", True, "ln"),
    ],
)
def test_a_logarithm_that_may_not_be_the_natural_one_is_asked_about(name, formula, derived, likely):
    prepare = [{"step": "derive", "name": name, "formula": formula}] * derived
    frame = WAGES if derived else WAGES.assign(**{name: WAGES.eval(formula)})
    with pytest.raises(Unsettled) as caught:
        run(frame, question={**LOGGED, "outcome": name}, prepare=prepare)
    assert caught.value.replies[0].keys == {"question": {"logarithm": likely}}


def test_the_log_of_an_amount_with_zeros_has_no_percentage_and_a_yes_or_no_is_no_logarithm():
    found = run(WAGES.eval("y = log(1 + wage * (wage > 12))"), question={**LOGGED, "logarithm": "log1p"})
    assert "relative" not in found["estimate"] and found["warnings"][0]["code"] == "log_of_zeros"
    with pytest.raises(Refusal, match="cannot be a logarithm"):
        run(WAGES.eval("y = 1 * (wage > 12)"), question=LOGGED)


def test_a_rollout_and_a_scorecard_speak_in_percent_too():
    found = run(designs.rollout(0), question={**designs.PANEL, "logged": True})["estimate"]
    assert found["relative"] == approx(np.expm1(found["effect"])) and "total" not in found
    card = run(LOGS, question=LOGGED, scorecard={})
    assert card["scorecard"]["metrics"][0]["arms"]["1"]["lift"] == approx(card["estimate"]["relative"])


@pytest.mark.parametrize(
    ("name", "keys", "has_total"),
    [
        ("revenue", {}, True),
        ("deaths per 100k", {}, False),
        ("frate", {}, False),
        ("kg", {"adds_up": True}, True),
        ("sales", {"adds_up": False}, False),
    ],
)
def test_a_total_is_given_only_where_the_outcome_adds_up(name, keys, has_total):
    found = run(WAGES.rename(columns={"wage": name}), question={**ASKED, "outcome": name, **keys})["estimate"]
    assert found.get("total") == (approx(400 * found["effect"]) if has_total else None)


@pytest.mark.parametrize(
    "frame",
    [WAGES.assign(y=np.log10(WAGES.wage).round(3)), WAGES[["t"]].assign(y=np.log10(WAGES.wage.round(2)))],
    ids=["beside its amount", "of whole cents"],
)
def test_a_spreadsheets_logarithm_is_told_by_its_values(frame):
    with pytest.raises(Unsettled) as caught:
        run(frame, question={**LOGGED, "copies": False})
    assert caught.value.replies[0].keys == {"question": {"logarithm": "log10"}}
    assert "relative" in run(frame.assign(y=frame.y * np.log(10)), question={**LOGGED, "copies": False})["estimate"]
