"""The front door and mediation, which share their models."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.mediation import Mediation

from benchmarks import slopes
from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect, find
from core.identify.estimand import Estimand
from tests.estimate.methods.worlds import FRONT_DOOR, MEDIATED, front_door, mediated, sample_of
from tests.support import run


@pytest.mark.parametrize("population", ["all", "treated", "untreated"])
def test_on_discrete_data_the_front_door_is_pearls_formula(population):
    frame = front_door().assign(m=lambda frame: np.digitize(frame["m"], [0, 1]))
    chances = frame.groupby("t")["m"].value_counts(normalize=True).unstack()
    share = {"all": frame["t"].mean(), "treated": 1, "untreated": 0}[population]
    expected = (chances.loc[1] - chances.loc[0]) @ frame.pivot_table("y", "m", "t") @ [1 - share, share]
    found = find(sample_of(frame, Estimand("frontdoor", mediators=("m",)), population=population), "frontdoor")
    assert found.interval.value == pytest.approx(expected)


def test_the_front_doors_error_is_the_jackknifes():
    sample = sample_of(front_door(150), FRONT_DOOR)
    # With no adjusted column named, nothing is learnt, which would take long 150 times over.
    sample = replace(sample, estimand=replace(FRONT_DOOR, adjust=()))
    without = [find(sample.take(np.arange(150) != row), "frontdoor").effect.value for row in range(150)]
    assert find(sample, "frontdoor").interval.se == pytest.approx(np.std(without) * np.sqrt(149), rel=0.08)


def test_the_front_door_follows_curves():
    frame = front_door(8000, levels=0)
    frame["y"] += frame["m"] ** 2
    found = estimate_effect(sample_of(frame, FRONT_DOOR, treated=2, control=0), "frontdoor")
    assert found.effect == pytest.approx(2 * 2 + 2**2, abs=3 * found.se)
    assert np.polyfit(found.curve["dose"], found.curve["mean"], 2)[0] == pytest.approx(1, abs=0.2)


def test_a_dose_without_a_contrast_is_per_unit():
    found = find(sample_of(front_door(8000, levels=0), FRONT_DOOR), "frontdoor").interval
    assert found.value == pytest.approx(2, abs=0.12)


def test_a_mediator_that_only_the_treated_have_is_an_extrapolation():
    frame = front_door().assign(m=lambda frame: frame["t"] * (frame["x"] > 0))
    assert [notice.code for notice in find(sample_of(frame, FRONT_DOOR), "frontdoor").notices] == ["extrapolation"]


def test_a_mediator_that_restates_the_treatment_is_refused():
    with pytest.raises(Refusal, match="cannot tell “t” apart from “m”"):
        find(sample_of(mediated().assign(m=lambda frame: 2.0 * frame["t"]), MEDIATED), "mediation")


def test_natural_effects_are_those_of_the_two_regressions():
    frame = mediated()
    first, second = smf.ols("m ~ t + x", frame).fit(), smf.ols("y ~ t * m + x", frame).fit().params
    figures = find(sample_of(frame, MEDIATED), "mediation").figures
    untreated = first.predict(frame.assign(t=0)).mean()
    assert figures["direct"].value == pytest.approx(second["t"] + second["t:m"] * untreated)
    assert figures["indirect"].value == pytest.approx(first.params["t"] * (second["m"] + second["t:m"]))
    assert figures["share_mediated"].value == pytest.approx(3 / 4.5, abs=0.05)


def test_the_errors_agree_with_statsmodels_simulation():
    frame = mediated(400)
    np.random.seed(0)
    theirs = Mediation(smf.ols("y ~ t * m + x", frame), smf.ols("m ~ t + x", frame), "t", "m").fit(n_rep=80)
    ours = find(sample_of(frame, MEDIATED), "mediation").figures
    for name, draws in (("indirect", theirs.ACME_tx), ("direct", theirs.ADE_ctrl)):
        assert ours[name].value == pytest.approx(draws.mean(), abs=0.1)
        assert ours[name].se == pytest.approx(draws.std(), rel=0.3)


def test_curved_confounding_does_not_leak_into_the_split():
    frame = mediated(6000).assign(m=lambda frame: frame["m"] + frame["x"] ** 2 - 1)
    frame["y"] = frame["t"] + frame["m"] + 2 * frame["x"] ** 2 + np.random.default_rng(1).normal(size=len(frame))
    figures = find(sample_of(frame, MEDIATED), "mediation").figures
    assert (figures["direct"].value, figures["indirect"].value) == pytest.approx((1, 2), abs=0.12)


@pytest.mark.parametrize("spoiler", ["m <-> y", "t -> x  x -> m  x -> y"])
def test_effects_that_are_not_identified_are_refused(spoiler):
    with pytest.raises(Refusal, match="not identified"):
        run(
            mediated(200),
            graph=f"dag {{ t -> m  m -> y  t -> y  {spoiler} }}",
            question={"treatment": "t", "outcome": "y", "mediators": ["m"]},
            estimate={"method": "mediation"},
        )


@pytest.mark.parametrize("make", [slopes.door_beside_an_interaction, slopes.door_beside_a_code])
def test_the_front_door_learns_what_lines_in_the_covariates_miss(make):
    found = make(np.random.default_rng(0)).answer()
    assert found.low < 1 < found.high < 1.35
