import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from tests.support import values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2,25", "1.234,5"], [1.5, 2.25, 1234.5]),
        (["1,234", "2,345.5", "12"], [1234, 2345.5, 12]),
        (["1,234", "0,123", "12"], [1.234, 0.123, 12]),
        (["1.234", "1.234.567", "12"], [1234, 1234567, 12]),
        (["1\xa0234,5", "2\u202f000", "3 000 000"], [1234.5, 2000, 3e6]),
        (["1'234.50", "CHF 2’000", "3"], [1234.5, 2000, 3]),
        (["12,34,567", "1,000", "5"], [1234567, 1000, 5]),
        (["$1,200.50", "-$3", "$(4.00)", "$ -", "($5)"], [1200.5, -3, -4, 0, -5]),
        (["1.200,50 €", "-3 €", "4 €"], [1200.5, -3, 4]),
        (["12.5%", "-3 %", "0"], [0.125, -0.03, 0]),
        (["−1.5", "(2.5)", "3.5-", "+4", "１２"], [-1.5, -2.5, -3.5, 4, 12]),
        (["1e3", "1.5E-02", ".5", "5."], [1000, 0.015, 0.5, 5]),
        (["1,5", "2.25", "3"], [1.5, 2.25, 3]),
        (["1", "NA", "None", "-", "#DIV/0!", ".", "", "2", "3"], [1, *[None] * 6, 2, 3]),
    ],
)
def test_numbers_are_read_as_written(column, cells, expected):
    table = column(cells)
    assert table.kinds["x"] == "number"
    assert values(table) == pytest.approx(expected)
    assert not [notice for notice in table.notices_about(["x"]) if notice.serious]


@pytest.mark.parametrize(
    ("cells", "key", "answers"),
    [
        (["2,345", "1,000", "12"], "decimal", {".": 2345, ",": 2.345}),
        (["2.345", "1.000", "12"], "decimal", {".": 2.345, ",": 2345}),
        (
            ["03/04/2026", "01/02/2026"],
            "dates",
            {"day_first": pd.Timestamp(2026, 4, 3), "month_first": pd.Timestamp(2026, 3, 4)},
        ),
    ],
)
def test_a_column_that_reads_two_ways_waits_for_an_answer(column, cells, key, answers):
    table = column(cells)
    assert table.frame["x"].isna().all()
    assert list(table.use(["row"])) == ["row"]
    with pytest.raises(Refusal, match=f"“x” can be read two ways: “{cells[0]}”.*{key}"):
        table.use(["x"])
    for answer, first in answers.items():
        assert values(column(cells, **{key: answer}))[0] == first


def test_other_columns_settle_what_one_leaves_open(read):
    table = read("a;b;c;d\n1.234;0,5;03/04/2026;25/12/2026\n2.000;1,25;01/02/2026;01/01/2026\n3;2;;\n")
    assert table.frame["a"].tolist() == [1234, 2000, 3]
    assert table.frame["c"][0] == pd.Timestamp(2026, 4, 3)
    assert any("“1.234” was read as 1234" in remark.text for remark in table.remarks)


def test_columns_that_disagree_settle_nothing(read):
    assert list(read("a;b;c\n1.234;0,5;0.5\n2.000;1,25;1.25\n3;2;2\n").doubts) == ["a"]


def test_a_point_between_commas_is_a_decimal_point(read):
    table = read('a,b\n1.234,"2,345"\n2.001,"1,000"\n3.500,7\n')
    assert table.frame["a"].tolist() == [1.234, 2.001, 3.5]
    assert list(table.doubts) == ["b"]


@pytest.mark.parametrize("stray", ["see note", "inf", "about 12", "€5", "7%", "1,2,3"])
@pytest.mark.parametrize("place", [3, 150])
def test_a_stray_among_numbers_is_a_gap_with_a_warning(column, stray, place):
    cells = [f"{'$' * (stray == '€5')}{number}.25" for number in range(200)]
    cells[place] = stray
    table = column(cells)
    assert np.flatnonzero(table.frame["x"].isna()).tolist() == [place]
    [notice] = table.notices_about(["x"])
    assert (notice.code, notice.serious) == ("missing", True)
    assert table.notices_about(["row"]) == ()


def test_a_stray_deep_in_a_long_file_costs_only_its_own_cell(read, monkeypatch):
    monkeypatch.setattr("core.data.fields._BLOCK", 512)
    lines = [f"{n};{n},5;{n},25" for n in range(400)]
    lines[150], lines[250], lines[350] = "150;oops;150,25", "250;1.234;250,25", "350;350,5"
    frame = read("n;x;y\n" + "\n".join(lines)).frame
    assert frame["x"].fillna(0).tolist() == [{150: 0, 250: 1234}.get(n, n + 0.5) for n in range(400)]
    assert frame["y"].isna().tolist() == [n == 350 for n in range(400)]


@pytest.mark.parametrize("cells", [["0", "1", "2", "3+"] * 20, ["10", "20", "placebo"] * 20])
def test_a_level_among_a_few_numbers_is_no_stray(column, cells):
    assert values(column(cells)) == cells


@pytest.mark.parametrize(
    "cells",
    [["007", "012", "100"], ["12345678901234567", "12345678901234568", "1"], [*map(str, range(100, 140)), "042"]],
)
def test_identifiers_keep_their_digits(column, cells):
    assert values(column(cells)) == cells
    assert column(cells, "number").kinds["x"] == "number"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, "2024-01-31") for text in ("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024")),
        *((text, "2024-01-31") for text in ("31 Jan 2024", "January 31st, 2024", "31-JAN-24", "31jan2024")),
        ("Wed, 31 Jan 2024 13:05:00 GMT", "2024-01-31 13:05"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 1:05:30\u202fPM", "2024-01-31 13:05:30"),
        ("2024-01-31T23:30:00.25-02:30", "2024-01-31 23:30:00.25"),
        ("03.04.2026", "2026-04-03"),
        ("3. März 2026", "2026-03-03"),
        ("2024-02", "2024-02-01"),
        ("Feb 2024", "2024-02-01"),
    ],
)
def test_dates_are_read_as_written(column, written, meant):
    assert values(column([written, "n/a"])) == [pd.Timestamp(meant), None]


def test_a_day_that_does_not_exist_is_a_gap_with_a_warning(column):
    table = column([*(f"{day}/02/2023" for day in range(1, 30))])
    assert values(table)[-2:] == [pd.Timestamp(2023, 2, 28), None]
    assert "29/02/2023" in table.notices_about(["x"])[0].text


def test_numbers_become_dates_only_when_asked(column):
    cells = ["45322", "20240131", "1706659200"]
    assert column(cells).kinds["x"] == "number"
    assert values(column(cells, "date")) == [pd.Timestamp(2024, 1, 31)] * 3


def test_a_unit_is_dropped_only_when_asked(column):
    cells = ["72 kg", "80.5kg", "3 st", "64 kg"]
    assert values(column(cells)) == cells
    assert values(column(cells, "number")) == [72, 80.5, None, 64]


@pytest.mark.parametrize(
    ("written", "size"),
    [
        (lambda n: f"{n} g", lambda n: n),
        (lambda n: f"{n // 10},{n % 10}kg", lambda n: n / 10),
        (lambda n: f"{n // 60:02d}:{n % 60:02d}:36", lambda n: n / 60 + 0.01),
        (lambda n: f"{n // 60}:{n % 60:02d}", lambda n: n / 60),
        (lambda n: f"{n // 60 % 12 or 12}:{n % 60:02d}:00 {'AP'[n // 720]}M", lambda n: n / 60),
    ],
)
def test_measures_that_differ_in_every_row_are_not_free_text(column, written, size):
    steps = range(1, 1440, 7)
    cells = [*map(written, steps), ""]
    assert values(column(cells)) == [*(pytest.approx(size(n)) for n in steps), None]
    assert values(column(cells, "number")) == values(column(cells))
    assert values(column(cells, "text"))[:-1] == cells[:-1]


@pytest.mark.parametrize("form", ["{}X", "0{} A", "{} High Street", "{}:99", "{} stars, would buy again"])
def test_identifiers_and_addresses_are_not_measures(column, form):
    cells = [form.format(n) for n in range(100, 300)]
    assert values(column(cells)) == cells


def test_two_parts_beside_three_are_not_taken_for_hours(column):
    assert values(column(["1:30:00", "59:30", "2:15:00", "1:00:00"], "number")) == [1.5, None, 2.25, 1]


def test_case_spaces_and_accents_do_not_split_a_label(column):
    cells = ["Zürich", " zürich ", "Zu\u0308rich", "Zürich", "New\xa0York", "New  York", "NA", "None", "NULL"]
    assert values(column(cells)) == [*["Zürich"] * 4, *["New York"] * 2, "NA", "None", None]
    assert values(column(["AA", "Aa", "aa"], exact_labels=["x"])) == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    ("cells", "levels", "ordered"),
    [
        (["Yes", "no", "Y", "None", "Yes", "NA"], ["no", "Yes"], True),
        (["TRUE", "false", "TRUE"], ["false", "TRUE"], True),
        (["ja", "nein"], ["nein", "ja"], True),
        (["2", "1", ""], [1, 2], True),
        (["drug", "placebo"], ["drug", "placebo"], False),
        (["high", "low"], ["low", "high"], False),
    ],
)
def test_a_binary_column_is_ordered_only_when_its_values_say_which_is_yes(column, cells, levels, ordered):
    table = column(cells)
    assert table.kinds["x"] == "binary"
    assert (table.frame["x"].cat.categories.tolist(), table.frame["x"].cat.ordered) == (levels, ordered)


def test_kinds_can_be_overruled(column):
    assert column(["3", "1", "2"], "category").frame["x"].cat.categories.tolist() == [1, 2, 3]
    assert column(["High", "Low", "Medium"], "ordinal").frame["x"].cat.codes.tolist() == [2, 0, 1]
    assert column(["10 days", "2 days", "1 day"], "ordinal").frame["x"].cat.codes.tolist() == [2, 1, 0]
    assert values(column(["yes", "no", ""], "number")) == [1, 0, None]
    assert values(column(["1", "0"], "number")) == [1.0, 0.0]
    assert values(column(["1.5", "2"], "text")) == ["1.5", "2"]


@pytest.mark.parametrize(
    ("kind", "cause"), [("binary", "exactly two"), ("number", "no numbers"), ("ignore", "ignored")]
)
def test_a_kind_that_does_not_fit_is_refused_only_where_the_column_is_used(column, kind, cause):
    table = column(["a", "b", "c"], kind)
    assert len(table.use(["row"])) == 3
    with pytest.raises(Refusal, match=f"“x”.*{cause}"):
        table.use(["x"])


def test_sentences_and_unique_codes_are_text(column):
    assert column([f"the parcel came {n % 60} days late again" for n in range(200)]).kinds["x"] == "text"
    assert column([f"C{n}" for n in range(300)]).kinds["x"] == "text"
    assert column([f"C{n % 100}" for n in range(300)]).kinds["x"] == "category"
