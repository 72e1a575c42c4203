"""An interrupted series: its past, carried forward by trend, seasons and control series.

Segmented regression, as in Lopez Bernal, Cummins and Gasparrini (2017). The choice of seasons and the allowance for
doubt about the errors' memory are ours, and `benchmarks/designs.py` holds them.
"""

from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.base.work import Work
from core.designs.forecast.clock import Clock
from core.designs.layout import Panel
from core.designs.series import Series
from core.estimate.inference import from_errors
from core.estimate.method import Finding
from core.numerics.linear import fit_linear

# In periods: quarters, days, months and weeks of a year or a week, and hours of a day.
_CYCLES = (4, 7, 12, 24, 52.18, 365.25)
_MEMORIES = np.linspace(-0.6, 0.98, 80)


def interrupted_series(panel: Panel, work: Work) -> Finding:
    series = Series.of(panel)
    since, actual, weights, before = series.since, series.actual, series.weights, series.before
    clock, span = 1.0 * Clock.of(series.periods, before).ticks, len(panel.periods)
    design = np.column_stack([np.ones(len(clock)), clock / span, series.controls])
    # The treatment gets a step and a slope of its own, so later periods can help to learn the seasons and the noise.
    after = 1.0 * (since >= 0)
    own = np.column_stack([after, after * (clock - clock[before]) / span])
    design, cycles = _with_seasons(np.column_stack([own, design]), clock, actual, before)
    # Each gap is this sum of the series' own values. The fit weighs the periods as the average of the gaps does.
    whitening = fit_linear(design, actual, weights).whitening
    gap_of = np.eye(len(since)) - design[:, 2:] @ whitening[2:] @ (design @ whitening).T * weights
    errors, freedom, memory = _errors(gap_of, design @ whitening, actual, weights * after)
    effects = [from_errors(gap, shocks, freedom) for gap, shocks in zip(gap_of @ actual, errors.T, strict=True)]
    seasons = f", after seasons of {' and '.join(f'{cycle:.0f}' for cycle in cycles)} periods" if cycles else ""
    basis = f"the series’ own ups and downs{seasons}, allowing for one period echoing the last"
    return replace(series.finding(effects, basis), figures={"autocorrelation": memory})


def _with_seasons(design: Floats, clock: Floats, series: Floats, before: int) -> tuple[Floats, list[float]]:
    """Adds the cycles that the past shows at least twice, each with as many waves as pay their way."""
    count, cycles = len(series), list[float]()

    def cost(columns: Floats) -> float:
        left = fit_linear(columns, series).residuals
        squares = float(left @ left) + 1e-18 * float(series @ series) + 1e-300
        echo = float(left[1:] @ left[:-1]) / squares
        return count * np.log(squares * (1 - echo**2)) + columns.shape[1] * np.log(count)

    def waves(cycle: float, most: int) -> Floats:
        angles = 2 * np.pi * clock[:, None] * np.arange(1, most + 1) / cycle
        return np.column_stack([design, np.cos(angles), np.sin(angles[:, : int((cycle - 1) // 2)])])

    while True:
        options = [
            (waves(cycle, most), cycle)
            for cycle in _CYCLES
            for most in range(1, int(min(cycle // 2, 6)) + 1)
            if cycle not in cycles
            and clock[before - 1] + 1 >= 2 * int(cycle)
            and design.shape[1] + 2 * most < before * 0.6
        ]
        best = min(options, key=lambda option: cost(option[0]), default=None)
        if best is None or cost(best[0]) >= cost(design):
            return design, cycles
        design, cycles = best[0], [*cycles, best[1]]


def _errors(gap_of: Floats, basis: Floats, series: Floats, weights: Floats) -> tuple[Floats, float, float]:
    """First-order autoregressive errors. Doubt about their memory costs degrees of freedom."""
    freedom, average = len(series) - basis.shape[1], weights @ gap_of / weights.sum()
    both, fits = np.column_stack([basis, series]), []
    for memory in _MEMORIES:
        white = np.vstack([both[0] * np.sqrt(1 - memory**2), both[1:] - memory * both[:-1]])
        sizes = np.log(np.maximum(np.abs(np.diag(np.linalg.qr(white, mode="r"))), 1e-100))
        restricted_likelihood = np.log(1 - memory**2) / 2 - sizes[:-1].sum() - freedom * sizes[-1]
        log_se = sizes[-1] - np.log(freedom) / 2 + np.log(np.linalg.norm(_by_shock(average, memory)))
        fits.append((restricted_likelihood, log_se))
    likelihood, log_ses = np.array(fits).T
    belief = np.exp(likelihood - likelihood.max())
    belief /= belief.sum()
    log_se, memory = belief @ log_ses, float(belief @ _MEMORIES)
    errors = _by_shock(gap_of, memory).T * np.exp(log_se) / np.linalg.norm(_by_shock(average, memory))
    return errors, 1 / (1 / freedom + 2 * belief @ (log_ses - log_se) ** 2), memory


def _by_shock(weights: Floats, memory: float) -> Floats:
    """Weights on the periods' errors, as weights on the independent shocks behind them."""
    shocks = weights.copy()
    for period in range(shocks.shape[-1] - 2, -1, -1):
        shocks[..., period] += memory * shocks[..., period + 1]
    shocks[..., 0] /= np.sqrt(1 - memory**2)
    return shocks
