"""An outcome made from the adjusted columns alone must show no effect, as in DoWhy's dummy outcome refuter."""

import numpy as np

from core.base.work import Work
from core.checks import draws
from core.checks.case import Case, needs_model
from core.checks.refits import refit
from core.checks.result import Check, Evidence
from core.estimate.least_squares import least_squares
from core.question.variant import Need


def run(case: Case, work: Work) -> Evidence:
    sample = case.sample
    given = case.treatment_columns
    fit = least_squares(np.column_stack([given, case.design]), sample.outcome, sample.weights)
    expected = (
        case.design @ fit.coefficients[given.shape[1] :] + given.mean(axis=0) @ fit.coefficients[: given.shape[1]]
    )
    refits = refit(case, "outcome", draws.outcomes(sample, expected, fit.residuals), "dummy outcome", work)
    status = refits.judged(case, 0, inherited=True)
    sentence = (
        f"On a made-up outcome that “{sample.question.treatment}” does not touch, the effect comes out at "
        f"{case.shown(refits.centre)} in {refits.described}."
    )
    advice = "It should be 0, and it is as near as chance allows."
    if status != "pass":
        advice = "It should be 0, so the method seems to mistake the work of other columns for an effect."
    picture = refits.picture(0, "no effect", case.estimate.interval)
    remedies = case.auto_as_remedy if status != "pass" else ()
    return Evidence(status, sentence, advice, picture, remedies=remedies, figures=refits.figures)


def _obstacle(case: Case) -> str | None:
    if case.estimate.method == "formula" and case.sample.outcome_kind != "binary":
        return "This method needs an outcome with a few values, and a made-up one would have many."
    return needs_model(case)


CHECK = Check(
    "dummy_outcome",
    "Made-up outcome",
    "A method that fails to remove even the straight-line influence of the adjusted columns.",
    run,
    _obstacle,
    needs=(Need.ROW_OUTCOME, Need.FIXED_TREATMENT),
    misses="Curves, which the rehearsal covers, and anything that was not measured.",
    scope="method",
)
