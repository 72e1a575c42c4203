"""Leaving out rows must move the answer no more than chance would, as in DoWhy's data subset refuter."""

import math

from core.base.numbers import percent
from core.base.work import Work
from core.checks import draws
from core.checks.case import Case, needs_model
from core.checks.refits import refit
from core.checks.result import Check, Evidence

KEPT = 0.8
# How much wider the answers may spread than the estimate's standard error implies.
MOST_EXCESS = 2.5
MOST_REFUSED = 0.1


def run(case: Case, work: Work) -> Evidence:
    refits = refit(case, "rows", draws.kept(case.sample, KEPT), "subset", work)
    before, sway = refits.baseline, float(refits.values.std(ddof=1))
    status = refits.judged(case, before.value)
    parts = f"On random {percent(KEPT)} shares of the {'rows' if case.sample.clusters is None else 'clusters'}"
    sentence = f"{parts}, the effect is {case.ranging(refits.values)} in {refits.described}."
    advice = "That spread is no wider than the answer’s interval leads one to expect."
    if status != "pass":
        advice = f"They should gather round {case.shown(before.value)}. The method is unsteady on these rows."
    elif case.matters(sway, MOST_EXCESS * before.se * math.sqrt(1 / KEPT - 1)):
        status, advice = (
            "warn",
            "That spread is wider than the answer’s interval allows for, so the interval is too narrow.",
        )
    elif refits.refused > MOST_REFUSED * len(refits.values):
        status = "warn"
        sentence = (
            f"{parts}, the method finds no answer {refits.refused} times in {refits.refused + len(refits.values)}."
        )
        advice = "The answer rests on very few rows. More would help."
    picture = refits.picture(before.value, "on all of them", before)
    remedies = case.auto_as_remedy if status != "pass" else ()
    return Evidence(status, sentence, advice, picture, remedies=remedies, figures=refits.figures)


CHECK = Check(
    "subset",
    "Part of the rows",
    "An answer that depends on which rows happened to be included more than its interval admits.",
    run,
    needs_model,
    misses="Any bias that all the rows share, such as that of a hidden cause.",
    scope="method",
)
