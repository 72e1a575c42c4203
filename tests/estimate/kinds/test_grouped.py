import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import designs
from benchmarks.grouped import ASKED, WORLDS, claims, pivot, revenue, stores
from benchmarks.outcomes import estimated
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.study.replay import as_object, replay
from core.study.steps.data import groups
from core.study.steps.segments import own_list
from tests.support import analyse, run

# Bickel, Hammel and O'Connell (1975). The treated are the women.
BERKELEY = pd.DataFrame(
    {
        "dept": pd.Categorical(np.repeat(list("ABCDEF"), 2)),
        "t": [1, 0] * 6,
        "y": [89, 512, 17, 353, 202, 120, 131, 138, 94, 53, 24, 22],
        "n": [108, 825, 25, 560, 593, 325, 375, 417, 393, 191, 341, 373],
    }
)
BY_DEPT, RANDOMISED = {**ASKED, "confounders": ["dept"]}, {**ASKED, "confounders": []}
# Doll and Hill (1966). The treated are the smokers.
DOCTORS = pd.DataFrame(
    {
        "age": pd.Categorical(list("abcde") * 2),
        "t": np.repeat([0, 1], 5),
        "y": [2, 12, 28, 28, 31, 32, 104, 206, 186, 102],
        "years": [18790, 10673, 5710, 2585, 1462, 52407, 43248, 28612, 12663, 5317],
    }
)
BY_AGE = {**ASKED, "size": "years", "confounders": ["age"]}


def people(table):
    rows = table.loc[table.index.repeat(table.n)]
    return rows.assign(y=1 * (rows.groupby(level=0).cumcount() < rows.y)).drop(columns="n").reset_index(drop=True)


def without_size(question, **more):
    return {key: value for key, value in question.items() if key != "size"} | more


def asked(frame, question):
    with pytest.raises(Unsettled) as caught:
        run(frame, question=question)
    return caught.value


def replied(frame, question, position=0):
    analysis = analyse(frame, question=question)
    study = analysis.study.replied(asked(frame, question).replies[position])
    return as_object(replay(analysis.of(study)))["estimate"]


@pytest.mark.filterwarnings("ignore:Perfect separation", "ignore:divide by zero")
@pytest.mark.parametrize(("frame", "question"), [(BERKELEY, BY_DEPT), (DOCTORS, BY_AGE)], ids=["binomial", "poisson"])
def test_it_matches_the_standardised_predictions_of_a_saturated_glm(frame, question):
    import statsmodels.api as sm

    size, stratum = frame[question["size"]], frame[question["confounders"][0]]
    if "n" in frame:
        fit = sm.GLM(np.c_[frame.y, size - frame.y], np.eye(len(frame)), sm.families.Binomial()).fit()
    else:
        fit = sm.GLM(frame.y, np.eye(len(frame)), sm.families.Poisson(), exposure=size).fit()
    link, shares = fit.family.link, (size.groupby(stratum).transform("sum") / size.sum()).to_numpy()
    arms = np.array([shares * (frame.t == arm) for arm in (0, 1)])
    means, slopes = arms @ link.inverse(fit.params), arms * link.inverse_deriv(np.asarray(fit.params))
    spread = slopes @ np.asarray(fit.cov_params()) @ slopes.T
    found = estimated(frame, question)
    assert (found.effect, found.scales.rate_ratio.value) == approx((means[1] - means[0], means[1] / means[0]))
    assert found.se == approx(np.sqrt(spread.trace()), rel=0.02)
    reach = 1.96 * np.sqrt(spread.diagonal() @ means**-2)
    assert found.scales.rate_ratio.low == approx(means[1] / means[0] / np.exp(reach), rel=0.005)
    assert found.scales.total.value == approx(found.effect * size.sum())


@pytest.mark.parametrize("population", ["all", "treated", "untreated", "overlap"])
def test_a_table_and_its_people_agree(population):
    question = {**BY_DEPT, "population": population}
    table, each = estimated(BERKELEY, question), estimated(people(BERKELEY), without_size(question), "stratification")
    assert (table.effect, table.naive.value) == approx((each.effect, each.naive.value))
    assert (table.se, table.naive.se, table.means[0].se) == approx((each.se, each.naive.se, each.means[0].se), rel=0.02)


@pytest.mark.parametrize("events", [(0, 4), (3, 11), (20, 20), (190, 290), (995, 1000)])
def test_one_row_an_arm_agrees_with_its_people_however_few_the_events(events):
    frame = pd.DataFrame({"t": [0, 1], "y": events, "n": 1000})
    table, each = estimated(frame, RANDOMISED), estimated(people(frame), without_size(RANDOMISED))
    assert (table.low, table.high) == approx((each.low, each.high), abs=0.03 * (each.high - each.low))


def test_three_arms_of_one_row_each_are_all_compared():
    frame = pd.DataFrame({"t": ["control", "b", "c"], "y": [200, 260, 205], "n": [2000, 2000, 2050]})
    arms = run(frame, question={**RANDOMISED, "control": "control", "treated": "b"})["estimate"]["arms"]
    assert (arms["b"]["effect"], arms["c"]["effect"]) == approx((0.03, 0)) and arms["b"]["low"] > 0


@pytest.mark.parametrize("weeks", [1, 6])
def test_stores_that_differ_get_the_error_of_a_weighted_regression(weeks):
    import statsmodels.api as sm

    frame, question, _ = stores(np.random.default_rng(1), 60, weeks=weeks)
    frame["w"] = 1 + frame.store % 3
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame.store}} if weeks > 1 else {"cov_type": "HC2"}
    fit = sm.WLS(frame.y / frame.n, sm.add_constant(frame.t), frame.n * frame.w).fit(**errors)
    found = estimated(frame, {**question, "weights": "w"})
    assert found.effect == approx(fit.params.t) and found.se == approx(fit.bse.t, rel=0.05 if weeks > 1 else 1e-6)
    assert found.figure("overdispersion") > 2


def test_the_analysts_word_decides_between_rows_and_people():
    frame, question, _ = WORLDS["12 pairs with a shock to each cell"](np.random.default_rng(0))
    unsaid, whole, singly = (estimated(frame, {**question, "whole_rows": said}) for said in (None, True, False))
    assert unsaid.se == whole.se > 2 * singly.se and [it.code for it in unsaid.notices].count("overdispersion")


def test_rows_of_one_policy_keep_their_own_error_whatever_is_said():
    frame, question, _ = claims(np.random.default_rng(0), banded=True)
    assert estimated(frame, {**question, "whole_rows": False}).se == estimated(frame, question).se


def test_an_experiment_split_by_a_column_that_the_study_does_not_name_is_asked_about():
    frame = pd.DataFrame({"device": list("aabbcc"), "t": [0, 1] * 3, "n": 900, "y": [20, 30, 90, 112, 301, 330]})
    assert "“device”" in asked(frame, RANDOMISED).seen
    assert replied(frame, RANDOMISED)["se"] == approx(
        estimated(people(frame[["t", "n", "y"]]), without_size(RANDOMISED)).se, rel=0.01
    )


def test_a_stratum_that_lacks_an_arm_gets_the_effect_of_the_others():
    frame = pd.DataFrame({"g": pd.Categorical(list("aabbc")), "t": [0, 1, 0, 1, 1], "y": [1e3, 2e3, 3e3, 4e3, 8e3]})
    found = estimated(frame.assign(n=10_000), {**ASKED, "confounders": ["g"]})
    assert (found.effect, found.means[0].value) == approx((0.1, 0.3))
    assert {"extrapolation", "overlap"} <= {it.code for it in found.notices if it.serious}


@pytest.mark.parametrize("world", [revenue, claims])
def test_amounts_and_rows_of_one_policy_take_their_error_from_the_rows(world):
    frame, question, truth = world(np.random.default_rng(1))
    found = estimated(frame, question)
    assert found.low < truth < found.high < found.naive.value and found.outcome_kind == "number"


@pytest.mark.parametrize(("factor", "digits"), [(1, 4), (100, 1)], ids=["share", "percent"])
def test_a_rate_in_place_of_the_total_is_asked_about_and_gives_the_same_answer(factor, digits):
    rates = (factor * BERKELEY.y / BERKELEY.n).round(digits)
    found, exact = replied(BERKELEY.assign(y=rates), BY_DEPT), estimated(BERKELEY, BY_DEPT)
    assert (found["effect"], found["se"]) == approx((exact.effect, exact.se), abs=5e-4)


def test_whole_percents_are_told_from_counts_by_their_name_or_by_ignoring_the_size():
    frame = pd.DataFrame({"t": [0, 1] * 3, "n": [150, 900, 4000, 300, 2500, 12000], "y": [11, 13, 12, 15, 10, 14]})
    assert asked(frame, RANDOMISED).replies[0].keys == {"question": {"holds": "percent"}}
    assert "hold" in asked(frame[:2].rename(columns={"y": "pct"}), {**RANDOMISED, "outcome": "pct"}).question


def test_a_table_of_frequencies_is_asked_about_with_or_without_its_size():
    counts = people(BERKELEY).value_counts().rename("Freq").reset_index()
    question, exact = {**BY_DEPT, "size": "Freq"}, estimated(BERKELEY, BY_DEPT)
    assert asked(counts, without_size(question)).replies[0].keys == {"question": {"size": "Freq"}}
    found = replied(counts, question)
    assert (found["effect"], found["se"]) == approx((exact.effect, exact.se))


@pytest.mark.parametrize("label", ["Total", "All", "University", None])
def test_rows_that_add_the_others_up_are_left_out(label):
    frame = pd.concat([BERKELEY, BERKELEY.groupby("t", as_index=False)[["y", "n"]].sum().assign(dept=label)])
    assert replied(frame, BY_DEPT)["effect"] == approx(0.0426, abs=1e-4)


def test_a_blank_total_may_be_zero():
    frame = DOCTORS.assign(y=DOCTORS.y.mask(DOCTORS.y == 2))
    assert replied(frame, BY_AGE)["effect"] == approx(estimated(frame.fillna({"y": 0}), BY_AGE).effect)
    assert replied(frame, BY_AGE, 1)["left_out"] == {"no “y”": 1}


def test_empty_cells_are_left_out():
    empty = pd.DataFrame({"dept": ["G", "G"], "t": [0, 1], "y": [0, 3], "n": [0, np.nan]})
    found = run(pd.concat([BERKELEY, empty]), question=BY_DEPT)["estimate"]
    assert found["effect"] == approx(0.0426, abs=1e-4) and found["left_out"] == {"no “n”": 1, "a “n” of 0": 1}


@pytest.mark.parametrize(
    ("frame", "keys", "cause"),
    [
        (BERKELEY.eval("n = n - 100"), {}, "is negative"),
        (BERKELEY.eval("n = n * (n > 25)"), {}, "is 0 in 1 row where"),
        (BERKELEY.eval("y = y + 10"), {"holds": "cases"}, "above “n” in 1 row"),
        (BERKELEY[:2].eval("y = 40 * y"), {}, "may be a count or an amount"),
        (BERKELEY[:2], {"holds": "amount"}, "does not show how far “n” differ"),
        (BERKELEY[:2], {"whole_rows": True}, "Whole rows got the treatment"),
        (BERKELEY.assign(z=[0, 1, 1] * 4), {"instruments": ["z"]}, "30 rows or more"),
        (BERKELEY, {"weights": "n"}, "would count twice"),
        (BERKELEY, {"denominator": "n"}, "no method does both"),
    ],
)
def test_what_cannot_be_judged_is_refused(frame, keys, cause):
    with pytest.raises(Refusal, match=cause):
        run(frame, question={**RANDOMISED, **keys})


def test_a_method_that_would_take_cells_for_cases_is_refused_and_so_is_a_scorecard():
    with pytest.raises(Refusal, match="cells of a table"):
        estimated(BERKELEY, BY_DEPT, "ipw")
    with pytest.raises(Refusal, match="among people"):
        run(BERKELEY[:2], question=RANDOMISED, scorecard={})


@pytest.mark.parametrize("keys", [{}, {"denominator": "n"}], ids=["no size", "a denominator"])
@pytest.mark.parametrize("rows", [12, 2])
def test_a_table_of_cells_that_is_not_said_to_be_one_is_asked_about(keys, rows):
    frame = BERKELEY[:rows]
    assert replied(frame, without_size(BY_DEPT, **keys))["effect"] == approx(estimated(frame, BY_DEPT).effect)


def test_a_denominator_is_asked_about_where_the_readings_differ_though_no_column_shows_the_cells():
    frame = pd.concat([pivot(np.random.default_rng(day), shape=(3, 1))[0] for day in range(10)])
    question = without_size(ASKED, denominator="n", confounders=["band"])
    assert replied(frame, question, 1)["effect"] > 2 * replied(frame, question)["effect"] > 0


def test_subjects_who_had_both_treatments_and_doses_are_not_taken_for_cells():
    random = np.random.default_rng(0)
    twice = pd.DataFrame({"subject": np.repeat(range(20), 2), "t": [0, 1] * 20, "y": random.poisson(5, 40)})
    towns = pd.DataFrame({"t": random.random(40), "y": twice.y, "population": random.integers(100, 900, 40)})
    for frame in (twice.assign(size=50 + twice.subject), towns):
        assert "estimate" in run(frame, question=without_size(RANDOMISED))


def test_the_checks_see_the_people():
    names = {"checks": {"run": ["sensitivity", "overlap", "placebo"]}}
    table = run(BERKELEY, question=BY_DEPT, **names)["checks"]
    each = run(people(BERKELEY), question=without_size(BY_DEPT), estimate={"method": "stratification"}, **names)[
        "checks"
    ]
    for check, figure in (
        ("sensitivity", "robustness_value"),
        ("sensitivity", "e_value"),
        ("overlap", "effective_treated"),
    ):
        assert table[check][figure] == approx(each[check][figure], rel=0.01)
    assert table["placebo"]["status"] == "skipped"


def test_a_claim_of_randomisation_and_a_negative_outcome_are_tested_among_the_people():
    question = {**RANDOMISED, "whole_rows": False}
    before = (BERKELEY.n * (0.1 + 0.1 * BERKELEY.dept.cat.codes)).round()
    broken, sound = (
        run(BERKELEY.assign(before=before), question=it, checks={"negative_outcome": "before"})["checks"]
        for it in (question, BY_DEPT)
    )
    assert broken["balance"]["p_value"] < 1e-9 and broken["negative_outcome"]["status"] == "fail"
    assert sound["balance"]["status"] == sound["negative_outcome"]["status"] == "pass"


def test_segments_find_the_department_that_differs_and_the_report_speaks_of_people():
    analysis = analyse(BERKELEY, question=BY_DEPT, segments={"subgroups": ["dept"]}, checks={})
    first = as_object(replay(analysis))["segments"]["subgroups"][0]
    assert first["effect"] == approx(89 / 108 - 512 / 825, abs=0.02) and 0.05 < first["low"] < 0.13
    assert own_list(analysis)["row"].tolist() == list(range(12))
    assert "the share of “n” with “y”" in report_html(build_report(Findings(analysis)))
    compared = analysis.get(groups)
    assert compared.people == (2691, 1835) and [it.name for it in compared.differences if abs(it.size) > 0.5] == [
        "dept"
    ]


def test_a_rollout_reads_a_size_as_it_does_a_denominator_and_shares_too():
    frame = designs.rollout(0).assign(n=lambda it: 100 + it.unit)
    frame["y"] = np.random.default_rng(0).binomial(frame.n, 0.2 + 0.05 * frame["on"])
    ratio = run(frame, question={**designs.PANEL, "denominator": "n"})["estimate"]
    for table, keys in ((frame, {}), (frame.eval("y = y / n"), {"holds": "share"})):
        found = run(table, question={**designs.PANEL, "size": "n", **keys})["estimate"]
        assert (found["effect"], found["se"], found["rate_ratio"]) == approx(
            (ratio["effect"], ratio["se"], 1 + ratio["relative"])
        )


def test_rounded_percents_are_no_surer_than_their_last_digit():
    frame = pd.DataFrame({"t": [0, 1], "n": [1_000_003, 999_001], "y": [12, 13]})
    assert estimated(frame, {**RANDOMISED, "holds": "percent"}).low < 0.003


def with_margin(frame):
    margin = frame.groupby("t", as_index=False)[["y", "n"]].sum().assign(dept="Total")
    return pd.concat([frame, margin], ignore_index=True)


@pytest.mark.parametrize("labels", [range(2000, 2030), pd.date_range("2024-01-01", periods=30), range(240)], ids=len)
def test_a_margin_is_found_among_numbers_dates_and_many_labels(labels):
    random, names = np.random.default_rng(0), [f"store {it}" if len(labels) > 30 else str(it)[:10] for it in labels]
    frame = pd.DataFrame({"dept": np.repeat(names, 2), "t": [0, 1] * len(names)})
    frame = frame.assign(n=random.integers(100, 900, len(frame)), y=lambda it: random.binomial(it.n, 0.2))
    found = replied(with_margin(frame), BY_DEPT)
    assert found["total"] == approx(found["effect"] * frame.n.sum())


def test_a_margin_that_counts_people_once_is_found_and_may_be_kept():
    frame = with_margin(BERKELEY).eval("n = n - 60 * (n > 1000)")
    assert replied(frame, BY_DEPT)["effect"] == approx(0.0426, abs=1e-4)
    assert replied(frame, BY_DEPT, 1)["effect"] < 0


def test_a_level_that_only_has_a_margins_name_and_size_is_kept():
    frame = pd.DataFrame({"dept": np.repeat(["mail", "sms", "both"], 2), "t": [0, 1] * 3, "n": 500})
    found = run(frame.assign(y=[10, 12, 20, 22, 31, 33]), question={**BY_DEPT, "holds": "percent"})
    assert found["estimate"]["effect"] == approx(0.02)


@pytest.mark.parametrize("days", [range(1, 15), pd.date_range("2024-01-01 09:30", periods=14)], ids=["number", "date"])
def test_running_totals_are_asked_about(days):
    random = np.random.default_rng(0)
    daily = pd.DataFrame({"day": np.repeat(days, 2), "t": [0, 1] * 14, "n": random.poisson(500, 28)})
    daily["y"] = random.binomial(daily.n, 0.1)
    running = daily.assign(**daily.groupby("t")[["n", "y"]].cumsum())
    found, wanted = replied(running, RANDOMISED), run(daily, question={**RANDOMISED, "whole_rows": False})["estimate"]
    assert (found["effect"], found["se"]) == approx((wanted["effect"], wanted["se"]), rel=0.01)
    assert run(running, question={**RANDOMISED, "separate_periods": True, "whole_rows": False})["rows"] == 28


def test_a_tally_of_each_value_is_not_read_as_totals_or_as_cases():
    stars = pd.DataFrame({"t": np.repeat([0, 1], 5), "y": [1, 2, 3, 4, 5] * 2, "n": [50] * 5 + [10, 20, 50, 70, 100]})
    assert replied(stars, RANDOMISED)["effect"] == approx(0.92)
    assert asked(stars, without_size(RANDOMISED)).replies[0].keys == {"question": {"size": "n"}}
    assert replied(stars, without_size(RANDOMISED, quantile=0.5))["effect"] == approx(0.92)


@pytest.mark.parametrize(("name", "level"), [("mark", 60), ("conversion %", 12)])
def test_whole_averages_in_rows_of_like_size_are_asked_about(name, level):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"t": [0, 1] * 15, "n": random.integers(22, 30, 30), name: random.poisson(level, 30)})
    assert asked(frame, {**RANDOMISED, "outcome": name}).replies[0].keys == {"question": {"holds": "percent"}}


def test_common_events_that_may_repeat_and_sizes_in_thousands_get_no_binomial_error():
    frame = pd.DataFrame({"t": [0, 1], "y": [410, 450], "n": 500})
    poisson = approx(np.sqrt(860) / 500)
    assert replied(frame.rename(columns={"y": "clicks"}), {**RANDOMISED, "outcome": "clicks"})["se"] == poisson
    assert estimated(frame.rename(columns={"n": "pop (000s)"}), {**RANDOMISED, "size": "pop (000s)"}).se == poisson


def test_those_without_the_outcome_are_not_taken_for_the_size():
    frame = BERKELEY.eval("rejected = n - y").drop(columns="n")
    assert replied(frame, without_size(BY_DEPT))["effect"] == approx(0.0426, abs=1e-4)


def test_a_measurement_named_total_is_no_size():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.repeat(range(20), 2), "t": [0, 1] * 20, "y": random.normal(size=40)})
    assert run(frame.assign(total_sleep=random.normal(400, 30, 40)), question=without_size(RANDOMISED))["rows"] == 40
