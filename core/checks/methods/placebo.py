"""A treatment dealt out at random must show no effect, as in DoWhy's placebo treatment refuter."""

import numpy as np

from core.base.numbers import percent
from core.base.work import Work
from core.checks import draws
from core.checks.case import Case, needs_adjusting, needs_model
from core.checks.refits import refit
from core.checks.result import Check, Evidence
from core.question.variant import Need

# An effect with a p-value under the first should not be matched by more than the second share of placebos.
CLEAR, MATCHED = 0.01, 0.2


def run(case: Case, work: Work) -> Evidence:
    sample, estimate = case.sample, case.estimate
    if needs_adjusting(case) is None:
        name, draw = sample.question.treatment, draws.shuffled(sample.treatment, sample.clusters)
        refits = refit(case, "treatment", draw, "placebo", work)
    else:
        # A shuffled treatment would be cut off from its instrument or mediators, and leave nothing to estimate with.
        name, draw = sample.question.measured, draws.shuffled(sample.outcome, sample.clusters)
        refits = refit(case, "outcome", draw, "placebo", work)
    status = refits.judged(case, 0)
    sentence = f"With “{name}” shuffled, the effect comes out at {case.shown(refits.centre)} in {refits.described}."
    advice = "It should be 0, and it is as near as chance allows."
    matched = float(np.mean(np.abs(refits.values) >= abs(refits.baseline.value)))
    if status != "pass":
        advice = "It should be 0, so the method seems to find effects where there are none. Try another method."
    elif refits.errors is None and refits.baseline.p_value < CLEAR and matched > MATCHED:
        status = "warn"
        sentence = f"With “{name}” shuffled, {percent(matched)} of {refits.described} find an effect as large as yours."
        advice = "The interval makes the effect look clearer than that. Look for extreme outcomes or a tiny group."
    picture = refits.picture(0, "no effect", estimate.interval)
    remedies = case.auto_as_remedy if status != "pass" else ()
    return Evidence(status, sentence, advice, picture, remedies=remedies, figures=refits.figures)


CHECK = Check(
    "placebo",
    "Placebo",
    "A method that finds an effect where there can be none.",
    run,
    needs_model,
    needs=(Need.FIXED_TREATMENT,),
    misses="Hidden causes, or a wrong graph. It tests the method, and a confounded answer passes it.",
    scope="method",
)
