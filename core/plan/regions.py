"""Which units of a panel to treat, and the lift that each choice would detect.

A shortlist is made from the older part of the past. Each choice is then rehearsed on the later part, by the estimator
that will judge the test. The rule is ours, and `benchmarks.plan` holds it on real panels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import counted, listed
from core.base.work import Work
from core.data.labels import label_of, level_finder
from core.data.periods import periods_of, times_of
from core.data.table import Table
from core.designs.arrange import arrange
from core.designs.effect import find
from core.designs.layout import Panel
from core.designs.methods import DESIGNS, resolve
from core.designs.series import LEAST_BEFORE
from core.plan.noise import unit_codes, with_arms
from core.plan.options import Measuring
from core.question.variant import Level, Need

CHOICES = 5
# The choices are ranked at this power, so that another takes no new rehearsals and keeps their order.
_USUAL_POWER = 0.8
_REHEARSALS, _FEWEST_REHEARSALS = 5, 3
# Of the past, kept for the shortlist where the rehearsals can spare it.
_OLDER = 0.6
# A unit seems so much noisier for each earlier choice that has it, which makes the choices differ.
_WEAR = 1.4
# The best choice was partly lucky, so each one's interval is pulled this far towards those of all.
_SHRINKAGE = 0.25
# Errors are taken to be at least this share of the interval's reach, as they are where it holds exactly.
_LEAST_ERROR = 0.5
# Older periods hardly move the estimator, and would slow every rehearsal.
_MOST_BEFORE, _MOST_LENGTHS = 150, 5


@dataclass(frozen=True)
class Wish:
    units: int
    periods: int
    include: tuple[Level, ...]
    exclude: tuple[Level, ...]


@dataclass(frozen=True)
class Choice:
    units: tuple[str, ...]
    # The lift that shows half of the time, and how much chance moves that, as a share of it.
    threshold: float
    spread: float
    # Of the outcome's total over all units, lately.
    share: float
    # As shares of the units' own level, in each rehearsal: the estimate, which should be 0, and its interval's reach.
    errors: Floats
    reaches: Floats
    method: str

    def detectable(self, power: float = _USUAL_POWER) -> float:
        return _detectable(self.threshold, self.spread, power)

    @property
    def false_alarms(self) -> int:
        return int((np.abs(self.errors) > self.reaches).sum())


@dataclass(frozen=True)
class Regions:
    # The best first.
    choices: tuple[Choice, ...]
    # Where each rehearsal ends, in periods from the first, and how many periods they span together.
    ends: tuple[int, ...]
    unseen: int
    last_period: str
    notices: tuple[Notice, ...]

    def chosen(self, rank: int) -> Choice:
        if rank > len(self.choices):
            cause = f"There is no choice {rank}, as these units allow {counted(len(self.choices), 'choice')}."
            raise Refusal(cause, "Take an earlier one (“choice”).")
        return self.choices[rank - 1]


def panel_of(table: Table, measuring: Measuring, unit: str, time: str) -> Panel:
    """Arranged as the results will be. That takes a treatment, so one unit is said to have it in the last period."""
    remedy = "Plan for its average or for a ratio."
    measuring.question("").require(Need.SUMS, Need.FULL_OUTCOME, who="A test of regions", remedy=remedy)
    if measuring.measure.to_natural_log:
        raise Refusal("A test of regions finds a lift in an amount.", "Choose the amount, and not its logarithm.")
    if len({unit, time, *measuring.measured}) < 2 + len(measuring.measured):
        raise Refusal("The regions, the periods and the metric need a column each.", "Choose different columns.")
    frame, units = table.use([time, *measuring.measured]), unit_codes(table, unit)
    period = pd.factorize(times_of(frame[time]), sort=True)[0]
    is_known = (units >= 0) & frame.notna().all(axis=1).to_numpy()
    if len(np.unique(period[is_known])) < LEAST_BEFORE + _FEWEST_REHEARSALS or units.max() < 2:
        cause = f"A test of regions is planned from at least 3 of “{unit}”, over {LEAST_BEFORE + _FEWEST_REHEARSALS}"
        raise Refusal(f"{cause} periods.", "Add more of the past.")
    last = period[is_known].max()
    rows = np.bincount(units[is_known])
    marked = max(np.unique(units[is_known & (period == last)]), key=lambda code: rows[code])
    table, name = with_arms(table, 1 * ((units == marked) & (period >= last)))
    # Each unit is its own cluster, whatever else the made-up treatment happens to go with.
    question = measuring.question(name).changed(unit=unit, time=time, confounders=None, baseline=(), cluster=unit)
    panel = arrange(table, question)
    assert isinstance(panel, Panel)
    return replace(panel, records=None)


def choose(panel: Panel, wish: Wish, last_period: str, work: Work) -> Regions:
    ends = _ends(len(panel.periods), wish.periods)
    older = ends[-1] - wish.periods
    groups = _shortlist(panel.outcome[:, _first_used(older, wish.periods) : older], *_allowed(panel, wish), wish)
    trials = [(group, end) for group in groups for end in ends]
    found = work.part(0, 0.8).map(lambda it: _rehearsed(panel, *it, wish.periods), trials, "Rehearsing the choices")
    errors, reaches = np.array(found).T.reshape(2, len(groups), -1)
    thresholds, spreads = _thresholds(errors, reaches)

    def choice(at: int) -> Choice:
        group, lift = groups[at], _detectable(thresholds[at], spreads[at], _USUAL_POWER)
        # Where the interval comes from the spread of the treated, the lift itself widens it.
        widening = _rehearsed(panel, group, ends[0], wish.periods, lift)[1] / reaches[at, 0]
        totals = np.nansum((panel.outcome * panel.denominators)[:, older:], axis=1)
        method = DESIGNS[resolve(_test(panel, group, ends[0], wish.periods), "auto")[0]].title
        names, share = tuple(panel.units[group].tolist()), float(totals[group].sum() / totals.sum())
        threshold = float(thresholds[at] * max(widening, 1))
        return Choice(names, threshold, float(spreads[at]), share, errors[at], reaches[at], method)

    choices = sorted(work.part(0.8, 1).map(choice, range(len(groups))), key=Choice.detectable)
    unseen = ends[0] - older
    return Regions(tuple(choices), ends, unseen, last_period, tuple(_notices(panel, choices, unseen, wish.periods)))


def by_length(panel: Panel, regions: Regions, choice: Choice, periods: int, work: Work) -> dict[int, float]:
    """How many times as large a lift it takes in tests of other lengths, as far as the past can rehearse them."""
    group = np.flatnonzero(np.isin(panel.units, choice.units))
    lengths = {math.ceil(periods * factor) for factor in (0.5, 1.5, 2)} - {periods}
    trials = [(end, it) for it in sorted(lengths) if regions.ends[-1] - it >= LEAST_BEFORE for end in regions.ends]
    found = work.map(lambda it: _rehearsed(panel, group, *it)[1], trials, "Rehearsing other lengths")
    reaches = pd.Series(found, [length for _, length in trials], float).groupby(level=0).mean()
    return dict(sorted({periods: 1.0, **(reaches / choice.reaches.mean()).to_dict()}.items()))


def last_period_of(table: Table, time: str) -> str:
    return periods_of(table.frame[time])[-1]


def _ends(count: int, periods: int) -> tuple[int, ...]:
    """The latest first. They overlap unless the past is long."""
    if (room := count - periods - LEAST_BEFORE) < _FEWEST_REHEARSALS - 1:
        needed = periods + LEAST_BEFORE + _FEWEST_REHEARSALS - 1
        cause = f"Rehearsing a test of {counted(periods, 'period')} takes a past of {needed:,}, and it has {count:,}."
        raise Refusal(cause, "Add more of the past, or plan a shorter test.")
    spare = min(room, int((1 - _OLDER) * count) - periods)
    stride = min(max(spare // (_REHEARSALS - 1), 1), periods)
    return tuple(count - stride * at for at in range(min(_REHEARSALS, room + 1)))


def _first_used(start: int, periods: int) -> int:
    return max(start - max(_MOST_BEFORE, _MOST_LENGTHS * periods), 0)


def _allowed(panel: Panel, wish: Wish) -> tuple[Flags, Flags]:
    """The units that must be treated, and the others that may be."""
    names = panel.units.tolist()
    find_name = level_finder(names)

    def among(wanted: Sequence[Level]) -> Flags:
        found = [find_name(label_of(name)) for name in wanted]
        if None in found:
            name = label_of(wanted[found.index(None)])
            raise Refusal(f"The past has no region “{name}”.", suggestion(name, names, "Check its spelling."))
        return np.isin(panel.units, found)

    must, must_not = among(wish.include), among(wish.exclude)
    lately = panel.outcome[:, _first_used(_ends(len(panel.periods), wish.periods)[-1] - wish.periods, wish.periods) :]
    # A region that closed, or has yet to open, has no level to lift.
    lowest = pd.DataFrame(lately.T).rolling(wish.periods).mean().min().to_numpy()
    is_fit = ~np.isnan(lately).any(axis=1) & (lowest > 0) & (np.ptp(lately, axis=1) > 0)
    fit = "every period, and figures above 0 that vary"
    if (must & must_not).any():
        raise Refusal(f"{listed(panel.units[must & must_not])} both must and must not be treated.", "Choose one.")
    if (must & ~is_fit).any():
        cause = f"A treated region needs {fit}, unlike {listed(panel.units[must & ~is_fit])}."
        raise Refusal(cause, "Fill in its past, or do not insist on it.")
    if must.sum() > wish.units:
        raise Refusal(f"{must.sum()} regions must be treated, and the plan treats {wish.units}.", "Treat more.")
    if (most := min(int((is_fit & ~must_not).sum()), len(names) - 2)) < wish.units:
        cause = f"At most {most} of the {len(names):,} regions can be treated, and the plan treats {wish.units}."
        raise Refusal(cause, f"Treat fewer. A treated one needs {fit}, and two must be left to compare with.")
    return must, is_fit & ~must_not & ~must


def _shortlist(past: Floats, must: Flags, may: Flags, wish: Wish) -> list[Ints]:
    """Groups whose total strays least from what all share, for its size.

    Errors that happened to cancel between units count for nothing, as they seldom do so again.
    """
    usable = np.flatnonzero(~np.isnan(past).any(axis=1) & (past.mean(axis=1) > 0))
    levels, variances = np.zeros((2, len(past)))
    levels[usable] = past[usable].mean(axis=1)
    left = past[usable] - levels[usable, None] * np.median(past[usable] / levels[usable, None], axis=0)
    span = max(min(wish.periods, past.shape[1] // 4), 1)
    means = np.lib.stride_tricks.sliding_window_view(left, span, axis=1).mean(axis=2)
    slow, quick = means[:, span:] - means[:, :-span], np.diff(left)
    variances[usable] = (slow**2).mean(axis=1) / 2 + (quick**2).mean(axis=1) / span
    groups: dict[tuple[int, ...], Ints] = {}
    for _ in range(10 * CHOICES):
        taken = must.copy()
        while taken.sum() < wish.units:
            free = np.flatnonzero(may & ~taken)
            noise = (variances[taken].sum() + variances[free]) / (levels[taken].sum() + levels[free]) ** 2
            taken[free[noise.argmin()]] = True
        groups[tuple(np.flatnonzero(taken))] = np.flatnonzero(taken)
        variances[taken & ~must] *= _WEAR
    return list(groups.values())[:CHOICES]


def _test(panel: Panel, group: Ints, end: int, periods: int, lift: float = 0) -> Panel:
    """The past up to `end`, as if the group had been treated in its last periods."""
    used = slice(_first_used(end - periods, periods), end)
    outcome = panel.outcome[:, used].copy()
    outcome[group, -periods:] *= 1 + lift
    start = np.full(len(panel.units), outcome.shape[1])
    start[group] -= periods
    below = panel.denominators[:, used]
    test = replace(panel, periods=panel.periods[used], outcome=outcome, denominators=below, start=start)
    return test.of_units(np.count_nonzero(below, axis=1) > 0)


def _rehearsed(panel: Panel, group: Ints, end: int, periods: int, lift: float = 0) -> tuple[float, float]:
    """The estimate and its interval's reach, as shares of the group's level."""
    found = find(_test(panel, group, end, periods, lift), "auto", Work()).interval
    if not 0 < found.high - found.low < math.inf:
        cause = f"The past gives no interval for a test in {listed(panel.units[group])}."
        raise Refusal(cause, "Add more regions to compare with, or more of the past.")
    cells = group, slice(end - periods, end)
    level = np.average(panel.outcome[cells], weights=panel.denominators[cells])
    return float(found.value / level), float((found.high - found.low) / 2 / level)


def _thresholds(errors: Floats, reaches: Floats) -> tuple[Floats, Floats]:
    """A lift is detected where it exceeds the reach less the error. One choice has too few rehearsals to show how
    much those two vary, so all choices share that, each at its own scale.
    """
    own = reaches.mean(axis=1)
    error = max(float(np.mean((errors / own[:, None]) ** 2)), _LEAST_ERROR**2)
    spread = math.sqrt(error + (reaches / own[:, None]).var(axis=1, ddof=1).mean())
    # A choice that erred by more than the others did is taken at its word.
    excess = np.maximum(np.sqrt((errors**2).mean(axis=1)) / own / math.sqrt(error), 1)
    return np.maximum(own, own ** (1 - _SHRINKAGE) * own.mean() ** _SHRINKAGE), spread * excess


def _detectable(threshold: float, spread: float, power: float) -> float:
    return threshold * (1 + NormalDist().inv_cdf(power) * spread)


def _notices(panel: Panel, choices: Sequence[Choice], unseen: int, periods: int) -> Iterator[Notice]:
    yield from (notice for notice in panel.about.notices if notice.code != "missing")
    if len(gappy := panel.units[~panel.complete]):
        yield Notice("unbalanced", f"Some periods are missing for {listed(gappy)}.", False)
    if unseen < 2 * periods:
        yield Notice(
            "rough_plan",
            f"The rehearsals cover only {counted(unseen, 'period')}, under twice the test’s length, so the lift is a "
            "rough guide. A longer past would firm it up.",
        )
    alarms, trials = sum(it.false_alarms for it in choices), sum(len(it.errors) for it in choices)
    if alarms > max(trials / 5, 1):
        yield Notice(
            "false_alarms",
            f"Without any lift, {alarms} of {trials} rehearsals showed an effect, so a test here can claim one that "
            "is not there. Add regions that are more like the treated ones, or plan a shorter test.",
        )
