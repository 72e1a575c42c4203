"""Effects of a treatment that comes and goes, or of a dose, that stay right when the effect differs between units.

Imputation is that of Borusyak, Jaravel and Spiess (2024), which Liu, Wang and Xu (2024) apply to treatments that switch
off; the tests hold it to `diff-diff`. Switchers against stayers is the weighted average slope of de Chaisemartin,
D'Haultfœuille, Pasquier, Sow and Vazquez-Bare (2024). The stand-ins for stayers and the placebos for few treated units
are ours, and `benchmarks/rollouts.py` holds them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.att import levels
from core.designs.layout import Records, effective_count
from core.designs.records import since_last
from core.designs.scale import unit_sizes
from core.estimate.event_study import FEW_TREATED
from core.estimate.inference import Quantity, from_errors
from core.estimate.method import Finding
from core.estimate.result import Design
from core.numerics.groups import FixedEffects, group_sums
from core.numerics.linear import fit_linear

_LONGEST_LINGERING = 8
# The periods that an event study shows, before a change and from it on.
_MOST_BEFORE, _MOST_AFTER = 3, 12


@dataclass(frozen=True)
class Contrast:
    """An estimate that is a weighted sum of the cells' outcomes. Each array is units by periods, with 0 for gaps."""

    value: float
    loadings: Floats
    residuals: Floats
    # The cells whose effect it measures, and those whose residuals are nothing but noise.
    measured: Flags
    plain: Flags

    def has_placebos(self, records: Records) -> bool:
        treated = group_sums(self.measured.sum(axis=1), records.clusters) > 0
        return bool(treated.sum() < FEW_TREATED and (~treated).sum() >= 3)

    def basis(self, records: Records) -> str:
        return "placebos among the untreated units" if self.has_placebos(records) else "how the units differ"

    def quantity(self, records: Records) -> Quantity:
        loadings, clusters = group_sums(self.loadings, records.clusters), records.clusters
        scores, sizes = group_sums((self.loadings * self.residuals).sum(axis=1), clusters), (loadings**2).sum(axis=1)
        if not self.has_placebos(records):
            # As in HC2, each cluster regains the variance that the fit absorbed.
            errors = scores / np.sqrt(np.maximum(1 - sizes / sizes.sum(), 1e-6))
            return from_errors(self.value, errors, max(float(effective_count(sizes)) - 1, 1))
        treated = group_sums(self.measured.sum(axis=1), clusters) > 0
        weights = records.denominators * self.plain
        noise = group_sums(self.residuals * weights, clusters) / np.maximum(group_sums(weights, clusters), 1e-300)
        squares, counts = (noise**2).sum(axis=1), np.count_nonzero(noise, axis=1)
        # Two periods of typical noise steady the measure of each cluster's own.
        spread = np.sqrt((squares + 2 * squares.sum() / max(counts.sum(), 1)) / (counts + 1))[:, None] + 1e-300
        others = (noise / spread)[~treated & (counts > 0)]
        placebos = np.linalg.norm((loadings * spread)[treated] @ others.T, axis=0) / np.sqrt(max(len(others) - 1, 1))
        return from_errors(self.value, np.append(placebos, scores[~treated]), max(len(others) - 1, 1))


def imputation(records: Records, work: Work, *, in_percent: bool = False) -> Finding:
    lag = lingering(records, in_percent=in_percent)
    clear = clear_of_ends(records, lag)
    gap_in = _imputer(records, records.changes, clear, in_percent=in_percent)
    found = gap_in(True)
    notices = list(_left_out(records, found.measured))
    if lag:
        text = (
            f"The effect lingers for {counted(lag, 'period')} after the treatment ends. Those are not taken as "
            "untreated, and the answer leaves out what happened in them. To count it, set a cooling-off."
        )
        notices.append(Notice("lingering", text, serious=False))
    gaps = _before_spells(records, clear, in_percent=in_percent)
    since = since_last(records.changes == 0) - 1
    for period in range(_MOST_AFTER):
        # The few longest spells would fill the chart with noise.
        if (found.measured & (since == period)).sum() >= min(FEW_TREATED, found.measured.sum() / 20):
            gaps[period] = gap_in(since == period).quantity(records)
    return _with_event_study(records, found, gaps, notices)


def _before_spells(records: Records, clear: Flags, *, in_percent: bool) -> dict[int, Quantity]:
    """The last periods before each change, foretold as if it had come already: Liu, Wang and Xu's placebos."""
    until, gaps = since_last(records.changes[:, ::-1] != 0)[:, ::-1], {}
    # A third of the treated units' untreated periods stay, to foretell the others by.
    waits = until[clear & records.changes.any(axis=1, keepdims=True)]
    leads = [lead for lead in range(1, _MOST_BEFORE + 1) if lead == 1 or np.mean(waits > lead) >= 1 / 3]
    coming = np.sum([np.roll(records.changes, -lead, axis=1) * (clear & (until == lead)) for lead in leads], axis=0)
    with suppress(Refusal):
        gap_in = _imputer(records, coming, clear & (coming == 0), in_percent=in_percent)
        for lead in leads:
            gaps[-lead] = gap_in(until == lead).quantity(records)
    return gaps


def _with_event_study(records: Records, found: Contrast, gaps: dict[int, Quantity], notices: list[Notice]) -> Finding:
    finding = finding_of(records, found.quantity(records), found.measured, found.basis(records), notices)
    if len(gaps) < 2 or finding.design is None:
        return finding
    each = {since: gaps[since].interval().times(records.contrast) for since in sorted(gaps)}
    rows = [(since, it.value, it.se, it.low, it.high) for since, it in each.items()]
    table = pd.DataFrame(rows, columns=["since", "effect", "se", "low", "high"])
    return replace(finding, design=replace(finding.design, by_period=table))


def finding_of(records: Records, effect: Quantity, measured: Flags, basis: str, notices: list[Notice]) -> Finding:
    units, weights = tuple(records.units[measured.any(axis=1)].tolist()), records.denominators[measured]
    if records.is_dose:
        return Finding(effect * records.contrast, notices=tuple(notices), design=Design(basis, units))
    means = levels(effect, float(np.average(records.outcome[measured], weights=weights)))
    return Finding(effect, means, notices=tuple(notices), design=Design(basis, units, float(weights.sum())))


def _left_out(records: Records, measured: Flags) -> Iterator[Notice]:
    lost = (records.changes != 0) & (records.denominators > 0) & ~measured
    if (always := lost.any(axis=1) & ~records.untreated.any(axis=1)).any():
        text = f"No period is untreated for {listed(records.units[always])}, so the answer leaves them out."
        yield Notice("no_before", f"{text} Add earlier periods to include them.")
    if count := int(lost[~always].sum()):
        text = f"Too few units were untreated to compare with {counted(count, 'treated period')} of the others, so the"
        yield Notice("no_comparison", f"{text} answer covers the rest. Add units that never got the treatment.")


def clear_of_ends(records: Records, lag: int) -> Flags:
    """The untreated cells that come more than this many periods after any treated one."""
    return records.untreated & (since_last(records.changes != 0) > lag)


def lingering(records: Records, *, in_percent: bool) -> int:
    """For how many periods after an end the outcome still stands out. 0 if the analyst has set a cooling-off."""
    if records.cooling_off is not None:
        return 0
    for lag in range(_LONGEST_LINGERING):
        try:
            if after_ends(records, lag + 1, in_percent=in_percent).interval().p_value > 0.01:
                return lag
        except Refusal:
            return lag
    return _LONGEST_LINGERING


def after_ends(records: Records, lag: int, *, in_percent: bool) -> Quantity:
    """The gap so many periods after an end, against cells that are well clear of one if there are enough."""
    cells = records.untreated & (since_last(records.changes != 0) == lag)
    clear = clear_of_ends(records, lag + 2)
    clear = clear if clear.sum() > records.untreated.sum() / 4 else clear_of_ends(records, lag)
    return imputed(records, 1.0 * cells, clear, in_percent=in_percent).quantity(records)


def imputed(records: Records, changes: Floats, untreated: Flags, *, in_percent: bool) -> Contrast:
    """Levels for units and periods, fitted to the untreated cells, foretell the rest. The gap per unit of change."""
    return _imputer(records, changes, untreated, in_percent=in_percent)(True)


def _imputer(
    records: Records, changes: Floats, untreated: Flags, *, in_percent: bool
) -> Callable[[Flags | bool], Contrast]:
    """From one fit, the gap in any part of the changed cells."""
    sizes = (
        unit_sizes(records.outcome, records.denominators * records.untreated)
        if in_percent
        else np.ones((len(changes), 1))
    )
    measured = (changes != 0) & (records.denominators > 0) & comparable(untreated)
    _check_measured(measured)
    cells = np.nonzero(measured | untreated)
    weights, size = records.denominators[cells], sizes[cells[0], 0]
    effects, fitting = FixedEffects(cells), weights * size * untreated[cells]
    columns = [records.outcome[cells] / size, *(records.grid(column)[cells] for column in records.covariates.T)]
    left = effects.residuals(np.column_stack(columns), fitting)
    # The untreated may be fitted exactly, and the gaps of the treated are then no rounding error.
    left[:, 0] = columns[0] - effects.fitted(columns[0][:, None], fitting)[:, 0]
    fit = fit_linear(left[:, 1:], left[:, 0], fitting)

    def gap_in(wanted: Flags | bool) -> Contrast:
        _check_measured(part := measured & wanted)
        change = (changes * part)[cells]
        own = weights * size * np.sign(change) / (weights @ np.abs(change))
        # What the untreated cells lend to the forecast: through the levels, and through the columns' slopes.
        slopes = fit.whitening @ fit.whitening.T @ (own @ left[:, 1:])
        lent = fitting * (effects.representer(own, fitting) + left[:, 1:] @ slopes)
        value = float(own @ fit.residuals)
        loadings, residuals = np.zeros((2, *changes.shape))
        loadings[cells] = own - lent
        # The answer is about these cells, so effects that go with how often a unit is treated are no error.
        often = part.sum(axis=1)[cells[0]]
        terms = [change, change * often][: 1 + (part.any(axis=1).sum() >= 2 * FEW_TREATED)]
        residuals[cells] = fit_linear(np.column_stack(terms), fit.residuals, np.abs(own)).residuals
        return Contrast(value, loadings, residuals, part, untreated)

    return gap_in


def _check_measured(cells: Flags) -> None:
    if not cells.any():
        cause = "There are too few untreated units to compare with in any treated period."
        raise Refusal(cause, "Add units that did not get the treatment.")


def comparable(untreated: Flags) -> Flags:
    """The cells whose unit and period are linked by untreated cells, in periods that have two or more of those."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (units, periods), (unit, period) = untreated.shape, np.nonzero(untreated)
    links = coo_array((np.ones(len(unit)), (unit, units + period)), (units + periods,) * 2)
    parts = connected_components(links, directed=False)[1]
    return (parts[:units, None] == parts[units:]) & (untreated.sum(axis=0) >= 2)


def switchers(records: Records, work: Work) -> Finding:
    found = switched(records)
    gaps = {0: found.quantity(records)}
    for lag in filter(None, range(-_MOST_BEFORE, _MOST_BEFORE + 1)):
        with suppress(Refusal):
            gaps[lag] = beside_switches(records, lag, found.value)
    return _with_event_study(records, found, gaps, [])


def beside_switches(records: Records, lag: int, effect: float | None = None) -> Quantity:
    """What else moves so many periods after a switch, or before it, beyond what the dose then explains."""
    left = records.outcome - (switched(records).value if effect is None else effect) * records.schedule
    shifted = np.roll(left, -lag, axis=1)
    shifted[:, slice(-lag, None) if lag > 0 else slice(-lag)] = np.nan
    return switched(records, shifted).quantity(records)


def switched(records: Records, outcome: Floats | None = None) -> Contrast:
    """From each period to the next: the change where the dose moved, less that where it stayed, per unit of dose."""
    outcome = records.outcome if outcome is None else outcome
    moves, steps = np.diff(records.schedule), np.diff(outcome)
    weights = (records.denominators[:, 1:] + records.denominators[:, :-1]) * ~np.isnan(moves + steps)
    moves, steps, signs = np.nan_to_num(moves), np.nan_to_num(steps), np.zeros(moves.shape)
    for period in np.flatnonzero(np.count_nonzero(weights, axis=0) >= 3):
        seen = weights[:, period] > 0
        signs[seen, period] = _directions(moves[seen, period], float(np.nanstd(records.schedule)) * 1e-6)
    stayers = weights * (signs == 0)
    shares = stayers / np.maximum(stayers.sum(axis=0), 1e-300)
    own = weights * signs - shares * (weights * signs).sum(axis=0)
    if not own.any():
        cause = f"“{records.question.treatment}” never changes for some units more than for others."
        raise Refusal(cause, "Add units or periods in which it does.")
    own /= (own * moves).sum()
    value = float((own * steps).sum())
    left = steps - value * moves
    left = (left - (shares * left).sum(axis=0)) * (weights > 0)
    grids = (np.pad(it, ((0, 0), (1, 0))) for it in (own, left, signs != 0, stayers > 0))
    return Contrast(value, *grids)


def _directions(moves: Floats, tolerance: float) -> Floats:
    """Up, down, or 0 for stayers. Where hardly any unit stays, the half nearest to the usual move stand in for them."""
    if (stays := np.abs(moves) <= tolerance).sum() >= max(2, len(moves) / 10):
        return np.sign(moves) * ~stays
    beyond = moves - np.median(moves)
    return np.sign(beyond) * (np.abs(beyond) > np.median(np.abs(beyond)) + tolerance)
