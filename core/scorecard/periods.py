"""When each row came in, as periods."""

from typing import Any

import pandas as pd

from core.base.arrays import Ints
from core.base.refusal import Refusal
from core.base.words import counted


def periods_of(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Each row's period, counted from 0, and the periods. Times of day count only within a day or two."""
    values = column.cat.categories if column.dtype == "category" else column
    if values.dtype.kind not in "iufM" and not (column.dtype == "category" and column.cat.ordered):
        cause = f"“{column.name}” is not read as a date or a number, so it puts the rows in no order."
        raise Refusal(cause, "Choose another column, such as the day on which each row came in.")
    if blanks := int(column.isna().sum()):
        cause = f"“{column.name}” is blank in {counted(blanks, 'row')}."
        raise Refusal(cause, "Fill those blanks, or choose another column.")
    if column.dtype.kind == "M" and (days := column.dt.normalize()).nunique() > 2:
        column = days
    rank, times = pd.factorize(column, sort=True)
    return rank, times.tolist()
