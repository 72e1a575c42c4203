"""Causes whose values in one period lie beyond those of the other, as a date's or a counter's do.

One period's mechanism knows nothing of the other's values. What the cause and its effect did together is in the data,
and how that splits between them is not. The rule for the split is ours; `tests/whatif/test_why.py` holds it.
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from core.base.notice import Notice
from core.base.words import listed
from core.whatif.fitted import FittedModel
from core.whatif.mechanisms import Root

Arrows = frozenset[tuple[str, str]]
# Shares of a period's rows beyond the other's range. A straight line needs only a little common ground.
BEYOND_A_CURVE, BEYOND_A_LINE = 0.25, 0.95


def unbridged(before: FittedModel, after: FittedModel, target: str) -> Arrows:
    """The arrows along which one period's mechanism would have to guess at the other's values."""
    return frozenset(
        (tail, head)
        for head in before.ancestors([target])
        for own, other in ((before, after), (after, before))
        for tail in own.mechanisms[head].inputs
        if _beyond(own, other, tail) > (BEYOND_A_CURVE if _bends(own, tail, head) else BEYOND_A_LINE)
    )


def _beyond(own: FittedModel, other: FittedModel, name: str) -> float:
    known, new = own.rows.values[name], other.rows.values[name]
    if own.variables[name].levels:
        return float(np.mean(~np.isin(new, known)))
    low, high = np.quantile(known, [0.005, 0.995])
    return float(np.mean((new < low) | (new > high)))


def _bends(model: FittedModel, tail: str, head: str) -> bool:
    mechanism = model.mechanisms[head]
    terms = () if isinstance(mechanism, Root) else mechanism.basis.terms
    return any(name == tail and shape != "line" for term in terms for name, shape in term)


def credited(
    model: FittedModel, shares: Mapping[str, float], cut: Arrows, without: Callable[[Arrows], Mapping[str, float]]
) -> dict[str, float]:
    """From `shares`, in which nothing passed along the `cut` arrows, each cause takes what its mechanisms imply.

    It takes no more than its effects really moved, so a guess never makes two large shares that cancel.
    `without` gives the shares when only some arrows are cut.
    """
    names, without = list(shares), cache(without)
    causes = sorted({tail for tail, _ in cut})
    later = {cause: {it for it in causes if it != cause and cause in model.ancestors([it])} for cause in causes}
    effects = {cause: np.array([(cause, name) in cut for name in names]) for cause in causes}

    def passing(tails: set[str]) -> np.ndarray:
        found = without(frozenset(arrow for arrow in cut if arrow[0] not in tails))
        return np.array([found[name] for name in names])

    implied = {cause: passing({cause, *later[cause]}) - passing(later[cause]) for cause in causes}
    result = np.array(list(shares.values()))
    # Effects come before their causes, and among rivals the one that accounts best for the move comes first.
    for cause in sorted(causes, key=lambda it: (len(later[it]), np.linalg.norm((result + implied[it])[effects[it]]))):
        moved, taken = result[effects[cause]], -implied[cause][effects[cause]]
        result = result + np.clip(moved @ taken / (taken @ taken or 1), 0, 1) * implied[cause]
    return dict(zip(names, result.tolist(), strict=True))


def notice(cut: Arrows) -> Notice:
    tails, heads = (listed(sorted(set(ends)), 4) for ends in zip(*cut, strict=True))
    return Notice(
        "extrapolation",
        f"The two periods have different ranges of {tails}, so the data cannot settle how much of the move in {heads} "
        "came from there. It is credited with what its pattern within the periods implies, up to the move that was "
        "seen. Read their shares together.",
    )
