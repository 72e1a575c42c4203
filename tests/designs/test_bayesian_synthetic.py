import numpy as np
import pandas as pd
from pytest import approx

from benchmarks.designs import EFFECT, PANEL, echoing, long
from core.designs.bayesian_synthetic import posterior
from core.numerics.dirichlet import fit_dirichlet
from tests.support import run


def test_the_posterior_of_the_weights_is_that_of_importance_sampling():
    random = np.random.default_rng(0)
    columns = random.normal(size=(15, 6))
    target = columns[:, :2] @ [0.7, 0.3] + 0.6 * random.normal(size=15)
    draws = random.dirichlet(np.ones(6), 100_000)
    likelihood = (((draws @ columns.T - target) ** 2).sum(axis=1) + 0.1**2) ** -8
    means = np.average(draws, axis=0, weights=likelihood)
    spreads = np.sqrt(np.average((draws - means) ** 2, axis=0, weights=likelihood))
    fit = fit_dirichlet(columns, target, 0.1)
    assert fit.weights == approx(means, abs=0.025)
    assert np.sqrt([fit.variance(one) for one in np.eye(6)]) == approx(spreads, rel=0.2)


def test_errors_with_a_memory_widen_the_posterior_as_they_should():
    def misses_and_spreads(memory):
        for seed in range(25):
            random = np.random.default_rng(seed)
            donors = 3 * random.normal(size=(3, 70)).cumsum(axis=1)
            found = posterior(donors.mean(axis=0) + echoing(random, 1, 70, memory)[0], donors, 60, np.full(10, 0.1))
            yield found.gaps[60:].mean(), found.spread

    plain, sticky = (np.sqrt(np.mean(np.square(list(misses_and_spreads(it))), axis=0)) for it in (0, 0.8))
    assert plain[0] == approx(plain[1], rel=0.35) and sticky[0] == approx(sticky[1], rel=0.35)
    assert sticky[1] > 1.4 * plain[1]


def test_a_study_finds_the_blend_and_the_effect_and_gets_the_checks_of_a_blend():
    random = np.random.default_rng(0)
    outcome = random.normal(size=(7, 30)).cumsum(axis=1)
    outcome[0] = 0.7 * outcome[1] + 0.3 * outcome[2] + 0.05 * random.normal(size=30)
    method, checks = {"method": "bayesian_synthetic_control"}, {"run": ["fit", "leave_one_out"]}
    found = run(long(outcome, [20] + [30] * 6), question=PANEL, estimate=method, checks=checks)
    estimate = found["estimate"]
    assert [(it["Donor"], it["Weight"]) for it in estimate["details"][:2]] == [
        ("1", approx(0.7, abs=0.1)),
        ("2", approx(0.3, abs=0.1)),
    ]
    assert EFFECT - 0.5 < estimate["low"] < EFFECT < estimate["high"] < EFFECT + 0.5
    assert estimate["se"] >= estimate["posterior_se"] * 0.999
    assert (found["checks"]["fit"]["status"], found["checks"]["leave_one_out"]["status"]) == ("pass", "warn")


def test_a_donor_with_gaps_is_not_counted_among_the_rows_analysed():
    random, on = np.random.default_rng(0), np.zeros((12, 30))
    on[0, 22:] = 1
    outcome = random.normal(size=30).cumsum() + random.normal(size=(12, 30))
    outcome[3, 5] = np.nan
    unit, time = np.indices(on.shape).reshape(2, -1)
    frame = pd.DataFrame({"u": unit, "k": time, "t": on.ravel(), "y": outcome.ravel()})
    question = {"treatment": "t", "outcome": "y", "unit": "u", "time": "k"}
    found = run(frame, question=question, estimate={"method": "bayesian_synthetic_control"})
    assert found["rows"] == 330 and found["estimate"]["left_out"]["a unit that lacks periods"] == 29
