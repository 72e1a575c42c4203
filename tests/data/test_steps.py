"""Steps do what they say: sums, first and last, whole days, open ends, and a start for each unit."""

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.study.file import parse_study, study_text
from core.study.steps import data
from tests.data.test_prepare import said, values
from tests.support import analyse, run

LOG = pd.DataFrame(
    {
        "id": [1, 1, 1, 2, 2, 3],
        "day": ["2024-03-01", "2024-01-01", "2024-02-01", "2024-01-05", None, "2024-01-09"],
        "items": [1, 2, 2, 1, 1, 2],
        "clicked": [1, 0, 1, 0, 0, 1],
        "member": [1, 1, 1, 0, 0, 1],
        "returned": ["no", "yes", "no", "no", "no", "no"],
        "fee": [10, 10, 10, 7, 7, 5],
        "tip": [None, 3, 4, 5, 6, 7],
    }
)
EACH = {"step": "one_row_each", "unit": "id"}


def table_of(frame, *steps, **study):
    analysis = analyse(frame, prepare=steps, **study)
    assert parse_study(study_text(analysis.study).encode()) == analysis.study
    return analysis.get(data.table)


def replies(frame, *steps, **study):
    """The table that each reply to the step's question gives."""
    analysis = analyse(frame, prepare=steps, **study)
    with pytest.raises(Unsettled) as asked:
        analysis.get(data.table)
    return [analysis.of(analysis.study.replied(reply)).get(data.table) for reply in asked.value.replies]


@pytest.mark.parametrize(
    ("keys", "name", "expected"),
    [
        ({"numbers": "sum"}, "items", [5, 2, 2]),
        ({"numbers": "sum"}, "clicked", [2, 0, 1]),
        ({"numbers": "sum"}, "fee", [30, 14, 5]),
        ({"numbers": "sum"}, "id", [1, 2, 3]),
        ({"numbers": "sum"}, "member", [1, 0, 1]),
        ({"numbers": "sum"}, "returned", ["yes", "no", "no"]),
        ({}, "items", [5 / 3, 1, 2]),
        ({}, "clicked", [2 / 3, 0, 1]),
        ({"numbers": "min"}, "items", [1, 1, 2]),
        ({"count": "orders"}, "orders", [3, 2, 1]),
        ({"numbers": "first", "order_by": "day"}, "tip", [3, 5, 7]),
        ({"numbers": "last", "order_by": "day"}, "tip", [None, 5, 7]),
        ({"numbers": "last", "order_by": "day"}, "items", [1, 1, 2]),
        ({"numbers": "first", "in_file_order": True}, "tip", [None, 5, 7]),
    ],
)
def test_one_row_for_each_unit(keys, name, expected):
    table = table_of(LOG, {**EACH, **keys})
    assert values(table, name) == expected
    assert table.frame.index.tolist() == [0, 3, 5]


def test_a_number_that_is_set_to_binary_is_a_yes_or_no():
    assert values(table_of(LOG, EACH, columns={"clicked": "binary"}), "clicked") == [1, 0, 1]


def test_first_and_last_ask_for_the_order_only_if_the_dates_are_not_in_it():
    by_day, by_file = replies(LOG, {**EACH, "numbers": "last"})
    assert (values(by_day, "items")[0], values(by_file, "items")[0]) == (1, 2)
    assert values(table_of(LOG.sort_values("day"), {**EACH, "numbers": "last"}), "items")[0] == 1


def test_first_and_last_do_not_pass_over_dates_that_read_two_ways():
    log = LOG.assign(day=["01/03/2024", "01/01/2024", "01/02/2024", "01/01/2024", None, "01/01/2024"])
    step = {**EACH, "numbers": "last"}
    with pytest.raises(Unsettled, match="“day”"):
        table_of(log, step)
    with pytest.raises(Refusal, match="two ways"):
        table_of(log, {**step, "order_by": "day"})
    assert values(table_of(log, {**step, "order_by": "day"}, reading={"dates": "day_first"}), "items")[0] == 1


def test_a_number_that_all_of_a_unit_s_rows_share_is_added_up_only_as_an_outcome():
    step, question = {**EACH, "numbers": "sum"}, {"treatment": "member", "outcome": "fee", "confounders": []}
    assert values(table_of(LOG, step, question=question), "fee") == [30, 14, 5]
    renamed = {"step": "rename", "column": "fee", "to": "age"}
    kept, added = replies(LOG, step, renamed, question={**question, "outcome": "items", "confounders": ["age"]})
    assert (values(kept, "age"), values(added, "age")) == ([10, 7, 5], [30, 14, 5])
    assert [len(it.frame) for it in replies(LOG, step, {"step": "filter", "keep": "fee > 8"})] == [1, 2]


def test_a_number_that_a_later_step_takes_as_its_key_is_not_added_up_unasked():
    log, step = LOG.assign(shop=[1, 1, 1, 2, 2, 3]), {**EACH, "numbers": "sum"}
    by_shop = {"step": "one_row_each", "unit": "shop"}
    assert values(replies(log, step, by_shop)[0], "shop") == [1, 2, 3]
    join = {"step": "join", "file": "shops.csv", "key": "branch", "file_key": "shop"}
    analysis = analyse(log, prepare=[step, {"step": "rename", "column": "shop", "to": "branch"}, join])
    pd.DataFrame({"shop": range(5), "area": range(0, 50, 10)}).to_csv(analysis.files.folder / "shops.csv", index=False)
    with pytest.raises(Unsettled, match="agree on “shop”") as asked:
        analysis.get(data.table)
    assert values(analysis.of(analysis.study.replied(asked.value.replies[0])).get(data.table), "area") == [10, 20, 30]


@pytest.mark.parametrize(
    ("keys", "name", "expected"),
    [
        ({"repeated": "mean"}, "items", [5 / 3, 1, 2, None]),
        ({"repeated": "sum"}, "fee", [30, 14, 5, None]),
        ({"repeated": "last", "order_by": "day"}, "items", [1, 1, 2, None]),
        ({"repeated": "sum", "count": "orders"}, "orders", [3, 2, 1, 0]),
    ],
)
def test_a_join_sums_up_in_the_same_way(keys, name, expected):
    step = {"step": "join", "file": "log.csv", "key": "id", **keys}
    analysis = analyse(pd.DataFrame({"id": [1, 2, 3, 4], "x": list("abcd")}), prepare=[step])
    LOG.to_csv(analysis.files.folder / "log.csv", index=False)
    assert values(analysis.get(data.table), name) == expected


def test_a_join_asks_how_to_read_the_dates_that_it_orders_by():
    step = {"step": "join", "file": "log.csv", "key": "id", "repeated": "last", "order_by": "day"}
    analysis = analyse(pd.DataFrame({"id": [1, 2], "x": list("ab")}), prepare=[step])
    (analysis.files.folder / "log.csv").write_text("id,day,items\n1,01/03/2024,7\n1,02/01/2024,8\n2,02/01/2024,9\n")
    with pytest.raises(Unsettled, match="“day” can be read two ways") as asked:
        analysis.get(data.table)
    tables = [analysis.of(analysis.study.replied(reply)).get(data.table) for reply in asked.value.replies]
    assert [values(table, "items") for table in tables] == [[7, 9], [8, 9]]


@pytest.mark.parametrize(
    ("keep", "rows"),
    [
        ('when <= "2026-01-31"', 31),
        ('"2026-01-31" >= when', 31),
        ('when > "2026-01-31"', 59),
        ('when < "2026-01-31"', 30),
        ('when == "20 Jan 2026"', 1),
        ('when != "2026-01-20"', 89),
        ('when in ["2026-01-20", "2026-01-21"]', 2),
        ('when <= "2026-01-31 12:00"', 30),
        ('when <= "2026-01-31 00:00"', 30),
        ('when == "2026-02"', 28),
        ('when == "2026-W03"', 7),
        ('when <= "2026-Q1"', 90),
        ("when <= due", 31),
    ],
)
def test_a_date_in_a_condition_is_the_whole_day(keep, rows):
    frame = pd.DataFrame({"when": pd.date_range("2026-01-01 15:00", periods=90), "due": "2026-01-31"})
    assert len(table_of(frame, {"step": "filter", "keep": keep}).frame) == rows


def test_dates_that_lost_their_format_are_pointed_out_and_never_compared_as_numbers():
    frame = pd.DataFrame({"when": range(45_292, 45_302), "x": 1})
    assert "45292 would be 1 January 2024" in table_of(frame).notices_about(["when"])[0].text
    step = {"step": "filter", "keep": 'when != "2024-01-03"'}
    with pytest.raises(Refusal, match="read as numbers, not as dates"):
        table_of(frame, step)
    assert len(table_of(frame, step, columns={"when": "date"}).frame) == 9


STAYS = pd.DataFrame(
    {"joined": ["2025-01-01", "2025-06-01", "2025-12-01", None], "left": ["2025-01-11", None, "2025-12-31", None]}
).assign(offer=[0, 1, 0, 1])
DAYS = {"step": "days_between", "name": "days", "start": "joined", "end": "left"}
CHURN = {"treatment": "offer", "outcome": "days", "event": "cancelled", "horizon": 240, "confounders": []}


def test_until_stands_for_a_blank_end():
    assert values(table_of(STAYS, {**DAYS, "until": pd.Timestamp(2025, 6, 30).date()}), "days") == [10, 29, 30, None]
    timed = STAYS.assign(joined=STAYS.joined + " 12:00")
    assert values(table_of(timed, {**DAYS, "until": "2025-06-01"}), "days")[1] == pytest.approx(0.5, abs=1e-4)
    with pytest.raises(Refusal, match="“joined” is after 31 May 2025 in 1 row"):
        table_of(STAYS, {**DAYS, "until": "2025-05-31"})
    with pytest.raises(Refusal, match="reads two ways"):
        table_of(STAYS, {**DAYS, "until": "01/02/2026"})


@pytest.mark.parametrize("step", [DAYS, {"step": "derive", "name": "days", "formula": "left - joined"}])
def test_a_duration_with_open_ends_asks_until_when(step):
    followed, left_out = replies(STAYS, step, question=CHURN)
    assert (values(followed, "days"), values(left_out, "days")) == ([10, 213, 30, None], [10, 30])
    months = {"step": "derive", "name": "months", "formula": "days / 30"}
    assert len(replies(STAYS, step, months, question={**CHURN, "outcome": "months"})) == 2
    assert values(table_of(STAYS, step), "days") == [10, None, 30, None]


def test_churn_counts_those_who_are_still_there():
    random = np.random.default_rng(0)
    offer, joined = (
        np.arange(4000) % 2,
        pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 200, 4000), "D"),
    )
    left = joined + pd.to_timedelta(np.ceil(random.exponential(np.where(offer, 700, 350))), "D")
    gone = left <= "2025-12-31"
    frame = pd.DataFrame({"offer": offer, "joined": joined, "left": left.where(gone), "cancelled": 1 * gone})
    steps = [{**DAYS, "until": "2025-12-31"}]
    result = run(frame, prepare=steps, question=CHURN, estimate={"method": "difference"})
    assert result["rows"] == 4000
    assert result["estimate"]["effect"] == pytest.approx(np.exp(-240 / 350) - np.exp(-240 / 700), abs=0.04)


def launched(times, starts, **keys):
    frame = pd.DataFrame({"shop": list("aaabbbccc"), "time": times * 3, "live": starts})
    return table_of(frame, {"step": "launch", "name": "on", "time": "time", "starts": "live", **keys})


@pytest.mark.parametrize(
    ("times", "starts"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-03"], ["2024-01-02 09:00", "2024-01-03 00:00", None]),
        (["2024-01-01", "2024-01-02", "2024-01-03"], ["2024-01-02", "2024-01-03", "never"]),
        (["2024-W52", "2025-W01", "2025-W02"], ["2024-12-30", "2025-W02", None]),
        (["2023 Q4", "2024 Q1", "2024 Q2"], ["2024 Q1", "2024 Q2", None]),
        ([2019, 2020, 2021], [2020, 2021, None]),
        (["Nov", "Dec", "Jan"], ["Dec", "Jan", None]),
    ],
)
def test_each_unit_has_its_own_start_or_none(times, starts):
    expected = ["no", "yes", "yes", "no", "no", "yes", "no", "no", "no"]
    assert values(launched(times, np.repeat(starts, 3)), "on") == expected
    once = [cell for start in starts for cell in (start, None, None)]
    assert values(launched(times, once, unit="shop"), "on") == expected


def test_a_start_between_two_periods_is_pointed_out():
    table = launched(["2024-01", "2024-02", "2024-03"], np.repeat(["2024-01-15", "2024-02-01", None], 3))
    assert values(table, "on")[:3] == ["no", "yes", "yes"]
    assert "between two periods" in said(table)


@pytest.mark.parametrize(
    ("starts", "keys", "cause"),
    [
        ([2020] * 6 + [0] * 3, {}, "may mean never"),
        ([2020, 2021, *[None] * 7], {"unit": "shop"}, "“a” in “shop” has more than one “live”"),
        (["2020-05-01"] * 9, {}, "not a time like those"),
        ([None] * 9, {}, "is empty"),
        ([2020] * 9, {"start": 2020}, "either"),
    ],
)
def test_starts_that_are_unclear_are_refused(starts, keys, cause):
    with pytest.raises(Refusal, match=cause):
        launched([2019, 2020, 2021], starts, **keys)
