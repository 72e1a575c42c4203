"""Winsorising a metric: its largest values count as no more than a cap, which is the same in every arm."""

from dataclasses import replace

import numpy as np

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.data.table import Table
from core.scorecard.options import Metric
from core.scorecard.result import Cap


def capped(table: Table, metric: Metric) -> tuple[Table, Cap | None]:
    if not metric.is_capped:
        return table, None
    column = table.use([metric.column])[metric.column]
    if table.kinds[metric.column] != "number":
        cause = f"“{metric.column}” is read as {table.kinds[metric.column]}, and only a number can be capped."
        raise Refusal(cause, "Read it as a number, or remove the cap.")
    values = column.dropna().to_numpy()
    # Among mostly zeros, even a high percentile of all rows would flatten every purchase.
    amounts = values[values != 0]
    if not len(amounts):
        return table, None
    limit = float(np.quantile(amounts, metric.cap_quantile, method="higher")) if metric.cap_quantile else metric.cap
    assert limit is not None
    if limit <= values.min():
        raise Refusal(f"A cap of {exact(limit)} leaves “{metric.column}” only one value.", "Choose a higher cap.")
    frame = table.frame.assign(**{metric.column: column.clip(upper=limit)})
    return replace(table, frame=frame), Cap(limit, int((values > limit).sum()))
