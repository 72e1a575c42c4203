import numpy as np
import pytest
from pytest import approx

from core.numerics.cox import RiskSets, fit_cox


def rows(count=150):
    random = np.random.default_rng(0)
    design = random.normal(size=(count, 2))
    first = random.integers(0, 4, count)
    last = first + random.exponential(4 * np.exp(-0.5 * design[:, 0])).astype(int).clip(max=20)
    return design, first, last, random.random(count) < 0.7


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_it_is_statsmodels_with_late_entry_and_ties(ties):
    from statsmodels.duration.hazard_regression import PHReg

    design, first, last, ended = rows()
    ours = fit_cox(RiskSets(first, last, ended, np.ones(150), 24, ties == "efron"), design)
    theirs = PHReg(last + 1.0, design, ended, entry=first + 0.5, ties=ties).fit()
    assert ours.slopes == approx(theirs.params, abs=1e-5)
    assert np.sqrt(ours.covariance.diagonal()) == approx(theirs.bse, rel=1e-4)


@pytest.mark.parametrize(("efron", "within"), [(False, 1e-4), (True, 5e-3)])
def test_a_rows_influence_is_how_the_fit_moves_with_its_weight(efron, within):
    design, first, last, ended = rows()

    def fitted(weights):
        return fit_cox(RiskSets(first, last, ended, weights, 24, efron), design, tolerance=1e-14)

    fit = fitted(np.ones(150))
    by_increments = np.column_stack([0 * fit.increments, fit.increments * (fit.sets.time < 6)])
    influence = fit.influence(np.arange(150), 150, np.array([[1.0, 0], [0, 0]]), by_increments)
    for row in range(8):
        moved = fitted(1 + 1e-3 * (np.arange(150) == row))
        change = moved.slopes[0] - fit.slopes[0], moved.baseline[:6].sum() - fit.baseline[:6].sum()
        assert influence[row] == approx(np.array(change) / 1e-3, abs=within)
