"""From an event study to the finding: the average effect on the treated (ATT)."""

from collections.abc import Iterable

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.designs.layout import Panel
from core.estimate.event_study import EventStudy
from core.estimate.inference import Quantity
from core.estimate.method import Finding
from core.estimate.result import Design


def att_finding(
    panel: Panel,
    study: EventStudy,
    actual: Floats,
    basis: str,
    notices: Iterable[Notice],
    periods: np.ndarray | None = None,
) -> Finding:
    """`actual` is the treated units' outcome at each event time. `periods` names those, if the units start together."""
    att, table, weights = study.att, study.table(), study.treated_weights
    if periods is not None:
        table = table.assign(period=periods, actual=actual, expected=actual - table["effect"])
    design = Design(basis, panel.treated_units, float(weights.sum()), study, by_period=table)
    return Finding(att, levels(att, float(np.average(actual, weights=weights))), notices=tuple(notices), design=design)


def levels(att: Quantity, actual: float) -> list[Quantity]:
    """Without and with the treatment. The second was seen, so all the error is in the first."""
    return [actual - att, att * 0 + actual]
