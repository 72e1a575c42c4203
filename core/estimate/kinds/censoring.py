"""Augmented IPCW pseudo-outcomes for the risk and the RMST (Rubin and van der Laan, 2007).

Each row's risk moves from what the hazards predict by its martingale increments, each divided by its probability of
being uncensored that far. The mean is right, in any group of similar rows, if either nuisance is.
"""

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.estimate.kinds.hazards import AtRisk, Hazard, fit_hazard
from core.estimate.sample import Sample
from core.learn.encoding import encode

CENSORED, EVENT, COMPETING = 0, 1, 2
CURVE_POINTS, MOST_STEPS = 15, 60
# No row counts for more than 50 that were lost.
LEAST_UNCENSORED = 0.02


def curve_times(horizon: float) -> Floats:
    return np.linspace(0, horizon, CURVE_POINTS + 1)[1:]


def aipcw_outcomes(sample: Sample, time: Floats, ending: Ints, horizon: float) -> pd.DataFrame:
    """The risk by each of `curve_times` (columns 0, 1…), then `competing`, `rmst` and `followed`.

    `followed` is the row's probability of not being censored before the horizon.
    """
    ends, last = _steps(time, ending, horizon)
    lost, ending = (ending == CENSORED) & (last < len(ends) - 1), np.where(time <= horizon, ending, CENSORED)
    rows = _at_risk(sample, len(ends))
    # Where an event and a loss share a step, the event comes first.
    censoring = fit_hazard(rows, last - (ending != CENSORED), lost)
    # If no row is lost, the predictions cancel whatever they are.
    ways = (EVENT, COMPETING)
    hazards = [fit_hazard(rows, last, ending == way) if lost.any() else Hazard(rows.arm, ()) for way in ways]
    risks, uncensored, rmst = np.zeros((2, len(time))), np.ones(len(time)), np.full(len(time), float(horizon))
    curve, ended = [], np.array([ending == way for way in ways])
    for step, end in enumerate(ends):
        hazard_rates = np.array([hazard.at(step) for hazard in hazards])
        hazard_rates /= np.maximum(hazard_rates.sum(axis=0), 1)
        now = ended & (last == step)
        martingale = now - hazard_rates * (last >= step)
        increment = (1 - risks.sum(axis=0)) * hazard_rates + martingale / np.maximum(uncensored, LEAST_UNCENSORED)
        risks += increment
        if now.any():
            rmst -= increment.sum(axis=0) * (horizon - time[now.any(axis=0)].mean())
        if end in curve_times(horizon):
            curve.append(risks[0].round(9))
        uncensored *= 1 - censoring.at(step)
    return pd.DataFrame(dict(enumerate(curve))).assign(competing=risks[1], rmst=rmst, followed=uncensored)


def _steps(time: Floats, ending: Ints, horizon: float) -> tuple[Floats, Ints]:
    """Where each step ends, and the last step at which each row was seen. Few distinct times are kept exactly."""
    early = time[time < horizon]
    distinct = np.unique(early)
    if len(distinct) > 2 * MOST_STEPS:
        distinct = np.quantile(early, np.linspace(0, 1, MOST_STEPS), method="lower")
    ends = np.unique(np.r_[0, distinct, curve_times(horizon)])
    last = np.minimum(np.searchsorted(ends, time), len(ends) - 1)
    # A row lost inside a step goes to the nearer end, or it would count as at risk for too long.
    nearer_start = (ending == CENSORED) & (last > 0) & (time < (ends[last] + ends[last - 1]) / 2)
    return ends, last - nearer_start


def _at_risk(sample: Sample, steps: int) -> AtRisk:
    known = [sample.covariates, sample.instruments, sample.mediators, sample.others]
    frame = pd.concat([part for part in known if part.shape[1]] or [sample.covariates], axis=1)
    frame = frame.loc[:, ~frame.columns.duplicated()]
    if sample.is_dose:
        frame = frame.assign(**{sample.question.treatment: sample.treatment})
    arm = np.zeros(len(sample), np.intp) if sample.is_dose else sample.arm
    return AtRisk(encode(frame, sample.meanings), arm, sample.weights, sample.clusters, steps, sample.seed)
