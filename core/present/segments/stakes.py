"""What a decision takes a treatment to cost, and the outcome to be worth."""

from collections.abc import Mapping

from core.base.numbers import CURRENCIES, exact, with_unit
from core.base.words import joined, quoted
from core.segments.decision import Stakes


def premise(stakes: Stakes, outcome: str, unit: str, *, is_binary: bool) -> str:
    """Costs are in the outcome's own money until that is given another value."""
    is_own = abs(stakes.worth) == 1 and not is_binary
    currency = unit if is_own and unit in CURRENCIES else ""
    if isinstance(stakes.cost, Mapping):
        cost = joined([f"{with_unit(exact(it), currency)} a row for {quoted(arm)}" for arm, it in stakes.cost.items()])
    else:
        cost = f"{with_unit(exact(stakes.cost), currency)} a row" if stakes.cost else "nothing"
    worth = f", worth {exact(abs(stakes.worth))} a {'case' if is_binary else 'unit'}," * (not is_own)
    way = "more" if stakes.worth > 0 else "less"
    return f"This assumes that {way} {quoted(outcome)} is better{worth} and that treating costs {cost}."
