import numpy as np
import pandas as pd
import pytest

from core.base.unsettled import Unsettled
from core.present.drivers.words import headline
from core.study.steps.drivers import ranking, study_of
from core.study.steps.estimate import estimate
from tests.support import analyse

OPTIONS = {"background": ["age"], "tiers": [["call"], ["badge"]]}


def subscribers(rows=3000):
    """A call adds 0.1 clicks a visit, and cuts the risk by day 90 from 50% to 30%. A badge shortens follow-up."""
    random = np.random.default_rng(0)
    call, badge = random.integers(0, 2, (2, rows))
    visits, wait = 1 + random.poisson(3 + 4 * badge), random.exponential(-90 / np.log(0.5 + 0.2 * call))
    lost = random.exponential(400 - 300 * badge)
    return pd.DataFrame(
        {"age": random.normal(size=rows), "call": call, "badge": badge, "visits": visits}
        | {"clicks": random.poisson((0.2 + 0.1 * call) * visits), "days": np.minimum(wait, lost).round(2)}
        | {"status": np.where(wait < lost, "gone", "here")}
    )


@pytest.mark.parametrize(
    ("keys", "truth", "words"),
    [
        ({"outcome": "clicks", "denominator": "visits"}, 0.1, "raise “clicks” per “visits”"),
        ({"outcome": "days", "event": "status", "event_level": "gone", "horizon": 90}, -0.2, "within 90 days by"),
    ],
)
def test_the_outcome_can_be_a_ratio_or_a_duration(keys, truth, words):
    analysis = analyse(subscribers(), drivers=OPTIONS | keys, seed=3)
    found = analysis.get(ranking)
    call, badge = found.drivers
    assert call.effect.low < truth < call.effect.high and (call.standing, badge.standing) == ("lead", "unclear")
    assert words in headline(analysis.study, found)
    alone = analysis.of(study_of(analysis.study, found, call)).get(estimate)
    assert alone.effect == pytest.approx(call.effect.value)


def test_the_event_is_asked_for_and_all_drivers_share_one_horizon():
    analysis = analyse(subscribers(800), drivers={**OPTIONS, "outcome": "days", "event": "status"})
    with pytest.raises(Unsettled, match="Which value of “status”") as asked:
        analysis.get(ranking)
    found = analysis.of(analysis.study.replied(asked.value.replies[0])).get(ranking)
    assert [driver.question.measure.horizon for driver in found.drivers] == [120, 120]
