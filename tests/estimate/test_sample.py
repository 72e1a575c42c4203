import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.study.steps.sample import sample
from tests.support import analyse


def frame(**columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=12), "t": [1, 0] * 6, "y": rng.normal(size=12), **columns})


def built(data, **question):
    return analyse(data, question={"treatment": "t", "outcome": "y", "confounders": ["x"], **question}).get(sample)


@pytest.mark.parametrize(
    ("levels", "contrast", "first_two"),
    [
        ([1, 0], {}, [1, 0]),
        ([1, 2], {}, [0, 1]),
        (["yes", "no"], {}, [1, 0]),
        ([False, True], {}, [0, 1]),
        ([False, True], {"treated": False}, [1, 0]),
        ([1, 2], {"treated": "1"}, [1, 0]),
        (["drug", "placebo"], {"control": "Placebo"}, [1, 0]),
        (["a", "b", "c"], {"treated": "c", "control": "b"}, [2, 0]),
    ],
)
def test_the_contrast_decides_the_coding(levels, contrast, first_two):
    assert built(frame(t=levels * (12 // len(levels))), **contrast).treatment[:2].tolist() == first_two


@pytest.mark.parametrize(
    ("columns", "question", "named"),
    [
        ({"t": ["drug", "placebo"] * 6}, {}, "does not say which"),
        ({"t": list("abc") * 4}, {"treated": "a"}, "does not say which"),
        ({"t": ["drug", "placebo"] * 6}, {"treated": "durg"}, "Did you mean “drug”"),
        ({}, {"treated": 1, "control": 1}, "same level"),
        ({"t": 1}, {}, "“t” has only one value"),
        ({"t": [1] + [0] * 11}, {}, "in 1 row"),
        ({"t": np.arange(12.0)}, {"treated": 3}, "two different numbers"),
        ({"y": 4.5}, {}, "“y” has only one value"),
        ({"y": list("abc") * 4}, {}, "no average"),
        ({"w": [-0.5, 2, 3] * 4}, {"weights": "w"}, "negative in 4 rows"),
        ({"w": list("abc") * 4}, {"weights": "w"}, "not numbers"),
        ({"g": [1, 0] * 6}, {"cluster": "g"}, "in 1 cluster"),
    ],
)
def test_what_cannot_be_answered_is_refused_with_its_cause(columns, question, named):
    with pytest.raises(Refusal, match=named):
        built(frame(**columns), **question)


def test_rows_left_out_are_counted_once_each_and_the_rest_keep_their_numbers():
    data = frame(w=[1, 2, 3, 0] + [1] * 8)
    data.loc[0, "t"] = data.loc[[0, 1], "y"] = data.loc[5, "x"] = np.nan
    rows = built(data, weights="w")
    assert rows.left_out == {"no “t”": 1, "a weight of 0": 1, "no “y”": 1}
    assert rows.rows.tolist() == [2, *range(4, 12)]
    assert rows.weights.mean() == pytest.approx(1)
    assert rows.complete().rows.tolist() == [2, 4, *range(6, 12)]
    assert rows.complete().left_out["no “x”"] == 1


def test_a_lone_third_level_does_not_stop_the_comparison():
    rows = built(frame(t=["odd", "a"] + ["a", "b"] * 5), treated="b", control="a")
    assert (rows.arms, len(rows)) == (("a", "b"), 11)


def test_constant_and_copied_covariates_are_set_aside_with_a_note():
    rows = built(frame(year=2020).eval("cm = 100 * x"), confounders=["x", "year", "cm"])
    assert rows.covariates.shape[1] == 1
    assert [notice.code for notice in rows.notices if not notice.serious].count("set_aside") == 2


@pytest.mark.parametrize(("y", "kind"), [(["no", "no", "yes"], "binary"), ([0, 2, 7], "count"), ([0, -2, 7], "number")])
def test_the_outcomes_kind(y, kind):
    assert built(frame(y=y * 4)).outcome_kind == kind


def test_a_subset_renumbers_clusters_and_leaves_the_original_alone():
    rows = built(frame(g=np.arange(12) // 2), cluster="g")
    part = rows.take(rows.clusters % 2 == 1)
    assert part.clusters.tolist() == [0, 0, 1, 1, 2, 2]
    assert part.covariates.index.tolist() == part.rows.tolist() == [2, 3, 6, 7, 10, 11]
    assert len(rows) == 12


def test_doses_beyond_the_data_are_flagged():
    codes = [
        [notice.code for notice in built(frame(t=np.arange(12.0)), treated=to, control=0).notices] for to in (11, 12)
    ]
    assert codes == [[], ["extrapolation"]]
