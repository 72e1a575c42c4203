import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import whyfore
from core.base.source import Source
from core.data.frames import as_parquet, held
from core.data.read import read_table
from tests.interface.worlds import ASKED, customers, rollout
from tests.support import run

pytestmark = pytest.mark.filterwarnings("ignore::whyfore.Caution")
FRAME = customers()
QUESTION = {key: value for key, value in ASKED.items() if key != "method"}
GAPS = np.arange(len(FRAME)) % 40 == 0
DAYS = pd.Timestamp("2024-03-01 23:30") + pd.to_timedelta(np.arange(len(FRAME)) % 90, "D")
FORMS = {
    "plain": FRAME,
    "categorical": FRAME.astype({"tier": "category", "coupon": "category"}),
    "unused level": FRAME.astype({"tier": pd.CategoricalDtype(["top", "none", "low", "mid"])}),
    "nullable": FRAME.convert_dtypes().mask(np.outer(GAPS, [1, 1, 0, 1]).astype(bool)),
    "arrow": FRAME.convert_dtypes(dtype_backend="pyarrow").mask(np.outer(GAPS, [1, 1, 1, 0]).astype(bool)),
    "float32": FRAME.astype({"age": "float32", "spend": "float32", "coupon": "uint8"}),
    "booleans": FRAME.astype({"coupon": bool}),
    "booleans with gaps": FRAME.assign(coupon=FRAME.coupon.astype("boolean").mask(GAPS)),
    "objects": FRAME.astype(object).mask(np.outer(GAPS, [1, 1, 1, 1]).astype(bool) & [True, True, False, False], pd.NA),
    "words among numbers": FRAME.assign(age=(FRAME.age / 8 + 0.001).round(3).astype(object).mask(GAPS, "unknown")),
    "numbers as text": FRAME.assign(age=FRAME.age.astype(object).mask(GAPS, FRAME.age.astype(str))),
    "decimals": FRAME.assign(spend=[Decimal(str(it)) for it in FRAME.spend]),
    "sparse": FRAME.astype({"coupon": pd.SparseDtype(int, 0)}),
    "infinite": FRAME.assign(age=FRAME.age.mask(GAPS, np.inf)),
    "zoned dates": FRAME.assign(age=DAYS.tz_localize("America/New_York")),
    "dates in two zones": FRAME.assign(age=[it.tz_localize(("UTC", "Asia/Tokyo")[it.day % 2]) for it in DAYS]),
    "repeated index": FRAME.set_axis(np.arange(len(FRAME)) % 3),
    "odd unused columns": FRAME.assign(a=[[1, "x"]] * 400, b=1j, c=None, d=[{"k": 1}] * 400, e=2**70),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_what_its_file_gives_and_is_left_alone(form):
    frame = FORMS[form]
    before = frame.copy()
    found, filed = whyfore.analyse(frame, **ASKED), run(frame, question=QUESTION, estimate={"method": "regression"})
    assert found.rows == filed["rows"]
    assert found.estimate.effect == pytest.approx(filed["estimate"]["effect"], rel=1e-9)
    assert found.estimate.se == pytest.approx(filed["estimate"]["se"], rel=1e-9)
    pd.testing.assert_frame_equal(frame, before)


def test_the_pages_read_the_same_table_as_python(tmp_path):
    frame = pd.concat([form.reset_index(drop=True).add_prefix(f"{name} ") for name, form in FORMS.items()], axis=1)
    frame = frame.assign(
        code=pd.Categorical(np.arange(400) % 5),
        band=pd.cut(FRAME.age, [0, 30, 45, 99]),
        month=DAYS.to_period("M"),
        wait=pd.to_timedelta(FRAME.age, "h"),
        broken=pd.Series(["a\ud800", "b"] * 200, dtype=object),
        view=pd.Series(pd.arrays.ArrowExtensionArray(pa.array(FRAME.tier.tolist()).dictionary_encode())),
    )
    table = held("frame", frame)
    (tmp_path / "frame").write_bytes(as_parquet(table))
    ours, theirs = read_table(table), read_table(Source("frame.parquet", tmp_path / "frame"))
    pd.testing.assert_frame_equal(ours.frame, theirs.frame)
    kinds = {"code": "category", "band": "ordinal", "month": "date", "wait": "number", "view": "category"}
    assert kinds.items() <= ours.kinds.items() and ours.kinds == theirs.kinds
    assert list(ours.frame.band.cat.categories) == ["(0, 30]", "(30, 45]", "(45, 99]"]


def test_categorical_numbers_are_codes_unless_the_study_says_otherwise():
    frame = FRAME.assign(tier=FRAME.tier.map({"low": 1, "top": 2, "mid": 3}))
    coded = frame.astype({"tier": "category"})
    assert whyfore.analyse(coded, **ASKED).estimate.se == pytest.approx(whyfore.analyse(FRAME, **ASKED).estimate.se)
    overruled = whyfore.analyse(coded, **ASKED, columns={"tier": "number"})
    assert overruled.estimate == whyfore.analyse(frame, **ASKED).estimate
    assert overruled.estimate.se != pytest.approx(whyfore.analyse(coded, **ASKED).estimate.se)


@pytest.mark.parametrize("labels", [pd.RangeIndex(4), pd.MultiIndex.from_product([["a", "b"], ["", 2024]])])
def test_columns_go_by_their_own_labels(labels):
    found = whyfore.analyse(
        FRAME.set_axis(labels, axis=1),
        treatment=labels[2],
        outcome=labels[3],
        confounders=labels[:2],
        method="regression",
    )
    assert found.estimate.effect == pytest.approx(whyfore.analyse(FRAME, **ASKED).estimate.effect)


@pytest.mark.parametrize("second", ["x", "x "])
def test_different_columns_of_one_name_are_refused_only_if_used(second):
    twice = pd.concat([FRAME, FRAME.age.rename("x"), FRAME.spend.rename(second)], axis=1)
    assert whyfore.analyse(twice, **ASKED).rows == len(FRAME)
    with pytest.raises(whyfore.Refusal, match="both called “x”"):
        whyfore.analyse(twice, **ASKED | {"confounders": [second]})


def test_a_panel_may_be_indexed_by_unit_and_period():
    keys = {"outcome": "sales", "unit": "shop", "time": "month"}
    found = whyfore.analyse(rollout().set_index(["shop", "month"]), treatment="on", **keys)
    filed = run(rollout(), question={"treatment": "on", **keys})
    assert found.estimate.effect == pytest.approx(filed["estimate"]["effect"]) == pytest.approx(2, abs=0.3)
    assert len(found.tables["estimate.by_period"]) == len(filed["estimate"]["by_period"])
    marked = rollout().assign(on=lambda it: it.groupby("shop").on.transform("max"))
    by_start = whyfore.analyse(marked, treatment="on", start=pd.Period("2024-07"), **keys)
    assert by_start.estimate.effect == pytest.approx(2, abs=0.3)


def test_a_later_edit_of_the_frame_changes_no_result():
    values = FRAME[["age", "coupon", "spend"]].to_numpy().copy(order="F")
    frame = pd.DataFrame(values, columns=["age", "coupon", "spend"], copy=False)
    keys = ASKED | {"confounders": "age"}
    first, expected = whyfore.analyse(frame, **keys), whyfore.analyse(frame, **keys | {"method": "ipw"}).estimate
    values[:, 2] = 0
    assert first.changed(method="ipw").estimate == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME.to_numpy(), "not a numpy.ndarray"),
        (io.StringIO(), "pandas DataFrame"),
        (FRAME[:0], "is empty"),
        (pd.DataFrame(), "is empty"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(whyfore.Refusal, match=message):
        whyfore.analyse(data, **ASKED)
