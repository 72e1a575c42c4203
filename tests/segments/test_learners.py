import pickle
from dataclasses import replace

import numpy as np
import pytest

from core.base.refusal import Refusal
from core.base.work import Work
from core.segments.effects import find_segments
from core.segments.learners import named
from core.segments.learners.process import _Likelihood
from core.segments.learners.table import LEARNERS, Choice
from core.study.steps.segments import evidence, leaderboard, segments
from tests.segments.worlds import error, study_of, varied, world

NAMES = [learner.name for learner in LEARNERS]
MEMBERS = [pytest.param(member, id=member.name) for learner in LEARNERS for member in learner.run]


@pytest.mark.parametrize("name", NAMES)
def test_every_learner_finds_a_step_and_its_intervals_cover_it(stepped, name):
    frame, analysis = stepped
    found = varied(analysis, learner=name).get(segments)
    assert found.learner == name and found.p_value < 1e-6
    assert error(found, frame.truth) < {"auto": 0.25, "linear_dml": 0.7}.get(name, 0.6)
    assert np.mean((found.effects.low[:, 0] <= frame.truth) & (frame.truth <= found.effects.high[:, 0])) > 0.88
    assert np.mean(found.effects.high - found.effects.low) < (1.5 if name == "auto" else 4)


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_model_gives_the_studys_rows_the_same_effects(stepped, name):
    analysis = varied(stepped[1], learner=name)
    found = pickle.loads(pickle.dumps(analysis.get(segments)))
    again = found.model.effects(analysis.get(evidence).frame.head(50))
    np.testing.assert_allclose(again.values, found.effects.values[:50], atol=1e-5)
    np.testing.assert_allclose(again.errors, found.effects.errors[:50], atol=1e-5)


@pytest.mark.parametrize("member", MEMBERS)
def test_every_model_follows_the_weights(stepped, member):
    rows = stepped[1].get(evidence).training().take(np.arange(400))
    heavy = np.arange(400) % 2 == 0
    raised = replace(
        rows,
        outcome=rows.outcome + 6 * heavy * rows.treatment,
        expected_outcome=rows.expected_outcome + 6 * rows.expected_treatment,
        expected_effect=rows.expected_effect + 6,
        weights=np.where(heavy, 1.98, 0.02),
    )
    assert member.fit(raised, 0).predict(rows.modifiers).mean() == pytest.approx(8, abs=1)


def test_linear_dml_matches_a_direct_call(stepped):
    from econml.dml import LinearDML
    from sklearn.linear_model import LinearRegression

    rows = stepped[1].get(evidence).training()
    direct = LinearDML(model_y=LinearRegression(), model_t=LinearRegression(), cv=1)
    direct.fit(rows.outcome, rows.treatment, X=rows.modifiers.astype(float), cache_values=True)
    outcome, treatment = (part.ravel() for part in direct.residuals_[:2])
    same = replace(rows, expected_outcome=rows.outcome - outcome, expected_treatment=rows.treatment - treatment)
    ours = named.fit_linear_dml(same, 0).predict(rows.modifiers)
    np.testing.assert_allclose(ours, direct.effect(rows.modifiers), atol=1e-5)


@pytest.mark.filterwarnings("error:Co-variance")
def test_linear_dml_is_unmoved_and_silent_when_columns_add_up_to_one(stepped):
    rows = stepped[1].get(evidence).training()
    flag = rows.modifiers[:, :1] > 0
    one, both = (np.hstack(columns, dtype=float) for columns in ([flag], [flag, ~flag]))
    found = [named.fit_linear_dml(replace(rows, modifiers=it), 0).predict(it) for it in (one, both)]
    np.testing.assert_allclose(*found, atol=1e-6)


def test_the_leaderboard_puts_a_straight_line_last_on_a_step(stepped):
    board = stepped[1].get(leaderboard)
    assert sorted(board.learner) == sorted(NAMES)
    assert board.learner.iloc[-1] == "linear_dml" and "auto" in board.learner.head(3).tolist()
    assert (board.low > 0).all()


def test_auto_concludes_that_a_constant_effect_is_constant(flat):
    found = flat.get(segments)
    assert not found.varies and found.shares == {"constant": 1.0}
    np.testing.assert_allclose(found.effects.values, found.average.value, rtol=1e-6)


def test_threads_change_no_figure(stepped):
    analysis = stepped[1]
    again = find_segments(analysis.get(evidence), Choice("auto"), 0, Work(threads=3))
    np.testing.assert_array_equal(again.effects.values, analysis.get(segments).effects.values)


def test_the_unit_of_the_outcome_only_rescales_effects(stepped):
    frame, analysis = stepped
    rescaled = study_of(frame.assign(y=5e6 + 1e4 * frame.y)).get(segments)
    np.testing.assert_allclose(rescaled.effects.values / 1e4, analysis.get(segments).effects.values, atol=0.05)


def test_a_small_table_with_a_smooth_effect_leans_on_the_gaussian_process():
    frame = world(lambda rows: 2 * np.sin(rows.b + rows.c), rows=300, noise=0.3)
    analysis = study_of(frame)
    found, by_dr = analysis.get(segments), varied(analysis, learner="dr").get(segments)
    assert found.shares["Gaussian process"] > 0.5 and error(found, frame.truth) < 0.6 * error(by_dr, frame.truth)


def test_the_gaussian_process_has_the_right_gradient(stepped):
    from scipy.optimize import approx_fprime

    rows = stepped[1].get(evidence).training().take(np.arange(40))
    likelihood, logs = _Likelihood(rows.modifiers.astype(float), rows, rows.outcome), np.linspace(-1, 0.5, 7)
    numeric = approx_fprime(logs, lambda at: likelihood(at, 0 * logs)[0], 1e-6)
    np.testing.assert_allclose(likelihood(logs, 0 * logs)[1], numeric, rtol=1e-3, atol=1e-3)


def test_an_unknown_learner_is_refused_with_the_nearest(flat):
    with pytest.raises(Refusal, match="causal_forest"):
        varied(flat, learner="causal forest").get(segments)


def test_auto_finds_an_effect_that_no_single_column_shows():
    frame = world(lambda rows: np.tanh(rows.b * rows.c), rows=3000)
    assert error(study_of(frame).get(segments), frame.truth) < 0.25
