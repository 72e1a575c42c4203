"""Draws the assignment: within each stratum, at random among neighbours in the order of their past.

It is systematic sampling from shuffled blocks, so each unit has exactly each arm's share as its chance, and each
stratum has those shares as nearly as whole units allow. The rule is ours; the tests hold it to both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.refusal import Refusal
from core.base.words import counted
from core.data.table import Table
from core.estimate.recode import recode_outcome
from core.estimate.sample import Sample
from core.graph.edits import free_name
from core.learn.encoding import DENSE_LEVELS, encode
from core.numerics.linear import fit_linear, with_intercept
from core.plan.noise import unit_codes

ARM = "arm"
MOST_NUMBERED = 1_000_000


@dataclass(frozen=True)
class Drawing:
    """All that a draw depends on. The lift is not among it."""

    arms: tuple[str, ...]
    shares: tuple[float, ...]
    identifier: str | None
    strata: tuple[str, ...]
    seed: int


@dataclass(frozen=True)
class Assignment:
    # A row for each unit. Its first column names the unit, and its second the arm.
    frame: pd.DataFrame
    # The first column, if results can be matched by it, and the columns that can serve them as earlier values.
    key: str | None = None
    carried: tuple[str, ...] = ()
    # For each arm: how many it has, and what they averaged in the past.
    balance: pd.DataFrame | None = None


def drawn_from(table: Table, past: Sample, drawing: Drawing) -> Assignment:
    """Everybody in the table. `past` has those of its rows that show the metric."""
    question = past.question
    key = question.cluster or drawing.identifier
    measured = [question.outcome, *question.measure.parts]
    frame = table.use([*filter(None, [key]), *drawing.strata, *question.baseline, *measured])
    units = unit_codes(table, key)
    _check_columns(table, frame[units >= 0], key, question.cluster is not None, drawing.strata)
    found, firsts = np.unique(units, return_index=True)
    each = frame.iloc[firsts[found >= 0]]
    strata = np.zeros(len(each), np.intp)
    if drawing.strata:
        strata = each.groupby(list(drawing.strata), dropna=False, observed=True).ngroup().to_numpy()
    owner = units[frame.index.get_indexer(pd.Index(past.rows))]
    scores = np.bincount(owner[owner >= 0], _prospects(past)[owner >= 0], len(each))
    arm = _arms(strata, np.asarray(scores, float), drawing)

    earlier: dict[str, pd.Series] = {}
    if question.cluster is None:
        # The metric's own past is the latest of its earlier values.
        earlier = {name: each[name] for name in question.baseline}
        earlier |= {free_name(f"earlier {name}", frame): each[name] for name in measured}
    columns = {key: each[key]} if key else {free_name("row", frame): each.index.to_series()}
    columns[free_name(ARM, frame)] = pd.Series(np.array(drawing.arms)[arm], each.index)
    columns |= {name: each[name] for name in drawing.strata} | earlier
    balance = _balance(table, frame[units >= 0][[*measured, *question.baseline]], units[units >= 0], arm, drawing)
    return Assignment(pd.DataFrame(columns).reset_index(drop=True), key, tuple(earlier), balance)


def numbered(count: int, drawing: Drawing) -> Assignment:
    """For those who have yet to come, in their order of arrival. Any first part of the list has the shares too."""
    arm = _arms(np.zeros(count, np.intp), np.arange(count, dtype=float), drawing)
    return Assignment(pd.DataFrame({"number": np.arange(1, count + 1), ARM: np.array(drawing.arms)[arm]}))


def _arms(strata: Ints, scores: Floats, drawing: Drawing) -> Ints:
    random, count = np.random.default_rng([drawing.seed, 1]), len(strata)
    # Up one stratum and down the next, so that what one leaves over is made up by a like unit.
    order = np.lexsort((random.random(count), np.where(strata % 2, -scores, scores), strata))
    block = 2 * math.ceil(1 / min(drawing.shares) - 1e-9)
    waiting = order[np.lexsort((random.random(count), np.arange(count) // block, strata[order]))]
    arm = np.zeros(count, np.intp)
    for at in range(len(drawing.shares) - 1, 0, -1):
        share = drawing.shares[at] / sum(drawing.shares[: at + 1])
        taken = np.diff(np.floor(random.random() + share * np.arange(len(waiting) + 1))) > 0
        arm[waiting[taken]], waiting = at, waiting[~taken]
    return arm


def _prospects(past: Sample) -> Floats:
    """How far above the average each row is likely to be next time: by its own past, and by its earlier values."""
    own = past.outcome - past.outcome.mean()
    if not past.covariates.shape[1]:
        return own
    return own - fit_linear(with_intercept(encode(past.covariates).values.astype(float)), own).residuals / 2


def _check_columns(table: Table, frame: pd.DataFrame, key: str | None, is_cluster: bool, strata: Sequence[str]) -> None:
    if key and not is_cluster and (repeats := int(frame[key].duplicated().sum())):
        raise Refusal(
            f"“{key}” repeats in {counted(repeats, 'row')}, so it does not name each row.",
            "If its rows are to get one arm together, say that it is what will be assigned (“cluster”).",
        )
    for name in strata:
        if table.kinds[name] in ("number", "date", "text") and frame[name].nunique() > DENSE_LEVELS:
            cause = f"“{name}” has {frame[name].nunique():,} values, too many for strata."
            raise Refusal(cause, "Cut it into ranges under Prepare, or make it an earlier value.")
        if is_cluster and frame.groupby(key, observed=True)[name].nunique().max() > 1:
            raise Refusal(f"“{name}” varies within “{key}”, which is assigned whole.", "Take it out of the strata.")


def _balance(table: Table, frame: pd.DataFrame, units: Ints, arm: Ints, drawing: Drawing) -> pd.DataFrame:
    count = len(drawing.arms)
    balance = {"Arm": list(drawing.arms), "Assigned": np.bincount(arm, minlength=count)}
    for name in (name for name in frame if table.kinds[str(name)] in ("number", "binary", "ordinal")):
        values = pd.Series(recode_outcome(frame[name], table.kinds[str(name)])[0])
        balance[f"Average “{name}”"] = values.groupby(arm[units]).mean().reindex(range(count)).to_numpy()
    return pd.DataFrame(balance)
