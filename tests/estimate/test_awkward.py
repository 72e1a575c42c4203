import numpy as np
import pandas as pd
import pytest

from benchmarks.awkward import MISS, judge
from benchmarks.awkward_tables import random_table, table_with
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.study.steps.estimate import estimate
from core.study.steps.sample import fits
from tests.support import analyse, codes, run, t_on_y


def table(traits, rows=1200, seed=0):
    return table_with(np.random.default_rng(seed), traits.split(), rows)


def answer(frame, *confounders, method="auto", **question):
    return t_on_y(frame, method, confounders=confounders, **question).get(estimate)


def confounded(push, rng, **columns):
    t = 1 * (rng.logistic(size=len(push)) < push)
    return pd.DataFrame(columns).assign(t=t, y=t + 2 * push + rng.normal(size=len(t)))


@pytest.mark.parametrize(
    "traits",
    [
        "average postcodes",
        "average day_by_day",
        "on_the_treated week_by_week",
        "average pay_days",
        "yes_or_no cells",
        "average line blanks_by_chance",
        "average product blanks_by_outcome",
        "dose valley blanks_by_own_value",
        "average many_weak blanks_everywhere",
        "average postcodes blanks_by_treatment",
        "average cells blanks_by_chance",
        "average valley one_huge_value",
        "revenue postcodes copied_rows",
    ],
)
def test_the_default_is_right_on_an_awkward_table(traits):
    assert abs(judge(table(traits)).score) < 3


@pytest.mark.parametrize("draw", range(8))
def test_a_random_table_is_answered_without_a_silent_miss(draw):
    assert abs(judge(random_table(np.random.default_rng([5, draw]))).score) < MISS


def test_a_number_that_is_a_quantity_is_not_taken_for_a_code():
    drawn = table("average valley long_tail")
    assert analyse(drawn.frame, question=drawn.question).get(fits).levels is None


def test_numbered_stores_give_the_answer_of_named_ones():
    rng = np.random.default_rng(0)
    store = rng.integers(150, size=1500)
    frame = confounded(0.7 * rng.normal(size=150)[store], rng, store=store)
    numbered, named = answer(frame, "store"), answer(frame.assign(store="s" + frame.store.astype(str)), "store")
    assert numbered.effect == pytest.approx(named.effect, abs=named.se)
    assert answer(frame, "store", method="regression").low > 1.3


def test_a_treatment_given_to_whole_numbered_stores_has_the_error_of_stores():
    rng = np.random.default_rng(0)
    store = rng.integers(60, size=2400)
    t = rng.integers(2, size=60)[store]
    frame = pd.DataFrame({"size": rng.normal(size=60)[store], "t": t, "y": t + rng.normal(size=60)[store]})
    frame["y"] += rng.normal(size=2400)
    study = {"question": {"treatment": "t", "outcome": "y", "confounders": ["size"]}}
    found = analyse(frame, **study).get(estimate)
    assert "grouped" in codes(found)
    assert found.se == pytest.approx(2 / np.sqrt(60), rel=0.35)


def test_imputation_keeps_more_precision_than_complete_rows():
    drawn = table("average many_weak blanks_everywhere", 1500)
    ours, complete = (answer(drawn.frame, *drawn.question["confounders"], method=m) for m in ("auto", "regression"))
    assert "blanks" in codes(ours)
    assert ours.se < 0.75 * complete.se


def test_a_blank_that_hides_nothing_keeps_its_rows_and_their_own_effect():
    rng = np.random.default_rng(0)
    none = rng.random(3000) < 0.5
    debt = rng.normal(size=3000) * ~none
    frame = confounded(debt, rng, debt=np.where(none, np.nan, debt))
    found = answer(frame.assign(y=frame.y + 2 * frame.t * none), "debt")
    assert found.effect == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("decided", [True, False])
def test_rows_with_a_blank_keep_an_effect_that_is_clearly_their_own(decided):
    rng = np.random.default_rng(0)
    blank, debt = rng.random(3000) < 1 / 3, 0.6 * rng.normal(size=3000)
    frame = confounded(debt * (decided | ~blank), rng, debt=np.where(blank, np.nan, debt))
    frame["y"] += 3 * frame.t * blank + 2 * debt * blank * (not decided)
    unsaid, said = answer(frame, "debt"), answer(frame, "debt", blanks={"debt": "unknown" if decided else "none"})
    assert unsaid.low < 2 < unsaid.high < unsaid.low + 1
    assert said.effect == pytest.approx(2, abs=0.15)
    assert said.se < 0.7 * unsaid.se


def test_the_imputed_levels_of_a_large_category_are_the_ones_compared():
    rng = np.random.default_rng(1)
    store = rng.integers(24, size=1500)
    push = 0.45 * rng.normal(size=24)[store]
    # Too few rows have the store to compare those alone.
    frame = confounded(push, rng, store=np.where(rng.random(1500) < 0.75, None, np.char.add("s", store.astype(str))))
    found = analyse(frame, question={"treatment": "t", "outcome": "y", "confounders": ["store"]}).get(fits)
    assert len(np.unique(found.levels.codes["store"])) == 24


def test_a_confounder_that_one_arm_lacks_is_refused():
    frame = table("average line", 300).frame
    with pytest.raises(Refusal, match="“score” is blank wherever “t” is “0”"):
        answer(frame.assign(score=frame.score.where(frame.t == 1)), "score")


@pytest.mark.parametrize("parts", [4, 5])
def test_two_confounders_that_are_never_known_together_are_asked_about(parts):
    rng = np.random.default_rng(0)
    values, known = rng.normal(size=(2, 1500)), rng.integers(parts, size=1500) // 2 == np.arange(2)[:, None]
    one, other = np.where(known, values, np.nan)
    with pytest.raises(Unsettled, match="No row has both “one” and “other”"):
        answer(confounded(values.sum(axis=0), rng, one=one, other=other), "one", "other")
    frame = confounded((values * known).sum(axis=0), rng, one=one, other=other)
    assert answer(frame, "one", "other", blanks={"one": "none", "other": "none"}).effect == pytest.approx(1, abs=0.2)


def test_blanks_of_a_whole_group_are_asked_about():
    rng = np.random.default_rng(0)
    region, score = rng.choice(["north", "south", "west"], 2000), rng.normal(size=2000)
    frame = confounded(score, rng, region=region, score=np.where(region == "west", np.nan, score))
    with pytest.raises(Unsettled, match=r"“score” is blank.*where “region” is “west”"):
        answer(frame, "score", "region")
    assert answer(frame, "score", "region", blanks={"score": "unknown"}).effect == pytest.approx(1, abs=0.2)
    assert answer(frame, "score", "region", blanks={"score": "none"}).low > 1.3


@pytest.mark.parametrize("confounders", [("score",), ()])
def test_copied_rows_do_not_narrow_the_interval(confounders):
    frame = table("average line", 400).frame
    once, copied = answer(frame, *confounders), answer(frame.loc[frame.index.repeat(4)], *confounders)
    assert "copies" in codes(copied) and "copies" not in codes(once)
    assert copied.se == pytest.approx(once.se, rel=0.15)


@pytest.mark.parametrize("outcome", ["rounded", "prices", "yes"])
def test_rows_that_agree_by_chance_are_not_copies(outcome):
    rng = np.random.default_rng(0)
    t, age = rng.integers(2, size=3000), rng.integers(20, 60, 3000)
    values = {
        "rounded": (100 * t + rng.normal(0, 12, 3000)).round(),
        "prices": rng.choice(rng.uniform(5, 90, 80).round(2), 3000),
        "yes": 1 * (rng.random(3000) < 0.02),
    }
    frame = pd.DataFrame({"t": t, "age": age, "income": rng.integers(100, size=3000), "y": values[outcome]})
    for confounders in ((), ("age",), ("age", "income")):
        assert "copies" not in codes(answer(frame, *confounders, method="regression"))


def test_rows_that_agree_at_zero_and_at_a_top_code_are_not_copies():
    rng = np.random.default_rng(0)
    earnings = (rng.normal(10_000, 12_000, (3000, 1)) + rng.normal(0, 1500, (3000, 3))).clip(0, 20_000).round(2)
    frame = pd.DataFrame(earnings, columns=["before", "earlier", "y"]).assign(t=1 * (rng.random(3000) < 0.02))
    assert "copies" not in codes(answer(frame, "before", "earlier", method="regression"))


def test_amounts_that_may_be_price_lists_or_copies_are_asked_about():
    rng = np.random.default_rng(0)
    t, prices = rng.integers(2, size=2000), rng.uniform(5, 900, 100)
    frame = pd.DataFrame({"t": t, "y": (rng.choice(prices, 2000) * 0.9**t).round(2)})
    with pytest.raises(Unsettled, match="repeat another in “y”"):
        answer(frame)
    assert answer(frame, copies=False).se == pytest.approx(2 * frame.y.std() / np.sqrt(2000), rel=0.05)
    assert answer(frame, copies=True).se == pytest.approx(2 * frame.y.std() / np.sqrt(200), rel=0.15)


def test_copies_whose_number_goes_with_the_outcome_are_asked_about_and_count_once():
    frame = table("average line", 400).frame
    joined = frame.loc[frame.index.repeat(1 + 5 * (frame.y > 1))]
    with pytest.raises(Unsettled, match="repeat another"):
        answer(joined, "score")
    assert answer(joined, "score", copies=True).effect == pytest.approx(answer(frame, "score").effect)


def test_copies_of_one_row_do_not_make_a_group():
    frame = table("average line", 40).frame.assign(t=[1] + [0] * 39)
    with pytest.raises(Refusal, match="in 1 row once copies are merged"):
        answer(frame.loc[frame.index.repeat(3)], "score")


def test_fifty_rows_and_a_curve():
    errors = [judge(table("average valley", 50, seed)).score for seed in range(12)]
    assert abs(np.mean(errors)) < 0.8


@pytest.mark.parametrize("question", ["average", "dose", "ratio", "duration", "elasticity", "instrument"])
def test_a_column_that_the_study_does_not_name_moves_no_figure(question):
    drawn, rng = table(f"{question} line", 200), np.random.default_rng(1)
    extras = {
        "store": rng.integers(12, size=200),
        "exported": np.where(np.arange(200) < 120, "2029-01-05", "2029-02-05"),
        "mostly_blank": np.where(rng.random(200) < 0.7, np.nan, -999),
        "echo": drawn.frame.y,
    }
    wider = pd.concat([pd.DataFrame(extras), drawn.frame[drawn.frame.columns[::-1]]], axis=1)
    assert run(wider, question=drawn.question)["estimate"] == run(drawn.frame, question=drawn.question)["estimate"]
