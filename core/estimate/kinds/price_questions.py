"""Unnamed columns that would change an elasticity. Ours; `tests/estimate/kinds/test_price_questions.py` holds it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed, quoted
from core.data.table import Table
from core.estimate.inference import Quantity
from core.estimate.kinds.price_model import PriceModel
from core.estimate.kinds.price_rows import is_series, named_series, periods_of
from core.estimate.sample import Sample
from core.question.measures.elasticity import Elasticity

# In standard errors.
BEYOND_CHANCE = 2.5
# The share by which a variance must grow for that to matter.
MATERIAL = 0.25
# Rows of one product in one store.
FEWEST_IN_CELL = 3


def ask_about_prices(sample: Sample, table: Table, may_be_related: bool) -> None:
    _ask_if_products_are_mixed(sample, table)
    if may_be_related and Elasticity.read(sample.question).time is None:
        _ask_if_a_series(sample, table)


def _ask_if_a_series(sample: Sample, table: Table) -> None:
    if sample.question.cluster or named_series(sample, table):
        return
    periods = {name: periods_of(sample, table, name) for name in _unnamed(sample, table, ("date",))}
    periods = {name: period for name, period in periods.items() if is_series(sample, period)}
    influence = _elasticity(sample).influence if periods else np.empty(0)
    echoes = {name: _echo(influence, period) for name, period in periods.items()}
    if names := sorted((name for name in echoes if echoes[name]), key=lambda name: -echoes[name]):
        raise Unsettled(
            f"Rows that are close in {listed(names, last='or')} are alike in price and sales, so they may tell less "
            "than as many separate rows.",
            "Do the rows follow one another in time?",
            [
                *(Reply(f"Yes, by {quoted(name)}", {"question": {"time": name}}) for name in names),
                Reply("No, they are unrelated", {"reading": {"independent_rows": True}}),
            ],
        )


def _echo(influence: Floats, period: Ints) -> float:
    """The share by which pairs of rows in one period or the next add to the variance; 0 if by chance or little."""
    totals, squares = np.bincount(period, influence), np.bincount(period, influence**2)
    pairs = np.r_[totals**2 - squares, 2 * totals[1:] * totals[:-1]]
    matters = pairs.sum() > max(BEYOND_CHANCE * np.linalg.norm(pairs), MATERIAL * squares.sum())
    return float(pairs.sum() / squares.sum()) if matters else 0


def _ask_if_products_are_mixed(sample: Sample, table: Table) -> None:
    for name, cell in _telling_apart(sample, table):
        try:
            mixed, apart = _elasticity(sample), PriceModel.textbook(sample, [cell]).poisson().coefficient(0)
        except Refusal:  # The price never changes inside that column's values, so it names no product.
            continue
        if abs((gap := apart - mixed).value) > max(BEYOND_CHANCE * gap.se, apart.se):
            raise _within_it_too(sample, table, name, apart.value, mixed.value)


def _within_it_too(sample: Sample, table: Table, name: str, apart: float, mixed: float) -> Unsettled:
    """Of two columns, the one with more values becomes the unit, as it makes the better clusters."""
    question = Elasticity.read(sample.question)
    both = list(filter(None, [question.unit, name]))
    unit, *other = sorted(both, key=lambda each: -table.frame[each].nunique())
    confounders = {"confounders": [*question.confounders, *other]} if other else {}
    return Unsettled(
        f"There are several rows for each {listed(question.within)}, and {quoted(name)} tells them apart. The "
        f"elasticity is about {number(apart, 1)} with its values kept apart, and {number(mixed, 1)} with them mixed.",
        f"Should prices be compared only within the same {quoted(name)}?",
        [
            Reply(f"Yes, within each {listed(both)}", {"question": {"unit": unit, **confounders}}),
            Reply(f"No, leave out {quoted(name)}", {"columns": {name: "ignore"}}),
        ],
    )


def _telling_apart(sample: Sample, table: Table) -> Iterator[tuple[str, Ints]]:
    """Unnamed columns that split a period's rows into series of their own, and each row's series."""
    question = Elasticity.read(sample.question)
    if not question.time:
        return
    held = sample.covariates.select_dtypes("category").reset_index(drop=True).join(sample.parts)
    if held.duplicated().mean() < 0.3:
        return
    for name in _unnamed(sample, table, ("category", "binary", "ordinal", "number")):
        own = periods_of(sample, table, name)
        cell = pd.factorize(own * len(own) + (sample.parts[question.unit].to_numpy() if question.unit else 0))[0]
        if FEWEST_IN_CELL * (cell.max() + 1) <= len(cell) and held.assign(**{name: own}).duplicated().mean() < 0.01:
            yield name, cell


def _unnamed(sample: Sample, table: Table, kinds: tuple[str, ...]) -> Iterator[str]:
    question = Elasticity.read(sample.question)
    named = {question.treatment, question.outcome, question.cluster, question.weights, *question.within}
    named |= {*sample.estimand.adjust, *sample.instruments, *question.later, *question.unsure}
    return (name for name, kind in table.kinds.items() if kind in kinds and name not in named)


def _elasticity(sample: Sample) -> Quantity:
    return PriceModel.textbook(sample).poisson().coefficient(0)
