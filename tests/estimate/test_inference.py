import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from core.estimate.inference import band, joint_p_value, mean, simultaneous
from core.estimate.least_squares import least_squares
from core.numerics.linear import with_intercept


def test_a_difference_of_means_has_welchs_error():
    y, first = np.random.default_rng(0).normal(size=50) * np.arange(50), np.arange(50) < 12
    gap = mean(y, 1.0 * first) - mean(y, 1.0 * ~first)
    assert gap.value / gap.se == pytest.approx(stats.ttest_ind(y[first], y[~first], equal_var=False).statistic)


def test_a_ratio_of_risks_has_the_textbook_error():
    y = np.repeat([1.0, 0, 1, 0], [300, 700, 100, 900])
    first = 1.0 * (np.arange(2000) < 1000)
    ratio = mean(y, first) / mean(y, 1 - first)
    assert ratio.value == pytest.approx(3)
    assert ratio.log().se == pytest.approx(np.sqrt(1 / 300 + 1 / 100 - 2 / 1000), rel=1e-3)


@given(st.integers(1, 6), st.floats(0.01, 100))
def test_copying_rows_within_clusters_or_scaling_weights_adds_no_information(copies, scale):
    y = np.random.default_rng(1).normal(size=20)
    copied = mean(np.repeat(y, copies), np.full(20 * copies, scale), np.repeat(np.arange(20), copies))
    assert copied.se == pytest.approx(stats.sem(y))


def test_least_squares_has_statsmodels_hc2_errors():
    rng = np.random.default_rng(2)
    design, weights = with_intercept(rng.normal(size=(60, 3))), rng.uniform(1, 4, 60)
    y = design[:, 1] * rng.normal(size=60)
    root = np.sqrt(weights)
    ours, theirs = (
        least_squares(design, y, weights).coefficient(1),
        sm.OLS(y * root, design * root[:, None]).fit(cov_type="HC2"),
    )
    assert (ours.value, ours.se) == pytest.approx((theirs.params[1], theirs.bse[1]))


def test_clustered_errors_approach_statsmodels_as_clusters_grow_many():
    rng = np.random.default_rng(3)
    clusters = np.repeat(np.arange(400), 5)
    design = with_intercept(rng.normal(size=400)[clusters])
    y = rng.normal(size=400)[clusters] + rng.normal(size=2000)
    theirs = sm.OLS(y, design).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert least_squares(design, y, np.ones(2000), clusters).coefficient(1).se == pytest.approx(theirs.bse[1], rel=0.01)


def test_intervals_hold_with_four_treated_clusters_of_thirty():
    rng, clusters = np.random.default_rng(4), np.repeat(np.arange(30), 5)
    treated = 1.0 * (clusters < 4)

    def covers():
        y = rng.normal(size=30)[clusters] + rng.normal(size=150)
        return (mean(y, treated, clusters) - mean(y, 1 - treated, clusters)).interval().p_value > 0.05

    assert 0.92 <= np.mean([covers() for _ in range(1500)]) <= 0.975


def test_simultaneous_intervals_of_independent_groups_are_sidaks():
    y, group = np.random.default_rng(5).normal(size=20_000), np.arange(20_000) % 10
    means = [mean(y, 1.0 * (group == at)) for at in range(10)]
    together = simultaneous(means)[0]
    assert (together.high - together.value) / together.se == pytest.approx(
        stats.norm.ppf((1 + 0.95**0.1) / 2), rel=0.02
    )
    assert together.p_value == pytest.approx(1 - (1 - means[0].interval().p_value) ** 10, abs=0.02)


def test_a_band_that_rests_on_one_coefficient_needs_no_widening():
    slope = mean(np.random.default_rng(6).normal(size=500), np.ones(500))
    assert band([slope], np.array([[1.0], [2.0]]))[1].high == pytest.approx(2 * slope.interval().high, rel=0.03)


def test_a_joint_test_counts_a_repeated_quantity_once():
    level = mean(np.random.default_rng(7).normal(0.1, 1, 200), np.ones(200))
    assert joint_p_value([level, level * 3]) == pytest.approx(level.interval().p_value)
