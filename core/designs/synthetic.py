"""A blend of untreated units that stands in for the treated.

Synthetic control (Abadie, Diamond and Hainmueller, 2010), and synthetic difference in differences with its placebo
variance (Arkhangelsky and others, 2021, algorithm 4). Scaling each placebo to the noise of the treated is ours, and
`benchmarks/designs.py` holds it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.att import att_finding
from core.designs.layout import Panel
from core.estimate.event_study import EventStudy
from core.estimate.inference import Interval, from_placebos
from core.estimate.method import Finding
from core.numerics.simplex import simplex_weights

MOST_DONORS = 500
_MOST_PLACEBOS = 200
_PLACEBO_GROUPS = 100


def synthetic_control(panel: Panel, work: Work) -> Finding:
    return _finding(panel, False, work)


def synthetic_did(panel: Panel, work: Work) -> Finding:
    return _finding(panel, True, work)


def donors_of(panel: Panel) -> Ints:
    return np.flatnonzero(~panel.treated & panel.complete)


def without_donor(panel: Panel, name: str, shifted: bool) -> float:
    donors, start = donors_of(panel), int(panel.starts[0])
    others = panel.outcome[donors[panel.units[donors] != name]]
    gaps = _gaps(panel.pooled(panel.treated), others, start, int(panel.treated.sum()), shifted)[0]
    return float(np.average(gaps, weights=(panel.weights * panel.on).sum(axis=0)))


def with_blend(
    finding: Finding, panel: Panel, pool: Ints, weights: Floats, placebos: Floats, misfits: Floats | None = None
) -> Finding:
    """Adds who the donors are, and how the placebos fared. These are scaled to the treated, by event time."""
    design = finding.design
    assert design and design.event_study
    study = design.event_study
    shares = pd.DataFrame({"Donor": panel.units[pool], "Weight": weights})
    shares = shares[shares["Weight"].abs() >= 0.0005].sort_values("Weight", ascending=False, key=abs)
    notices = []
    if len(gappy := panel.units[~panel.treated & ~panel.complete]):
        notices.append(Notice("unbalanced", f"Left out of the blend for lacking periods: {listed(gappy)}.", False))
    before = study.since < 0
    misfits = np.sqrt(np.mean(placebos[:, before] ** 2, axis=1)) if misfits is None else misfits
    misfit = _size(np.array([effect.value for effect in study.effects])[before])
    basis = f"{counted(len(placebos), 'placebo')}, each an untreated unit analysed as if it were treated"
    effects = np.average(placebos, axis=1, weights=study.treated_weights)
    return replace(
        finding,
        design=replace(design, basis=basis, placebos=effects, incomplete=tuple(gappy.tolist())),
        details=shares.reset_index(drop=True),
        figures={"misfit": misfit, "placebo_misfit": float(np.median(misfits))},
        notices=tuple(notices),
    )


def placebo_positions(donors: int, most: int) -> Ints:
    return np.linspace(0, donors - 1, min(donors, most)).round().astype(int)


def blend_finding(panel: Panel, gaps: Floats, weights: Floats, unscaled: Floats, placebos: Floats) -> Finding:
    """From the gaps of the treated, and those of the placebos: as they are, and scaled to the treated."""
    start, count = int(panel.starts[0]), int(panel.treated.sum())
    effects = [from_placebos(gap, draws) for gap, draws in zip(gaps, placebos.T, strict=True)]
    since, counts = np.arange(len(gaps)) - start, np.full(len(gaps), float(count))
    study = EventStudy(since, effects, counts, panel.weights[panel.treated].sum(axis=0))
    finding = att_finding(panel, study, panel.pooled(panel.treated), "", (), panel.periods)
    misfits = np.sqrt(np.mean(unscaled[:, :start] ** 2, axis=1))
    return with_blend(finding, panel, donors_of(panel), weights, placebos, misfits)


def _finding(panel: Panel, shifted: bool, work: Work) -> Finding:
    pool, start, count = donors_of(panel), int(panel.starts[0]), int(panel.treated.sum())
    actual, donors = panel.pooled(panel.treated), panel.outcome[pool]
    gaps, weights, noise = _gaps(actual, donors, start, count, shifted)
    tried = placebo_positions(len(pool), _MOST_PLACEBOS)
    unscaled, scales = np.zeros((len(tried), len(gaps))), np.ones((len(tried), 1))
    for position, donor in enumerate(tried):
        work.report(position / len(tried), "Trying each untreated unit as a placebo")
        unscaled[position], _, own = _gaps(donors[donor], np.delete(donors, donor, axis=0), start, count, shifted)
        scales[position] = noise / own if own else 1
    finding = blend_finding(panel, gaps, weights, unscaled, unscaled * scales)
    if not shifted or count + 2 > len(pool):
        return finding
    groups = unscaled if count == 1 else _placebo_groups(donors, start, count)
    sizes = (panel.weights * panel.on).sum(axis=0)
    published = Interval.around(finding.interval.value, np.average(groups, axis=1, weights=sizes).std())
    return replace(finding, figures={**finding.figures, "published": published})


def _placebo_groups(donors: Floats, start: int, count: int) -> Floats:
    """The gaps of groups of donors, as many in each as were treated."""
    rng = np.random.default_rng(0)
    drawn = (rng.permutation(donors) for _ in range(_PLACEBO_GROUPS))
    return np.array([_gaps(it[:count].mean(axis=0), it[count:], start, count, True)[0] for it in drawn])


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
