"""Does the mediator vary among rows with the same treatment? Ours; `tests/checks/test_findings.py` holds it."""

import numpy as np

from core.base.numbers import percent
from core.base.work import Work
from core.checks.case import Case
from core.checks.methods.overlap import FREE
from core.checks.omitted_variable import linear_bias_scale
from core.checks.pictures import Dots
from core.checks.result import Check, Evidence, graded
from core.learn.encoding import textbook_columns
from core.numerics.linear import fit_linear

SHOWN = 10


def run(case: Case, work: Work) -> Evidence:
    sample, question = case.sample, case.sample.question
    features, held = textbook_columns(sample.mediators), np.column_stack([case.treatment_columns, case.design])
    free = fit_linear(held, features.values, sample.weights).residuals.var(axis=0)
    order = np.argsort(free)[:SHOWN]
    least, name = float(free[order[0]]), features.labels[order[0]]
    status = graded(least < FREE["fail"], least < FREE["warn"])
    sentence = (
        f"Among alike rows with the same “{question.treatment}”, {percent(least)} of the variation in “{name}” remains."
    )
    advice = "That is too little to tell its work from the treatment’s. Check whether it only restates the treatment."
    figures = {"free_variation": least}
    if status == "pass":
        advice = "Its effect is learnt from that part."
        if len(free) == 1:
            robustness = linear_bias_scale(
                features.values[:, 0], sample.outcome, held, sample.weights
            ).robustness_value()
            figures["robustness_value"] = robustness
            advice += (
                f" A hidden cause that explained {percent(robustness)} of what is left in both it and "
                f"“{question.outcome}” would erase the path through it."
            )
    labels = tuple(features.labels[at] for at in order)
    picture = Dots("Share of the variation that remains", labels, {"Remaining": free[order]}, (FREE["warn"], 1))
    return Evidence(status, sentence, advice, picture, figures=figures)


CHECK = Check(
    "mediator",
    "Room for the mediator",
    "A step on the way that follows the treatment so closely that their effects cannot be told apart.",
    run,
    lambda case: None if case.estimate.method in ("frontdoor", "mediation") else "The answer uses no mediator.",
    misses="A hidden cause of both the mediator and the outcome. Randomising the treatment does not rule one out.",
    quick=True,
)
