import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.base.work import Work
from core.learn import predict
from core.learn.encoding import encode
from core.learn.folds import make_folds
from core.learn.predict import held_out

ROWS = 1500


def predicted(columns, target, **options):
    features = encode(pd.DataFrame(columns).rename(columns=str))
    return held_out(features, target, make_folds(len(target), 0, clusters=options.get("clusters")), **options).values


def rms(values):
    return np.sqrt(np.mean(values**2))


@pytest.mark.parametrize(
    ("truth", "tolerated"),
    [
        (lambda x: x @ [1, -2, 0.5, 0, 0], 0.06),
        (lambda x: x[:, 0] * x[:, 1], 0.08),
        (lambda x: x[:, 0] ** 2 + np.sin(2 * x[:, 1]), 0.15),
        (lambda x: 2.0 * (x[:, 0] > 0) * (x[:, 1] < 1), 0.25),
        (lambda x: 0 * x[:, 0], 0.04),
    ],
    ids=["lines", "a pure interaction", "curves", "steps", "nothing"],
)
def test_recovers_the_expected_value(truth, tolerated):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (ROWS, 5))
    assert rms(predicted(x, truth(x) + rng.normal(0, 0.5, ROWS)) - truth(x)) < tolerated


def test_a_yes_no_target_gets_its_chances():
    rng = np.random.default_rng(1)
    x = rng.uniform(-2, 2, (ROWS, 3))
    truth = 1 / (1 + np.exp(1.5 - x[:, 0] ** 2))
    chances = predicted(x, 1.0 * (rng.random(ROWS) < truth))
    assert 0 < chances.min() < chances.max() < 1
    assert rms(chances - truth) < 0.06


def test_each_arm_is_predicted_for_every_row():
    rng = np.random.default_rng(2)
    x, arms = rng.normal(size=(ROWS, 3)), rng.integers(3, size=ROWS)
    truth = np.column_stack([x[:, 0], x[:, 0] + 5, np.abs(x[:, 1])])
    assert rms(predicted(x, truth[np.arange(ROWS), arms] + rng.normal(0, 0.3, ROWS), arms=arms) - truth) < 0.1


def test_weights_decide_between_rows_that_disagree():
    target, weights = np.tile([2.0, 6.0], 100), np.tile([3.0, 1.0], 100)
    assert predicted({"x": np.repeat(np.arange(100.0), 2)}, target, weights=weights).mean() == pytest.approx(3, abs=0.1)


def test_a_column_that_names_the_cluster_does_not_leak_its_target():
    rng = np.random.default_rng(3)
    clusters = np.repeat(np.arange(40), 20)
    target = rng.normal(size=40)[clusters]
    assert rms(predicted({"x": rng.normal(size=40)[clusters]}, target, clusters=clusters) - target) > 0.9 * target.std()


def test_words_and_the_levels_of_a_large_category_are_learnt():
    rng = np.random.default_rng(4)
    shop, words = rng.integers(60, size=ROWS), rng.choice(["late", "fine", "parcel", "thanks"], (ROWS, 2))
    truth = rng.normal(size=60)[shop] + 2 * (words == "late").any(axis=1)
    columns = {"shop": pd.Categorical(shop), "note": [" ".join(pair) for pair in words]}
    assert rms(predicted(columns, truth + rng.normal(0, 0.5, ROWS)) - truth) < 0.2


def test_one_wild_value_spoils_no_other_prediction():
    rng = np.random.default_rng(5)
    x = rng.normal(size=ROWS)
    errors = predicted({"x": np.r_[1e6, x[1:]]}, x + rng.normal(0, 0.5, ROWS)) - x
    assert rms(errors[1:]) < 0.15
    assert abs(errors[0]) < 15


def test_learning_from_part_of_the_rows_keeps_a_rare_event_calibrated(monkeypatch):
    monkeypatch.setattr(predict, "MOST_ROWS", 2000)
    rng = np.random.default_rng(6)
    target = 1.0 * (rng.random(20_000) < 0.005)
    assert predicted({"x": rng.normal(size=20_000)}, target).mean() == pytest.approx(target.mean(), rel=0.1)


def test_threads_change_no_figure():
    x = np.random.default_rng(7).normal(size=(400, 3))
    target = np.sign(x[:, 0]) * x[:, 1] + x[:, 2]
    assert (predicted(x, target) == predicted(x, target, work=Work(threads=3))).all()


def test_too_many_features_are_refused():
    with pytest.raises(Refusal, match="1,600 features"):
        predicted(np.random.default_rng(8).normal(size=(10, 1600)), np.arange(10.0))


@pytest.mark.parametrize(("share", "models"), [(0.5, 2), (0.005, 5)])
def test_plentiful_rows_need_two_models_unless_the_event_is_rare(share, models):
    rng = np.random.default_rng(0)
    # With nothing to go by, each model predicts the share among the rows that it saw.
    found = predicted(np.empty((6000, 0)), 1.0 * (rng.random(6000) < share), most_rows=1000)
    assert len(np.unique(found)) == models
