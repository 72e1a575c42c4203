"""Adjusting for a column of pure noise must change nothing, as in DoWhy's random common cause refuter."""

from core.base.work import Work
from core.checks import draws
from core.checks.case import Case, needs_model
from core.checks.refits import refit
from core.checks.result import Check, Evidence

# In standard errors of the estimate.
MOST_SWAY = 1.0


def run(case: Case, work: Work) -> Evidence:
    refits = refit(case, "covariate", draws.noise(case.sample), "random cause", work)
    before, sway = refits.baseline, float(refits.values.std(ddof=1))
    status = refits.judged(case, before.value)
    sentence = (
        f"With a column of noise adjusted for too, the effect is {case.shown(refits.centre)} in {refits.described}, "
        f"against {case.shown(before.value)} without."
    )
    if status == "pass" and case.matters(sway, MOST_SWAY * before.se):
        status = "warn"
        sentence = f"A column of noise sways the effect by about {case.shown(sway)} in {refits.described}."
    advice = "" if status == "pass" else "Noise should not matter. Adjust for fewer columns, or choose another method."
    picture = refits.picture(before.value, "without noise", before)
    remedies = case.auto_as_remedy if status != "pass" else ()
    return Evidence(status, sentence, advice, picture, remedies=remedies, figures=refits.figures)


def _obstacle(case: Case) -> str | None:
    if case.estimate.method in ("formula", "stratification"):
        return "This method counts rows in cells, and a column of noise would only split them."
    return needs_model(case)


CHECK = Check(
    "random_cause",
    "Random common cause",
    "A method so unsteady that an irrelevant column moves its answer.",
    run,
    _obstacle,
    misses="A real hidden cause. Noise is related to nothing, so a confounded answer passes.",
    scope="method",
)
