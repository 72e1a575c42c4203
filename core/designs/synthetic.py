"""A blend of untreated units that stands in for the treated.

Synthetic control (Abadie, Diamond and Hainmueller, 2010), and synthetic difference in differences with its placebo
variance (Arkhangelsky and others, 2021, algorithm 4). Scaling each placebo to the noise of the treated is ours, and
`benchmarks/designs.py` holds it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.att import att_finding
from core.designs.layout import Panel
from core.estimate.event_study import EventStudy
from core.estimate.inference import from_placebos
from core.estimate.method import Finding
from core.numerics.simplex import simplex_weights

MOST_DONORS = 500
_MOST_PLACEBOS = 200


def synthetic_control(panel: Panel, work: Work) -> Finding:
    return _finding(panel, False, work)


def synthetic_did(panel: Panel, work: Work) -> Finding:
    return _finding(panel, True, work)


def donors_of(panel: Panel) -> np.ndarray:
    return np.flatnonzero(~panel.treated & panel.complete)


def without_donor(panel: Panel, name: str, shifted: bool) -> float:
    donors, start = donors_of(panel), int(panel.starts[0])
    others = panel.outcome[donors[panel.units[donors] != name]]
    gaps = _gaps(panel.pooled(panel.treated), others, start, int(panel.treated.sum()), shifted)[0]
    return float(np.average(gaps, weights=(panel.weights * panel.on).sum(axis=0)))


def _finding(panel: Panel, shifted: bool, work: Work) -> Finding:
    pool, start, count = donors_of(panel), int(panel.starts[0]), int(panel.treated.sum())
    actual, donors = panel.pooled(panel.treated), panel.outcome[pool]
    gaps, weights, noise = _gaps(actual, donors, start, count, shifted)
    tried = np.linspace(0, len(pool) - 1, min(len(pool), _MOST_PLACEBOS)).round().astype(int)
    placebos, misfits = np.zeros((len(tried), len(gaps))), np.zeros(len(tried))
    for position, donor in enumerate(tried):
        work.report(position / len(tried), "Trying each untreated unit as a placebo")
        own, _, own_noise = _gaps(donors[donor], np.delete(donors, donor, axis=0), start, count, shifted)
        placebos[position], misfits[position] = own * (noise / own_noise if own_noise else 1), _size(own[:start])
    effects = [from_placebos(gap, draws) for gap, draws in zip(gaps, placebos.T, strict=True)]
    since, counts = np.arange(len(gaps)) - start, np.full(len(gaps), float(count))
    study = EventStudy(since, effects, counts, panel.weights[panel.treated].sum(axis=0))
    shares = pd.DataFrame({"Donor": panel.units[pool], "Weight": weights}).sort_values("Weight", ascending=False)
    notices = []
    if len(gappy := panel.units[~panel.treated & ~panel.complete]):
        notices.append(Notice("unbalanced", f"Left out of the blend for lacking periods: {listed(gappy)}.", False))
    basis = f"{counted(len(tried), 'placebo')}, each an untreated unit analysed as if it were treated"
    draws = np.average(placebos, axis=1, weights=study.treated_weights)
    return replace(
        att_finding(panel, study, actual, basis, notices, panel.periods, draws),
        details=shares[shares["Weight"] >= 0.0005].reset_index(drop=True),
        figures={"misfit": _size(gaps[:start]), "placebo_misfit": float(np.median(misfits))},
    )


def _gaps(actual: Floats, donors: Floats, start: int, count: int, shifted: bool) -> tuple[Floats, Floats, float]:
    """Actual less synthetic, the donors' weights, and the size of the noise in that gap before the treatment."""
    before, target = donors[:, :start], actual[:start]
    step = float(np.diff(before).std(ddof=1))
    if shifted:
        ridge = step * (count * (len(actual) - start)) ** 0.25 * np.sqrt(start)
        weights = simplex_weights((before - before.mean(axis=1, keepdims=True)).T, target - target.mean(), ridge)
        later = donors[:, start:].mean(axis=1)
        gaps = actual - weights @ donors
        gaps -= simplex_weights(before - before.mean(axis=0), later - later.mean()) @ gaps[:start]
    else:
        # Only enough ridge to choose among blends that fit equally well.
        weights = simplex_weights(before.T, target, 1e-3 * step)
        gaps = actual - weights @ donors
    # Many donors can fit a short past perfectly, so the misfit alone would understate the noise.
    jitter = np.diff(np.vstack([target, before]) - before.mean(axis=0)).var(axis=1) / 2
    return gaps, weights, float(np.sqrt(_size(gaps[:start]) ** 2 + jitter[0] + weights**2 @ jitter[1:]))


def _size(gaps: Floats) -> float:
    return float(np.sqrt(np.mean(gaps**2)))
