"""Is the instrument strong enough? By the effective first-stage F of Montiel Olea and Pflueger (2013)."""

import numpy as np

from core.base.numbers import number
from core.base.words import listed
from core.base.work import Work
from core.checks.case import Case
from core.checks.pictures import Intervals
from core.checks.result import Check, Evidence, graded
from core.estimate.least_squares import least_squares
from core.learn.encoding import textbook_columns
from core.question.variant import Need

# First-stage F statistics: Staiger and Stock's rule, and about where Olea and Pflueger put a bias of a tenth.
WEAK, MODEST = 10, 23
SHOWN = 6


def run(case: Case, work: Work) -> Evidence:
    sample, name = case.sample, case.sample.question.treatment
    figure = case.estimate.figures["first_stage_f"]
    effective_f = figure if isinstance(figure, float) else figure.value
    status = graded(effective_f < WEAK, effective_f < MODEST)
    how = {"fail": "barely", "warn": "only modestly"}.get(status, "clearly")
    moves = "moves" if sample.instruments.shape[1] == 1 else "move"
    sentence = (
        f"{listed(sample.instruments)} {how} {moves} “{name}”: the strength (first-stage F) is {number(effective_f)}."
    )
    advice = f"Under {WEAK} would count as weak."
    if status != "pass":
        advice = f"Under {MODEST}, it biases the estimate and magnifies any flaw. Find a stronger one, or more rows."
    if not case.question.has(Need.DIFFERENCE):
        return Evidence(status, sentence, advice, figures={"first_stage_f": effective_f})
    features = textbook_columns(sample.instruments)
    design = np.column_stack([features.values, case.design])
    fit = least_squares(design, case.treatment_columns[:, 0], sample.weights, sample.clusters)
    intervals = {label: fit.coefficient(at).interval() for at, label in enumerate(features.labels[:SHOWN])}
    picture = Intervals(intervals, axis=f"Change in “{name}” for one standard deviation of the instrument")
    return Evidence(status, sentence, advice, picture, figures={"first_stage_f": effective_f})


CHECK = Check(
    "instrument",
    "Strength of the instrument",
    "An instrument that moves the treatment too little to learn from.",
    run,
    lambda case: None if case.estimate.instrumented else "The answer uses no instrument.",
    misses="Whether the instrument is as good as random, and whether it reaches the outcome by another path.",
    quick=True,
)
