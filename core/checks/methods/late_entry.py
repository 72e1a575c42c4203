"""Among rows in the records at the same time, the risk must not depend on when they came in (quasi-independence)."""

import numpy as np

from core.base.numbers import number
from core.base.work import Work
from core.checks.case import Case, needs_estimate
from core.checks.pictures import Intervals
from core.checks.result import Check, Evidence, graded
from core.estimate.kinds.follow_up.hazard_ratio import as_it_came, can_fit, log_ratios, treatment_of, with_bends
from core.estimate.kinds.follow_up.spells import EVENT, spells_of
from core.learn.encoding import encode
from core.numerics.linear import standardised
from core.question.variant import Need

SURE, LIKELY = 0.001, 0.01


def run(case: Case, work: Work) -> Evidence:
    sample, spells = case.sample, spells_of(case.sample)
    treatment = treatment_of(sample) if case.question.has(Need.FIXED_TREATMENT) else as_it_came
    columns = with_bends(encode(sample.covariates), int((spells["ending"] == EVENT).sum()))
    columns = np.column_stack([columns, standardised(sample.parts["entry"].to_numpy())])
    if not can_fit(spells, treatment, columns):
        return Evidence("skipped", "There are too few events to tell.")
    design = np.column_stack([treatment(spells), columns[spells["owner"]]])
    (without,) = log_ratios(sample, spells, design[:, :-1], 0)
    held, slope = log_ratios(sample, spells, design, 0, -1)
    ratio, shift = slope.interval().exp(), abs(held.value - without.value)
    status = graded(ratio.p_value < SURE and shift > 2 * without.se, ratio.p_value < LIKELY)
    sentence = (
        "Rows that came into the records later had about the same hazard as similar rows that were already there."
    )
    advice = "That is what allowing for late entry assumes."
    if status != "pass":
        sentence = (
            "Rows that came into the records a standard deviation later had "
            f"{number(ratio.value, ratio.high - ratio.low)} times the hazard of similar rows that were already there."
        )
        advice = (
            "They then stand in badly for one another. Adjust for what sets them apart, or filter the rows to those "
            "that came in at about the same time."
        )
    intervals = {"As in the answer": without.interval(), "Holding the time of entry fixed": held.interval()}
    picture = Intervals(intervals, tuple(intervals)[1:] * (status != "pass"), "Log of the treatment’s hazard ratio")
    figures = {"hazard_ratio": ratio.value, "low": ratio.low, "high": ratio.high, "p_value": ratio.p_value}
    return Evidence(status, sentence, advice, picture, figures=figures)


def _obstacle(case: Case) -> str | None:
    if case.question.has(Need.FROM_THE_START) or not np.ptp(case.sample.parts["entry"].to_numpy()):
        return "It suits a duration whose rows came into the records at different times."
    return needs_estimate(case)


CHECK = Check(
    "late_entry",
    "Late arrivals alike",
    "Rows that came into the records late, and were at another risk than those who were already there.",
    run,
    _obstacle,
    misses="How the rows fared that had the event before they could come in.",
    quick=True,
    scope="assumptions",
)
