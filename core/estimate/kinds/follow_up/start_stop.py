"""Rows of start and stop: several for each unit, of which the first then stands for it in the sample."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.data.labels import label_of
from core.data.table import Table
from core.estimate.kinds.follow_up.spells import OUTSET
from core.estimate.sample import TREATED, Sample
from core.question.measures.duration import Duration


def by_unit(sample: Sample, spells: pd.DataFrame, table: Table) -> tuple[Sample, pd.DataFrame]:
    """The spells come in order of unit and time, and gain `row`, their position in the sample that was given."""
    question = Duration.read(sample.question)
    codes, names = pd.factorize(table.frame[question.unit].loc[sample.rows])
    spells = spells.assign(row=spells["owner"], owner=codes).sort_values(["owner", "begin", "end"], ignore_index=True)
    spells = _joined_up(spells, question, names)
    given = pd.Series(sample.treatment[spells["row"]] == TREATED)
    after_ending = _follows((spells["ending"] > 0).to_numpy(), spells)
    stopped = _follows(given.to_numpy(), spells) & ~given.to_numpy()
    after_stopping = (stopped | _follows(stopped, spells)) & ~after_ending
    notices = tuple(_notices(question, spells["owner"], after_ending, after_stopping))
    spells = spells.assign(start=spells["begin"].where(given))[~after_ending & ~after_stopping]
    units = spells.groupby("owner")
    start, firsts = units["start"].transform("min").fillna(np.inf), units["row"].first().to_numpy()
    # A unit that is treated in its first row is taken to have been so all along.
    start = start.where(start > units["begin"].transform("min"), 0.0)
    _check_constant(sample, spells, firsts, names)
    order = np.argsort(firsts)
    spells = spells.assign(start=start, owner=np.argsort(order)[spells["owner"]])
    ever = np.bincount(spells["owner"], np.isfinite(start)) > 0
    merged = sample.take(firsts[order]).with_treatment(ever * 1)
    return replace(merged, notices=(*sample.notices, *notices)), spells


def _follows(flags: Flags, spells: pd.DataFrame) -> Flags:
    """Whether an earlier spell of the same unit is flagged."""
    return pd.Series(flags * 1).groupby(spells["owner"]).cumsum().to_numpy() - flags > 0


def _joined_up(spells: pd.DataFrame, question: Duration, names: pd.Index) -> pd.DataFrame:
    is_later = spells["owner"].duplicated()
    gaps = spells["begin"].clip(lower=0) - spells["end"].shift()
    # Days 1 to 30 and 31 to 60 leave no day out.
    if (gaps[is_later] == 1).mean() > 0.5 and (gaps[is_later] >= 1).all():
        spells, gaps = spells.assign(begin=(spells["begin"] - 1).where(spells["begin"] > 1, OUTSET)), gaps - 1
    if (overlaps := is_later & (gaps < -1e-9 * spells["end"])).any():
        raise Refusal(
            f"Rows of the same “{question.unit}” overlap in time, for "
            f"{listed(map(label_of, names[spells['owner'][overlaps].unique()]), 4)}.",
            f"Each row’s “{question.entry}” must be no earlier than the “{question.outcome}” of the row before. "
            "Remove copies, and count all of a unit’s rows from the same zero.",
        )
    return spells.assign(begin=np.maximum(spells["begin"], spells["end"].shift().where(is_later, OUTSET)))


def _check_constant(sample: Sample, spells: pd.DataFrame, firsts: np.ndarray, names: pd.Index) -> None:
    question = Duration.read(sample.question)
    for name, values in ((question.weights, sample.weights), (question.cluster, sample.clusters)):
        if values is not None and name and (differ := values[spells["row"]] != values[firsts][spells["owner"]]).any():
            units = listed(map(label_of, names[spells["owner"][differ].unique()]), 4)
            cause = f"“{name}” differs between rows of the same “{question.unit}”, for {units}."
            raise Refusal(cause, "Give all of a unit’s rows the same value.")


def _notices(question: Duration, owner: pd.Series, after_ending: Flags, after_stopping: Flags) -> Iterator[Notice]:
    if count := owner[after_ending].nunique():
        text = f"Rows go on after an ending for {counted(count, 'value')} of “{question.unit}”. Only the first counts."
        yield Notice("follow_up", text, False)
    if count := owner[after_stopping].nunique():
        yield Notice(
            "follow_up",
            f"“{question.treatment}” stops again for {counted(count, 'value')} of “{question.unit}”, which count only "
            "until then. The answer is about keeping it up, and is biased if those about to have the event stop first.",
        )
