"""The default search."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.discover import mistakes, random_world
from core.base.refusal import Refusal
from core.base.work import Work
from core.discover.columns import Columns
from core.discover.knowledge import Knowledge
from core.discover.search.climb import Climber, problem_of
from core.discover.search.features import features_of
from core.study.analysis import Analysis
from core.study.steps.discover import search as search_step
from core.study.steps.discover import warm
from tests.discover.worlds import COLLIDER, chain, codes, collider, edges, found, noises, search, shop
from tests.support import analyse, run


def test_normal_noise_directs_a_collider_and_nothing_in_a_chain():
    assert found(collider()) == COLLIDER
    assert found(chain()) == {"x -- y", "y -- z"}


@pytest.mark.parametrize("shape", ["uniform", "laplace"])
def test_other_noise_directs_a_chain(shape):
    assert found(chain(shape, rows=3000)) == {"z -> y", "y -> x"}


def test_a_curve_is_found_and_directed_though_nothing_is_correlated():
    z, noise = noises(2)
    assert found(pd.DataFrame({"a": z**2 + noise, "z": z})) == {"z -> a"}


def test_categories_and_yes_no_columns_are_effects_as_well_as_causes():
    age, income, noise = noises(3, 2000)
    rng = np.random.default_rng(1)
    plan = (np.outer(age, [-1, 0, 1]) + np.outer(income, [0, 1.5, 0]) + rng.gumbel(size=(2000, 3))).argmax(axis=1)
    spend = np.array([0, 2, 0.5])[plan] + noise
    frame = pd.DataFrame({"age": age, "income": income, "plan": np.array(["a", "b", "c"])[plan], "spend": spend})
    frame["stayed"] = np.where(rng.logistic(size=2000) < spend - 1, "yes", "no")
    assert found(frame) == {"age -> plan", "income -> plan", "plan -> spend", "spend -> stayed"}


def test_rounding_is_not_taken_for_a_direction():
    frame = chain(rows=4000)
    assert found(frame.assign(x=frame.x.round())) == {"x -- y", "y -- z"}


def test_noise_that_varies_with_its_cause_directs_nothing_and_is_reported():
    z, noise = noises(2, shape="uniform")
    result = search(pd.DataFrame({"a": z + noise * (0.5 + z**2), "z": z}))
    assert (edges(result), codes(result)) == ({"a -- z"}, {"misfit"})


def test_causes_that_multiply_are_searched_on_a_log_scale():
    result = search(np.exp(collider()))
    assert edges(result) == COLLIDER
    assert "log_scale" in codes(result)


def test_gaps_in_a_mediator_add_no_shortcut():
    frame = collider(rows=3000)
    result = search(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.25))
    assert edges(result) == COLLIDER
    assert result["rows"] > 2990


def test_unrelated_columns_have_no_links():
    frame = pd.DataFrame(noises(30, 500, shape="laplace").T).add_prefix("v")
    assert found(frame.assign(v0=frame.v0 > 1, v1=np.exp(frame.v1))) == set()


@pytest.mark.parametrize("kind", ["normal", "non-normal", "mixed", "curved", "categories"])
def test_random_graphs_are_recovered(kind):
    worlds = [random_world(np.random.default_rng(seed), kind, 10, 2.5, 2000) for seed in range(3)]
    assert sum(mistakes(search(frame)["discover"]["edges"], truth) for frame, truth in worlds) <= 2


@settings(max_examples=8)
@given(st.lists(st.sampled_from([1e-9, -1, 3.7, 1e12]), min_size=4, max_size=4), st.floats(-50, 50))
def test_units_do_not_matter(factors, shift):
    assert found((collider("uniform", rows=500) + shift) * factors) == COLLIDER


def test_one_known_arrow_directs_those_after_it():
    assert found(chain(), required=[["z", "y"]]) == {"z -> y", "y -> x"}
    assert found(chain(), tiers=[["x"], ["y"]]) == {"x -> y", "y -> z"}
    assert found(chain(), required=[["y", "x"]]) == {"y -- z", "y -> x"}


def test_a_weak_link_is_less_stable_than_a_strong_one():
    a, b, c = np.linalg.qr(noises(3, 1000).T)[0].T
    result = search(pd.DataFrame({"a": a, "b": a + b, "c": 0.135 * a + c}), resamples=40)["discover"]
    joined = {edge[2]: one["joined"] for edge, one in zip(result["edges"], result["stability"], strict=True)}
    assert joined["b"] == 1
    assert 0.3 < joined["c"] < 0.9


def test_threads_change_no_figure():
    serial = analyse(shop(300), discover={})
    threaded = Analysis(serial.study, serial.files, work=Work(threads=3))
    assert threaded.get(search_step) == serial.get(search_step)


def test_a_wide_table_is_refused_whole_and_searched_around_the_question():
    wide = shop(600).join(pd.DataFrame(noises(220, 600, 9).T).add_prefix("noise").round(3))
    with pytest.raises(Refusal, match="at most 200 columns"):
        search(wide)
    question = {"treatment": "discount", "outcome": "sales", "confounders": []}
    options = {"around_question": True, "resamples": 0}
    result = run(wide, question=question, estimate={"method": "difference"}, discover=options)["discover"]
    assert set(shop()) <= set(result["columns"])
    assert len(result["columns"]) < 10


@pytest.mark.parametrize("levels", [2, 4])
def test_the_logistic_loss_is_that_of_statsmodels(levels):
    import statsmodels.api as sm

    a, b = noises(2, 800)
    rng = np.random.default_rng(0)
    child = (
        np.outer(a, np.arange(levels)) + np.outer(b, np.arange(levels) % 2) + rng.gumbel(size=(800, levels))
    ).argmax(1)
    columns = Columns(("a", "b", "c"), np.array([a, b, child]), np.array([0, 0, levels]))
    problem = problem_of(columns, features_of(columns, np.zeros((3, 800), bool), rng), Knowledge(), np.ones((3, 3)))
    climber = Climber.of(problem._replace(widest=problem.line, arrow_price=np.zeros((3, 3))))
    expected = -sm.MNLogit(child, sm.add_constant(np.column_stack([a, b]))).fit(disp=0).llf
    assert climber.cost(2, [0, 1]) == pytest.approx(expected, abs=1)


def test_warming_loads_every_compiled_entry():
    from core.discover.search import compiled

    warm()
    entries = (compiled.settle, compiled.shake, compiled.cost_with, compiled.find_curves)
    assert [len(entry.signatures) for entry in entries] == [1] * 4
