"""A duration's columns as spells, and the stretch of time that they can speak for. The limits are ours."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted
from core.data.table import Table
from core.estimate.kinds.follow_up.spells import COMPETING, EVENT, OUTSET, at_risk, spells_from
from core.estimate.recode import as_amounts, flags_for
from core.estimate.sample import Sample
from core.question.measures.duration import Duration

# By default, the horizon is one that this share of each group reaches.
REACHED_BY = 0.2
FEW_ROWS = 10
# Of the time up to the horizon, the share for which a group may have few rows at risk.
THIN = 0.02
_ROUND = (1, 1.2, 1.5, 1.8, 2, 2.4, 3, 4, 5, 6, 7, 8, 9)
# The spells of each group that is compared, by words that follow "row".
Groups = Mapping[str, pd.DataFrame]


def read_spells(sample: Sample, table: Table) -> pd.DataFrame:
    """One for each row, on the file's own clock."""
    question = Duration.read(sample.question)
    if taken := [name for name in question.parts if name in (*sample.covariates, *sample.instruments)]:
        cause = f"“{taken[0]}” says {question.role_of(taken[0])}, so it cannot be adjusted for."
        raise Refusal(cause, "Give it one role.")
    end = as_amounts(table.frame[question.outcome].loc[sample.rows], "the time followed")
    if question.entry is None:
        return spells_from(np.zeros(len(end)), end, _endings(sample, table))
    entry = as_amounts(table.frame[question.entry].loc[sample.rows], "a time of entry")
    if late := int((entry > end).sum()):
        raise Refusal(
            f"“{question.entry}” is greater than “{question.outcome}” in {counted(late, 'row')}, and no row can leave "
            "the records before it comes in.",
            f"Both must count from the same zero, in the same unit. If “{question.outcome}” counts from entry, derive "
            "the sum of the two and make that the outcome. Otherwise correct those rows, or filter them out.",
        )
    return spells_from(entry, end, _endings(sample, table))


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


def counted_from_since(sample: Sample, spells: pd.DataFrame) -> tuple[Sample, pd.DataFrame]:
    """Sets the clock to 0 where the risk starts, and leaves out the rows that were never at risk from then on."""
    question = Duration.read(sample.question)
    spells = spells[spells["begin"] < spells["end"]]
    sample, spells = _with_spells(sample, spells, f"no time between “{question.entry}” and “{question.outcome}”", True)
    if not (since := question.since):
        return sample, spells
    spells = spells[spells["end"] > since]
    begin = np.where(spells["begin"] > since, spells["begin"] - since, OUTSET)
    spells = spells.assign(begin=begin, end=spells["end"] - since, start=spells["start"] - since)
    return _with_spells(sample, spells, f"follow-up that ended by {exact(since)}", False)


def _with_spells(sample: Sample, spells: pd.DataFrame, reason: str, serious: bool) -> tuple[Sample, pd.DataFrame]:
    kept: Flags = np.bincount(spells["owner"], minlength=len(sample)) > 0
    if not (count := int((~kept).sum())):
        return sample, spells
    notice = Notice("follow_up", f"Left out: {counted(count, 'row')} with {reason}.", serious)
    sample = replace(sample, left_out={**sample.left_out, reason: count}, notices=(*sample.notices, notice))
    spells = spells.assign(owner=(np.cumsum(kept) - 1)[spells["owner"]])
    return sample.take(kept).checked(f" without {reason}"), spells


def horizon_of(question: Duration, groups: Groups) -> float:
    """On the file's own clock."""
    since = question.since or 0
    if question.horizon:
        return question.horizon
    horizon = default_horizon([own.groupby("owner")["end"].max().to_numpy() + since for own in groups.values()])
    if horizon <= since:
        raise Refusal(
            f"Few rows were followed far beyond {exact(since)}.", "Say by when you want the risk (“horizon”)."
        )
    return horizon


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


def reach(question: Duration, groups: Groups, horizon: float) -> Iterator[Notice]:
    name, since = question.outcome, question.since or 0
    counts = {where: int(at_risk(own, np.array([horizon - since]))[0]) for where, own in groups.items()}
    where = min(counts, key=counts.__getitem__)
    if not counts[where]:
        cause = f"No row{where} was followed until “{name}” was {exact(horizon)}, so the risk by then is unknown."
        longest = since + min(own["end"].max() for own in groups.values())
        raise Refusal(
            cause, f"Choose a horizon of at most {exact(longest)}." if longest < horizon else "Choose another."
        )
    if counts[where] < FEW_ROWS:
        text = (
            f"Only {counted(counts[where], 'row')}{where} lasted until “{name}” was {exact(horizon)}, so the risk by "
            "then and its interval are rough. Choose an earlier horizon."
        )
        yield Notice("follow_up", text)
    if question.horizon is None:
        text = f"No horizon was given, so it is {exact(horizon)}, which at least a fifth of the rows compared reach."
        yield Notice("horizon", text, False)


def require_events(question: Duration, spells: pd.DataFrame, horizon: float) -> Flags:
    """Which spells end in the event by the horizon."""
    seen = ((spells["ending"] == EVENT) & (spells["end"] <= horizon - (question.since or 0))).to_numpy()
    if not seen.any():
        cause = f"No row has “{question.name()}” by the time that “{question.outcome}” is {exact(horizon)}."
        raise Refusal(cause, "Choose a later horizon, or check which value marks the event.")
    return seen


def ask_where_thin(question: Duration, groups: Groups, horizon: float) -> None:
    """While few rows are in the records, the risk is unseen, or one event makes up most of it."""
    since = question.since or 0
    thin = {where: _thin(own, horizon - since) for where, own in groups.items()}
    if not any(matters for _, matters in thin.values()):
        return
    where = max(thin, key=lambda where: thin[where][0])
    later = rounded_up(since + thin[where][0], horizon)
    raise Unsettled(
        f"By “{question.entry}”, few or no rows{where} were in the records for some of the time before "
        f"“{question.outcome}” was {exact(later)}, so the risk until then is unknown.",
        "From when should the risk count?",
        [Reply(f"From {exact(later)}, for those who got that far", {"question": {"since": later}})],
    )


def _thin(spells: pd.DataFrame, span: float) -> tuple[float, bool]:
    """Until when the risk set is small, leaving aside its dwindling at the end, and whether that matters."""
    times = np.unique(np.r_[0, spells["begin"].clip(0, span), spells["end"].clip(0, span), span])
    counts, lengths = at_risk(spells, times), np.diff(times, prepend=0)
    needed = min(FEW_ROWS, max(counts.max() / 2, 1))
    thin = (counts < needed) & (times < times[counts >= needed].max(initial=0))
    ended = np.isin(times, spells["end"][spells["ending"] > 0])
    matters = lengths[thin].sum() > THIN * span or (thin & ended & (counts < needed / 2)).any()
    return float(times[thin].max(initial=0)), bool(matters)


def rounded_up(time: float, horizon: float) -> float:
    """To as few digits as keep it well before the horizon."""
    digits = -math.floor(math.log10((horizon - time) / 10))
    return round(math.ceil(round(time * 10.0**digits, 6)) / 10.0**digits, digits)
