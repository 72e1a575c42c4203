import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.designs import EFFECT, PER, SERIES, daily, estimated, long, one_series, wandering
from core.designs.forecast.structural import Parts, fit
from core.present.designs.charts import exhibits
from core.present.report.findings import Findings
from tests.designs.test_measures import stray_visits
from tests.support import analyse, run


def foretold(frame, **keys):
    return estimated(frame, SERIES | keys, "auto")


@pytest.mark.filterwarnings("ignore")
def test_the_variances_of_a_wandering_level_are_those_of_statsmodels():
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    rng, ticks = np.random.default_rng(0), np.flatnonzero(np.arange(300) % 11 != 5)
    series = pd.Series(0.7 * rng.normal(size=300).cumsum() + rng.normal(size=300)).iloc[ticks]
    parts = Parts(ticks, np.arange(300)[None] / 2, np.ones((1, len(ticks))), np.empty((len(ticks), 0)), np.zeros(2))
    noise, level = UnobservedComponents(series.reindex(range(300)).to_numpy(), "llevel").fit(disp=False).params
    assert np.exp(fit(parts, series.to_numpy()).log_variances) == approx([level, noise], rel=0.1)


def test_the_interval_holds_on_a_series_that_wanders():
    found = [foretold(wandering(seed, 120, 20)) for seed in range(40)]
    assert np.mean([it.low < EFFECT < it.high for it in found]) >= 0.9
    # The level's steps and the noise leave a standard error of 2.2.
    assert np.median([it.se for it in found]) < 1.6 * 2.2


def test_a_season_seen_once_is_not_credited_to_the_launch():
    frame = daily(0, "2021-09-01", "2022-11-15", "2022-12-31", lambda days: 30 * (days.strftime("%m-%d") >= "11-15"))
    found = foretold(frame)
    assert EFFECT - 5 < found.low < EFFECT < found.high < EFFECT + 5
    assert "only once" in found.notices[0].text


@pytest.mark.parametrize(("then", "now"), [("2021-11-12", "2022-11-15"), ("2021-11-20", "2022-11-08")])
def test_a_season_may_come_some_days_late_or_early(then, now):
    def season(days):
        return 30 * (((days >= then) & (days.year == 2021)) | (days >= now))

    assert foretold(daily(0, "2021-09-01", "2022-11-15", "2022-12-31", season)).effect == approx(EFFECT, abs=4)


def test_a_rise_that_stayed_is_not_expected_again():
    found = foretold(daily(0, "2021-09-01", "2022-11-15", "2022-12-31", lambda days: 30 * (days >= "2021-11-20")))
    assert found.effect == approx(EFFECT, abs=4)


def test_a_holiday_that_moves_is_expected_on_its_new_date():
    thanksgivings = pd.to_datetime(["2020-11-26", "2021-11-25", "2022-11-24"])
    found = foretold(daily(0, "2020-11-01", "2022-11-21", "2022-11-27", lambda days: -60 * days.isin(thanksgivings)))
    assert found.effect == approx(EFFECT, abs=2.5)
    assert found.design.by_period.set_index("period")["expected"].idxmin() == thanksgivings[-1]


def test_a_short_past_says_that_it_cannot_know_the_season():
    (notice,) = foretold(daily(0, "2022-09-01", "2022-11-15", "2022-11-30")).notices
    assert notice.code == "season" and "covers 75 days" in notice.text


def test_a_control_series_narrows_the_interval_only_if_it_helps():
    frame, rng = wandering(0, 120, 20), np.random.default_rng(1)
    frame = frame.assign(rival=frame.eval("y - @EFFECT * on") + rng.normal(size=140), stray=rng.normal(size=140))
    alone, stray, rival = (foretold(frame, confounders=names) for names in ([], ["stray"], ["rival", "stray"]))
    assert stray.se == approx(alone.se, rel=0.1)
    assert rival.low < EFFECT < rival.high and rival.se < alone.se / 2


def test_seasons_that_grow_with_the_level_are_forecast_in_percent():
    month, frame = np.arange(72), one_series(0)
    noise = np.random.default_rng(0).normal(0, 0.01, 72)
    level = 10 * np.exp(0.03 * month + 0.3 * np.sin(month * np.pi / 6) + noise)
    found = foretold(frame.assign(y=level + 20 * frame["on"]))
    assert "in percent" in found.design.basis and 10 < found.low < 20 < found.high < 30


def test_the_unit_and_the_order_of_the_rows_do_not_matter():
    frame = wandering(0, 60, 10)
    found, other = foretold(frame), foretold(frame.eval("y = y * 1e9").iloc[::-1].reset_index(drop=True))
    assert (other.effect, other.se) == approx((1e9 * found.effect, 1e9 * found.se), rel=1e-4)


@pytest.mark.parametrize("past", [np.zeros(30), np.arange(30.0), np.arange(30.0) % 7])
def test_a_past_without_noise_gives_the_exact_answer(past):
    frame = wandering(0, 24, 6)
    assert foretold(frame.assign(y=past + (frame.index - 26.5 + EFFECT) * frame["on"])).effect == approx(
        EFFECT, abs=0.05
    )


def test_noise_in_a_denominator_is_no_effect():
    assert abs(np.mean([foretold(stray_visits(seed, 1, 300, 1), **PER).effect for seed in range(6)])) < 0.007


def test_the_first_chart_has_actual_and_expected_above_the_running_total():
    answer = Findings(
        analyse(wandering(0, 200, 20).rename(columns={"y": "sales"}), question=SERIES | {"outcome": "sales"})
    ).answer
    expected, actual, *_, total = exhibits(answer)[0].chart.data
    assert total.yaxis == "y2" and total.y[-1] == approx(20 * answer.estimate.effect)
    assert total.y[-1] == approx(np.sum(actual.y[-20:]) - np.sum(expected.y[-20:]))


def test_a_past_without_events_makes_no_later_one_certain():
    found = foretold(long(1.0 * np.isin(np.arange(24), [15, 20])[None], [12], 0))
    assert found.low < 0 < found.high


@pytest.mark.parametrize(("step", "layout"), [("MS", "%Y%m"), ("D", "%Y%m%d")])
def test_dates_written_as_numbers_keep_their_seasons(step, layout):
    dates, frame = pd.date_range("2019-01-01", periods=72, freq=step), one_series(0)
    numbered, dated = (foretold(frame.assign(period=it)) for it in (dates.strftime(layout).astype(float), dates))
    assert (numbered.effect, numbered.se) == approx((dated.effect, dated.se))


def test_a_flat_past_passes_the_placebo_date():
    frame = long(5 + 0.5 * (np.arange(24) == 23)[None], [12])
    assert run(frame, question=SERIES, checks={"run": ["placebo"]})["checks"]["placebo"]["status"] == "pass"


def test_a_short_past_does_not_hide_a_level_that_wanders():
    walks = np.random.default_rng(0).normal(size=(100, 1, 24)).cumsum(axis=2)
    assert np.mean([it.low < EFFECT < it.high for it in (foretold(long(walk, [12])) for walk in walks)]) >= 0.92
