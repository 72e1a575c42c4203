"""An effect summed over rows means something only if the outcome adds up. A rate, a score or a weight does not."""

import numpy as np

from core.base.arrays import Floats
from core.question.hints import COUNT, MONEY, RATE, says


def adds_up(name: str, outcome: Floats) -> bool:
    """For a number of which the study does not say. It takes a sign of money or of counting."""
    if says(name, rf"{RATE}|\b(score|rating|index|level|price|age|grade)s?\b"):
        return False
    values = outcome[np.isfinite(outcome)]
    is_count = values.min() == 0 and (values == np.round(values)).all()
    return bool(is_count or says(name, f"{MONEY}|{COUNT}"))
