"""Shocks to a whole group, which its many rows or units do not average away (Donald and Lang, 2007).

With one treated group and one untreated, only the gap between them shows such shocks. Averaging over their size and
memory is ours, and `benchmarks/rollouts.py` holds it.
"""

from dataclasses import replace

import numpy as np

from core.base.arrays import Floats, Ints
from core.estimate.event_study import EventStudy
from core.estimate.inference import NORMAL_REACH, TAIL, from_errors

# A false alarm only widens the interval, and a miss makes it far too narrow.
ALARM = 0.02
# How much of a group's shock lasts into the next period, each with its prior probability.
_MEMORIES = {0.0: 0.6, 0.5: 0.32, 0.85: 0.08}
# The shocks are measured in at most this many periods before the start. With fewer than this, later periods help.
_MOST_BEFORE, _ENOUGH_BEFORE = 200, 12


def shared_shocks(study: EventStudy, units: int) -> dict[int, Floats]:
    """The errors that they add at each event time, if the gap moved more before the start than the units' noise allows.

    The study's errors must come from the spread of its treated `units`. Earlier periods get no more, so that the test
    of a pre-trend still reports such moves.
    """
    from scipy.special import fdtrc

    gaps, before = np.array([effect.value for effect in study.effects]), study.since < 0
    base = 1.0 * (study.since == -1)
    if before.sum() < 2 or not base.any():
        return {}
    steps = np.diff(gaps[before])
    noise = np.diff([effect.contributions() for effect in study.effects[: before.sum()]], axis=0)
    # A steady drift is no shock, if there are steps enough to tell the two apart.
    if drifts := len(steps) > 4:
        steps, noise = steps - steps.mean(), noise - noise.mean(axis=0)
    covariance = noise @ noise.T * units / (units - 1)
    if not (usual := covariance.trace()) > 1e-12 * (gaps @ gaps):
        return {}
    # Satterthwaite's, as neighbouring steps share a period's noise.
    freedom = usual**2 / (covariance**2).sum()
    if fdtrc(freedom, freedom * study.att.freedom(), steps @ steps / usual) > ALARM:
        return {}
    contrast = study.treated_weights / study.treated_weights.sum() - base
    variances = np.full(len(gaps), usual / (len(steps) - drifts) / 2)
    shocks = group_shocks(gaps, variances, study.since, contrast, drifts=False)
    if shocks is None:
        return {}
    return dict(zip(study.since.tolist(), (shocks - base @ shocks) * ~before[:, None], strict=True))


def with_shocks(study: EventStudy, shocks: dict[int, Floats]) -> EventStudy:
    if not shocks:
        return study
    effects = [
        from_errors(effect.value, np.append(effect.contributions(), shocks[since]), effect.freedom())
        for since, effect in zip(study.since.tolist(), study.effects, strict=True)
    ]
    return replace(study, effects=effects)


def group_shocks(gaps: Floats, variances: Floats, since: Ints, contrast: Floats, *, drifts: bool) -> Floats | None:
    """The errors that shocks to a whole group add to each gap. None if there are too few periods to show any.

    They are sized so that the interval of `contrast @ gaps` is that of the posterior, in which half of the prior belief
    is that there are none. With `drifts`, a steady drift before the start is no shock.
    """
    from scipy.linalg import null_space
    from scipy.optimize import brentq
    from scipy.special import ndtr

    after = since >= 0
    used = (since >= -_MOST_BEFORE) & (since < (0 if (~after).sum() >= _ENOUGH_BEFORE else _MOST_BEFORE))
    noise = np.sqrt(variances[used])
    lines = np.column_stack([~after, after, since * after, since * ~after][: 3 + drifts])[used]
    if not noise.all() or not (free := null_space((lines / noise[:, None]).T) / noise[:, None]).size:
        return None
    left, apart = gaps[used] @ free, np.abs(since[:, None] - since)
    sizes = np.geomspace(0.3, 20 * max(np.sqrt(np.mean(left**2)), 1), 30)[:, None] ** 2 * np.mean(noise**2)
    own = contrast**2 @ variances
    # For no shocks, and then for each size at each memory: how likely it is, and the contrast's error if it is so.
    logs, means, spreads = [np.log([0.5]) - left @ left / 2], [np.zeros(1)], [np.array([own])]
    for memory, prior in _MEMORIES.items():
        alike = memory**apart
        lengths, axes = np.linalg.eigh(free.T @ alike[np.ix_(used, used)] @ free)
        total, seen = 1 + sizes * lengths.clip(0), left @ axes
        logs.append(np.log(prior / 2 / len(sizes)) - (np.log(total) + seen**2 / total).sum(axis=1) / 2)
        # Shocks that last carry on from where the gap was last seen.
        shared = (sizes * (contrast @ alike)[used] + (contrast * variances)[used]) @ free @ axes
        means.append(shared / total @ seen)
        spreads.append(own + sizes[:, 0] * (contrast @ alike @ contrast) - (shared**2 / total).sum(axis=1))
    beliefs = [np.exp(it - np.concatenate(logs).max()) for it in logs]
    belief = np.concatenate(beliefs) / np.concatenate(beliefs).sum()
    mean, se = np.concatenate(means) / np.sqrt(own), np.sqrt(np.concatenate(spreads) / own)

    def missed(reach: float) -> float:
        return float(belief @ (ndtr((mean - reach) / se) + ndtr((-mean - reach) / se)))

    reach = brentq(lambda at: missed(at) - 2 * TAIL, 0, (np.abs(mean) + 3 * se).max()) * np.sqrt(own)
    memory = np.average(list(_MEMORIES), weights=[it.sum() + 1e-300 for it in beliefs[1:]])
    shocks = np.linalg.cholesky(memory**apart)
    return shocks * np.sqrt(max((reach / NORMAL_REACH) ** 2 - own, 0)) / np.linalg.norm(contrast @ shocks)
