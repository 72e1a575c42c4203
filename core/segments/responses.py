"""Bounds on the shares of the four response types of a yes/no outcome, from doubly robust scores (Kallus, 2022)."""

import numpy as np

from core.estimate.scores import aipw_scores
from core.segments.cate_data import CateData
from core.segments.effects import Segments

Ranges = dict[str, tuple[float, float]]


def frechet_bounds(data: CateData, found: Segments, more_is_better: bool) -> Ranges:
    """Fréchet's bounds among similar rows, averaged, and widened for sampling error. Empty for other outcomes.

    Held-out predictions only pick which bound to use for a row. Either is valid, so a poor pick only loosens.
    """
    sample = data.sample
    if sample.outcome_kind != "binary" or sample.is_dose or not data.is_additive:
        return {}
    scores, expected, effect = (
        aipw_scores(sample, data.fits)[:, :2],
        data.fits.outcome[:, :2],
        found.held_out[:, 0],
    )
    if not more_is_better:
        scores, expected, effect = 1 - scores, 1 - expected, -effect
    control, treated = scores.T
    fewest = np.where(effect > 0, treated - control, 0)
    most = np.where(expected.sum(axis=1) < 1, treated, 1 - control)
    ends = {
        "persuadable": (fewest, most),
        "sure thing": (treated - most, treated - fewest),
        "lost cause": (1 - control - most, 1 - control - fewest),
        "put off": (fewest - treated + control, most - treated + control),
    }
    bounds = {
        kind: (data.mean(low).interval().low, data.mean(high).interval().high) for kind, (low, high) in ends.items()
    }
    return {kind: (min(max(low, 0.0), 1.0), min(max(low, high, 0.0), 1.0)) for kind, (low, high) in bounds.items()}
