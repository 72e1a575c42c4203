"""When each row's treatment began. The time before that is untreated, whatever came after."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted
from core.data.table import Table
from core.estimate.kinds.follow_up.spells import middles, split
from core.estimate.recode import as_amounts
from core.estimate.sample import CONTROL, TREATED, Sample
from core.question.measures.duration import Duration

# Of the treated, the share whose start may lie beyond their follow-up before that is asked about.
FEW_BEYOND = 0.02


def read_starts(sample: Sample, spells: pd.DataFrame, table: Table, rows: np.ndarray) -> tuple[Sample, Floats]:
    """For each row of the sample; infinite for never. `rows` are the spells' own numbers in the source.

    The treatment's column says who never began, so their start may be blank, any one code, or beyond their follow-up.
    """
    question, treated = Duration.read(sample.question), sample.treatment == TREATED
    name = question.treated_at
    written = as_amounts(table.frame[name].loc[rows], "the start of a treatment", negative=True)
    owners = spells.assign(written=written).groupby("owner")
    start, end = owners["written"].last().to_numpy(), owners["end"].max().to_numpy()
    where = [f"where “{question.treatment}” is “{arm}”" for arm in sample.arms]
    within = start[~treated & (start < end)]
    is_code = len(np.unique(within)) == 1 and (start[~treated] == within[0]).mean() > 0.5
    if len(within) and not is_code:
        raise Refusal(
            f"“{name}” gives a start within follow-up for {counted(len(within), 'row')} {where[CONTROL]}.",
            "It must be blank for those who were never treated. Check which value is the treated one (“treated”).",
        )
    if blank := int(np.isnan(start[treated]).sum()):
        raise Refusal(
            f"“{name}” is blank in {counted(blank, 'row')} {where[TREATED]}, and leaving out only treated rows would "
            "bias the answer.",
            "Fill them in. If those had it from the start, read a blank as 0 under Prepare.",
        )
    beyond = treated & (start > end)
    if count := int(beyond.sum()):
        seen = f"“{name}” is greater than “{question.outcome}” in {counted(count, 'row')} {where[TREATED]}."
        if count > FEW_BEYOND * treated.sum() and not question.starts_after_end:
            raise Unsettled(
                f"{seen} If the two differ in their zero or their unit, bring them into line under Prepare.",
                "Did the treatment of those rows begin only after their follow-up had ended?",
                [Reply("Yes, count them as untreated", {"question": {"starts_after_end": True}})],
            )
        notice = Notice("follow_up", f"{seen} They count as untreated.", False)
        sample = replace(sample, notices=(*sample.notices, notice))
    return sample, np.where(treated & ~beyond, start, np.inf)


def split_at_starts(spells: pd.DataFrame) -> pd.DataFrame:
    """Given each spell with its owner's start, leaves that only on the time after it."""
    start, end = spells["start"].to_numpy(), spells["end"].to_numpy()
    is_tied = (start == end) & (start > 0) & (spells["ending"] > 0)
    spells = split(spells, [0], np.where(start > 0, start, np.inf))
    after = (spells["start"] <= 0) | (middles(spells) > spells["start"])
    spells = (
        _sharing_ties(spells, after) if is_tied.any() else spells.assign(start=spells["start"].where(after, np.inf))
    )
    return spells.sort_values(["owner", "end", "start"], ascending=[True, True, False], ignore_index=True)


def _sharing_ties(spells: pd.DataFrame, after: pd.Series) -> pd.DataFrame:
    """Some rows began and ended on the same day, so a start lies somewhere within its day, or month.

    Each row spends half of that day in either state, and an ending in it is a treated one. To move only the rows that
    ended would count against the treatment.
    """
    is_on_the_day = ~after & (spells["end"] == spells["start"])
    before, day = spells.assign(start=spells["start"].where(after, np.inf)), spells[is_on_the_day]
    day = day.assign(begin=np.nextafter(day["end"], 0))
    before.loc[is_on_the_day, ["end", "ending"]] = day[["begin"]].assign(ending=0).set_axis(["end", "ending"], axis=1)
    share = np.where(day["ending"] > 0, 1, 0.5)
    untreated = day.assign(start=np.inf, share=0.5, weight=day["weight"] / 2)[share < 1]
    return pd.concat([before, untreated, day.assign(share=share, weight=day["weight"] * share)])
