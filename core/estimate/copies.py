"""Rows that are copies of one another, as a join leaves them. They say no more than one row does.

Only the columns that the study names are read. The rule is ours; `benchmarks.awkward` holds it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted
from core.estimate.sample import Sample
from core.numerics.groups import group_sums

# Below this share of the rows, copies cannot narrow the interval by more than a few percent.
FEW = 0.02
# Equal rows are copies if they are this many times as common as chance would make them.
ODDS = 4
FEWEST_ORIGINALS = 20
# The share of the rows that makes one outcome a heap.
HEAP = 0.03
REPLIES = {True: "Copies, as a join makes", False: "Separate cases that agree"}


def without_copies(sample: Sample, named: pd.DataFrame) -> Sample:
    """Keeps one row of each kind, weighted by its count unless the analyst says that each counts once.

    `named` has the columns that the analysis uses, for these rows and perhaps others.
    """
    said = sample.question.copies
    if sample.clusters is not None or said is False or (found := _originals(sample, named)) is None:
        return sample
    original, all_found = found
    first = np.unique(original, return_index=True)[1]
    once = sample.take(first)
    weighted = replace(sample, weights=group_sums(sample.weights, original)[original]).take(first)
    copies = len(sample) - len(first)
    seen = f"{counted(copies, 'row')} repeat another in “{sample.question.outcome}” and every other column used."
    if said is None and (_may_be_price_lists(sample) or (all_found and _differ(once, weighted))):
        raise Unsettled(
            f"{seen} Copies count once; separate cases all count.",
            "Are the repeated rows copies, or separate cases?",
            [Reply(label, {"question": {"copies": key}}) for key, label in REPLIES.items()],
        )
    text = f"{seen} They are taken for copies, as a join makes, so the answer rests on {len(first):,} different rows."
    is_once = said and all_found
    share = 1 / np.bincount(original)[original] if is_once else 1.0
    return replace(
        (once if is_once else weighted).checked(" once copies are merged"),
        copies=pd.DataFrame({"original": original, "share": share}, sample.rows),
        left_out={**sample.left_out, "a copy above it": copies},
        notices=(*sample.notices, Notice("copies", text, False)),
    )


def copied_as(sample: Sample, other: Sample) -> Sample:
    """The copies found in `other` become clusters. An outcome with few values would not show them by itself."""
    if other.copies is None:
        return sample
    copies = other.copies.reindex(sample.rows)
    original = np.where(copies["original"].isna(), -1 - sample.rows, copies["original"])
    weights = sample.weights * copies["share"].fillna(1).to_numpy()
    return replace(sample, clusters=_codes(original), weights=weights / weights.mean()).checked()


def _differ(once: Sample, weighted: Sample) -> bool:
    """Whether the number of copies goes with the outcome, as when customers are joined to their orders."""
    high = once.treatment > once.treatment.mean()
    gaps = [weighted.mean(once.outcome, side) - once.mean(once.outcome, side) for side in (high, ~high)]
    return any(gap.se > 1e-9 * once.outcome.std() and gap.interval().p_value < 0.0005 for gap in gaps)


def _may_be_price_lists(sample: Sample) -> bool:
    """In a test of prices each arm has its own few amounts, which look just like copies."""
    if not sample.estimand.randomised or not np.allclose(sample.outcome, sample.outcome.round(3), rtol=0, atol=1e-9):
        return False
    described = sample.covariates.assign(treatment_=sample.treatment)
    return 1.25 * len(described.drop_duplicates()) < len(described.assign(outcome_=sample.outcome).drop_duplicates())


def _originals(sample: Sample, named: pd.DataFrame) -> tuple[Ints, bool] | None:
    """A number that copies share, and whether they could be told in every row."""
    outcome = _codes(sample.outcome)
    if _repeats(outcome) < FEW * len(sample):
        return None
    described: Ints = np.zeros(len(sample), np.intp)
    rows = named.index.get_indexer(pd.Index(sample.rows))
    for name in named.columns.difference([sample.question.treatment, sample.question.outcome]):
        described = _joined(described, _codes(named[name])[rows])
        if _repeats(described) < FEW * len(sample):
            return None
    treatment = _codes(sample.treatment)

    def copies_among(rows: Flags) -> tuple[Ints, bool] | None:
        whole = _joined(_joined(described[rows], treatment[rows]), outcome[rows])
        if len(whole) - _repeats(whole) < FEWEST_ORIGINALS or _repeats(whole) < FEW * len(whole):
            return None
        if _pairs(whole) <= ODDS * _pairs_by_chance(described[rows], treatment[rows], sample.outcome[rows]):
            return None
        own = len(sample) + np.arange(len(sample))
        own[rows] = whole
        return _codes(own), bool(rows.all())

    # Rows at a heap, such as 0 or a top code, are often equal by nature. Copying would show in the other rows too.
    every, amounts = np.ones(len(sample), bool), np.bincount(outcome)[outcome] < len(sample) * HEAP
    if amounts.all() or len(np.unique(outcome[amounts])) < FEWEST_ORIGINALS:
        return copies_among(every)
    return (among_amounts := copies_among(amounts)) and (copies_among(every) or among_amounts)


def _pairs_by_chance(described: Ints, treatment: Ints, values: Floats) -> float:
    """How many pairs of rows would be equal without copying, judged by the pairs that just fail to be."""
    steps, outcome = np.unique(values, return_inverse=True)
    but_outcome, but_treatment = _joined(described, treatment), _joined(described, outcome)
    equal, in_arms = _pairs(_joined(but_outcome, outcome)), _pairs(_joined(treatment, outcome))
    same_treatment = _pairs(treatment) / max(_pairs(np.zeros_like(treatment)) - _pairs(treatment), 1)
    # Among rows that differ in a covariate, which cannot be copies.
    same_outcome = (in_arms - equal) / max(_pairs(treatment) - _pairs(but_outcome) - (in_arms - equal), 1)
    # Two values that are one step of rounding apart are as likely as two that are equal.
    gaps = np.diff(steps)
    has_next = np.r_[gaps < 1.5 * gaps.min(initial=np.inf), False]
    cells, counts = np.unique(but_outcome * len(steps) + outcome, return_counts=True)
    adjacent = (np.diff(cells) == 1) & has_next[cells[:-1] % len(steps)]
    return max(
        (_pairs(but_treatment) - equal) * same_treatment,
        (_pairs(but_outcome) - equal) * same_outcome,
        float((counts[:-1] * counts[1:]) @ adjacent) / 2,
        3 * min(same_treatment, same_outcome),
    )


def _pairs(codes: Ints) -> float:
    sizes = np.bincount(codes).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def _codes(values: pd.Series | np.ndarray) -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _joined(one: Ints, other: Ints) -> Ints:
    return _codes(one * (other.max(initial=0) + 1) + other)


def _repeats(codes: Ints) -> int:
    return len(codes) - int(codes.max(initial=-1)) - 1
