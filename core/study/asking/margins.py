"""Do some grouped rows only add the others up? They would count everybody twice, and undo the adjustment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.base.arrays import Flags
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import counted, listed
from core.data.table import Table
from core.question.hints import says
from core.question.measures.grouped import TOTALS, Grouped
from core.question.variant import Need
from core.study.study import Study

_MARGIN = r"\b(sub ?)?totals?\b|^ *(all|overall|sum|any|both|combined)\b"
# A margin's people over the others', where subtotals may be on either side.
_MULTIPLES = (1 / 3, 1 / 2, 1, 2, 3)
_MOST_LEVELS = 200


def margin_reads(study: Study) -> tuple[Grouped, int] | None:
    """What `ask_about_margins` takes after the table."""
    measure = Grouped.read(study.asked)
    return None if study.asked.has(Need.ROW_CASE) or not measure.size else (measure, len(study.prepare))


def ask_about_margins(data: Table, measure: Grouped, steps: int) -> None:
    holds, rates, sizes = measure.rates(data)
    amounts = np.nan_to_num([sizes, rates * sizes] if holds in TOTALS else [sizes])
    for name, column in data.frame.select_dtypes("category").items():
        if name in (*measure.ends, measure.size) or len(column.cat.categories) > _MOST_LEVELS:
            continue
        for rows, labels, multiples in _suspects(column, by_sum_alone=holds in TOTALS):
            own, rest = amounts @ rows, amounts @ ~rows
            if own.all() and any(np.allclose(own, times * rest, rtol=1e-5, atol=0) for times in multiples):
                raise _leave_out(str(name), labels, int(rows.sum()), steps)


def _suspects(column: pd.Series, by_sum_alone: bool) -> Iterator[tuple[Flags, list[str], tuple[float, ...]]]:
    """Rows, their labels, and how many times the other rows they would hold if they were a margin."""
    words = [level for level in column.cat.categories if isinstance(level, str) and '"' not in level]
    named = [word for word in words if says(word, _MARGIN)]
    yield column.isin(named).to_numpy(), named, _MULTIPLES
    yield column.isna().to_numpy(), [], (1,)
    if by_sum_alone and len(words) > 2:
        yield from (((column == word).to_numpy(), [word], (1,)) for word in words)


def _leave_out(name: str, labels: list[str], count: int, steps: int) -> Unsettled:
    spelt, written = "`{}`".format(name.replace("`", "``")), ", ".join(f'"{label}"' for label in labels)
    keep = f"{spelt} == blank or {spelt} not in [{written}]" if labels else f"{spelt} != blank"
    return Unsettled(
        f"The {counted(count, 'row')} where “{name}” is {listed(labels, last='or') if labels else 'blank'} only add up "
        "the others, so everybody would be counted again.",
        "Should those rows be left out?",
        [Reply("Leave them out", {"prepare": Inserted(steps, {"step": "filter", "keep": keep})})],
    )
