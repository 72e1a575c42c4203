"""What the rest of the study says binds the search."""

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.study.steps import discover_edits as edits
from core.study.steps.discover import effects, found_in, search
from core.study.steps.estimate import estimate
from tests.discover.worlds import chain, codes, collider, edges, noises, triangle
from tests.support import analyse, run

QUICK = {"resamples": 0}
REGRESSION = {"method": "regression"}
ASKED = {"treatment": "exercise", "outcome": "sleep"}


def links(frame, discover=(), **study):
    return {f"{e.a} {e.mark} {e.b}" for e in found_in(analyse(frame, discover=QUICK | dict(discover), **study)).edges}


@pytest.mark.parametrize(
    ("study", "arrow"),
    [
        ({"question": ASKED | {"confounders": ["mood"]}}, "mood -> exercise"),
        ({"question": ASKED | {"later": ["mood"]}}, "exercise -> mood"),
        ({"question": ASKED | {"confounders": []}}, "exercise -> mood"),
        ({"question": {"treatment": "exercise", "outcome": "mood"}}, "exercise -> mood"),
        ({"graph": "mood -> exercise"}, "mood -> exercise"),
        ({"graph": "u [latent] mood -> u -> exercise"}, "mood -> exercise"),
    ],
    ids=["before", "after", "randomised", "question", "drawn", "through a hidden step"],
)
def test_an_assumption_directs_a_link_unless_it_is_to_be_tested(study, arrow):
    assert arrow in links(triangle(), **study)
    assert "exercise -- mood" in links(triangle(), {"test_assumptions": True}, **study)


def test_a_drawn_arrow_is_required_and_a_doubted_or_listed_one_is_not():
    assert "rain -> mood" in links(triangle(), graph="rain -> mood")
    assert "rain -> mood" not in links(triangle(), graph="rain -> mood [doubtful]")
    assert "rain -> exercise" not in links(triangle(), question=ASKED | {"confounders": ["rain"]})


def test_a_written_model_tells_the_search_nothing():
    assert links(None, mechanisms={"a": "normal(0, 1)", "b": "a + normal(0, 1)"}, rows=500) == {"a -- b"}


def test_what_the_search_is_told_overrules_the_graph_and_says_so():
    result = run(chain(), graph="x -> y", discover=QUICK | {"tiers": [["y"], ["x"]]})
    assert "y -> x" in edges(result) and "overruled" in codes(result)


@pytest.mark.parametrize(
    "lists", [{"confounders": ["mood"], "later": ["rain"]}, {"confounders": ["mood", "rain"]}, {}], ids=str
)
def test_accepting_keeps_the_effect_and_does_not_outdate_the_search(lists):
    options = QUICK | {"earlier": [["mood", "exercise"]]}
    analysis = analyse(triangle(), question=ASKED | lists, estimate=REGRESSION, discover=options)
    accepted = analysis.of(edits.accepting_all(analysis.study, found_in(analysis)))
    assert accepted.has(search)
    assert accepted.get(estimate).effect == pytest.approx(analysis.get(effects).intervals[0].value)


def test_a_drawn_hidden_cause_leaves_no_effect_under_the_found_links():
    graph = "u [latent] u -> exercise -> sleep  u -> sleep"
    analysis = analyse(triangle(), question=ASKED, graph=graph, estimate=REGRESSION, discover=QUICK)
    assert analysis.get(effects).intervals == []


def test_background_columns_come_first_and_cause_none_of_each_other():
    assert links(chain(), {"background": ["x"]}) == {"x -> y", "y -> z"}
    assert "c -- d" in links(collider(), {"background": ["c", "d"]})
    with pytest.raises(Refusal, match="“y” cannot come before “x”, which was fixed"):
        links(chain(), {"background": ["x"], "required": [["y", "x"]]})


def sorted_sales():
    income, coupon, noise = noises(3, 1000)
    coupon = (income + coupon > 0).astype(int)
    frame = pd.DataFrame({"income": income, "coupon": coupon, "revenue": 8 * coupon + 5 * income + 4 * noise})
    return frame.sort_values("revenue")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("v", np.arange(1000)),
        ("v", np.sort(np.random.default_rng(0).choice(1500, 1000, replace=False)) * 10),
        ("shop_id", np.arange(1000) // 20),
        ("order key", np.arange(1000) ** 2),
    ],
    ids=["row number", "with rows removed", "of groups", "far apart"],
)
def test_an_identifier_is_set_aside(name, values):
    study = {"question": {"treatment": "coupon", "outcome": "revenue"}, "estimate": REGRESSION}
    options = QUICK | {"effects": True, "earlier": [["income", "coupon"]]}
    result = run(sorted_sales().assign(**{name: values}), discover=options, **study)
    assert name not in result["discover"]["columns"] and "set_aside" in codes(result)
    assert [one["effect"] for one in result["discover"]["effects"]] == pytest.approx([8], abs=1)


def test_measures_that_look_like_identifiers_stay_and_columns_can_be_named_or_left_out():
    a, b = noises(2, 200)
    frame = pd.DataFrame({"body mass index": (25 + 4 * a).round(), "cents": (1e6 * b).round(), "n": range(200)})

    def searched(**options):
        return set(run(frame, discover=QUICK | options)["discover"]["columns"])

    assert searched() == {"body mass index", "cents"}
    assert searched(columns=list(frame), leave_out=["cents"]) == {"body mass index", "n"}


def test_a_column_that_is_left_out_raises_no_question():
    frame = collider().assign(e=np.where(np.arange(1500) < 40, -999, np.arange(1500) % 7 + 0.5))
    assert "e" not in run(frame, discover=QUICK | {"leave_out": ["e"]})["discover"]["columns"]
