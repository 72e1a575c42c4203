import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from benchmarks.outcomes import estimated
from benchmarks.quantile_worlds import QUANTILE_WORLDS, waits
from benchmarks.simulation import coin, sample_of, table_of
from core.base.refusal import Refusal
from core.estimate.effect import find
from core.estimate.nuisance import fit_nuisances
from core.present.estimate.summary import summary
from core.question.percentiles import quantile_name
from tests.support import analyse, run

RANDOMISED, CONFOUNDED = QUANTILE_WORLDS["median, randomised"], QUANTILE_WORLDS["95th percentile, confounded"]


def asking(quantile, **keys):
    return {**RANDOMISED.question, "quantile": quantile, **keys}


@pytest.mark.parametrize("quantile", [0.25, 0.5, 0.9])
def test_an_experiment_matches_quantile_regression(quantile):
    import statsmodels.api as sm

    frame = RANDOMISED.frame(1, 20_001)
    found = estimated(frame, asking(quantile))
    fit = sm.QuantReg(frame.wait, sm.add_constant(frame.t)).fit(quantile)
    assert (found.effect, found.means[0].value) == approx((fit.params.t, fit.params.const), abs=0.1 * found.se)
    assert found.se == approx(fit.bse.t, rel=0.15)
    assert (found.low, found.high) == approx(tuple(fit.conf_int().loc["t"]), abs=0.5 * found.se)
    assert found.scales.total is None


@pytest.mark.parametrize("population", ["all", "treated", "untreated", "overlap"])
def test_weighting_matches_weighted_quantiles_in_every_population(population):
    import statsmodels.api as sm
    from statsmodels.stats.weightstats import DescrStatsW

    frame = CONFOUNDED.frame(2).assign(w=lambda it: 1.0 + it.index % 4)
    found = estimated(frame, asking(0.75, confounders=["size"], weights="w", population=population), "ipw")
    chance = sm.GLM(frame.t, sm.add_constant(frame["size"]), sm.families.Binomial(), freq_weights=frame.w).fit().mu
    tilt = {"all": 1, "treated": chance, "untreated": 1 - chance, "overlap": chance * (1 - chance)}[population]
    weights = frame.w * tilt / np.where(frame.t, chance, 1 - chance)
    expected = [
        DescrStatsW(frame.wait[frame.t == arm], weights[frame.t == arm]).quantile(0.75).item() for arm in (0, 1)
    ]
    assert [mean.value for mean in found.means] == approx(expected)


def test_clusters_widen_the_interval_as_they_do_that_of_the_share_below():
    import statsmodels.api as sm

    world = QUANTILE_WORLDS["95th percentile, randomised, 40 stores"]
    frame = world.frame(3, 20_000)
    alone, by_store = (estimated(frame, asking(0.5, **keys)).means[0] for keys in ({}, {"cluster": "store"}))
    control = frame[frame.t == 0]
    share = sm.OLS(1.0 * (control.wait <= alone.value), np.ones(len(control)))
    ratio = share.fit(cov_type="cluster", cov_kwds={"groups": control.store}).bse / share.fit().bse
    assert by_store.se / alone.se == approx(ratio.item(), rel=0.15) and by_store.value == alone.value


@pytest.mark.parametrize("wrong", ["propensity", "score"])
def test_either_model_is_enough(wrong):
    """The confounder moves only the spread, which a model of the typical outcome cannot see."""
    world = QUANTILE_WORLDS["90th percentile, confounded by spread"]
    sample = sample_of(table_of(world.frame(4, 16_000)), question=world.question)
    fits = fit_nuisances(sample)
    broken = {"treatment": np.full((len(sample), 2), 0.5)} if wrong == "propensity" else {"outcome": 0 * fits.outcome}
    found, naive = find(sample, "auto", fits=lambda: replace(fits, **broken)), find(sample, "difference")
    assert found.interval.low < world.truth()["effect"] < found.interval.high < naive.interval.low


def test_the_curve_passes_through_the_answer_and_its_band_holds_the_truth():
    found = estimated(CONFOUNDED.frame(5, 6000), CONFOUNDED.question)
    curve = found.curve.set_index("quantile")
    control, treated = (np.quantile(CONFOUNDED.draw(0, 400_000, arm).wait, curve.index) for arm in (0, 1))
    assert len(curve) == 19 and (treated - control > curve.low).all() and (treated - control < curve.high).all()
    assert curve.effect[0.95] == found.effect and curve.low[0.95] < found.low < found.high < curve.high[0.95]


def test_small_shops_that_confound_leave_no_bias():
    random = np.random.default_rng(0)
    shop = random.integers(2000, size=8000)
    cause = 0.7 * random.normal(size=2000)[shop]
    frame = pd.DataFrame({"shop": [f"s{it}" for it in shop], "t": coin(random, cause)})
    frame["wait"] = frame.t + 2 * cause + random.normal(size=8000)
    assert estimated(frame, asking(0.75, confounders=["shop"])).effect == approx(1, abs=0.1)


def test_waits_lost_at_random_given_a_column_are_made_up_for():
    frame, random = RANDOMISED.frame(6, 8000), np.random.default_rng(0)
    frame.loc[random.random(8000) < frame.t * expit(2 * frame["size"] - 1), "wait"] = np.nan
    found = estimated(frame, asking(0.5, baseline=["size"]))
    assert found.naive.high < found.low < RANDOMISED.truth()["effect"] < found.high


def test_only_the_order_of_the_values_matters_and_a_wild_one_does_not():
    frame = CONFOUNDED.frame(7)
    found = estimated(frame, CONFOUNDED.question)
    frame.loc[frame.wait.idxmax(), "wait"] = 1e6
    cubed = estimated(frame.assign(wait=frame.wait**3), CONFOUNDED.question)
    assert [mean.value for mean in cubed.means] == approx([mean.value**3 for mean in found.means])


@pytest.mark.parametrize(("shift", "recorded"), [(0.1, 1), (0.4, 0)])
def test_with_whole_numbers_the_interval_holds_the_recorded_step_and_the_shift_behind_it(shift, recorded):
    treated = np.arange(60_000) % 2
    exact = np.random.default_rng(0).normal(10.45 if recorded else 10, 2, 60_000) + shift * treated
    found = estimated(pd.DataFrame({"t": treated, "wait": exact.round()}), asking(0.5))
    assert found.effect == recorded and found.low <= min(shift, recorded) <= max(shift, recorded) <= found.high + 0.03
    assert found.figures["above"] in (9, 10) and found.figures["share_above"].low > 0


def test_a_median_of_zero_is_said_to_be_so_beside_the_share_that_moved():
    frame = QUANTILE_WORLDS["75th percentile, randomised, mostly zeros"].frame(1)[["t", "wait"]]
    words = " ".join(summary(analyse(frame, question=asking(0.5))))
    assert "It is 0 either way." in words and "The share above 0 is the finer gauge, and changes by +7.5 " in words


def test_an_interval_that_reaches_a_timeout_has_no_end_there():
    frame = RANDOMISED.frame(1)
    timeout = frame.wait[frame.t == 1].quantile(0.905)
    found = estimated(frame.assign(wait=frame.wait.clip(upper=timeout)), asking(0.9))
    assert 0 < found.low < found.effect < found.high == math.inf


def test_intervals_cover_far_in_a_heavy_tail():
    world = waits(0.95, 300, recorded=lambda wait: wait**3)
    samples = (sample_of(table_of(world.frame(seed)), question=world.question) for seed in range(60))
    found = [find(sample, "auto").interval for sample in samples]
    assert sum(it.low <= world.truth()["effect"] <= it.high for it in found) >= 54


@pytest.mark.parametrize(
    ("change", "keys", "words"),
    [
        ("t = t", {"quantile": 0.99}, "takes 500 in each group.* or ask about the 94th percentile"),
        ("t = t", {"quantile": 95}, "such as 0.95 for the 95th percentile"),
        ("t = t", {"quantile": 0}, "above 0 and below 1"),
        ("wait = wait > 5", {}, "only two values"),
        ("wait = wait.clip(0, 9)", {"quantile": 0.9}, "stops at 9, as at a timeout"),
        ("t = size", {}, "is a number"),
        ("t = t", {"instruments": ["chosen"], "confounders": ["size"]}, "Other routes give only averages"),
        ("t = t", {"denominator": "store"}, "no method does both"),
        ("t = size >= 0", {"running": "size", "cutoff": 0, "confounders": None}, "figures that add up over rows"),
    ],
)
def test_what_the_rows_cannot_show_is_refused_with_the_reason(change, keys, words):
    with pytest.raises(Refusal, match=words):
        run(RANDOMISED.frame(1, 200).eval(change), question=asking(0.5) | keys)


def test_a_share_of_a_logarithms_median_is_not_given():
    frame = RANDOMISED.frame(1, 400).eval("log_wait = log(wait)")
    plain, logged = (run(frame, question=asking(0.5, outcome=name))["estimate"] for name in ("wait", "log_wait"))
    assert plain["relative"] == approx(math.expm1(logged["effect"]), rel=0.01) and "relative" not in logged


def test_a_method_for_averages_is_refused():
    with pytest.raises(Refusal, match="Choose one of: auto, difference, ipw, aipw"):
        estimated(CONFOUNDED.frame(1), CONFOUNDED.question, "regression")


def test_the_checks_speak_in_the_outcomes_unit():
    frame = CONFOUNDED.frame(8)[["t", "wait", "size"]]
    named = {"run": ["leftover", "sensitivity", "placebo", "agreement", "rehearsal"]}
    minutes, seconds = (
        run(frame.assign(wait=unit * frame.wait), question=CONFOUNDED.question, checks=named)["checks"]
        for unit in (1, 64)
    )
    assert [minutes[name]["status"] for name in ("leftover", "placebo", "rehearsal")] == ["pass", "pass", "skipped"]
    assert seconds["leftover"]["effect"] == approx(64 * minutes["leftover"]["effect"], rel=1e-4)
    assert 0.02 < minutes["sensitivity"]["robustness_value"] < 0.3
    assert seconds["sensitivity"]["robustness_value"] == approx(minutes["sensitivity"]["robustness_value"], rel=1e-4)


def test_quantiles_are_metrics_on_a_scorecard():
    frame = RANDOMISED.frame(9, 3000)[["t", "wait", "size"]]
    frame = frame.assign(arm=np.where(frame.index % 3 == 0, "other", np.where(frame.t, "new", "old")))
    metrics = [
        {"column": "wait"},
        {"column": "wait", "quantile": 0.95, "baseline": ["size"]},
        {"column": "wait", "quantile": 0.999},
    ]
    asked = asking(0.5, treatment="arm", control="old", treated="new")
    card = run(frame, question=asked, scorecard={"metrics": metrics}, better={"wait": "lower"})["scorecard"]
    median, mean, tail = card["metrics"]
    by_arm = frame.groupby("arm").wait
    assert [it["name"] for it in card["metrics"]] == ["median of wait", "wait", "95th percentile of wait"]
    assert [it["arms"]["new"]["mean"] for it in (median, mean)] == approx([by_arm.median().new, by_arm.mean().new])
    assert tail["arms"]["new"]["low"] < CONFOUNDED.truth()["effect"] < tail["arms"]["new"]["high"]
    assert tail["arms"]["new"]["verdict"] == "loss" and list(card["skipped"]) == ["99.9th percentile of wait"]


def test_percentiles_are_named_as_people_say_them():
    names = [quantile_name(level).split()[0] for level in (0.01, 0.02, 0.11, 0.23, 0.5, 0.975)]
    assert names == ["1st", "2nd", "11th", "23rd", "median", "97.5th"]
