"""Which rows a design can use, and what they measure."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.data.labels import label_of
from core.data.table import Table
from core.designs.layout import Rows
from core.estimate.build import kept_rows
from core.estimate.kinds.table import kind_of
from core.estimate.recode import as_amounts, recode_outcome, recode_treatment
from core.question.assignments.designs import Design
from core.question.question import Question
from core.question.variant import Need


def on_or_off(table: Table, question: Question) -> tuple[Floats, tuple[str, ...]]:
    name = question.treatment
    values, arms = recode_treatment(table.use([name])[name], table.kinds[name], question)
    if len(arms) != 2:
        raise Refusal(f"This design needs a treatment that is on or off, and “{name}” is not.", "Cut or merge it.")
    return values, arms


def about_rows(
    table: Table, question: Question, needed: Mapping[str, Flags], arms: tuple[str, ...], *, rates: bool = False
) -> tuple[Rows, Flags, Floats, Floats]:
    """Also the rows to keep, and every row's outcome and denominator. With `rates`, a denominator cannot be 0.

    `needed` flags the gaps in each column, besides those that are measured, without which a row is of no use.
    """
    name, per, level = question.outcome, question.measure.per, None
    frame = table.use([name, *question.measure.parts, *filter(None, [question.weights])])
    outcome: Floats
    if per and not question.has(Need.ROW_CASE):
        weights = as_amounts(frame[per], "a size")
        outcome, rates = kind_of(question).outcome(table, question)[0] * weights, True
    elif per:
        outcome = as_amounts(frame[name], "the top of a ratio", negative=True)
        weights = as_amounts(frame[per], "a denominator")
    else:
        (outcome, level), weights = recode_outcome(frame[name], table.kinds[name]), np.ones(len(frame))
    needed = {**needed, **{str(part): column.isna().to_numpy() for part, column in frame.items()}}
    reasons = {f"no “{column}”": gaps for column, gaps in needed.items()}
    reasons[f"a “{per}” of 0"] = (weights == 0) & rates
    if question.weights:
        counts = as_amounts(frame[question.weights], "a weight")
        outcome, weights, reasons["a weight of 0"] = outcome * counts, weights * counts, counts == 0
    kept, left_out = kept_rows(reasons)
    if not weights[kept].any():
        above = f", with “{per}” above 0" if per else ""
        raise Refusal(f"No row has all of {listed(needed)}{above}.", "Check those columns.")
    notices = table.notices_about([*needed, *question.assignment.covariates])
    if left_out:
        lost = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        text = f"Left out, of {counted(len(kept), 'row')}: {lost}. If the treatment decides which rows have gaps"
        notices += (Notice("missing", f"{text}, the answer is biased. Find out why they are missing."),)
    notices += tuple(_admitted(Design.read(question)))
    return Rows(question, table.frame.index.to_numpy()[kept], arms, level, notices, left_out), kept, outcome, weights


def _admitted(design: Design) -> Iterator[Notice]:
    if design.spillover:
        text = "You said that the treatment may reach the untreated too. The answer is then only the gap between the"
        yield Notice("spillover", f"{text} two, not the whole effect. Filter out the untreated who are most exposed.")
    if design.other_changes:
        text = "You said that something else changed at the same point. The answer is the effect of both together"
        yield Notice("other_changes", f"{text}. Only a comparison group that also had the other change can part them.")


def codes_of(table: Table, name: str | None) -> tuple[Ints, np.ndarray]:
    if name is None:
        return np.zeros(len(table.frame), np.int64), np.array(["the series"])
    codes, levels = pd.factorize(table.use([name])[name], sort=True)
    return codes, np.array([label_of(level) for level in levels.tolist()])
