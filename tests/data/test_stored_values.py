"""What a file says is what the table holds: decimals, local times, other programs' dates, names and labels."""

import io
import json
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from core.base.refusal import Refusal
from core.data import export
from core.data.labels import find_level
from tests.data.test_formats import statistical, workbook
from tests.data.test_values import values

DECIMALS = [3.3, 0.1, 1234.56, 16_777_215, -2.7e-9]


def stata(frame, **options):
    file = io.BytesIO()
    frame.to_stata(file, write_index=False, **options)
    return file.getvalue()


def test_single_precision_gives_the_decimals_that_were_saved(read):
    frame = pd.DataFrame({"x": np.array([*DECIMALS, np.nan], np.float32), "id": range(6)})
    assert values(read(frame.to_parquet(), "a.parquet")) == [*DECIMALS, None]
    assert values(read(stata(frame), "a.dta")) == [*DECIMALS, None]
    refused = stata(frame, value_labels={"x": {16_777_215: "Refused"}})
    assert values(read(refused, "a.dta")) == [*DECIMALS[:3], None, DECIMALS[4], None]
    half = pd.DataFrame({"x": np.array([3.3, 0.1, 7], np.float16)})
    assert values(read(half.to_parquet(), "a.parquet")) == [3.3, 0.1, 7]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Los_Angeles", "+05:30"])
def test_a_time_with_a_zone_stays_as_its_clock_shows_it(read, zone):
    local = pd.date_range("2020-01-01", periods=2000)
    zoned = pd.DataFrame({"x": local.tz_localize(zone), "n": 1})
    lines = "\n".join(json.dumps({"x": time.isoformat(), "in": {"x": time.isoformat()}}) for time in zoned.x)
    for name, content in {"a.parquet": zoned.to_parquet(), "a.csv": zoned.to_csv(), "a.jsonl": lines}.items():
        assert values(read(content, name)) == local.tolist()
    assert read(lines, "a.jsonl").frame["in.x"].tolist() == local.tolist()


@pytest.mark.parametrize("zone", ["+02", " +0200", " CEST", " PDT", "+02:00[Europe/Berlin]", " GMT+0200 (CEST)", "Z"])
def test_a_zone_may_be_written_in_many_ways(column, zone):
    assert values(column([f"2024-07-01 00:30:00{zone}"])) == [pd.Timestamp("2024-07-01 00:30")]


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th"])
def test_stata_s_dates_are_read_as_pandas_reads_them(read, unit):
    frame = pd.DataFrame({"x": pd.to_datetime(["1948-03-09 10:00", "2024-07-01 00:00", "2024-12-31 23:59", None])})
    content = stata(frame.assign(n=1), convert_dates={"x": unit})
    expected = pd.read_stata(io.BytesIO(content))["x"].tolist()
    assert values(read(content, "a.dta")) == [*expected[:3], None]


DAYS = (date(2024, 7, 1) - date(1960, 1, 1)).days
SPSS_SECONDS = (date(2024, 7, 1) - date(1582, 10, 14)).days * 86_400
WRITE = {"a.dta": pyreadstat.write_dta, "a.xpt": pyreadstat.write_xport, "a.sav": pyreadstat.write_sav}


def formatted(folder, name, display, counts):
    frame = pd.DataFrame({"x": np.array(counts, float), "n": 1.0})
    return statistical(WRITE[name], folder, frame, variable_format={"x": display} if display else None)


@pytest.mark.parametrize(
    ("name", "display", "count"),
    [
        *(("a.dta", display, DAYS) for display in ("%tdnn/dd/CCYY", "%-td", "%dD_m_Y")),
        ("a.dta", "%tmMon_CCYY", 774),
        ("a.dta", "%tcCCYY-NN-DD_HH:MM", DAYS * 86_400_000),
        *(("a.xpt", display, DAYS) for display in ("MONYY7.", "YYQ6.", "WORDDATE18.", "YYMMN6.", "E8601DA10.")),
        *(("a.xpt", display, DAYS * 86_400) for display in ("DTDATE9.", "DATETIME22.3", "E8601DZ20.")),
        *(("a.sav", display, SPSS_SECONDS) for display in ("MOYR8", "QYR8", "WKYR10", "EDATE10")),
    ],
)
def test_a_display_format_says_what_a_number_counts(read, tmp_path, name, display, count):
    content = formatted(tmp_path, name, display, [count, np.nan, 1e18])
    table = read(content, name)
    assert values(table) == [pd.Timestamp(2024, 7, 1), None, None]
    assert "could not be read as a date" in table.notices_about(["x"])[0].text
    assert values(read(content, name, {"x": "number"}))[0] == count


@pytest.mark.parametrize(("name", "display"), [("a.dta", "%ty"), ("a.xpt", "DOLLAR8."), ("a.sav", "MONTH3")])
def test_other_formats_leave_numbers_alone(read, tmp_path, name, display):
    assert values(read(formatted(tmp_path, name, display, [3, 4, 5]), name)) == [3, 4, 5]


def test_a_clock_is_a_label_and_a_longer_time_is_days(read, tmp_path):
    assert values(read(formatted(tmp_path, "a.sav", "TIME8", [47_100, 0]), "a.sav")) == ["13:05:00", "00:00:00"]
    assert values(read(formatted(tmp_path, "a.sav", "DTIME11", [0, 43_200, 129_600]), "a.sav")) == [0, 0.5, 1.5]


@pytest.mark.parametrize("count", [DAYS, 45_474, 20_240_701])
def test_numbers_without_a_format_that_are_set_to_date(read, tmp_path, count):
    content = formatted(tmp_path, "a.dta", None, [count])
    assert values(read(content, "a.dta")) == [count]
    assert values(read(content, "a.dta", {"x": "date"})) == [pd.Timestamp(2024, 7, 1)]


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q", "Q-MAR", "Y"])
def test_a_period_in_parquet_is_its_first_day(read, frequency):
    periods = pd.PeriodIndex(["2024-07-01", None, "1969-01-01"], freq=frequency)
    content = pd.DataFrame({"x": periods, "n": 1}).to_parquet()
    assert values(read(content, "a.parquet")) == [periods[0].start_time, None, periods[2].start_time]


def test_a_period_is_read_before_pandas_has_taught_arrow_its_type(read):
    content = pd.DataFrame({"x": pd.period_range("2024-07", periods=1, freq="M")}).to_parquet()
    known = pq.read_schema(io.BytesIO(content)).field("x").type
    pa.unregister_extension_type("pandas.period")
    try:
        assert values(read(content, "a.parquet")) == [pd.Timestamp(2024, 7, 1)]
    finally:
        pa.register_extension_type(known)


@pytest.mark.parametrize(("form", "step"), [("%G-W%V", "7D"), ("%GW%V", "7D"), ("%G-W%V-%u", "3D")])
def test_iso_weeks(column, form, step):
    days = pd.date_range("2019-12-23", "2027-02-01", freq=step)
    assert values(column(days.strftime(form))) == days.tolist()


def test_weeks_of_another_numbering_stay_labels(column):
    cells = pd.date_range("2022-01-01", periods=60, freq="7D").strftime("%Y-W%W").tolist()
    assert values(column(cells)) == cells


def years_of(column, years, **reading):
    return column([f"25/03/{year % 100:02}" for year in years], **reading)


@pytest.mark.parametrize(("first", "last"), [(1935, 2005), (1928, 2022), (1938, 1961), (1995, 2031), (2024, 2034)])
def test_two_digit_years_lie_together(column, first, last):
    years = list(range(first, last + 1))
    assert [day.year for day in values(years_of(column, years))] == years


@pytest.mark.parametrize("years", [range(35, 46), range(20, 58), range(31, 58)])
def test_years_that_fit_either_century_wait_for_an_answer(column, years):
    with pytest.raises(Refusal, match=f"25 March 19{years[0]} or 25 March 20{years[0]}.*century"):
        values(years_of(column, years))
    for answer, hundreds in {"past": 1900, "future": 2000}.items():
        assert [day.year - hundreds for day in values(years_of(column, years, century=answer))] == list(years)


BODY = "".join(f"s{n},{n}.5,{n + 2},{n}.25,{n + 7},x\n" for n in range(6))
GROUPED = ["shop", "Before spend", "Before visits", "After spend", "After visits", "note"]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (",Before,,After,,\nshop,spend,visits,spend,visits,note\n", GROUPED),
        ("shop,Before,,After,,note\n,spend,visits,spend,visits,\n", GROUPED),
        ("Sales\n\nshop,Before,Before,After,After,note\n,spend,visits,spend,visits,\n", GROUPED),
        (",Before,Before,After,After,\nshop,spend,visits,spend,visits,note\n", GROUPED),
        ("shop,A,,B,,note\n,2023,2024,2023,2024,\n", ["shop", "A 2023", "A 2024", "B 2023", "B 2024", "note"]),
        (",2023,,,2024,\nshop,Q1,Q2,Q3,Q1,note\n", ["shop", "2023 Q1", "2023 Q2", "2023 Q3", "2024 Q1", "note"]),
        (",A,,B,,\nshop,2023,2024,2023,2024,note\n", ["shop", "A 2023", "A 2024", "B 2023", "B 2024", "note"]),
        ("Sales,,,,,\nshop,a,b,a,c,note\n", ["shop", "a", "b", "a (2)", "c", "note"]),
    ],
)
def test_upper_names_tell_columns_apart(read, top, names):
    table = read(top + BODY)
    assert (list(table.frame), table.frame.index.tolist()) == (names, list(range(6)))


def test_a_header_of_two_rows_as_pandas_writes_it(read):
    columns = pd.MultiIndex.from_product([["Before", "After"], ["spend", "visits"]])
    frame, book = (
        pd.DataFrame(np.arange(24).reshape(6, 4) * 1.5, pd.Index(list("abcdef"), name="shop"), columns),
        io.BytesIO(),
    )
    frame.to_excel(book)
    for table in (read(frame.to_csv()), read(book.getvalue(), "a.xlsx")):
        assert (list(table.frame), table.frame["After spend"].tolist()) == (
            GROUPED[:5],
            frame["After", "spend"].tolist(),
        )


def test_a_date_before_excel_s_calendar_is_exported_as_text():
    book = export.to_excel({"Data": pd.DataFrame({"born": pd.to_datetime(["1850-01-01", "2024-01-01"])})})
    cells = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(book)).active["A"]]
    assert cells[1:] == ["1850-01-01 00:00:00", pd.Timestamp(2024, 1, 1)]


def test_merged_cells_say_how_far_a_group_runs(read):
    top = [["shop", 2023, None, 2024], [None, "Q1", "note", "Q1", "Q2", "town"], "A1:A2", "D1:E1"]
    rows = [[f"s{n}", n, "x", n, n, "Bern"] for n in range(5)]
    table = read(workbook(Data=[*top[:2], *rows, *top[2:]]), "a.xlsx")
    assert list(table.frame) == ["shop", "2023 Q1", "note", "2024 Q1", "2024 Q2", "town"]


def test_a_closing_stop_and_wide_letters_do_not_split_a_label(column):
    cells = ["North", "North", "North.", "Ｎｏｒｔｈ", "A+", "A-", "A", "1.5", "15"]
    assert values(column(cells)) == [*["North"] * 4, *cells[4:]]
    assert values(column(cells, exact_labels=["x"])) == cells


@pytest.mark.parametrize(("no", "yes"), [("0_no", "1_yes"), ("2. No", "1. Yes"), ("(2) No", "(1) Yes")])
def test_a_code_before_yes_or_no_leaves_it_an_answer(column, no, yes):
    levels = column([yes, no, no]).frame["x"].cat
    assert levels.ordered and levels.categories.tolist() == [no, yes]


def test_an_amount_with_its_unit_is_no_coded_answer(column):
    assert values(column(["1 y", "2 y", "5 y", "1 n"])) == ["1 y", "2 y", "5 y", "1 n"]


def test_yes_is_one_label_beside_other_answers(column):
    table = column(["Yes", "Yes", "y", "No", "No", "n", "Don't know", "Don't know", "Don’t know"])
    assert values(table) == [*["Yes"] * 3, *["No"] * 3, *["Don't know"] * 3]
    assert find_level(table.frame["x"].cat.categories.tolist(), "y") == "Yes"


@pytest.mark.parametrize("cells", [["N", "NO", "O", "S"], ["T", "Y", "N", "F", "X"], ["0", "1", "2+", "yes", "no"]])
def test_codes_that_look_like_answers_stay_apart(column, cells):
    assert values(column(cells)) == cells


def test_a_text_too_long_for_excel_is_cut_and_costs_no_other_cell():
    frame = pd.DataFrame({"note": ["a", "x" * 40_000, "😀" * 20_000, "b"]})
    cells = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(export.to_excel({"Data": frame}))).active["A"]]
    assert (cells[1], cells[4]) == ("a", "b")
    assert all("cut to fit" in cell and 32_700 < len(cell.encode("utf-16-le")) / 2 <= 32_767 for cell in cells[2:4])
