"""Several rows for each case that are not yet rows of start and stop. The rules are ours."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from core.base.arrays import Flags
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import counted
from core.data.expression import name_in_formula
from core.data.table import Table
from core.graph.edits import free_name
from core.question.measures.duration import Duration
from core.question.question import Question

NEARLY_ALL, FEW = 0.9, 0.05
FEWEST = 10


def ask_about_stretches(
    data: Table, question: Question, ended: Flags, names: Sequence[str], steps: int
) -> Iterator[Refusal]:
    """`names` are the columns that may say whose a row is."""
    measure = Duration.read(question)
    if measure.unit and measure.entry:
        rows = _in_order(data, measure, measure.unit, ended)
        yield from _blanks(data, measure, rows, steps)
        yield from _copied_endings(measure, rows)
    elif not (measure.unit or measure.entry or measure.separate_rows):
        for name in (name for name in names if data.frame[name].dropna().duplicated().sum() >= FEWEST):
            yield from _periods(data, question, name, _in_order(data, measure, name, ended), steps)


def _in_order(data: Table, measure: Duration, unit: str, ended: Flags) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"owner": pd.factorize(data.frame[unit])[0], "end": data.frame[measure.outcome], "ended": ended}
    )
    rows = rows[rows["owner"] >= 0].dropna().sort_values(["owner", "end"])
    return rows.assign(is_first=~rows["owner"].duplicated(), is_last=~rows["owner"].duplicated(keep="last"))


def _blanks(data: Table, measure: Duration, rows: pd.DataFrame, steps: int) -> Iterator[Refusal]:
    """Left out, such rows would take with them just the time in which nothing happened."""
    for name, own, which, meaning in (
        (measure.event, ~rows["is_last"], "that another follows", "that it had not happened"),
        (measure.entry, rows["is_first"], "that come first", "0"),
    ):
        blank = data.frame[name].loc[rows.index[own]].isna()
        if blank.sum() > max(FEW * len(blank), 1):
            yield Unsettled(
                f"Among the rows of each “{measure.unit}”, “{name}” is blank in {int(blank.sum()):,} {which}. To leave "
                "them out would bias the answer.",
                f"Does a blank in “{name}” mean {meaning}?",
                [Reply("Yes", {"prepare": Inserted(steps, {"step": "blank_is_zero", "column": name})})],
            )


def _copied_endings(measure: Duration, rows: pd.DataFrame) -> Iterator[Refusal]:
    shares = rows[~(rows["is_first"] & rows["is_last"])].groupby("owner")["ended"].mean()
    if (count := int((shares == 1).sum())) >= max(FEWEST / 2, NEARLY_ALL * (shares > 0).sum()):
        yield Refusal(
            f"“{measure.name()}” is on every row of {counted(count, 'value')} of “{measure.unit}”, as after a join, so "
            "each would seem to end with its first row.",
            "Mark it only on the row at whose end it happened.",
        )


def _periods(data: Table, question: Question, name: str, rows: pd.DataFrame, steps: int) -> Iterator[Refusal]:
    """A row for each month of each case: the times go up in even steps, or only the last row has the event."""
    gaps, earlier = rows["end"].diff()[~rows["is_first"]].round(9), rows["ended"][~rows["is_last"]]
    if len(gaps) < FEWEST or (gaps > 0).mean() < NEARLY_ALL:
        return
    length = float(gaps.median())
    is_even = np.mean(gaps == length) >= NEARLY_ALL
    if not is_even and (earlier.any() or len(earlier) * rows["ended"].mean() < FEWEST):
        return
    seen = f"Rows with the same “{name}” seem to follow one another in “{question.outcome}”."
    replies = [Reply("No, each row is a separate case", {"question": {"separate_rows": True}})]
    if is_even:
        made = free_name(f"{question.outcome} at the start", data.kinds)
        step = {"step": "derive", "name": made, "formula": f"max({name_in_formula(question.outcome)} - {length!r}, 0)"}
        keys = {
            "prepare": Inserted(steps, step),
            "question": {"entry": made, "unit": name, **question.lists_without(name)},
        }
        replies.insert(0, Reply(f"Yes, each is {exact(length)} long", keys))
    else:
        seen += " If they do, add a column with each row’s start, and name it (“entry”)."
    yield Unsettled(seen, "Are they stretches of the same case?", replies)
