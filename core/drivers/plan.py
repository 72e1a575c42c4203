"""Each driver's question: its adjustment set and contrast. The rules are ours; `benchmarks.drivers` holds them."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.data.table import Table
from core.drivers.options import DriversOptions
from core.question.assignments.assignment import confounder_keys
from core.question.question import Question

MOST_DRIVERS = 100
# These lie about two standard deviations apart, as do the two values of an evenly split yes/no column.
LOW_AND_HIGH = (0.15, 0.85)
FEWEST_FOR_A_LEVEL = 20


def checked_outcome(options: DriversOptions) -> str:
    """The outcome, once the options say all that is needed."""
    if options.outcome is None:
        raise Refusal(
            "The study does not say what is to be explained.", "Choose the outcome (“outcome” under [drivers])."
        )
    if not 0 < len(options.changeable) <= MOST_DRIVERS:
        cause = f"{len(options.changeable)} columns are marked as ones that could be changed."
        raise Refusal(cause, f"List from 1 to {MOST_DRIVERS}, earliest first (“tiers”).")
    roles = Counter([*options.measured, *options.changeable, *options.background, *filter(None, [options.weights])])
    if twice := [name for name, count in roles.items() if count > 1]:
        raise Refusal(f"“{twice[0]}” is listed twice ([drivers]).", "Give it one role and one place in time.")
    options.question(options.changeable[0]).checked().measure.check()
    return options.outcome


def about_all(asked: Unsettled) -> Unsettled:
    """What is asked about one driver's question is answered for them all."""
    replies = [Reply(reply.label, {"drivers": reply.keys["question"]}) for reply in asked.replies]
    return Unsettled(asked.seen, asked.question, replies)


def question_about(name: str, options: DriversOptions, table: Table) -> Question:
    """Adjusts for the background, for earlier drivers and for those of the same time. Never for a later one."""
    place = next(at for at, tier in enumerate(options.tiers) if name in tier)
    known = [other for tier in (options.background, *options.tiers[: place + 1]) for other in tier if other != name]
    frame = table.use([name, *options.measured]).dropna()
    control, treated = _change(frame[name], table.kinds[name])
    later = [other for tier in options.tiers[place + 1 :] for other in tier]
    return options.question(name).changed(control=control, treated=treated, later=later, **confounder_keys(known))


def common_levels(column: pd.Series) -> list[Any]:
    """The commonest first. The first two count however rare they are."""
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return counts.index[: max(int((counts >= FEWEST_FOR_A_LEVEL).sum()), 2)].tolist()


def _change(column: pd.Series, kind: str) -> tuple[Any, Any]:
    if kind not in ("number", "binary", "ordinal", "category"):
        raise Refusal(f"It is read as {kind}.", "Read it as a number or a category.")
    if column.nunique() < 2:
        raise Refusal("It does not vary among the rows that have the outcome.", "Leave it out.")
    if kind == "number":
        return _rounded(*_low_and_high(column.to_numpy(float)))
    if column.cat.ordered:
        low, high = column.cat.categories[[*map(int, _low_and_high(column.cat.codes.to_numpy()))]].tolist()
        return low, high
    commonest, second, *_ = common_levels(column)
    return commonest, second


def _low_and_high(values: np.ndarray) -> tuple[float, float]:
    """Where most rows share one value, the change is between that value and a typical other one."""
    low, high = np.quantile(values, LOW_AND_HIGH, method="nearest").tolist()
    if low == high:
        above, below = values[values > low], values[values < low]
        other = float(np.quantile(above if len(above) >= len(below) else below, 0.5, method="nearest"))
        low, high = sorted((low, other))
    return low, high


def _rounded(low: float, high: float) -> tuple[float, float]:
    """To two digits of their distance, and inwards, so that both stay within the data."""
    decimals = 1 - int(np.floor(np.log10(high - low)))

    def toward(value: float, direction: np.ufunc) -> float:
        return round(float(direction(round(value * 10.0**decimals, 6))) / 10.0**decimals, decimals) + 0.0

    return toward(low, np.ceil), toward(high, np.floor)
