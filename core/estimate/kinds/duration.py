"""Time to an event that not every row was followed long enough to show.

The sample's outcome is each row's risk by the horizon, corrected for lost follow-up, so that the usual methods, checks
and segments all answer the question about that risk.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.numbers import exact, percent
from core.data.table import Table
from core.estimate.kinds.alongside import is_repeatable, on_related
from core.estimate.kinds.follow_up import reading
from core.estimate.kinds.follow_up.censoring import aipcw_outcomes
from core.estimate.kinds.follow_up.curves import CURVE_POINTS, survival_curves
from core.estimate.kinds.follow_up.hazard_ratio import EVENTS_FOR_SCORES, hazard_ratios, treatment_of, with_bends
from core.estimate.kinds.follow_up.spells import EVENT, spells_of, to_keep
from core.estimate.kinds.kind import Figures, Kind, Views, adapted
from core.estimate.method import Context, Finding
from core.estimate.methods.difference import unadjusted
from core.estimate.methods.table import METHODS
from core.estimate.sample import Sample
from core.estimate.traits import Trait
from core.learn.encoding import encode, textbook_columns
from core.numerics.groups import demeaned
from core.numerics.linear import standardised
from core.question.measures.duration import Duration, LateEntry

SLIM, TOLERATED = 0.05, 0.1
_RULED_OUT = {
    "formula": "It counts rows in cells, and cannot allow for follow-up that stops early.",
    "mediation": "It cannot split a risk whose follow-up stops early into direct and indirect parts.",
}


def restate(sample: Sample, table: Table) -> Sample:
    question = Duration.read(sample.question)
    if "stands_for" in sample.parts:
        sample = replace(sample, weights=sample.weights / sample.parts["stands_for"].to_numpy())
    sample, spells = reading.counted_from_since(sample, reading.read_spells(sample, table))
    groups = {where: spells[own] for where, own in _groups(sample).items()}
    horizon = reading.horizon_of(question, groups)
    notices = list(reading.reach(question, groups, horizon))
    if question.entry:
        reading.ask_where_thin(question, groups, horizon)
    seen = reading.require_events(question, spells, horizon)
    sample = replace(sample, question=sample.question.changed(horizon=horizon))
    span = Duration.read(sample.question).span
    parts = aipcw_outcomes(sample, spells, span).join(parts_of(sample, spells, seen))
    notices += [*_other_levels(sample, spells, span), *_slim_chances(sample, parts["followed"].to_numpy(), horizon)]
    return replace(
        sample.with_outcome(parts[CURVE_POINTS - 1].to_numpy()),
        outcome_level=None,
        weights=sample.weights * parts["stands_for"].to_numpy(),
        parts=parts,
        # A hazard is that of the rows at risk, so it needs no weight for those that never came in.
        spells=to_keep(spells.assign(weight=1 / parts["stands_for"].to_numpy()), sample),
        notices=(*sample.notices, *notices),
    )


def parts_of(sample: Sample, spells: pd.DataFrame, seen: Flags) -> pd.DataFrame:
    """For each row: whether its event was `seen` by the horizon, whether it was `lost` before, and its `entry`."""
    owners = spells.assign(seen=seen).groupby("owner")
    lost = (owners["ending"].max() == 0) & (owners["end"].max() < Duration.read(sample.question).span)
    parts = {"seen": owners["seen"].any(), "lost": lost, "entry": owners["begin"].min().clip(lower=0)}
    return pd.DataFrame(parts).reset_index(drop=True)


def _groups(sample: Sample) -> dict[str, Flags]:
    if sample.is_dose:
        return {"": np.ones(len(sample), bool)}
    where = (f" where “{sample.question.treatment}” is “{arm}”" for arm in sample.arms[:2])
    return dict(zip(where, sample.in_arm.T, strict=False))


def _other_levels(sample: Sample, spells: pd.DataFrame, span: float) -> Iterator[Notice]:
    horizon = exact(Duration.read(sample.question).horizon or 0)
    for at, arm in enumerate(sample.arms[2:], 2):
        if spells["end"][sample.arm == at].max() < span:
            text = f"No row with “{arm}” was followed until {horizon}, so its risk by then is understated."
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


def seen_of(sample: Sample) -> Floats:
    return sample.parts["seen"].to_numpy(float)


def naive(sample: Sample) -> Finding:
    """Events as they were seen, however long each row was followed."""
    return unadjusted(sample.with_outcome(seen_of(sample)))


def described(sample: Sample) -> dict[str, float]:
    horizon, lost = Duration.read(sample.question).horizon or 0, sample.parts["lost"].to_numpy(float)
    return {"horizon": horizon, "events": int(sample.parts["seen"].sum()), "cut_short": sample.mean(lost).value}


def views(sample: Sample, finding: Finding, name: str, context: Context) -> Views:
    parts, spells = sample.parts, spells_of(sample)
    figures: Figures = {**described(sample)}
    if sample.estimand.strategy == "backdoor":
        columns = _adjusted(sample, name, context, int((spells["ending"] == EVENT).sum()))
        figures |= hazard_ratios(sample, spells, treatment_of(sample), columns)
    if not is_repeatable(name) or not finding.means:
        return Views(figures)
    repeat = on_related(name, sample, context, seen_of(sample))
    figures["event_free_time"] = repeat(parts["rmst"].to_numpy()).interval
    if parts["competing"].any():
        figures["competing_risk"] = repeat(parts["competing"].to_numpy()).interval
    labels = sample.arms[:2] or tuple(exact(dose) for dose in sample.doses or ())
    if not labels:
        return Views(figures)
    risks = [repeat(parts[at].to_numpy()).means[:2] for at in range(CURVE_POINTS)]
    groups = [spells[own[spells["owner"]]] for own in sample.in_arm.T[:2]]
    return Views(figures, survival_curves(sample, finding, risks, labels, groups))


def _adjusted(sample: Sample, name: str, context: Context, events: int) -> Floats:
    """The hazard ratio's other terms. Beside a method that learns curves, they include what its models learnt."""
    if name == "difference" or not sample.covariates.shape[1]:
        return np.empty((len(sample), 0))
    if Trait.FLEXIBLE not in METHODS[name].traits:
        return textbook_columns(sample.covariates).values.astype(float)
    features = encode(sample.covariates)
    if events < EVENTS_FOR_SCORES and features.sparse is None:
        return with_bends(features, events)
    fits = context.fits()
    learnt = [*fits.treatment.T[: 1 if sample.is_dose else -1], fits.outcome.mean(axis=1)]
    scores = [standardised(demeaned(it, fits.folds.astype(np.intp)).round(9)) for it in learnt]
    return np.column_stack([with_bends(features, events), *scores])


KIND = Kind(
    Duration,
    adapted(lambda method: method, _RULED_OUT),
    restate,
    views,
    described,
    naive,
    seen=seen_of,
    widened=restate,
)
LATE_ENTRY = replace(KIND, measure=LateEntry)
