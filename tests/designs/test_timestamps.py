import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.designs import PANEL
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.study.steps.estimate import estimate
from tests.support import analyse, run

MONDAY, LAUNCH = pd.Timestamp("2024-01-01"), pd.Timestamp("2024-03-25")
ORDERS = {**PANEL, "time": "at"}
WEEKLY = {**ORDERS, "period": "week", "summed": True}


def orders(rows=6000, launch=LAUNCH):
    """Sixteen weeks in 24 stores. In half of them, each order is larger by 5 from the launch on."""
    rng = np.random.default_rng(0)
    at, unit = MONDAY + pd.to_timedelta(rng.integers(16 * 7 * 86400, size=rows), "s"), rng.integers(24, size=rows)
    on = (unit < 12) & (at >= launch)
    return pd.DataFrame({"unit": unit, "at": at, "on": 1 * on, "y": rng.normal(20 + 5 * on, 2)})


def weeks(frame):
    return frame["at"].dt.to_period("W").dt.start_time


def totals(frame):
    """As the analyst would make them by hand."""
    sums = frame.groupby(["unit", weeks(frame)])["y"].sum().unstack(fill_value=0).stack().rename("y").reset_index()
    return sums.assign(on=1 * ((sums["unit"] < 12) & (sums["at"] >= LAUNCH)))


def effect(frame, question):
    return run(frame, question=question, estimate={"method": "did"})["estimate"]["effect"]


def test_moments_are_asked_about_and_every_reply_ends_the_question():
    analysis = analyse(orders(), question=ORDERS, estimate={"method": "did"})
    with pytest.raises(Unsettled, match="different moments") as asked:
        analysis.get(estimate)
    assert asked.value.replies[0].keys == {"question": {"period": "week", "summed": True}}
    for reply in asked.value.replies:
        found = analysis.of(analysis.study.replied(reply)).get(estimate)
        keys = reply.keys["question"]
        per_cell = 6000 / 24 / 112 * {"day": 1, "week": 7}[keys["period"]] if keys["summed"] else 1
        assert abs(found.effect - 5 * per_cell) < 3 * found.se


@pytest.mark.parametrize("rows", [900, 6000])
def test_totals_are_those_made_by_hand_with_0_for_a_week_without_orders(rows):
    assert effect(orders(rows), WEEKLY) == approx(effect(totals(orders(rows)), ORDERS))


def test_the_average_order_is_that_of_rows_dated_by_their_week():
    frame = orders()
    assert effect(frame, {**WEEKLY, "summed": False}) == approx(effect(frame.assign(at=weeks(frame)), ORDERS))


def test_a_week_that_the_records_cut_short_has_no_total():
    frame = orders()
    cut, whole = (frame[frame["at"] < day] for day in ("2024-04-18", "2024-04-15"))
    assert effect(cut, WEEKLY) == approx(effect(whole, WEEKLY))
    assert "1 week that the records cover only in part" in str(run(cut, question=WEEKLY)["warnings"])


@pytest.mark.parametrize("summed", [False, True])
def test_a_week_in_which_it_began_is_left_out_whether_a_column_or_the_start_says_so(summed):
    frame, question = orders(launch=pd.Timestamp("2024-03-21")), {**WEEKLY, "summed": summed}
    by_start = effect(frame.assign(on=1 * (frame["unit"] < 12)), {**question, "start": "2024-03-21"})
    by_hand = frame[weeks(frame) != "2024-03-18"]
    assert by_start == approx(effect(totals(by_hand) if summed else by_hand.assign(at=weeks(by_hand)), ORDERS))
    assert effect(frame, question) == approx(by_start)


def test_a_store_that_opens_late_is_not_taken_to_have_sold_nothing():
    frame = orders().query("unit != 20 or at >= '2024-03-04'")
    assert "1 latecomer" in str(run(frame, question=WEEKLY)["warnings"])
    assert effect(frame, WEEKLY) == approx(effect(totals(frame).query("y > 0"), ORDERS))


def test_starts_that_fall_among_empty_weeks_are_not_guessed():
    frame = orders(600)
    frame["on"] *= frame["at"] >= LAUNCH + pd.to_timedelta(frame["unit"] % 4, "W")
    with pytest.raises(Refusal, match="often changes in a week without rows"):
        run(frame, question=WEEKLY)


def test_two_groups_and_one_series_take_periods_too():
    frame, question = orders(), {**WEEKLY, "summed": False, "unit": None}
    groups = run(frame.assign(on=1 * (frame["unit"] < 12)), question={**question, "start": "2024-03-25"})["estimate"]
    series = run(frame.query("unit < 12"), question=question)["estimate"]
    assert (groups["method"], series["method"]) == ("two_groups", "forecast")
    assert (groups["effect"], series["effect"]) == approx((5, 5), abs=0.5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time": "size"}, "holds no dates"),
        ({"period": "month"}, "never on for a whole month"),
        ({"period": None}, "needs periods"),
        ({"weights": "size"}, "takes no weights"),
        ({"confounders": ["size"]}, "differ in “size”"),
    ],
)
def test_what_has_no_weekly_total_is_refused(keys, message):
    frame = orders(900)
    with pytest.raises(Refusal, match=message):
        run(frame.assign(size=1.5 + frame.index % 40), question={**WEEKLY, **keys})
