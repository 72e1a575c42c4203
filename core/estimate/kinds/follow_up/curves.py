"""Each arm's risk over time, with a band and the numbers at risk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.estimate.inference import Quantity, simultaneous
from core.estimate.kinds.follow_up.spells import at_risk
from core.estimate.method import Finding
from core.estimate.sample import Sample
from core.question.measures.duration import Duration

CURVE_POINTS = 15


def curve_times(span: float) -> Floats:
    return np.linspace(0, span, CURVE_POINTS + 1)[1:]


def survival_curves(
    sample: Sample,
    finding: Finding,
    risks: Sequence[Sequence[Quantity]],
    labels: Sequence[str],
    groups: Sequence[pd.DataFrame],
) -> pd.DataFrame:
    """`risks` has a pair for each of `curve_times`. `groups` are the two arms' spells, and none for a dose."""
    question, curves = Duration.read(sample.question), []
    times = np.r_[0, curve_times(question.span)]
    for arm, label in enumerate(labels):
        # An unseen event could have come at any time, even before the first that was seen in any group.
        rows = _banded([replace(pair[arm], unseen=finding.means[arm].unseen) for pair in risks])
        curve = pd.DataFrame(np.vstack([np.zeros(3), rows]), columns=["risk", "low", "high"])
        curve.insert(0, "time", times + (question.since or 0))
        curves.append(curve.assign(arm=label, **({"at_risk": at_risk(groups[arm], times)} if groups else {})))
    return pd.concat(curves, ignore_index=True)


def _banded(risks: Sequence[Quantity]) -> Floats:
    """A band that holds at all times together. Unseen rows, or else log odds, allow for early risks’ few events."""
    from scipy.special import expit

    inside = [at for at, risk in enumerate(risks) if 1e-9 < risk.value < 1 - 1e-9 and risk.se > 0]
    rows = np.clip([[risk.value] * 3 for risk in risks], 0, 1)
    if risks[-1].unseen:
        rows[:, 1:] = np.clip([(it.low, it.high) for it in simultaneous(risks)], 0, 1)
    elif inside:
        band = simultaneous([(risks[at] / (1 - risks[at])).log() for at in inside])
        rows[inside, 1:] = expit([(it.low, it.high) for it in band])
        # Before the first event, the risk can be anything up to what it may be just after.
        rows[: inside[0], 2] = rows[inside[0], 2]
    # A risk cannot fall with time. Going backwards leaves the answer at the horizon as it is.
    rows[:, 0] = np.minimum.accumulate(rows[::-1, 0])[::-1]
    rows[:, 1] = np.minimum(rows[:, 1], rows[:, 0])
    return rows
