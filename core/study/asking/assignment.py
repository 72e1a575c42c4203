"""Was the treatment given to each row, or to whole villages?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.base.unsettled import Reply, Unsettled
from core.base.words import counted
from core.data.repeats import Unit
from core.data.table import Table
from core.estimate.sample import Sample

# The readings differ if allowing for the unit would widen the plain comparison's interval by this factor.
WIDER = 1.15


def who_was_assigned(units: Sequence[Unit], treatment: str) -> Unsettled:
    """`units` are columns within which the treatment never varies."""
    first = units[0]
    return Unsettled(
        f"The {first.rows:,} rows belong to {counted(first.count, 'value')} of “{first.name}”, and rows with the same "
        f"one always have the same “{treatment}”. If it was given to each as a whole, the answer is less sure.",
        "Who or what got the treatment?",
        [
            *(Reply(f"Each “{unit.name}”", {"question": {"cluster": unit.name}}) for unit in units[:4]),
            Reply("Each row on its own", {"reading": {"independent_rows": True}}),
        ],
    )


def ask_who_was_assigned(rows: Sample, data: Table, units: Sequence[Unit]) -> None:
    assigned = [unit for unit in units if unit.shares_treatment]
    if rows.clusters is None and any(_widening(rows, data.frame[unit.name]) > WIDER for unit in assigned):
        raise who_was_assigned(assigned, rows.question.treatment)


def _widening(rows: Sample, unit: pd.Series) -> float:
    """The root of Kish's design effect, from the scores of a least-squares slope."""
    treatment = rows.treatment if rows.is_dose else 1.0 * (rows.treatment == 1)
    treatment, outcome = treatment - treatment.mean(), rows.outcome - rows.outcome.mean()
    scores = treatment * (outcome - treatment * (treatment @ outcome) / (treatment @ treatment))
    codes = pd.factorize(unit.loc[rows.rows])[0]
    totals = np.append(np.bincount(codes[codes >= 0], scores[codes >= 0]), scores[codes < 0])
    return float(np.sqrt((totals @ totals) / ((scores @ scores) or 1)))
