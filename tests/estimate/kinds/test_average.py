import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.outcome_worlds import WORLDS
from benchmarks.outcomes import estimated
from tests.support import codes, run

RANDOMISED, CONFOUNDED = WORLDS["revenue, randomised"], WORLDS["revenue, confounded"]


@pytest.mark.parametrize(("cap", "rows"), [(0.001, 5), (0.01, 50)])
def test_an_experiment_is_split_and_capped_as_by_hand_and_the_answer_is_not_capped(cap, rows):
    frame = RANDOMISED.frame(1)
    found = run(frame, question={**RANDOMISED.question, "cap": cap})["estimate"]
    limit = frame.revenue.nlargest(rows + 1).min()
    views = {"effect": frame.revenue, "any": frame.revenue > 0, "amount": frame.revenue[frame.revenue > 0]}
    for key, values in {**views, "capped": frame.revenue.clip(upper=limit)}.items():
        assert found[key] == approx(values.groupby(frame.t).mean().diff()[1])
    assert found["from_any"] + found["from_amount"] == approx(found["effect"])
    assert (found["cap_at"], found["capped_rows"]) == (limit, rows)


def test_the_parts_are_adjusted_as_the_whole_is():
    found = estimated(CONFOUNDED.frame(2, 20_000), CONFOUNDED.question)
    for key, truth in CONFOUNDED.truth().items():
        interval = found.figures.get(key, found.interval)
        assert interval.value == approx(truth, abs=3 * interval.se)
    assert found.naive.low > found.high


def test_other_outcomes_are_left_alone_and_one_huge_order_is_pointed_out():
    frame, question = RANDOMISED.frame(1), RANDOMISED.question
    assert "zeros" not in run(frame.eval("revenue = revenue + 1"), question=question)["estimate"]
    assert "capped" not in run(frame, question={**question, "cap": 0})["estimate"]
    assert codes(run(frame, question=question)) == []
    assert codes(run(frame.assign(revenue=frame.revenue.mask(frame.index == 0, 1e5)), question=question)) == [
        "heavy_tail"
    ]


def derived(formula, name="y"):
    prepare = [{"step": "derive", "name": "made", "formula": formula}, {"step": "rename", "column": "made", "to": name}]
    return {"prepare": prepare, "question": {**RANDOMISED.question, "outcome": name}}


def test_the_log_of_an_amount_with_zeros_is_warned_of_wherever_it_was_made():
    frame = RANDOMISED.frame(1, 1000)
    assert codes(run(frame, **derived("log(revenue + 0.5)"))) == ["log_of_zeros"]
    for name, values in (("y", np.log1p(frame.revenue)), ("log_revenue", np.log1p(frame.revenue).round(2))):
        found = run(frame.assign(**{name: values}), question={**RANDOMISED.question, "outcome": name})
        assert codes(found) == ["log_of_zeros"] and "relative" not in found["estimate"]


def test_a_logged_outcome_has_no_share_and_no_total_but_a_count_of_log_ins_has():
    frame = RANDOMISED.frame(1, 1000).query("revenue > 0")
    found = run(frame, **derived("log(revenue)"))
    assert codes(found) == ["logged"] and not {"relative", "total"} & found["estimate"].keys()
    assert {"relative", "total"} <= run(frame, **derived("round(revenue / 100)", "log ins"))["estimate"].keys()


@pytest.mark.parametrize("seed", range(12))
def test_an_instruments_relative_change_is_clear_exactly_when_its_effect_is(seed):
    random = np.random.default_rng(seed)
    z, hidden = random.integers(0, 2, 400), random.normal(size=400)
    t = 1 * (0.8 * z + hidden > 0.4)
    frame = pd.DataFrame({"z": z, "t": t, "y": 10 + t + hidden + random.normal(size=400)})
    found = estimated(frame, {"treatment": "t", "outcome": "y", "instruments": ["z"]})
    relative = found.scales.relative
    assert (relative.low > 0) == (found.low > 0) and relative.p_value == found.interval.p_value
    assert relative.low == approx(found.low / found.means[0].value, abs=0.02)


def test_outcomes_lost_more_at_high_doses_are_flagged():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": random.normal(size=600), "y": random.normal(size=600)})

    def text(lost):
        question = {"treatment": "dose", "outcome": "y", "confounders": []}
        return run(frame.assign(y=frame.y.mask(lost)), question=question)["warnings"][0]["text"]

    assert "above average" in text(frame.dose > 1) and "above average" not in text(frame.index % 6 == 0)
