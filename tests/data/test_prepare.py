import io

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.study.file import parse_study, study_text
from core.study.steps import data
from tests.support import analyse, codes, run, said, values

ORDERS = pd.read_csv(
    io.StringIO(
        """id,town,spend,tip,member,first,last
1,Bern,10,,no,2024-01-01,2024-01-31
1,Bern,20,2,yes,2024-02-01,2024-03-01
2,Chur,-99,,no,2024-01-05,2024-01-04
3,Zug,40,4,yes,2024-01-01,
4,,0,1,no,2024-01-01,2024-01-02
"""
    )
)
SHOPS = "Town,staff,spend\nbern,5,1\nChur,7,2\nBasel,9,3\n"


def analysis_of(*steps, second=SHOPS, **study):
    analysis = analyse(ORDERS, prepare=steps, **study)
    (analysis.files.folder / "shops.csv").write_text(second)
    return analysis


def prepared(*steps, **study):
    return analysis_of(*steps, **study).get(data.table)


JOIN = {"step": "join", "file": "shops.csv", "key": "town", "file_key": "Town"}
CASES = [
    ({"step": "derive", "name": "x", "formula": "spend + tip"}, "x", [None, 22, None, 44, 1]),
    ({"step": "cut", "name": "x", "column": "tip", "at": 2}, "x", [None, "yes", None, "yes", "no"]),
    ({"step": "days_between", "name": "x", "start": "first", "end": "last"}, "x", [30, 29, -1, None, 1]),
    (
        {"step": "merge", "column": "town", "levels": ["chur", "Zug"], "into": "E"},
        "town",
        ["Bern"] * 2 + ["E", "E", None],
    ),
    ({"step": "rename", "column": "tip", "to": "x"}, "x", [None, 2, None, 4, 1]),
    ({"step": "blank_is_zero", "column": "tip"}, "tip", [0, 2, 0, 4, 1]),
    ({"step": "blank_is_zero", "column": "town"}, "town", ["Bern", "Bern", "Chur", "Zug", "none"]),
    ({"step": "mark_missing", "column": "spend", "values": [-99]}, "spend", [10, 20, None, 40, 0]),
    ({"step": "mark_missing", "column": "town", "values": ["zug"]}, "town", ["Bern", "Bern", "Chur", None, None]),
    ({"step": "one_row_each", "unit": "id"}, "spend", [15, -99, 40, 0]),
    ({"step": "one_row_each", "unit": "id"}, "member", ["yes", "no", "yes", "no"]),
    ({"step": "one_row_each", "unit": "id", "numbers": "last"}, "spend", [20, -99, 40, 0]),
    ({"step": "one_row_each", "unit": "id", "summaries": {"tip": "sum"}}, "tip", [2, None, 4, 1]),
    (JOIN, "staff", [5, 5, 7, None, None]),
    (JOIN, "spend (shops)", [1, 1, 2, None, None]),
]


@pytest.mark.parametrize(("step", "name", "expected"), CASES)
def test_each_step_has_its_known_result_and_survives_the_study_file(step, name, expected):
    analysis = analysis_of(step)
    assert values(analysis.get(data.table), name) == expected
    assert parse_study(study_text(analysis.study).encode()) == analysis.study


def test_a_filter_keeps_row_numbers_and_counts_what_it_drops():
    analysis = analysis_of({"step": "filter", "keep": "town != 'Chur'"})
    table = analysis.get(data.table)
    assert table.frame.index.tolist() == [0, 1, 3]
    assert table.kinds["town"] == "binary"
    assert data.left_out(analysis) == [
        "Left out by the filter “town != 'Chur'”: 2 of 5 rows, 1 of them because a gap leaves it open."
    ]


def test_levels_can_be_ranked():
    table = prepared({"step": "order", "column": "town", "levels": ["Zug", "Bern", "Chur"]})
    assert (table.kinds["town"], table.frame["town"].cat.codes.tolist()) == ("ordinal", [1, 1, 2, 0, -1])


@pytest.mark.parametrize("named", ["id", "who"])
def test_an_overruled_kind_follows_a_rename(named):
    steps = {"step": "rename", "column": "id", "to": "who"}, {"step": "filter", "keep": "who < 3"}
    assert prepared(*steps, columns={named: "category"}).kinds["who"] == "category"


def test_a_formula_without_a_value_warns_whoever_uses_its_column():
    table = prepared(
        {"step": "derive", "name": "x", "formula": "log(spend)"}, {"step": "cut", "name": "y", "column": "x", "at": 3}
    )
    assert "gap in 2 rows" in table.notices_about(["y"])[0].text
    assert table.notices_about(["spend"]) == ()


def test_a_join_reports_unmatched_keys_on_both_sides():
    table = prepared(JOIN)
    assert (
        "2 rows (40%) found no match in “shops.csv” (“town”: “Zug”, “blank”)" in table.notices_about(["staff"])[0].text
    )
    assert "1 key (“Basel”)" in said(table)
    assert prepared(JOIN, {"step": "blank_is_zero", "column": "staff"}).notices_about(["staff"]) == ()


def test_a_join_never_multiplies_rows():
    second = SHOPS + "Bern,6,1\nChur,7,2\n"
    with pytest.raises(Refusal, match="different rows for 1 value of “Town”"):
        prepared(JOIN, second=second)
    assert values(prepared({**JOIN, "repeated": "last"}, second=second), "staff")[:3] == [6, 6, 7]
    assert values(prepared({**JOIN, "repeated": "sum"}, second=second), "staff")[:3] == [11, 11, 14]
    assert "1 value of “Town” had several rows" in said(prepared(JOIN, second=SHOPS + "Chur,7,2\n"))


def test_a_join_matches_keys_that_have_lost_their_zeros_and_asks_about_its_own_file():
    step, second = {"step": "join", "file": "shops.csv", "key": "id"}, 'id,x\n003,"1,234"\n001,"2,000"\n004,5\n'
    assert prepared(step, second=second).doubts["x"].step == 0
    assert values(prepared({**step, "reading": {"decimal": "."}}, second=second), "x") == [2000, 2000, None, 1234, 5]


@pytest.mark.parametrize(
    ("key", "second", "expected"),
    [
        ("first", "first,x\n1 Feb 2024,7\n5 Jan 2024,8\n,9\n", [None, 7, 8, None, None]),
        ("tip", "tip,x\n2.0,7\n1,8\n,9\n9,0\n", [None, 7, None, None, 8]),
    ],
)
def test_dates_and_numbers_are_keys_and_gaps_match_nothing(key, second, expected):
    assert values(prepared({"step": "join", "file": "shops.csv", "key": key}, second=second), "x") == expected


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"step": "filter", "keep": "spend > 100"}, "No row has"),
        ({"step": "filter", "keep": "spend"}, "not a condition"),
        ({"step": "filter", "keep": "spent > 1"}, "Did you mean “spend”"),
        ({"step": "cut", "name": "x", "column": "town", "at": 1}, "not a number"),
        ({"step": "days_between", "name": "x", "start": "id", "end": "last"}, "not read as dates"),
        ({"step": "rename", "column": "tip", "to": "spend"}, "already a column"),
        ({"step": "order", "column": "town", "levels": ["Zug", "Bern"]}, "no place for “Chur”"),
        ({"step": "one_row_each", "unit": "id", "summaries": {"town": "sum"}}, "has no sum"),
        ({**JOIN, "key": "member"}, "No “member” of the data"),
    ],
)
def test_a_step_that_cannot_be_done_is_refused_by_number(step, cause):
    with pytest.raises(Refusal, match=f"step 2 cannot be done.*{cause}"):
        prepared({"step": "blank_is_zero", "column": "tip"}, step)


def test_references_name_every_file():
    assert data.references(analysis_of(JOIN, JOIN).study) == ["data.csv", "shops.csv"]


def test_new_rows_are_read_as_the_study_s_own(saved):
    analysis = analysis_of(
        {"step": "filter", "keep": "spend >= 0"},
        {"step": "derive", "name": "rich", "formula": "spend > 15"},
        {"step": "derive", "name": "share", "formula": "tip / spend"},
        JOIN,
    )
    own, new = analysis.get(data.table), data.read_like(analysis, saved("Town;spend;member\nBERN;-5;Y\nOslo;2,5;Y\n"))
    assert values(new, "spend") == [-5, 2.5]
    assert values(new, "town") == ["Bern", None]
    assert values(new, "member") == ["yes", "yes"]
    assert (values(new, "rich"), values(new, "staff")) == ([0, 0], [5, None])
    assert "share" not in new.kinds
    assert all(
        (new.kinds[name], new.frame[name].dtype) == (own.kinds[name], own.frame[name].dtype) for name in new.kinds
    )
    assert "“Oslo”" in new.notices_about(["town"])[0].text


def trial():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(18, 80, 120), "t": np.arange(120) % 2})
    return frame.assign(clicks=frame.t + random.normal(size=120), y=2 * frame.t + frame.age // 50 * frame.t)


def answer(*steps, frame=None, **question):
    question = {"treatment": "t", "outcome": "y", "confounders": [], "later": ["clicks"], **question}
    return run(trial() if frame is None else frame, prepare=steps, question=question, estimate={"method": "difference"})


def test_preparations_replay_in_a_run():
    result = answer(
        {"step": "derive", "name": "z", "formula": "y + age / 1e9"},
        {"step": "filter", "keep": "age >= 50"},
        outcome="z",
    )
    assert result["estimate"]["effect"] == pytest.approx(3)
    assert result["rows"] == result["data"]["rows"] == (trial().age >= 50).sum()
    assert "filtered_after_treatment" not in codes(result)


@pytest.mark.parametrize(
    ("steps", "question"),
    [
        ([{"step": "filter", "keep": "y < 9"}], {}),
        ([{"step": "filter", "keep": "clicks > -1"}], {}),
        ([{"step": "derive", "name": "z", "formula": "clicks + age"}, {"step": "filter", "keep": "z > 30"}], {}),
        ([{"step": "filter", "keep": "y < 9"}, {"step": "rename", "column": "y", "to": "z"}], {"outcome": "z"}),
        ([{"step": "filter", "keep": "y < 9"}, {"step": "derive", "name": "z", "formula": "2 * y"}], {"outcome": "z"}),
    ],
)
def test_filtering_on_the_outcome_or_after_the_treatment_warns(steps, question):
    assert "filtered_after_treatment" in codes(answer(*steps, **question))


def test_a_unit_that_got_the_treatment_as_a_whole_is_pointed_out_until_it_is_the_cluster():
    frame = trial().assign(school=np.arange(120) % 20)
    with pytest.raises(Refusal, match="Who or what got the treatment"):
        answer(frame=frame)
    assert "repeated_unit" in codes(answer(frame=frame.assign(y=np.arange(120) // 20)))
    assert "repeated_unit" not in codes(answer(frame=frame, cluster="school"))
    question = {"treatment": "t", "outcome": "y"}
    assert data.output(analyse(frame, question=question, reading={"independent_rows": True})).notices == ()
    assert "repeated_unit" not in codes(answer(frame=frame.assign(school=np.arange(120) // 6)))


def test_a_kind_for_an_unknown_column_is_refused():
    with pytest.raises(Refusal, match=r"“agee”.*Did you mean “age”"):
        run(trial(), columns={"agee": "category"})


def test_rows_drawn_from_a_written_model_can_be_prepared():
    study = {"mechanisms": {"u": "bernoulli(0.5)", "x": "u + uniform(0, 1)"}, "hidden": ["u"], "rows": 200}
    whole = analyse(**study).get(data.table).frame
    kept = analyse(**study, prepare=[{"step": "filter", "keep": "x > 1"}]).get(data.table).frame
    assert whole.shape == (200, 1)
    assert kept["x"].tolist() == whole["x"][whole["x"] > 1].tolist()
