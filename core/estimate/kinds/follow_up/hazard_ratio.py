"""The hazard ratio of a Cox model, with Efron's ties and the robust error of Lin and Wei, over all of follow-up."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.estimate.inference import Quantity
from core.estimate.kinds.follow_up.spells import EVENT, fit_to_spells, is_treated, middles, split
from core.estimate.kinds.kind import Figures
from core.estimate.sample import Sample
from core.learn.encoding import Features
from core.numerics.splines import linear_splines

# How many events it takes to fit a column at all, a bend in one, and scores from the flexible models.
EVENTS_A_COLUMN, EVENTS_A_BEND, EVENTS_FOR_SCORES = 3, 40, 100
MOST_BENDS = 12
# The ratio is also given for the first and the second half of the events if they differ this surely.
UNSTEADY, FEWEST_TO_HALVE = 0.01, 40
# For each of some spells, the columns that say how it was treated. The first is the one that the question is about.
Treatment = Callable[[pd.DataFrame], Floats]


def treatment_of(sample: Sample) -> Treatment:
    """For a treatment that each row had throughout."""
    given = sample.in_arm[:, 1:] * 1.0
    if sample.is_dose:
        given = (sample.treatment - sample.treatment.mean())[:, None] / sample.contrast
    return lambda spells: given[spells["owner"]]


def as_it_came(spells: pd.DataFrame) -> Floats:
    return is_treated(spells)[:, None] * 1.0


def with_bends(features: Features, events: int) -> Floats:
    """A few wild values must not decide a slope that is then exponentiated."""
    values = np.clip(features.values.astype(float), -4, 4)
    bends, bent = linear_splines(values)
    # Of each column's knots, the middle one, or three if there is room.
    for every in (2, 4):
        kept = [at for at, column in enumerate(bent) if (at - bent.index(column)) % every == every - 1]
        if len(kept) <= MOST_BENDS and EVENTS_A_BEND * (values.shape[1] + len(kept)) <= events:
            return np.column_stack([values, bends[:, kept] - bends[:, kept].mean(axis=0)])
    return values


def log_ratios(sample: Sample, spells: pd.DataFrame, design: Floats, *wanted: int) -> list[Quantity]:
    """Of these columns of the design, which has a row for each spell."""
    fit, _ = fit_to_spells(spells, design, EVENT, 1e-6 * design[:: len(design) // 5000 + 1].var(axis=0), efron=True)
    errors = fit.influence(spells["owner"].to_numpy(), len(sample), np.eye(design.shape[1])[:, wanted])
    slopes = fit.slopes[list(wanted)].tolist()
    return [Quantity(slope, len(sample) * own, sample.clusters) for slope, own in zip(slopes, errors.T, strict=True)]


def can_fit(spells: pd.DataFrame, treatment: Treatment, columns: Floats) -> bool:
    given = treatment(spells[spells["ending"] == EVENT])
    if len(given) < EVENTS_A_COLUMN * (given.shape[1] + columns.shape[1]):
        return False
    # A group without events has a ratio of 0, and no error.
    return bool(np.ptp(given[:, 0]) and (given.shape[1] == 1 or not given.any(axis=1).all()))


def hazard_ratios(sample: Sample, spells: pd.DataFrame, treatment: Treatment, columns: Floats) -> Figures:
    """`columns` are adjusted for, and have a row for each row of the sample. Empty if the events are too few."""
    if not can_fit(spells, treatment, columns):
        return {}
    (whole,) = log_ratios(sample, spells, np.column_stack([treatment(spells), columns[spells["owner"]]]), 0)
    return {"hazard_ratio": whole.interval().exp(), **_by_halves(sample, spells, treatment, columns)}


def _by_halves(sample: Sample, spells: pd.DataFrame, treatment: Treatment, columns: Floats) -> Figures:
    """Time counts from the treatment's own start, where it has one."""
    has_starts = is_treated(spells).any()
    spells = spells.assign(origin=spells["start"] if has_starts else 0.0)
    events = spells[(spells["ending"] == EVENT) & np.isfinite(spells["origin"])]
    if len(events) < FEWEST_TO_HALVE:
        return {}
    middle = float(np.quantile(events["end"] - events["origin"], 0.5, method="lower"))
    spells = split(spells, [middle], spells["origin"].to_numpy())
    given, is_late = treatment(spells), middles(spells) - spells["origin"].to_numpy() > middle
    halves = given[:, :1] * np.column_stack([~is_late, is_late])
    ended = (spells["ending"] == EVENT).to_numpy()
    if not all(
        np.unique(given[ended & (half | has_starts * ~is_treated(spells)), 0]).size > 1 for half in (~is_late, is_late)
    ):
        return {}
    early, late = log_ratios(sample, spells, np.column_stack([halves, given[:, 1:], columns[spells["owner"]]]), 0, 1)
    if (late - early).interval().p_value >= UNSTEADY:
        return {}
    halved = {"hazard_ratio_early": early.interval().exp(), "hazard_ratio_late": late.interval().exp()}
    return {**halved, "hazard_ratio_split": middle}
