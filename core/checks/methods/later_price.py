"""The next price cannot move these sales. The rule is ours; `tests/estimate/kinds/test_elasticity.py` holds it."""

import numpy as np
import pandas as pd

from core.base.work import Work
from core.checks.case import Case, needs_estimate
from core.checks.pictures import Intervals
from core.checks.result import Check, Evidence, graded
from core.estimate.kinds.elasticity import slopes
from core.estimate.sample import Sample

SURE = 0.01
# As a share of the elasticity. With enough rows, even less than this is beyond chance.
NEGLIGIBLE = 0.05


def run(case: Case, work: Work) -> Evidence:
    question, later = case.question, _next_prices(case.sample)
    known = np.isfinite(later)
    if known.mean() < 0.25:
        return Evidence("skipped", f"Too few rows are followed by a price for the same “{question.measure.within[0]}”.")
    found = slopes(case.sample.take(known).checked(), later[known, None], case.estimate.method, case.seed)
    own, ahead = (slope.interval() for slope in found)
    status = graded(False, ahead.p_value < SURE and abs(ahead.value) > NEGLIGIBLE * abs(own.value))
    amount = f"{case.shown(ahead.value)} ({case.figures.span(ahead.low, ahead.high)})"
    sentence = (
        f"A 1% higher “{question.treatment}” in the next period goes with a change of {amount} in this one’s sales."
    )
    advice = "It should be 0, and it is near enough."
    if status != "pass":
        advice = (
            "It should be 0. Either prices are set by how sales went, or buyers see changes coming, and both bias the "
            "elasticity. Name an instrument, such as a supplier’s cost."
        )
    intervals = {"This period’s price": own, "The next period’s": ahead}
    picture = Intervals(intervals, ("The next period’s",) * (status != "pass"))
    figures = {"effect": ahead.value, "low": ahead.low, "high": ahead.high, "p_value": ahead.p_value}
    return Evidence(status, sentence, advice, picture, figures=figures)


def _next_prices(sample: Sample) -> np.ndarray:
    unit, period = (sample.parts[name].to_numpy() for name in sample.question.measure.within)
    prices = pd.Series(sample.treatment).groupby([unit, period]).mean()
    return prices.reindex(pd.MultiIndex.from_arrays([unit, period + 1])).to_numpy()


def _obstacle(case: Case) -> str | None:
    question = case.question
    if len(question.measure.within) < 2:
        return "It suits an elasticity that is measured within products and periods."
    if case.estimate.instrumented:
        return "The instrument already allows for prices that follow demand."
    if case.table().kinds[question.measure.within[1]] not in ("number", "date", "ordinal"):
        return f"The periods in “{question.measure.within[1]}” have no known order."
    return needs_estimate(case)


CHECK = Check(
    "later_price",
    "The next period’s price",
    "Prices that are set by how sales went, or buyers who wait for a change.",
    run,
    _obstacle,
    misses="Prices that respond to demand within one period, or to a forecast of it.",
    quick=True,
    scope="assumptions",
)
