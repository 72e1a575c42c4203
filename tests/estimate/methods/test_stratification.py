import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect, find
from core.estimate.methods.parts.strata import equal_bins
from core.identify.estimand import Estimand
from tests.estimate.methods.worlds import ADJUSTED, confounded, sample_of, truth
from tests.support import codes

BY_G = Estimand("backdoor", ("g",))


def kidney_stones():
    """Charig and others (1986): open surgery, 1, succeeds more often for either size of stone, but less in all."""
    cells = [("small", 1, 81, 87), ("small", 0, 234, 270), ("large", 1, 192, 263), ("large", 0, 55, 80)]
    rows = [(size, t, float(at < cured)) for size, t, cured, count in cells for at in range(count)]
    return pd.DataFrame(rows, columns=["g", "t", "y"])


@pytest.mark.parametrize(
    ("population", "small", "large"),
    [("all", 357, 343), ("treated", 87, 263), ("untreated", 270, 80), ("overlap", 87 * 270 / 357, 263 * 80 / 343)],
)
def test_strata_count_by_their_share_of_the_population(population, small, large):
    found = find(sample_of(kidney_stones(), BY_G, population=population), "stratification")
    expected = np.average([81 / 87 - 234 / 270, 192 / 263 - 55 / 80], weights=[small, large])
    assert found.interval.value == pytest.approx(expected)


def test_a_reversal_is_pointed_out_beside_the_table():
    found = find(sample_of(kidney_stones(), BY_G), "stratification")
    assert found.details["Stratum"].tolist() == ["g: large", "g: small"]
    assert found.details["Rows: 1"].tolist() == [263, 87]
    assert found.details["Mean outcome: 0"].tolist() == pytest.approx([55 / 80, 234 / 270])
    assert codes(found) == ["simpson"]
    assert "by +5.37 percentage points, with that sign in every stratum" in found.notices[0].text.replace("\xa0", " ")
    assert codes(find(sample_of(confounded(), BY_G), "stratification")) == []


@pytest.mark.parametrize("clustered", [False, True])
def test_the_error_is_that_of_a_saturated_regression(clustered):
    frame = confounded(3000, site_size=5)
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame["site"]}} if clustered else {"cov_type": "HC2"}
    fit = smf.ols("y ~ 0 + C(g) + C(g):t", frame).fit(**errors)
    expected = fit.t_test(np.r_[0, 0, 0, frame["g"].value_counts(normalize=True).sort_index()])
    found = find(sample_of(frame, BY_G, cluster="site" if clustered else None), "stratification").interval
    assert found.value == pytest.approx(expected.effect.item())
    assert found.se == pytest.approx(expected.sd.item(), rel=0.02)


@pytest.mark.parametrize("cluster", [None, "g"])
def test_strata_of_two_rows_give_the_paired_t_test(cluster):
    rng, pair = np.random.default_rng(0), np.arange(400) // 2
    frame = pd.DataFrame({"g": pair, "t": np.arange(400) % 2, "y": 5 * rng.normal(size=200)[pair] + rng.random(400)})
    expected = ttest_rel(frame["y"][1::2], frame["y"][::2])
    found = find(sample_of(frame, BY_G, cluster=cluster), "stratification").interval
    assert found.value / found.se == pytest.approx(expected.statistic, rel=0.02)


def test_a_stratum_without_a_group_is_shown_and_left_out():
    lone = pd.DataFrame({"g": "huge", "t": 1, "y": np.zeros(70)})
    found = find(sample_of(pd.concat([kidney_stones(), lone], ignore_index=True), BY_G), "stratification")
    assert found.interval.value == pytest.approx(
        find(sample_of(kidney_stones(), BY_G), "stratification").interval.value
    )
    assert found.details.loc[0, ["Stratum", "Rows: 0", "Share of the answer"]].tolist() == ["g: huge", 0, 0]
    assert any(notice.serious and "9%" in notice.text for notice in found.notices)


def test_a_third_level_missing_from_a_stratum_does_not_change_the_population():
    frame = confounded(levels=3).query("g > 0 or t < 2")
    found = estimate_effect(sample_of(frame, BY_G), "stratification")
    cells = frame.pivot_table("y", "g", "t")
    assert found.effect == pytest.approx(np.average(cells[1] - cells[0], weights=frame.groupby("g").size()))
    assert "arms" in codes(found)


def test_strata_that_are_too_fine_are_refused():
    frame = confounded().assign(g=lambda frame: frame.index % 1100)
    with pytest.raises(Refusal, match="split the rows so finely"):
        find(sample_of(frame, BY_G), "stratification")


@pytest.mark.parametrize("method", ["stratification", "propensity_strata"])
@pytest.mark.parametrize("population", ["all", "treated"])
def test_ranges_leave_no_bias_and_the_table_adds_up(method, population):
    frame = confounded(20_000, bend=0.5)
    found = find(sample_of(frame, ADJUSTED, population=population), method)
    assert found.interval.value == pytest.approx(truth(frame, population), abs=0.06)
    assert (found.details["Difference"] * found.details["Share of the answer"]).sum() == pytest.approx(
        found.interval.value
    )


def test_thin_bands_of_propensity_are_merged():
    frame = confounded().query("t == 0 or x > -0.5")
    table = find(sample_of(frame, ADJUSTED), "propensity_strata").details
    assert len(table) >= 3
    assert table[["Rows: 0", "Rows: 1"]].min().min() >= 3
    assert table[["Rows: 0", "Rows: 1"]].sum().sum() == len(frame)


@given(st.lists(st.integers(-20, 20), min_size=1, max_size=60), st.sampled_from([3, 5, 9]))
def test_reversing_the_values_mirrors_their_bins(values, count):
    values, weights = np.array(values, float), np.ones(len(values))
    assert (equal_bins(values, weights, count) + equal_bins(-values, weights, count) == count - 1).all()
