"""Augmented IPCW pseudo-outcomes for the risk and the RMST (Rubin and van der Laan, 2007).

Each row's risk moves from what the hazards predict by its martingale increments, each divided by its probability of
being uncensored that far. The mean is right, in any group of similar rows, if either nuisance is.
"""

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.estimate.kinds.follow_up.curves import curve_times
from core.estimate.kinds.follow_up.hazards import AtRisk, Hazard, fit_hazard
from core.estimate.kinds.follow_up.late_entry import Presence
from core.estimate.kinds.follow_up.spells import CENSORED, COMPETING, EVENT
from core.estimate.sample import Sample
from core.learn.encoding import encode

MOST_STEPS, ENTRY_STEPS = 60, 10
# No row counts for more than 50 that were lost.
LEAST_UNCENSORED = 0.02


def aipcw_outcomes(sample: Sample, spells: pd.DataFrame, horizon: float) -> pd.DataFrame:
    """The risk by each of `curve_times` (columns 0, 1…), then `competing`, `rmst`, `followed` and `stands_for`.

    `followed` is the row's probability of being under observation at the horizon, had it lasted. `stands_for` is its
    weight for the rows like it that did not last until their entry.
    """
    entry, time, ending = (spells[key].to_numpy() for key in ("begin", "end", "ending"))
    ends, last, is_grouped = _steps(entry, time, ending, horizon)
    lost, ending = (ending == CENSORED) & (last < len(ends) - 1), np.where(time <= horizon, ending, CENSORED)
    rows = _at_risk(sample, len(ends), np.searchsorted(ends, entry, "right"))
    # If all rows are there throughout, the predictions cancel whatever they are.
    ways, is_late = (EVENT, COMPETING)[: 1 + (ending == COMPETING).any()], rows.first.any()
    hazards = [fit_hazard(rows, last, ending == way) if lost.any() or is_late else Hazard(rows.arm, ()) for way in ways]
    presence = _presence(rows, last, hazards) if is_late else None
    # Where an event and a loss share a step, the event comes first.
    censoring = Hazard(rows.arm, ()) if presence else fit_hazard(rows, last - (ending != CENSORED), lost)
    # A row that enters inside a step of many times is at risk for only the rest of it.
    entered = np.clip(rows.first, 1, len(ends) - 1)
    part = np.minimum((ends[entered] - entry) / np.diff(ends)[entered - 1], 1) if is_grouped else 1.0
    risks, uncensored, rmst = np.zeros((len(ways), len(time))), np.ones(len(time)), np.full(len(time), float(horizon))
    curve, ended, survival = [], np.array([ending == way for way in ways]), np.ones(len(time))
    for step, end in enumerate(ends):
        hazard_rates = np.array([hazard.at(step) for hazard in hazards])
        hazard_rates /= np.maximum(hazard_rates.sum(axis=0), 1)
        now, exposure = ended & (last == step), (last >= step).astype(float)
        if presence:
            exposure = exposure * np.where(rows.first == step, part, rows.first < step)
            inverse = survival * presence.inverse(step, exposure)
            survival = survival * (1 - hazard_rates.sum(axis=0))
        else:
            inverse = 1 / np.maximum(uncensored, LEAST_UNCENSORED)
            uncensored *= 1 - censoring.at(step)
        increment = (1 - risks.sum(axis=0)) * hazard_rates + (now - hazard_rates * exposure) * inverse
        risks += increment
        if now.any():
            rmst -= increment.sum(axis=0) * (horizon - time[now.any(axis=0)].mean())
        if end in curve_times(horizon):
            curve.append(risks[0].round(9))
    followed, stands_for = (1 / np.maximum(inverse, 1), presence.weights) if presence else (uncensored, 1.0)
    figures = {"competing": risks[1:].sum(axis=0), "rmst": rmst, "followed": followed, "stands_for": stands_for}
    return pd.DataFrame(dict(enumerate(curve))).assign(**figures)


def _steps(entry: Floats, time: Floats, ending: Ints, horizon: float) -> tuple[Floats, Ints, bool]:
    """Where each step ends, the last step at which each row was seen, and whether many times were grouped."""
    early, late = time[time < horizon], entry[(entry > 0) & (entry < horizon)]
    distinct = np.unique(early)
    if is_grouped := len(distinct) > 2 * MOST_STEPS:
        distinct = np.quantile(early, np.linspace(0, 1, MOST_STEPS), method="lower")
    if is_grouped and len(late):
        # Short steps while the risk set grows fast, but none so early that it holds only a row or two.
        distinct = np.r_[distinct[1:], np.quantile(late, np.linspace(0.15, 1, ENTRY_STEPS) ** 2)]
    ends = np.unique(np.r_[0, distinct, curve_times(horizon)])
    last = np.minimum(np.searchsorted(ends, time), len(ends) - 1)
    # A row lost inside a step goes to the nearer end, or it would count as at risk for too long.
    nearer_start = (ending == CENSORED) & (last > 0) & (time < (ends[last] + ends[last - 1]) / 2)
    return ends, last - nearer_start, is_grouped


def _presence(rows: AtRisk, last: Ints, hazards: list[Hazard]) -> Presence:
    def cumulative(steps: Ints) -> Floats:
        return sum((hazard.cumulative(steps) for hazard in hazards), np.zeros(len(last)))

    return Presence.fit(rows, last, cumulative(np.full(len(last), rows.steps - 1)), np.exp(-cumulative(rows.first - 1)))


def _at_risk(sample: Sample, steps: int, first: Ints) -> AtRisk:
    known = [sample.covariates, sample.instruments, sample.mediators, sample.others]
    frame = pd.concat([part for part in known if part.shape[1]] or [sample.covariates], axis=1)
    frame = frame.loc[:, ~frame.columns.duplicated()]
    if sample.is_dose:
        frame = frame.assign(**{sample.question.treatment: sample.treatment})
    arm = np.zeros(len(sample), np.intp) if sample.is_dose else sample.arm
    return AtRisk(encode(frame, sample.meanings), arm, sample.weights, sample.clusters, steps, sample.seed, first)
