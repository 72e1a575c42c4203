import numpy as np
import pandas as pd
import pytest
from pytest import approx

import whyfore
from core.base.refusal import Refusal
from core.plan.draw import Drawing, numbered
from core.study.steps.plan import assignment, sizing
from tests.support import analyse

PLAN = {"outcome": "y", "lift": 0.1, "identifier": "id", "strata": ["shop size"], "split": {"a": 5, "b": 3, "c": 2}}


def customers(count=600):
    random = np.random.default_rng(0)
    columns = {"shop size": random.choice(["small", "large", "huge"], count), "y": random.lognormal(3, 1, count)}
    return pd.DataFrame({"id": [f"@c{at}" for at in range(count)], **columns})


def drawn(frame, seed=0, **plan):
    return assignment(analyse(frame, seed=seed, plan=PLAN | plan)).frame


def test_every_stratum_has_the_split_and_the_arms_have_the_same_past():
    found = drawn(past := customers())
    assert found["id"].tolist() == past["id"].tolist()
    counts = pd.crosstab(found["shop size"], found["arm"])
    assert np.abs(counts - np.outer(counts.sum(axis=1), [0.5, 0.3, 0.2])).max(axis=None) < 2
    # By a plain lottery, an arm's mean would be off by about 0.07, and they would span twice that.
    assert np.ptp(np.log(found["earlier y"]).groupby(found["arm"]).mean()) < 0.06


def test_each_row_has_each_arms_share_as_its_chance():
    draws = [
        numbered(7, Drawing(("a", "b", "c"), (0.6, 0.3, 0.1), None, (), seed)).frame["arm"] for seed in range(1000)
    ]
    for arm, share in (("a", 0.6), ("c", 0.1)):
        assert (np.array(draws) == arm).mean(axis=0) == approx([share] * 7, abs=0.06)


def test_the_draw_follows_the_seed_and_not_the_lift():
    past = customers(100)
    assert drawn(past).equals(drawn(past, lift=0.3))
    assert (drawn(past)["arm"] != drawn(past, seed=1)["arm"]).mean() > 0.4


def test_clusters_are_assigned_whole():
    past = customers().assign(town=np.arange(600) // 15)
    assert drawn(past, cluster="town", strata=[])["arm"].value_counts().tolist() == [20, 12, 8]
    with pytest.raises(Refusal, match="varies within “town”"):
        drawn(past, cluster="town")


def test_newcomers_get_a_numbered_list_of_the_planned_size():
    analysis = analyse(customers(), plan=PLAN | {"newcomers": True})
    found = assignment(analysis).frame
    assert found["number"].tolist() == list(range(1, sizing(analysis).size.rows + 1))
    assert found["arm"][:200].value_counts().tolist() == approx([100, 60, 40], abs=1)


def test_a_name_that_repeats_is_refused():
    with pytest.raises(Refusal, match="“id” repeats in 1 row"):
        drawn(customers(100).replace("@c1", "@c2"))


def test_python_gives_the_curve_and_the_assignment():
    result = whyfore.analyse(customers(100), plan=PLAN)
    assert result.table["rows"].is_monotonic_decreasing
    assert result.assignment["arm"].value_counts().tolist() == [50, 30, 20]
    assert result.plan(power=0.9).to_dict()["plan"]["rows"] > result.to_dict()["plan"]["rows"]
    assert len(whyfore.analyse(plan={"rate": 0.5, "lift": 0.5}).assignment) == approx(112, abs=4)
