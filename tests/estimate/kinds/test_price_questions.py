"""A column that a price study does not name can raise a question, but never moves a figure."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import slopes
from benchmarks.designs import echoing
from core.base.unsettled import Unsettled
from core.question.measures.elasticity import Elasticity
from core.study.steps import question_edits
from core.study.steps.data import profile
from tests.support import analyse, run

PRICE = {"treatment": "t", "outcome": "y", "elasticity": True}


def weekly(seed, memory=0.7, weeks=156):
    price, demand = 0.15 * echoing(np.random.default_rng(seed), 2, weeks, memory=memory)
    dates = pd.date_range("2022-01-03", periods=weeks, freq="7D")
    saved = np.where(np.arange(weeks) < 100, "2025-03-01", "2025-04-01")
    return pd.DataFrame({"saved": saved, "week": dates, "t": np.exp(price), "y": 500 * np.exp(demand - 1.5 * price)})


def replied(frame, question):
    """The question that is raised, and the estimate after each reply."""
    with pytest.raises(Unsettled) as raised:
        run(frame, question=question)
    study = analyse(question=question).study
    studies = [
        study.replied(reply).model_dump(include={"question", "columns", "reading"}) for reply in raised.value.replies
    ]
    return raised.value, [run(frame, **it)["estimate"] for it in studies]


def test_an_unnamed_date_is_asked_about_and_only_the_reply_sets_the_clusters():
    frame, question = weekly(0).sample(frac=1, random_state=0), {**PRICE, "confounders": []}
    asked, (dated, unrelated) = replied(frame, question)
    assert "“week”" in asked.seen and "“saved”" not in asked.seen
    by_quarter = run(frame.assign(run=frame.index // 13), question={**question, "cluster": "run"})["estimate"]
    assert dated["effect"] == approx(unrelated["effect"]) and dated["se"] == approx(by_quarter["se"])
    assert unrelated == run(frame[["t", "y"]], question=question)["estimate"]
    assert dated["high"] - dated["low"] > 1.3 * (unrelated["high"] - unrelated["low"])


def test_weeks_that_do_not_echo_raise_no_question():
    frame = weekly(0, memory=0)
    assert run(frame, question=PRICE)["estimate"] == run(frame[["t", "y"]], question=PRICE)["estimate"]


def test_the_period_of_one_product_is_adjusted_for_as_a_season():
    frame = slopes.price_by_season(np.random.default_rng(0)).frame
    found = run(frame, question={**PRICE, "time": "date"})["estimate"]
    assert found["low"] < -1.5 < found["high"] < -1.2 and found["naive"] > -0.8


@pytest.mark.parametrize(("unit", "other"), [("store", "product"), ("product", "store")])
def test_a_column_that_tells_a_units_rows_apart_is_asked_about(unit, other):
    frame = slopes.price_by_product_and_store(np.random.default_rng(0)).frame
    asked, (apart, mixed) = replied(frame, {**PRICE, "unit": unit, "time": "week"})
    assert f"“{other}” tells them apart" in asked.seen
    assert apart["low"] < -1.5 < apart["high"] < 0 < mixed["effect"]


def test_stores_that_make_no_difference_raise_no_question():
    frame = slopes.price_by_product_and_store(np.random.default_rng(0)).frame
    rng, question = np.random.default_rng(1), {**PRICE, "unit": "product", "time": "week"}
    frame = frame.assign(t=(price := rng.uniform(4, 6, len(frame))), y=rng.poisson(500 * price**-1.5))
    assert run(frame, question=question)["estimate"] == run(frame.drop(columns="store"), question=question)["estimate"]


def test_the_form_offers_the_product_before_the_store():
    frame = slopes.price_by_product_and_store(np.random.default_rng(0)).frame
    analysis = analyse(frame, question={"treatment": "t", "outcome": "y"})
    columns = analysis.get(profile).columns
    assert question_edits.with_measure(analysis.study, Elasticity, columns).asked.measure.within == ("product", "week")
