"""The effect on one total over another, such as clicks per visit, by the delta method (Deng, Knoblich and Lu, 2018).

A method runs twice: on the denominator, and on what the outcome has beyond the overall ratio times the denominator.
The second is the sample's outcome. It is free of the noise that the two columns share, and its own effect is close to
that on the ratio, which lets the checks read it as any other.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.refusal import Refusal
from core.data.table import Table
from core.estimate.kinds.alongside import on_another
from core.estimate.kinds.kind import Kind, adapted
from core.estimate.method import Context, Estimator, Finding, contrast_of
from core.estimate.methods.difference import unadjusted
from core.estimate.recode import as_amounts
from core.estimate.sample import Sample
from core.question.measures.ratio import Ratio

_NO_TOTALS = "It does not estimate the two totals that a ratio is made of."
_RULED_OUT = dict.fromkeys(("matching", "propensity_matching", "formula", "mediation"), _NO_TOTALS)


def restate(sample: Sample, table: Table) -> Sample:
    question = Ratio.read(sample.question)
    above = as_amounts(table.frame[question.outcome].loc[sample.rows], "the top of a ratio", negative=True)
    below = as_amounts(table.frame[question.denominator].loc[sample.rows], "a denominator")
    for label, own in zip(sample.arms[:2] or [""], sample.in_arm.T if sample.arms else [slice(None)], strict=False):
        if not below[own].any():
            where = f"every row where “{question.treatment}” is “{label}”" if label else "every row"
            raise Refusal(f"“{question.denominator}” is 0 in {where}, so there is no ratio.", "Choose another column.")
    size = sample.mean(below).value
    overall = sample.mean(above).value / size
    beyond = (above - overall * below) / size
    if np.ptp(beyond) <= 1e-12 * np.abs(above).max() / size:
        cause = f"“{question.outcome}” per “{question.denominator}” is the same in every row, so nothing can move it."
        raise Refusal(cause, "Choose another denominator.")
    parts = pd.DataFrame({"denominator": below / size, "rate": above / np.where(below > 0, below, 1)})
    return replace(sample, outcome=overall + beyond, outcome_kind="number", parts=parts, overall_ratio=overall)


def _ratios(sample: Sample, above: Finding, repeat: Callable[[Floats], Finding]) -> Finding:
    question, below = Ratio.read(sample.question), sample.parts["denominator"].to_numpy()
    if not above.means:
        raise Refusal("The instrument is too weak to estimate the two totals of a ratio.", "Find a stronger one.")
    sizes = repeat(below).means if np.ptp(below) else [mean * 0 + below[0] for mean in above.means]
    beyond = [mean - sample.overall_ratio for mean in above.means]
    per_unit = sample.is_dose and not sample.doses
    if min(size.value for size in sizes[: 1 if per_unit else None]) <= 0:
        cause = f"This method puts the total of “{question.denominator}” at 0 or less in one group."
        raise Refusal(cause, "Try another method, or add rows.")
    if per_unit:
        # One more unit may lie far outside the doses seen, so this is the slope at the mean dose.
        level = beyond[0] / sizes[0]
        levels = [level, level + (contrast_of(beyond) - level * contrast_of(sizes)) / sizes[0]]
    else:
        levels = [top / size for top, size in zip(beyond, sizes, strict=True)]
    means = [level + sample.overall_ratio for level in levels]
    figures = {**above.figures, "denominator_change": contrast_of(sizes) / sizes[0]}
    return replace(
        above, effect=contrast_of(means), means=means, own_interval=None, curve=None, details=None, figures=figures
    )


def _for_ratios(method: Estimator) -> Estimator:
    def run(sample: Sample, context: Context) -> Finding:
        above = method.run(sample.plain(), context)
        return _ratios(sample, above, lambda values: on_another(method, sample, context, values))

    return replace(method, run=run)


def naive(sample: Sample) -> Finding:
    return _ratios(sample, unadjusted(sample), lambda values: unadjusted(sample.with_outcome(values)))


KIND = Kind(
    Ratio, adapted(_for_ratios, _RULED_OUT), restate, naive=naive, seen=lambda sample: sample.parts["rate"].to_numpy()
)
