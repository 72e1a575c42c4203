import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.present.segments.advice import Advice
from core.present.segments.story import Story
from core.segments.decision import policy_of, recommend
from core.segments.tree import Questions, members, squared_mean
from core.study.steps.segments import decision, rule, segments
from tests.segments.worlds import covers, study_of, varied, world


def action(analysis):
    return Advice(Story(analysis.study, analysis.get(segments)), analysis.get(decision)).action


@pytest.mark.parametrize(
    ("stakes", "share", "gain"),
    [
        ({"cost": 2}, 0.5, 0.5),
        ({"cost": 0}, 1, 2),
        ({"cost": 4}, 0, 0),
        ({"cost": 20, "value": 10}, 0.5, 5),
        ({"cost": 2, "budget": 0.2}, 0.2, 0.2),
        ({"budget": 0}, 0, 0),
        ({"more_is_better": False}, 0, 0),
        ({"more_is_better": False, "cost": -2}, 0.5, 0.5),
    ],
)
def test_each_stake_gives_the_known_share_and_gain_without_a_refit(stepped, stakes, share, gain):
    analysis = varied(stepped[1], **stakes)
    assert analysis.fingerprint(segments) == stepped[1].fingerprint(segments)
    found = analysis.get(decision)
    assert found.share == pytest.approx(share, abs=0.03) and found.gain.value == pytest.approx(gain, rel=0.2)


def test_the_gains_over_everybody_and_at_random_and_the_curve(stepped):
    found = varied(stepped[1], cost=1.5).get(decision)
    assert covers(found.over_everybody, 0.25) and covers(found.over_random, 0.5)
    expected = np.interp(found.curve.share, [0, 0.5, 1], [0, 0.75, 0.5])
    np.testing.assert_allclose(found.curve.value, expected, atol=0.09)


def test_weights_count_towards_the_budget_and_the_gain(stepped):
    frame = stepped[0].assign(w=lambda rows: np.where(rows.b > 0, 3, 1))
    analysis = study_of(frame, {"weights": "w"}, cost=2)
    assert analysis.get(decision).share == pytest.approx(0.75, abs=0.03) and covers(analysis.get(decision).gain, 0.75)
    assert varied(analysis, budget=0.3).get(decision).arm.mean() == pytest.approx(0.2, abs=0.02)


def test_a_constant_effect_under_a_budget_favours_nobody(flat):
    analysis = varied(flat, budget=0.4)
    found = analysis.get(decision)
    assert found.arm.sum() == 600 and found.over_random.high == 0
    assert action(analysis).startswith("Treat any 40%") and action(flat).startswith("Treat everybody")
    assert action(varied(flat, cost=5)).startswith("Treat nobody")


def test_a_deeper_rule_catches_what_one_question_cannot():
    analysis = study_of(world(lambda rows: 4 * ((rows.b > 0) & (rows.c > 0)), rows=3000), cost=1)
    shallow, deep = (varied(analysis, rule_depth=depth).get(rule) for depth in (1, 2))
    assert covers(shallow.gain, 0.5) and shallow.loss.value == pytest.approx(0.25, abs=0.08)
    assert covers(deep.gain, 0.75) and deep.loss.high < 0.05
    assert sorted(condition.column for condition in deep.clauses[0].conditions) == ["b", "c"]
    limited = varied(analysis, budget=0.1).get(rule)
    assert sum(clause.share * clause.reached for clause in limited.clauses) == pytest.approx(0.1)
    assert limited.gain.value == pytest.approx(0.3, abs=0.06)


def test_the_tree_looks_ahead_to_a_pattern_that_no_single_question_shows():
    frame = pd.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T.repeat(10, axis=0) * 1.0, columns=list("abc"))
    targets, weights = (1.0 * (frame.b != frame.c) + 0.1 * frame.a).to_numpy()[:, None], np.ones(80)
    paths = Questions.about(frame, targets, weights).grow(targets, weights, squared_mean, 2, 0.01, 0.05)
    assert sorted(targets[members(path, frame)].mean().round(2) for path in paths) == [0.05, 0.05, 1.05, 1.05]


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.integers(1, 5)), min_size=1), st.floats(0, 1))
def test_no_list_exceeds_its_budget_or_passes_over_a_better_row(rows, budget):
    net, weights = np.hsplit(np.array(rows, float), [2])
    weights, best = weights.ravel(), net.max(axis=1)
    treated = recommend(net, weights, budget, 0) > 0
    assert weights @ treated <= (budget + 1e-8) * weights.sum()
    assert best[treated].min(initial=9) >= best[~treated].max(initial=1)
    spent = np.average(policy_of(net, weights, budget).sum(axis=1), weights=weights)
    assert spent == pytest.approx(min(budget, np.average(best > 0, weights=weights)), abs=1e-9)


@pytest.mark.parametrize(
    ("cost", "kept"), [(0, ["nobody"]), (2, ["nobody", "everybody", "random"]), (9, ["everybody"])]
)
def test_a_plan_is_not_compared_with_itself(stepped, cost, kept):
    analysis = varied(stepped[1], cost=cost)
    advice = Advice(Story(analysis.study, analysis.get(segments)), analysis.get(decision))
    assert [label.split()[-1] for label in advice.comparisons] == kept
