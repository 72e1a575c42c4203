"""The forecast of a series, with errors that are calibrated on the same forecast made at earlier dates.

The parts, their priors and the calibration are ours; `benchmarks/designs.py` holds them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.designs.forecast.clock import Clock
from core.designs.forecast.events import Event, events_in
from core.designs.forecast.structural import Fitted, Parts, fit, on_levels

# Variances learned in hindsight flatter the past. So its misses are joined by this many of twice the model's variance.
_DOUBTED_STRETCHES = 4
# In log likelihood: how much better percentages must fit than amounts.
_MARGIN = 2


@dataclass(frozen=True)
class Forecast:
    # In the past, from all its other periods. After it, from the past alone.
    expected: Floats
    # The standard error of each period of the past.
    past_errors: Floats
    # Later periods by independent shocks.
    errors: Floats
    freedom: float
    # How many earlier dates the same forecast was tried from.
    rehearsals: int
    events: tuple[Event, ...]
    in_percent: bool = False


def forecast(past: Floats, clock: Clock, controls: Floats, weights: Floats) -> Forecast:
    """`controls` and `weights` cover the later periods too. The average over those is what is calibrated."""
    before, unit = len(past), _typical_change(past, clock)
    series = (past - past.mean()) / unit
    parts = _parts(series, clock, controls, weights)
    parts, fitted, events = _with_events(parts, fit(parts, series), series, clock)
    in_percent = False
    if past.min() > 0:
        # In these units the two likelihoods can be compared.
        middle = float(np.exp(np.log(past).mean()))
        logs = middle * np.log(past / middle) / unit
        positive = controls.min(axis=0) > 0
        logged = _parts(logs, clock, np.where(positive, np.log(np.where(positive, controls, 1)), controls), weights)
        logged = _joined(logged, events)
        rival = fit(logged, logs, fitted.log_variances)
        if in_percent := rival.score > fitted.score + _MARGIN:
            parts, fitted, series = logged, rival, logs
    if events:
        # Small events show once the large ones no longer pass for noise.
        parts, fitted, more = _with_events(parts, fitted, series, clock)
        events += more
    found = _carried_forward(parts, fitted, series, events, weights[before:] / weights[before:].sum())
    if in_percent:
        # The mean of what is lognormal lies above its median.
        noise = np.median(found.past_errors * unit / middle) ** 2
        expected = middle * np.exp(np.minimum(found.expected * unit / middle + noise / 2, 50))
        stretch = expected * unit / middle
    else:
        expected, stretch = past.mean() + unit * found.expected, np.full(len(weights), unit)
    return replace(
        found,
        expected=expected,
        past_errors=found.past_errors * stretch[:before],
        errors=found.errors * stretch[before:, None],
        in_percent=in_percent,
    )


def _typical_change(past: Floats, clock: Clock) -> float:
    """From one period to the next, after the season that explains most."""
    changes = np.diff(past)
    lags = [lag for lag in map(round, clock.cycles.values()) if lag + 6 <= len(changes)]
    spreads = [changes.std(), *((changes[lag:] - changes[:-lag]).std() / np.sqrt(2) for lag in lags)]
    return float(max(min(spreads), 1e-3 * past.std(), 1e-9 * np.abs(past).max()) or 1e-9)


def _variograms(series: Floats, clock: Clock) -> Iterator[tuple[Floats, float]]:
    """Each with a likely variance, where a typical change is 1."""
    lag = np.arange(clock.ticks[-1] + 1.0)
    # A level that wanders, which a short past hides easily.
    yield lag / 2, 0.03 + 2.5 / len(series)
    yield 64 * (lag / 8 + np.expm1(-lag / 8)), 0.01  # A slope that wanders, and fades.
    for memory in (1.5, 8):
        yield -np.expm1(-lag / memory), 0.1
    for name, cycle in clock.cycles.items():
        apart = np.abs(np.sin(np.pi * lag / cycle))
        # A cycle that is only a guess has to show itself.
        likely = 1.0 if clock.dates is not None else 0.02
        pattern = np.exp(-4 * apart)
        if cycle > 8:
            yield 1 - np.exp(-2 * apart**2), likely  # A smooth swing.
            yield 1 - pattern, likely * 0.3  # A rough one.
        if cycle < 100 or name == "week":
            # Each place in the cycle by itself. Weeks do not fall on the same dates each year.
            pattern = 1.0 * (apart < 1e-9) if cycle % 1 == 0 else np.exp(-cycle * apart)
            yield 1 - pattern, likely * (max(np.diff(series).var(), 1) if cycle <= 12 else 0.1)
        # A pattern that changes over the cycles.
        yield 1 - pattern * np.exp(-lag / cycle / (4 if name == "year" else 10)), likely * 0.05


def _parts(series: Floats, clock: Clock, controls: Floats, weights: Floats) -> Parts:
    variograms, likely = zip(*_variograms(series, clock), strict=True)
    noises = [np.ones(len(weights))]
    if np.ptp(weights) > 1e-9 * weights.max():
        noises.append(np.median(weights) / weights)
        controls = np.column_stack([controls, np.concatenate([*map(_quietness, np.split(weights, [len(series)]))])])
    varied = controls[:, np.ptp(controls, axis=0) > 0]
    moves = np.diff(varied[: len(series)], axis=0).std(axis=0)
    scaled = (varied - varied.mean(axis=0)) / np.maximum(moves, 0.01 * varied.std(axis=0))
    columns = np.column_stack([clock.ticks - clock.ticks[len(series)], scaled, clock.year_end()])
    # Until the turn of the year has been seen, it may differ as much as the days of the week do.
    year_end = max(np.diff(series).var(), 1)
    guesses = [*likely, *[0.3 / len(noises)] * len(noises), 0.003, *[0.1] * scaled.shape[1], year_end]
    return Parts(clock.ticks, np.array(variograms), np.array(noises), columns, np.log(guesses))


def _quietness(weights: Floats) -> Floats:
    """A rate may be diluted in busy periods, which count for most. At 0 it is what the periods around give together."""
    return np.asarray(pd.Series(weights).rolling(29, min_periods=1, center=True).mean() / weights - 1)


def _joined(parts: Parts, events: list[Event]) -> Parts:
    if not events:
        return parts
    return parts.with_columns(np.column_stack([it.shape for it in events]), np.log([it.variance for it in events]))


def _with_events(parts: Parts, fitted: Fitted, series: Floats, clock: Clock) -> tuple[Parts, Fitted, list[Event]]:
    if events := events_in(series, fitted.precision, clock):
        parts = _joined(parts, events)
        fitted = fit(parts, series, fitted.log_variances)
    return parts, fitted, events


def _carried_forward(parts: Parts, fitted: Fitted, series: Floats, events: list[Event], shares: Floats) -> Forecast:
    from scipy.linalg import cholesky, solve_triangular

    before, variances = len(series), np.exp(fitted.log_variances)
    covariance, known = parts.covariance(variances), before - 1
    # Odd periods and shifts will go on coming as they did.
    odd, shifts = (sum(it.variance for it in events if it.nature == nature) / before for nature in ("odd", "shift"))
    later = np.eye(len(shares))
    steps = later - np.eye(len(shares), k=-1)
    covariance[known:, known:] += shifts * later + odd * steps @ steps.T
    root = cholesky(covariance, lower=True, check_finite=False)
    shocks = solve_triangular(root[:known, :known], np.diff(series), lower=True)
    ahead, errors = series[-1] + np.cumsum(root[known:, :known] @ shocks), np.cumsum(root[known:, known:], axis=0)

    average = shares @ errors
    contrast = on_levels(solve_triangular(root, np.append(np.zeros(known), average), lower=True, trans="T"))
    # Satterthwaite's count, from the doubt about each variance. The prior has a few degrees of its own.
    by_part = variances * (parts.times(contrast) @ contrast) / (average @ average)
    freedom = 3 + 2 / float(by_part @ np.linalg.solve(fitted.information, by_part))
    misses = _earlier_misses(root[:known, :known], shocks, len(shares))
    count = len(misses) / min(len(shares), before / 3)
    widening = np.sqrt((count * np.mean(misses**2) + 2 * _DOUBTED_STRETCHES) / (count + _DOUBTED_STRETCHES))

    precision = on_levels(on_levels(fitted.precision).T)
    expected = np.append(series - precision @ series / precision.diagonal(), ahead)
    return Forecast(expected, precision.diagonal() ** -0.5, errors * widening, freedom, len(misses), tuple(events))


def _earlier_misses(root: Floats, shocks: Floats, length: int) -> Floats:
    """In standard errors: the average miss over the next `length` periods, from each earlier date."""
    length = max(min(length, len(shocks) // 3), 1)
    # How much each change adds to the average level.
    lasting, misses = np.arange(length, 0, -1.0), []
    for date in range(len(shocks) // 4, len(shocks) - length + 1):
        loadings = lasting @ root[date : date + length, date : date + length]
        misses.append(loadings @ shocks[date : date + length] / np.linalg.norm(loadings))
    return np.array(misses)
