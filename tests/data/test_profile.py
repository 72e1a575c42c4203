import numpy as np
import pandas as pd
import pytest

from core.base.work import Work
from core.data.profile import PREVIEW_ROWS, profile_of
from core.data.redundant import redundant_columns
from core.present.data import columns as column_words
from core.present.data import groups as group_words
from core.present.data.columns import concern
from core.present.data.summary import summary
from core.study.steps import data
from tests.support import analyse


def people(rows=600):
    random = np.random.default_rng(1)
    treated = random.random(rows) < 0.4
    return pd.DataFrame(
        {
            "t": np.where(treated, "yes", "no"),
            "y": np.where(treated & (random.random(rows) < 0.3), np.nan, random.normal(size=rows)),
            "age": random.integers(20, 60, rows) + 10 * treated,
            "town": random.choice(["Bern", "Chur", "Zug"], rows),
            "income": np.where(np.arange(rows) < 7, -99, random.uniform(10, 90, rows)),
            "customer_id": np.arange(rows) // 2 * 7,
            "postcode": [f"P{n}" for n in random.integers(0, 200, rows)],
            "discount": treated * random.uniform(1, 5, rows),
            "wave": 1,
        }
    )


def test_copies_are_found_whatever_their_scale_or_labels():
    x = np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"x": x, "flag": 1.0 * (x > 0), "band": pd.Categorical(np.digitize(x, [-1, 1]))})
    frame = frame.assign(
        fahrenheit=(32 - 1.8 * x).round(4),
        word=np.where(x > 0, "b", "a"),
        relabelled=frame["band"].cat.rename_categories(["z", "y", "x"]),
        one=1.0,
        nothing=np.nan,
        squared=x**2,
        noisy=x + 0.01 * np.cos(np.arange(300)),
        gappy=np.where(x > 1, np.nan, x),
        tick=np.where(x > 1, 1.0, np.nan),
        outlier=np.append(1e9, x[1:]),
        same_outlier=np.append(1e9, x[:0:-1]),
    )
    assert redundant_columns(frame) == {
        "fahrenheit": "a copy of “x”",
        "word": "a copy of “flag”",
        "relabelled": "a copy of “band”",
        "one": "constant",
        "nothing": "empty",
    }


def test_the_profile_agrees_with_pandas_and_stays_small():
    frame = people()
    profile = analyse(frame).get(data.profile)
    assert len(profile.preview) == PREVIEW_ROWS < profile.rows == len(frame)
    for name in ("y", "age"):
        column = profile.columns[name]
        assert column.spread == pytest.approx(frame[name].quantile([0, 0.5, 1]).tolist())
        assert (column.gaps, column.distinct) == (frame[name].isna().sum(), frame[name].nunique())
        assert sum(column.bars) == frame[name].count()
    assert list(profile.columns["y"].bars) == np.histogram(frame["y"].dropna(), 24)[0].tolist()
    assert dict(profile.columns["town"].levels) == frame["town"].value_counts().to_dict()


def test_what_will_hurt_later_is_named_and_nothing_else():
    frame = people().assign(months=lambda frame: 12 * frame.age, paid=45_000 + np.arange(600) % 90)
    profile = analyse(pd.concat([frame, frame.tail(3)])).get(data.profile)
    concerns = {
        name: text for name, column in profile.columns.items() if (text := column_words.concern(column, profile))
    }
    expected = {
        "customer_id": "identifier",
        "postcode": "levels",
        "wave": "Constant",
        "paid": "dates",
        "months": "copy of “age”",
    }
    assert concerns.keys() == expected.keys()
    assert all(words in concerns[name] for name, words in expected.items())
    assert profile.duplicates == 3


def test_the_groups_side_by_side():
    frame = people()
    analysis = analyse(frame, question={"treatment": "t", "outcome": "y"})
    groups, kept = analysis.get(data.groups), frame.dropna()
    found = {difference.name: difference for difference in groups.differences}
    assert groups.sizes == tuple(kept.groupby("t").size())
    assert [found["age"].control, found["age"].treated] == pytest.approx(kept.groupby("t")["age"].mean().tolist())
    assert [name for name, difference in found.items() if difference.gives_away] == ["discount"]
    assert "“y” is missing in" in groups.notices[0].text
    ranked = group_words.ranked(groups, analysis.study.asked, analysis.get(data.profile))
    assert [difference.name for difference in ranked[:2]] == ["discount", "age"]
    assert [(unit.name, unit.count, unit.shares_treatment) for unit in analysis.get(data.units)] == [
        ("customer_id", 300, False)
    ]


def test_a_dose_is_split_at_its_median():
    frame = people().dropna()
    groups = analyse(frame, question={"treatment": "age", "outcome": "y"}).get(data.groups)
    assert (groups.split, groups.sizes[1]) == (frame.age.median(), (frame.age > frame.age.median()).sum())


def test_the_account_of_a_new_file():
    old = people()
    new = old.drop(columns="wave").assign(
        age=old.age * 12, town=old.town.replace("Zug", "Oslo"), extra=1, income=old.income.mask(old.index < 300)
    )
    before, after = (analyse(frame).get(data.profile) for frame in (old, new))
    account = " ".join(column_words.changes(before, after))
    for words in (
        "No longer there: “wave”",
        "New: “extra”",
        "new level “Oslo”",
        "no longer has “Zug”",
        "“age” ran from",
        "“income” has gaps in 50%",
    ):
        assert words in account
    assert list(column_words.changes(before, before))[1:] == [
        "The columns are the same, with the same kinds and levels."
    ]


def test_the_summary_lists_what_was_left_out():
    analysis = analyse(people(), prepare=[{"step": "filter", "keep": "customer_id < 70"}])
    assert summary(analysis) == [
        "“data.csv” gives 20 rows and 9 columns after 1 step of preparation.",
        "Left out by the filter “customer_id < 70”: 580 of 600 rows.",
    ]


def test_a_title_row_is_named_rather_than_reported_as_lost_data(read):
    profile = profile_of(read("Survey of 2010\n\nx,y\n1,2\n3,5\n3,5\n4,9\n"), Work())
    assert column_words.overview(profile).startswith("Left out above the table: 1 row, “Survey of 2010”.")


_PLACE = np.arange(600) % 30


@pytest.mark.parametrize(
    ("name", "values", "treated", "asked"),
    [
        ("plek", 100 + _PLACE, _PLACE % 3 == 0, True),
        ("plek", np.sort(_PLACE), np.sort(_PLACE) >= 15, True),
        ("Store No.", _PLACE, np.arange(600) % 7 < 3, True),
        ("village_number", _PLACE, _PLACE >= 15, True),
        ("age", 50 + _PLACE, _PLACE >= 15, False),
        ("years of school", _PLACE, np.arange(600) % 7 < 3, False),
        ("income", np.minimum(np.arange(600), 560), np.isin(np.arange(600), [3, 90, 400]), False),
    ],
)
def test_numbers_that_are_codes_raise_the_question_of_clusters_and_amounts_do_not(name, values, treated, asked):
    frame = pd.DataFrame({name: values, "t": 1 * treated, "y": np.sin(np.arange(600))})
    found = analyse(frame, question={"treatment": "t", "outcome": "y"}).get(data.units)
    assert [unit.name for unit in found] == [name] * asked


def test_numbers_named_like_codes_are_pointed_out():
    profile = analyse(pd.DataFrame({"Store No.": _PLACE, "years of school": _PLACE % 13})).get(data.profile)
    assert ["as a category" in concern(column, profile) for column in profile.columns.values()] == [True, False]


def test_na_among_words_is_pointed_out_unless_it_stands_beside_other_codes():
    frame = pd.DataFrame({"class": ["small", "regular", "NA"] * 4, "region": ["EU", "EU", "NA", "APAC"] * 3})
    profile = analyse(frame).get(data.profile)
    assert ["“NA”" in concern(column, profile) for column in profile.columns.values()] == [True, False]
