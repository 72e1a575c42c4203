"""Ratios, durations and scorecards where a design stands in for the graph."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.designs import (
    CUTOFF,
    EFFECT,
    GROUPS,
    LIFETIME,
    PANEL,
    PER,
    SERIES,
    cities,
    estimated,
    lifetimes,
    long,
    one_series,
    per_visit,
    rollout,
    scores,
    two_groups,
)
from core.base.refusal import Refusal
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.study.replay import as_object, replay
from tests.support import analyse, run


@pytest.mark.parametrize(
    ("world", "question", "method"),
    [
        (rollout, PANEL, "did"),
        (cities, PANEL, "synthetic_did"),
        (one_series, SERIES, "forecast"),
        (one_series, SERIES, "interrupted_series"),
        (two_groups, GROUPS, "two_groups"),
        (scores, CUTOFF, "rd"),
    ],
)
def test_a_ratio_finds_the_truth_and_over_equal_denominators_is_the_mean(world, question, method):
    found, frame = estimated(per_visit(world, 0), question | PER, method), world(0)
    assert found.low < EFFECT < found.high
    plain, halves = estimated(frame, question, method), estimated(frame.assign(visits=0.5), question | PER, method)
    assert (halves.effect, halves.low, halves.naive.se) == approx((2 * plain.effect, 2 * plain.low, 2 * plain.naive.se))


@pytest.mark.parametrize("method", ["did", "twfe", "synthetic_did", "interrupted_series"])
def test_a_large_store_counts_for_its_visits(method):
    """Nine tenths of the treated visits gain 1 point, and the rest gain 11."""
    rates = 0.1 + np.random.default_rng(0).normal(0, 1e-5, (12, 20))
    frame = long(rates, [15, 15] + [20] * 10, np.r_[0.01, 0.11, np.zeros(10)][:, None])
    frame["visits"] = np.where(frame["unit"] == 0, 900, 100)
    found = estimated(frame.assign(y=frame["y"] * frame["visits"]), PANEL | PER, method)
    # Fixed effects weigh each treated cell by its visits too, since all start together.
    assert (found.effect, found.scales.total.value, found.scales.relative.value) == approx((0.02, 100, 0.2), rel=0.01)


def stray_visits(seed, units, periods, treated):
    """Nothing happens. About 10% of real visits order, and each period is counted with its own share of others."""
    rng = np.random.default_rng(seed)
    real = np.repeat(rng.lognormal(7, 0.5, units), periods)
    frame = long(np.zeros((units, periods)), np.where(np.arange(units) < treated, periods // 2, periods), 0)
    return frame.assign(y=1.0 * rng.poisson(real / 10), visits=real * rng.lognormal(0, 0.4, len(real)))


@pytest.mark.parametrize(
    ("shape", "method"),
    [((2000, 2, 1000), "did"), ((5, 600, 1), "synthetic_did"), ((1, 1000, 1), "interrupted_series")],
)
def test_noise_in_a_denominator_is_no_effect(shape, method):
    """Weighing only the treated periods by their own visits would find a fall of 0.016."""
    found = [estimated(stray_visits(seed, *shape), PANEL | PER, method).effect for seed in range(4)]
    assert abs(np.mean(found)) < 0.007


def test_two_groups_count_the_rows_whose_denominator_is_0():
    frame = per_visit(two_groups, 0)
    frame["visits"] *= frame.index % 3 > 0
    frame["period"] = 1.0 * (frame[GROUPS["time"]] >= GROUPS["start"])
    totals = frame.groupby([GROUPS["treatment"], "period"]).sum()
    found = estimated(frame, GROUPS | PER | {"time": "period", "start": 1}, "two_groups")
    assert found.effect == approx((totals["y"] / totals["visits"]) @ [1, -1, -1, 1]) and not found.left_out


def test_a_cutoff_needs_a_denominator_on_both_sides():
    frame = scores(0)
    with pytest.raises(Refusal, match="“visits” is 0 in every row on one side"):
        estimated(frame.assign(visits=frame["on"] * frame.index), CUTOFF | PER, "rd")


def test_a_period_without_visits_has_no_rate():
    frame = per_visit(rollout, 0)
    closed = frame.assign(**{name: frame[name].mask(frame.index == 23, 0) for name in ("y", "visits")})
    found = run(closed, question=PANEL | PER)["estimate"]
    assert found["left_out"] == {"a “visits” of 0": 1}
    assert found["effect"] == approx(estimated(frame.drop(23), PANEL | PER, "did").effect)


def test_a_duration_at_a_cutoff_allows_for_unequal_follow_up():
    frame = lifetimes(0, 8000)
    found = run(frame, question=LIFETIME, checks={})["estimate"]
    assert found["low"] < 0.2 < found["high"] < 0.35 and found["horizon"] == 1
    seen = frame.assign(y=frame["ended"] * (frame["y"] <= 1))
    assert estimated(seen, CUTOFF, "rd").high < 0.2


@pytest.mark.parametrize(
    ("question", "reason"),
    [({**PANEL, "event": "ended"}, "may run on past the start"), ({**CUTOFF, "elasticity": True}, "one step")],
)
def test_what_a_design_cannot_measure_is_refused_with_the_reason(question, reason):
    with pytest.raises(Refusal, match=reason):
        run(rollout(0).assign(ended=np.arange(720) % 2, score=np.linspace(-1, 1, 720)), question=question)


@pytest.mark.parametrize(
    ("frame", "question", "adjusted"), [(scores(0), CUTOFF, ["age"]), (rollout(0), PANEL, ["age"])], ids=["rd", "did"]
)
def test_the_output_names_only_what_was_adjusted_for(frame, question, adjusted):
    found = run(frame.assign(age=np.sin(frame.index)), question={**question, "confounders": ["age"]})
    assert found["identify"]["adjust"] == adjusted


def test_a_rollout_has_a_scorecard_that_withholds_a_metric_that_was_already_drifting():
    frame, other = per_visit(lambda seed: rollout(seed, 80), 0), rollout(0, 80)
    noise, treated = np.random.default_rng(1).normal(size=len(frame)), frame.groupby("unit")["on"].transform("max")
    frame = frame.assign(spend=20 + other["y"], idle=9 + noise, drifting=30 + noise + treated * frame["period"])
    metrics = [{"column": "y", **PER, "better": "higher"}, {"column": "idle"}, {"column": "drifting"}]
    analysis = analyse(frame, question={**PANEL, "outcome": "spend"}, scorecard={"metrics": metrics})
    found = as_object(replay(analysis))
    spend, rate, idle, drifting = (line["arms"]["1"] for line in found["scorecard"]["metrics"])
    assert [it["verdict"] for it in (spend, rate, idle, drifting)] == ["win", "win", "open", "void"]
    assert [spend["low"], spend["lift"]] == approx([found["estimate"][key] for key in ("low", "relative")])
    alone = estimated(frame, PANEL | PER, "did")
    assert rate["effect"] == approx(alone.effect) and rate["low"] < alone.low
    assert any("“drifting”" in warning["text"] for warning in found["warnings"])
    assert "The scorecard" in report_html(build_report(Findings(analysis)), plotly_url="charts.js")
