import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.whatif import planted_trial
from core.base.refusal import Refusal
from core.present.whatif.explanation import arrow_table, explanation_chart, explanation_sentences
from core.present.whatif.flow import share_picture
from core.study.steps.data import table
from core.study.steps.whatif import explanation, fitted, model_graph
from core.whatif.first_questions import first_question
from core.whatif.written import drawn_table
from tests.support import analyse, run

LINE = {"a": "normal(0, 1)", "b": "2 * a + normal(0, 1)", "y": "b + normal(0, 2)"}
GRAPH = "dag { a -> b -> y }"
TRIAL = {"x": "bernoulli(0.5)", "y": "bernoulli(0.2 + 0.4 * x)"}


def rows(mechanisms, count=4000, seed=0):
    return drawn_table(mechanisms, count, (), seed, {}).frame


def explained(frame=None, **study):
    analysis = analyse(frame, **study)
    found = analysis.get(explanation)
    assert explanation_chart(analysis.study, found).data
    return found, explanation_sentences(analysis.study, found)[0]


def test_variation_and_arrows():
    found = run(rows(LINE), graph=GRAPH, explain={"target": "y"})["explain"]
    assert found["shares"] == approx({"a": 4 / 9, "b": 1 / 9, "y": 4 / 9}, abs=0.03)
    assert [arrow["strength"] for arrow in found["arrows"]] == approx([4 / 5, 5 / 9], abs=0.03)


def test_an_interaction_is_shared_equally():
    model = {"a": "normal(0, 1)", "b": "normal(0, 1)", "y": "a * b + a"}
    found, sentence = explained(mechanisms=model, explain={"target": "y"})
    assert found.shares == approx({"a": 0.75, "b": 0.25, "y": 0}, abs=0.03)
    assert sentence.endswith("arises in “a”.")


def test_a_row_is_traced_to_where_the_oddness_arose_not_to_what_passed_it_on():
    frame = rows(LINE)
    frame.loc[5] = {"a": 0.5, "b": 9.0, "y": 8.0}
    found, sentence = explained(frame, graph=GRAPH, explain={"target": "y", "row": 5})
    assert found.shares == approx({"a": 1, "b": 8, "y": -1}, abs=0.35)
    assert sentence.startswith("In row 5, “y” is 8")


@pytest.mark.parametrize(("before", "after"), [("2026-05", "2026-06"), ({"high": "2026-05-31"}, {"low": "2026-06-01"})])
def test_a_move_is_traced_to_the_mechanisms_that_changed(before, after):
    may, june = rows(LINE), rows({**LINE, "b": "2 * a - 3 + normal(0, 1)", "y": "b + 1 + normal(0, 2)"}, 3000, 1)
    frame = pd.concat([may.assign(day="2026-05-31"), june.assign(day="2026-06-13")])
    between = {"column": "day", "before": before, "after": after}
    found, sentence = explained(frame, graph=GRAPH, explain={"target": "y", "between": between})
    assert found.shares == approx({"a": 0, "b": -3, "y": 1}, abs=0.15)
    assert sum(found.shares.values()) == approx(june["y"].mean() - may["y"].mean())
    assert sentence.endswith("arose in “b”.")


def two_halves(seed=0):
    """Visits surge as each half closes. `order` counts the rows, and `late` is 1 in the second half."""
    random, day = np.random.default_rng(seed), np.arange(200).repeat(6)
    frame = pd.DataFrame({"date": pd.Timestamp("2025-03-01") + pd.to_timedelta(day, "D"), "late": day // 100})
    frame = frame.assign(order=np.arange(1200), day=day, month=[f"m{it}" for it in day // 25])
    frame = frame.assign(**dict(zip(("e1", "e2", "e3"), random.normal(size=(3, 1200)), strict=True)))
    return frame.assign(surge=20 * (day % 100 / 100) ** 5, ramp=day % 100 / 5, age=day + 60 * random.uniform(size=1200))


def moved(frame, graph, *formulas):
    between = {"column": "late", "before": 0, "after": 1}
    frame = frame.eval("\n".join(formulas))
    return explained(frame, graph=f"dag {{ {graph} }}", explain={"target": "y", "between": between})[0]


@pytest.mark.parametrize("shape", ["surge", "ramp"])
@pytest.mark.parametrize("clock", ["date", "order", "month", "age"])
def test_a_pattern_that_repeats_in_each_period_is_not_carried_on_as_a_trend(clock, shape):
    formulas = f"visits = {shape} + e1", "fee = 2 * late + e2", "y = 2 * visits - 3 * fee + e3"
    found = moved(two_halves(), f"{clock} -> visits -> y  fee -> y", *formulas)
    assert found.shares == approx({"fee": -6, clock: 0, "visits": 0, "y": 0}, abs=0.6)
    assert [notice.code for notice in found.notices] == ["extrapolation"]


@pytest.mark.parametrize(
    ("graph", "formulas", "shares"),
    [
        ("date -> y", ["y = day / 20 + e1"], {"date": 5, "y": 0}),
        ("date -> y", ["y = day / 20 + 3 * late + e1"], {"date": 5, "y": 3}),
        ("fee -> y", ["fee = 9 * late + e1", "y = e2 / 3 - fee"], {"fee": -9, "y": 0}),
        ("fee -> y", ["fee = 3 * late + e1", "y = e2 - 2 * fee + 4 * late"], {"fee": -6, "y": 4}),
        ("date -> y  fee -> y", ["fee = 9 * late + e1", "y = e2 - fee - ramp"], {"fee": -9, "date": 0, "y": 0}),
        ("date -> stock -> y", ["stock = day + e1", "y = stock / 20 + e2"], {"date": 5, "stock": 0, "y": 0}),
        ("date -> stock -> y", ["stock = day + e1", "y = surge + 0 * stock + e2"], {"date": 0, "stock": 0, "y": 0}),
    ],
)
def test_a_cause_that_left_its_range_is_credited_with_what_it_did(graph, formulas, shares):
    assert moved(two_halves(), graph, *formulas).shares == approx(shares, abs=0.6)


def test_planted_root_causes_are_ranked_first():
    assert (np.mean([planted_trial(seed) for seed in range(20)], axis=0) >= 0.9).all()


def test_necessity_is_a_point_a_range_or_a_declared_point():
    asked = {"target": "y", "cause": "x"}
    assert explained(mechanisms=TRIAL, explain=asked)[0].necessity == approx((2 / 3, 2 / 3))
    frame = rows(TRIAL, 20_000)
    ranges, _ = explained(frame, graph="dag { x -> y }", explain=asked)
    assert [*ranges.necessity, *ranges.sufficiency, *ranges.both] == approx([2 / 3, 1, 0.5, 0.75, 0.4, 0.6], abs=0.025)
    points, _ = explained(frame, graph="dag { x -> y }", explain={**asked, "monotone": True})
    assert points.both == (ranges.both[0],) * 2


def test_ranges_under_confounding_are_tian_and_pearls():
    model = {"z": "bernoulli(0.5)", "x": "bernoulli(0.2 + 0.6 * z)", "y": "bernoulli(0.1 + 0.2 * x + 0.6 * z)"}
    frame, asked = rows(model, 20_000), {"target": "y", "cause": "x"}
    found, _ = explained(frame, graph="dag { z -> x -> y  z -> y }", explain=asked)
    y, without, neither, both = 0.5, 0.4, 0.39, 0.39
    assert found.necessity == approx(((y - without) / both, (1 - without - neither) / both), abs=0.03)
    assert explained(frame, graph="dag { x -> y  x <-> y }", explain=asked)[0].necessity == (0, 1)


@pytest.mark.parametrize(
    ("mechanisms", "graph", "asked", "words"),
    [
        (LINE, "dag { a -> b -> y  b <-> y }", {}, "not identified"),
        (LINE, GRAPH, {"cause": "a"}, "yes/no"),
        (LINE, GRAPH, {"cause": "a", "row": 1}, "more than one"),
        (LINE, GRAPH, {"between": {"column": "a", "before": {"low": 0}, "after": {"low": 1}}}, "overlap"),
        (LINE, GRAPH, {"between": {"column": "a", "before": {"low": 9}, "after": {"high": 1}}}, "first period has 0"),
        (LINE, None, {}, "no graph"),
        ({**TRIAL, "y": "bernoulli(0.8 - 0.5 * x)"}, "dag { x -> y }", {"cause": "x", "monotone": True}, "rarer"),
    ],
)
def test_refusals(mechanisms, graph, asked, words):
    with pytest.raises(Refusal, match=words):
        run(rows(mechanisms, 300), graph=graph, explain={"target": "y", **asked})


@pytest.fixture(scope="module")
def grouped():
    """The strong confounder comes before the weak ones, and the outcome is a number."""
    mechanisms = {
        "t": "bernoulli(0.3 + 0.2 * sex)",
        "age": "normal(0, 1)",
        "sex": "bernoulli(0.5)",
        "zone": "normal(0, 1)",
        "y": "4 * age + 0.1 * t + normal(0, 2)",
    }
    question = {"treatment": "t", "outcome": "y", "confounders": ["age", "sex", "zone"]}
    return analyse(
        rows(mechanisms).assign(visits=lambda frame: frame.age.round()), question=question, explain={"target": "y"}
    )


def test_a_group_is_drawn_with_the_strength_of_all_its_members(grouped):
    found = grouped.get(explanation)
    picture = share_picture(model_graph(grouped.study), found)
    assert max(map(float, re.findall(r'stroke-width="([\d.]+)"', picture))) == approx(1 + 5 * 0.8, abs=0.2)
    assert re.search(r">(7[89]|8[012])%</text>", picture)
    assert arrow_table(found).iloc[0].tolist()[:2] == ["age", "y"]


def test_a_first_question_is_one_that_can_be_answered(grouped):
    model, data = grouped.get(fitted), grouped.get(table)
    assert first_question("between", "y", model, data).between.column == "sex"
    with pytest.raises(Refusal, match="“y” is not one"):
        first_question("cause", "y", model, data)


def test_a_part_larger_than_the_whole_is_explained():
    frame = rows(LINE)
    frame.loc[0] = {"a": -2, "b": -4, "y": 8}
    analysis = analyse(frame, graph=GRAPH, explain={"target": "y", "row": 0})
    assert "the rest pulled the other way" in explanation_sentences(analysis.study, analysis.get(explanation))[1]
