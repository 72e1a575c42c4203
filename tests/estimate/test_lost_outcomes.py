import numpy as np
import pandas as pd
import pytest

from core.study.steps.sample import sample
from tests.support import analyse, run

QUESTION = {"treatment": "t", "outcome": "y", "confounders": [], "baseline": ["x"]}


def experiment(shape, rows=6000):
    """The effect averages 1, and the outcome is lost most where the effect is smallest."""
    rng = np.random.default_rng(7)
    x, t = rng.uniform(-1.73, 1.73, rows), rng.integers(2, size=rows)
    gain = shape(x) - shape(x).mean()
    y = gain + t * (1 + 2 * gain) + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "t": t, "y": np.where(rng.logistic(size=rows) < 1 + 1.3 * gain - 0.5 * t, y, np.nan)})


@pytest.mark.parametrize("shape", [np.positive, np.square, lambda x: 1.5 * np.cos(3 * x)], ids=["line", "U", "wave"])
def test_outcomes_lost_along_any_curve_are_made_up_for(shape):
    found = run(experiment(shape), question=QUESTION)["estimate"]
    assert found["naive"] > 1.3
    assert found["low"] < 1 < found["high"] < found["low"] + 0.3


def test_every_metric_on_a_scorecard_makes_up_for_its_lost_outcomes():
    frame = experiment(np.square).assign(again=lambda it: 2 * it.y)
    found = run(frame, question=QUESTION, scorecard={"metrics": [{"column": "again", "baseline": ["x"]}]})
    primary, other = (metric["arms"]["1"] for metric in found["scorecard"]["metrics"])
    assert primary["effect"] == pytest.approx(found["estimate"]["effect"])
    assert primary["low"] < 1 < primary["high"]
    assert other["low"] < 2 < other["high"] < other["low"] + 0.7


def test_outcomes_lost_by_chance_alone_seldom_get_weights():
    frame = experiment(np.square, 500).fillna(0)
    frames = [frame.assign(y=frame.y.mask(lost)) for lost in np.random.default_rng(1).random((10, 500)) < 0.3]
    assert sum(analyse(it, question=QUESTION).get(sample).response_weights is None for it in frames) >= 7
