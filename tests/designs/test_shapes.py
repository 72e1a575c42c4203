"""Panels as they come: many rows, ends, doses and weights; and the scale and the level that their data choose."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from benchmarks.designs import EFFECT, GROUPS, PANEL, PER, SERIES, estimated, long, one_series, rollout, two_groups
from benchmarks.rollouts import (
    campaign,
    discounts,
    group_years,
    growing_stores,
    orders,
    promotions,
    regions,
    scheduled,
    tax,
    two_regions,
)
from core.base.refusal import Refusal
from core.present.designs.charts import exhibits
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from tests.support import analyse, codes, run


def auto(frame, **keys):
    return estimated(frame, PANEL | keys, "auto")


def checked(frame, name, method="auto", **keys):
    return run(frame, question=PANEL | keys, estimate={"method": method}, checks={"run": [name]})["checks"][name]


def test_many_rows_count_as_their_totals_over_their_number():
    frame = orders(0)[0]
    sums = frame.groupby(["unit", "period", "on"], as_index=False).agg(y=("y", "sum"), visits=("y", "size"))
    found, summed = auto(frame), auto(sums.astype(float), **PER)
    assert (found.effect, found.se) == approx((summed.effect, summed.se))
    assert "many_rows" in codes(found) and len(found.rows) == len(frame)


def test_a_start_within_a_period_leaves_that_period_out():
    frame = rollout(0)
    first = frame.query("on == 1").groupby("unit").head(1)
    found = auto(pd.concat([frame, first.assign(on=0.0)], ignore_index=True))
    assert found.left_out == {"a period that is only partly treated": 2 * len(first)}
    assert found.effect == approx(auto(frame.drop(first.index)).effect)


@pytest.mark.parametrize("method", ["did", "imputation", "twfe"])
def test_a_weight_counts_as_so_many_copies(method):
    frame = rollout(0).assign(people=lambda it: 1 + it["unit"] % 3)
    copies = pd.concat([frame[frame["people"] > copy].eval(f"unit = unit + {100 * copy}") for copy in range(3)])
    weighted = estimated(frame, PANEL | {"weights": "people"}, method)
    assert weighted.effect == approx(estimated(copies.reset_index(drop=True), PANEL, method).effect)


@pytest.mark.parametrize("world", [orders, promotions, tax])
def test_twfe_is_the_weighted_regression_with_columns_that_vary(world):
    frame = world(0)[0].assign(price=lambda it: np.sin(it.index) + it["on"], people=lambda it: 1 + it["unit"] % 3)
    frame["y"] += frame["price"]
    model = smf.wls("y ~ on + price + C(unit) + C(period)", frame, weights=frame["people"])
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": frame["unit"].astype(int), "use_correction": False})
    found, units = (
        estimated(frame, PANEL | {"confounders": ["price"], "weights": "people"}, "twfe"),
        frame["unit"].max(),
    )
    assert (found.effect, found.se) == approx((fit.params["on"], fit.bse["on"] * np.sqrt(1 + 1 / units)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("columns", [[], ["price"]])
def test_imputation_agrees_with_diff_diff(columns):
    from diff_diff import ImputationDiD

    frame = rollout(1, 200).assign(price=lambda it: np.sin(it.index) + it["on"])
    frame["first"] = frame["period"].where(frame["on"] == 1).groupby(frame["unit"]).transform("min").fillna(0)
    frame["y"] += frame["price"] * len(columns)
    theirs = ImputationDiD().fit(frame, "y", "unit", "period", "first", covariates=columns or None)
    ours = estimated(frame, PANEL | {"confounders": columns}, "imputation")
    assert ours.effect == approx(theirs.overall_att)
    assert ours.se == approx(theirs.overall_se, rel=0.06)


def test_stand_ins_for_many_untreated_units_change_nothing(monkeypatch):
    frame = rollout(0, 1000, 8).assign(people=lambda it: 1 + it["unit"] % 3)
    quick = estimated(frame, PANEL | {"weights": "people"}, "did").design.by_period
    monkeypatch.setattr("core.designs.stand_ins._MANY", 10**6)
    pd.testing.assert_frame_equal(
        quick, estimated(frame, PANEL | {"weights": "people"}, "did").design.by_period, rtol=1e-3
    )


def test_a_campaign_is_measured_while_it_ran_and_a_cooling_off_counts_the_payback():
    frame = campaign(0, payback=-4)[0]
    found = auto(frame)
    assert found.effect == approx(auto(frame.query("period < 11")).effect) and found.low < EFFECT < found.high
    longer = auto(frame, cooling_off=3)
    stays_on = frame.query("period < 14").assign(on=lambda it: it.groupby("unit")["on"].cummax())
    assert longer.effect == approx(auto(stays_on).effect) and longer.low < (5 * EFFECT - 3 * 4) / 8 < longer.high
    assert [checked(frame, "afterwards", cooling_off=it)["status"] for it in (None, 3)] == ["warn", "pass"]
    assert checked(frame, "afterwards", "twfe")["effect"] == approx(-4 * 3 / 5, abs=0.7)


@pytest.mark.parametrize(
    ("frame", "question", "time", "end"),
    [(rollout(0), PANEL, "period", 9), (one_series(0), SERIES, "period", 60), (two_groups(0), GROUPS, "year", 2022)],
)
def test_an_end_stops_the_count(frame, question, time, end):
    found, cut = estimated(frame, question | {"end": end}, "auto"), frame[frame[time] <= end]
    assert found.effect == approx(estimated(cut, question, "auto").effect) and len(found.rows) == len(cut)


@pytest.mark.parametrize(
    ("world", "method"), [(promotions, "imputation"), (tax, "switchers"), (discounts, "imputation")]
)
def test_the_default_is_right_when_effects_differ_and_reaches_the_report(world, method):
    frame, truth = world(1)
    analysis = analyse(frame, question=PANEL, checks={}, compare={})
    findings = Findings(analysis)
    found = findings.answer.estimate
    assert found.method == method and found.low < truth < found.high and abs(found.effect / truth - 1) < 0.2
    assert "Just before each change" in report_html(build_report(findings), plotly_url="charts.js")


def test_without_noise_each_dose_counts_for_its_own_slope():
    given = np.zeros((8, 4)) + np.arange(1, 9)[:, None]
    given[0, 1:] += 3
    given[1, 2:] -= 1
    frame = scheduled(given * np.array([2, 6, *range(6)])[:, None] + np.arange(4) ** 2, given)
    assert estimated(frame, PANEL, "switchers").effect == approx((3 * 2 + 1 * 6) / 4)
    assert auto(frame).effect == approx((3 * 3 * 2 + 2 * 6) / 11)
    assert auto(frame, control=1, treated=3).effect == approx(2 * 30 / 11)


def test_periods_in_which_the_effect_lingers_are_no_comparison():
    frame, truth = promotions(0, lingers=0.8)
    found = auto(frame)
    assert "lingering" in codes(found) and found.low < truth < found.high
    assert auto(frame, cooling_off=0).high < truth
    assert [checked(it, "afterwards")["status"] for it in (frame, promotions(0)[0])] == ["warn", "pass"]


@pytest.mark.parametrize("world", [promotions, tax])
def test_a_treatment_that_is_foreseen_is_caught(world):
    frame = world(1)[0]
    coming = frame.groupby("unit")["on"].shift(-1).fillna(frame["on"])
    foreseen = frame.assign(y=frame["y"] + 2 * coming)
    assert [checked(it, "anticipation")["status"] for it in (frame, foreseen)] == ["pass", "fail"]


def test_a_treatment_that_moves_the_denominator_is_said_to():
    frame = rollout(0).assign(visits=lambda it: 100 + 10 * np.sin(it.index))
    more = frame.assign(visits=frame["visits"] + 20 * frame["on"])
    assert [checked(it, "volume", **PER)["status"] for it in (frame, more)] == ["pass", "warn"]


@pytest.mark.parametrize("comes_and_goes", [False, True])
def test_stores_that_grow_by_one_percentage_are_compared_in_percent(comes_and_goes):
    frame, truth = growing_stores(0, comes_and_goes)
    found, in_money = auto(frame), "imputation" if comes_and_goes else "did"
    assert found.method == "proportional_did" and found.low < truth < found.high
    assert estimated(frame, PANEL, in_money).effect > found.high
    assert [checked(frame, "scale", it)["status"] for it in ("auto", in_money)] == ["pass", "fail"]


def test_in_percent_two_periods_give_poissons_regression():
    frame = growing_stores(1)[0].query("period in (0, 19)")
    fit = smf.poisson("y ~ on + group + C(period)", frame.assign(group=frame.groupby("unit")["on"].transform("max")))
    found = estimated(frame, PANEL, "proportional_did")
    assert found.scales.relative.value == approx(np.expm1(fit.fit(disp=0).params["on"]))


def test_stores_that_grow_by_one_amount_stay_in_amounts():
    sizes = np.linspace(20, 400, 40)[:, None]
    outcome = sizes + 3 * np.arange(12) + np.random.default_rng(0).normal(size=(40, 12))
    assert auto(long(outcome, [12] * 25 + [5, 7, 9] * 5)).method == "did"


@pytest.mark.parametrize("method", ["auto", "did"])
def test_a_whole_region_counts_once(method):
    frame = regions(0)[0]
    found = estimated(frame, PANEL, method)
    pooled = estimated(frame.groupby(["region", "period"], as_index=False).mean(), PANEL | {"unit": "region"}, method)
    assert (found.effect, found.se) == approx((pooled.effect, pooled.se)) and "level" in codes(found)
    assert "level" not in codes(estimated(frame, PANEL | {"cluster": "unit"}, method))


def test_a_region_that_shares_nothing_or_was_not_assigned_is_no_cluster():
    assert "level" not in codes(estimated(regions(0, shocks=0)[0], PANEL, "did"))
    scattered = regions(0)[0].assign(on=lambda it: 1.0 * ((it["unit"] % 8 == 0) & (it["period"] >= 10)))
    assert "level" not in codes(estimated(scattered, PANEL, "did"))


def test_a_large_store_that_closes_does_not_move_its_region():
    frame = regions(0)[0]
    frame.loc[frame["unit"] == 0, "y"] += 500
    closed = frame.query("unit > 0 or period < 12")
    found = [estimated(it, PANEL | {"cluster": "region"}, "did").effect for it in (frame, closed)]
    assert found[1] == approx(found[0], abs=0.3)


def test_a_column_that_is_adjusted_for_is_no_cluster():
    assert len(estimated(regions(0)[0], PANEL | {"confounders": ["region"]}, "did").design.treated_units) == 8


def test_the_years_of_two_groups_are_not_taken_for_rows():
    found = [estimated(group_years(seed)[0], GROUPS, "auto") for seed in range(30)]
    assert np.mean([it.low < EFFECT < it.high for it in found]) >= 0.9
    assert np.median([it.se for it in found]) < 1.6 * np.sqrt(2 * (0.5**2 + 2**2 / 100) * (1 / 10 + 1 / 4))


def test_switchers_name_the_columns_that_they_leave_out():
    found = auto(tax(0)[0].assign(price=lambda it: np.sin(it.index)), confounders=["price"])
    assert found.method == "switchers" and "does not adjust for “price”" in found.notices[-1].text


@pytest.mark.parametrize("key", ["start", "end"])
def test_a_tax_is_not_set_to_nothing_outside_the_dates(key):
    with pytest.raises(Refusal, match="its own values say when"):
        auto(tax(0)[0], **{key: 6})


def test_a_dose_that_marks_a_unit_throughout_takes_a_start():
    frame = scheduled(np.random.default_rng(0).normal(size=(20, 8)), np.arange(20.0)[:, None] % 4 * np.ones(8))
    assert auto(frame, start=5).effect == approx(auto(frame.eval("on = on * (period >= 5)")).effect)


def test_two_regions_with_a_short_past_get_a_wide_answer():
    frame = regions(0)[0].query("region < 2 and period >= 6")
    by_region, by_store = (auto(frame, cluster=name) for name in ("region", "unit"))
    assert by_region.effect == approx(by_store.effect)
    assert by_region.high - by_region.low > 3 * (by_store.high - by_store.low)


def test_a_row_missing_at_the_start_makes_no_later_start():
    frame = long(np.random.default_rng(0).normal(0, 0.1, (6, 16)), [10] * 6).query("unit > 0 or period != 10")
    found = auto(frame)
    assert found.method == "forecast" and found.effect == approx(EFFECT, abs=0.3)


@pytest.mark.parametrize(("before", "keys"), [(12, {}), (6, {"average": "units"})])
def test_the_stores_of_one_region_of_two_are_not_taken_for_independent(before, keys):
    found = [auto(two_regions(seed, before)[0], **keys) for seed in range(25)]
    assert np.mean([it.low < EFFECT < it.high for it in found]) >= 0.85
    assert {"level", "pre_trend"} <= set(codes(found[0]))


def test_stores_that_share_nothing_keep_their_published_interval():
    assert "level" not in codes(auto(two_regions(0, shocks=0)[0]))
    shared = auto(two_regions(0)[0])
    assert shared.figures["published"].se == approx(auto(two_regions(0, shocks=0)[0]).se)
    assert shared.se > 3 * shared.figures["published"].se


def test_a_drift_between_two_groups_is_reported_and_widens_the_interval():
    steady = group_years(0)[0]
    plain, drifting = (estimated(it, GROUPS, "auto") for it in (steady, steady.eval("y = y + near * (year - 2012)")))
    assert "pre_trend" in codes(drifting) and drifting.se > 2 * plain.se


def test_the_event_study_of_spells_shows_an_effect_that_builds_and_one_that_is_foreseen():
    rng = np.random.default_rng(0)
    phase = (np.arange(36) + rng.integers(12, size=(60, 1))) % 12
    gaps = (phase == 7) + np.maximum(phase - 7, 0)
    frame = scheduled(rng.normal(0, 0.1, phase.shape) + gaps, 1.0 * (phase > 7))
    (chart,) = exhibits(Findings(analyse(frame, question=PANEL | {"cooling_off": 0})).answer)
    found = chart.numbers.set_index("since")["effect"]
    assert found.loc[:-1].tolist() == approx([0, 0, 1], abs=0.05)
    # The foreseen period is one of the eight that count as untreated.
    assert found.loc[0:].tolist() == approx(np.arange(1, 5) - 1 / 8, abs=0.07)


def test_the_event_study_of_switchers_shows_what_follows_a_period_later():
    rng = np.random.default_rng(0)
    dose = 5 + (rng.normal(size=(300, 16)) * (rng.uniform(size=(300, 16)) < 0.3)).cumsum(axis=1)
    late = np.column_stack([dose[:, 0], dose[:, :-1]])
    found = estimated(
        scheduled(EFFECT * dose + late + rng.normal(0, 0.1, dose.shape), dose), PANEL, "switchers"
    ).design.by_period
    assert found["since"].tolist() == [-3, -2, -1, 0, 1, 2, 3]
    assert found["effect"].tolist() == approx([0, 0, 0, EFFECT, 1, 0, 0], abs=0.1)
