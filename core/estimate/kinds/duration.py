"""Time to an event that not every row was followed long enough to show.

The sample's outcome is each row's risk by the horizon, corrected for lost follow-up, so that the usual methods, checks
and segments all answer the question about that risk.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import exact, percent
from core.base.refusal import Refusal
from core.base.words import counted
from core.data.table import Table
from core.estimate.inference import Quantity, simultaneous
from core.estimate.kinds.alongside import is_repeatable, on_related
from core.estimate.kinds.censoring import COMPETING, CURVE_POINTS, EVENT, aipcw_outcomes, curve_times
from core.estimate.kinds.kind import Figures, Kind, Views, adapted
from core.estimate.method import Context, Finding
from core.estimate.methods.difference import unadjusted
from core.estimate.recode import as_amounts, flags_for
from core.estimate.sample import Sample
from core.question.measures.duration import Duration

# By default, the horizon is one that this share of each group reaches.
REACHED_BY = 0.2
FEW_ROWS, SLIM, TOLERATED = 10, 0.05, 0.1
_ROUND = (1, 1.2, 1.5, 1.8, 2, 2.4, 3, 4, 5, 6, 7, 8, 9)
_RULED_OUT = {
    "formula": "It counts rows in cells, and cannot allow for follow-up that stops early.",
    "mediation": "It cannot split a risk whose follow-up stops early into direct and indirect parts.",
}


def restate(sample: Sample, table: Table) -> Sample:
    question = Duration.read(sample.question)
    if taken := [name for name in question.parts if name in (*sample.covariates, *sample.instruments)]:
        raise Refusal(f"“{taken[0]}” says how follow-up ended, so it cannot be adjusted for.", "Give it one role.")
    time = as_amounts(table.frame[question.outcome].loc[sample.rows], "the time followed")
    ending = _endings(sample, table)
    horizon = question.horizon or default_horizon([time[own] for own in _groups(sample).values()])
    seen = (ending == EVENT) & (time <= horizon)
    notices = list(_reach(sample, time, horizon))
    if not seen.any():
        cause = f"No row has “{question.name()}” by the time that “{question.outcome}” is {exact(horizon)}."
        raise Refusal(cause, "Choose a later horizon, or check which value marks the event.")
    sample = replace(sample, question=sample.question.changed(horizon=horizon))
    parts = aipcw_outcomes(sample, time, ending, horizon).assign(seen=seen, lost=(ending == 0) & (time < horizon))
    notices += _slim_chances(sample, parts["followed"].to_numpy(), horizon)
    risk = parts[CURVE_POINTS - 1].to_numpy()
    return replace(sample.with_outcome(risk), outcome_level=None, parts=parts, notices=(*sample.notices, *notices))


def default_horizon(times: Sequence[Floats]) -> float:
    """A round time that a fifth of each group reaches; or the very time, if many rows end there as a study does."""
    latest = min(float(np.quantile(own, 1 - REACHED_BY, method="lower")) for own in times)
    if latest <= 0:
        raise Refusal(
            "Most rows were followed for no time at all.",
            "Check the outcome, or say by when you want the risk (“horizon”).",
        )
    if np.mean(np.concatenate(times) == latest) >= REACHED_BY / 2:
        return latest
    size = 10 ** math.floor(math.log10(latest))
    return float(f"{max(step for step in _ROUND if step <= latest / size + 1e-9) * size:.3g}")


def _endings(sample: Sample, table: Table) -> Ints:
    question, frame = Duration.read(sample.question), table.frame
    event = flags_for(frame[question.event].loc[sample.rows], question.event_level, "event_level")
    if not question.competing:
        return EVENT * event
    competing = flags_for(frame[question.competing].loc[sample.rows], question.competing_level, "competing_level")
    if not (competing & ~event).any() and question.competing == question.event:
        raise Refusal("The event and the competing event are the same.", "Give each its own column or value.")
    # A row with both, such as a death after a readmission, had the event first: the other would have ruled it out.
    return np.where(event, EVENT, COMPETING * competing)


def _groups(sample: Sample) -> dict[str, Flags]:
    if sample.is_dose:
        return {"": np.ones(len(sample), bool)}
    where = (f" where “{sample.question.treatment}” is “{arm}”" for arm in sample.arms[:2])
    return dict(zip(where, sample.in_arm.T, strict=False))


def _reach(sample: Sample, time: Floats, horizon: float) -> Iterator[Notice]:
    name, groups = sample.question.outcome, _groups(sample)
    where = min(groups, key=lambda where: (time[groups[where]] >= horizon).sum())
    if not (reached := int((time[groups[where]] >= horizon).sum())):
        longest = min(time[own].max() for own in groups.values())
        cause = f"No row{where} was followed until “{name}” was {exact(horizon)}, so the risk by then is unknown."
        raise Refusal(cause, f"Choose a horizon of at most {exact(longest)}.")
    if reached < FEW_ROWS:
        text = (
            f"Only {counted(reached, 'row')}{where} lasted until “{name}” was {exact(horizon)}, so the risk by then "
            "and its interval are rough. Choose an earlier horizon."
        )
        yield Notice("follow_up", text)
    if Duration.read(sample.question).horizon is None:
        text = f"No horizon was given, so it is {exact(horizon)}, which at least a fifth of the rows compared reach."
        yield Notice("horizon", text, False)
    for at, arm in enumerate(sample.arms[2:], 2):
        if time[sample.arm == at].max() < horizon:
            text = f"No row with “{arm}” was followed until {exact(horizon)}, so its risk by then is understated."
            yield Notice("follow_up", f"{text} Choose an earlier horizon to compare that level.")


def _slim_chances(sample: Sample, followed: Floats, horizon: float) -> Iterator[Notice]:
    share = max(sample.mean(1.0 * (followed < SLIM), own).value for own in _groups(sample).values())
    if share > TOLERATED:
        yield Notice(
            "follow_up",
            f"{percent(share)} of the rows{'' if sample.is_dose else ' in one group'} had almost no chance of being "
            f"followed until {exact(horizon)}, so their risk is extrapolated from other rows, "
            "and the interval may be too narrow. Choose an earlier horizon.",
        )


def _seen(sample: Sample) -> Floats:
    return sample.parts["seen"].to_numpy(float)


def naive(sample: Sample) -> Finding:
    """Events as they were seen, however long each row was followed."""
    return unadjusted(sample.with_outcome(_seen(sample)))


def described(sample: Sample) -> dict[str, float]:
    horizon, lost = Duration.read(sample.question).horizon or 0, sample.parts["lost"].to_numpy(float)
    return {"horizon": horizon, "events": int(sample.parts["seen"].sum()), "cut_short": sample.mean(lost).value}


def views(sample: Sample, finding: Finding, name: str, context: Context) -> Views:
    parts, horizon = sample.parts, Duration.read(sample.question).horizon or 0
    figures: Figures = {**described(sample)}
    if not is_repeatable(name) or not finding.means:
        return Views(figures)
    repeat = on_related(name, sample, context, _seen(sample))
    figures["event_free_time"] = repeat(parts["rmst"].to_numpy()).interval
    if parts["competing"].any():
        figures["competing_risk"] = repeat(parts["competing"].to_numpy()).interval
    labels = sample.arms[:2] or tuple(exact(dose) for dose in sample.doses or ())
    if not labels:
        return Views(figures)
    risks = [repeat(parts[at].to_numpy()).means[:2] for at in range(CURVE_POINTS)]
    # An unseen event could have come at any time, even before the first that was seen in any group.
    each = [[replace(pair[at], unseen=finding.means[at].unseen) for pair in risks] for at in range(2)]
    curves = [_curve(own, horizon).assign(arm=label) for own, label in zip(each, labels, strict=True)]
    return Views(figures, pd.concat(curves, ignore_index=True))


def _curve(risks: Sequence[Quantity], horizon: float) -> pd.DataFrame:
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
    curve = pd.DataFrame(np.vstack([np.zeros(3), rows]), columns=["risk", "low", "high"])
    return curve.assign(time=np.r_[0, curve_times(horizon)])[["time", "risk", "low", "high"]]


KIND = Kind(
    Duration, adapted(lambda method: method, _RULED_OUT), restate, views, described, naive, seen=_seen, widened=restate
)
