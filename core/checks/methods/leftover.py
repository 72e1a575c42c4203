"""Do the adjusted columns still confound, in a way that the method's models missed?

Each row's Riesz representer is stripped of its mean over the other rows in the group, as in jackknife instrumental
variables, and the estimate is solved again. It moves only if the residuals of treatment and outcome both follow the
groups. The rule is ours; `benchmarks.leftover` holds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.words import counted
from core.base.work import Work
from core.checks.case import Case, needs_adjusting, needs_model
from core.checks.likeness import Likeness, likenesses
from core.checks.pictures import Intervals
from core.checks.residuals import has_residuals, residuals_of
from core.checks.result import WORST_FIRST, Check, Evidence, Status, graded
from core.estimate.inference import Interval
from core.estimate.residuals import Residuals
from core.numerics.groups import group_sums, leave_one_out_sums
from core.question.variant import Need

MOST_ROWS = 25_000
# Groups that leave less of the treatment's variation inside them allow no comparison.
LEAST_FREE = 0.15
SHOWN, FEWEST_COMPLETE = 3, 30
COMPLETE = "no blanks"


@dataclass(frozen=True)
class LeftoverBias:
    words: str
    size: float
    status: Status


class JackknifeWithin:
    """The estimate, when each row is compared only with the others in its group."""

    def __init__(self, left: Residuals, clusters: Ints | None) -> None:
        self.left, self.clusters = left, clusters
        self.riesz, self.treatment, self.outcome = (
            left.weights * values for values in (left.riesz, left.treatment, left.outcome)
        )
        self.variation = float(self.riesz @ left.treatment)

    def shift(self, group: Ints) -> float:
        usual = self._of_others(self.riesz, group)
        free = self.variation - usual @ self.treatment
        return float(-usual @ self.outcome / free) if free > LEAST_FREE * self.variation else 0.0

    def shift_se(self, group: Ints) -> float:
        """The shift's standard error if either residual is only noise, whichever of the two is larger."""
        usual = self._of_others(self.riesz, group)
        free = max(self.variation - usual @ self.treatment, LEAST_FREE * self.variation)
        parts = usual * self.outcome, self.riesz * self._of_others(self.outcome, group)
        totals = [group_sums(part, self.clusters) for part in parts]
        return float(max(total.std() for total in totals) * np.sqrt(len(totals[0])) / free)

    def _of_others(self, weighted: Floats, group: Ints) -> Floats:
        """0 for a row that is alone, and shrunk for one that outweighs all the others."""
        weights = self.left.weights
        return leave_one_out_sums(weighted, group) / np.maximum(leave_one_out_sums(weights, group), weights)


def run(case: Case, work: Work) -> Evidence:
    sample, estimate, left = case.sample, case.estimate, residuals_of(case)
    rows = np.flatnonzero(left.weights)
    if len(rows) > MOST_ROWS:
        rows = np.sort(case.random("leftover").choice(rows, MOST_ROWS, replace=False))
    left = left.take(rows).net_of_effect()
    if not left.outcome.any():
        return Evidence("skipped", "The method explains the outcome exactly, so nothing is left to search.")
    clusters = None if sample.clusters is None else np.unique(sample.clusters[rows], return_inverse=True)[1]
    within = JackknifeWithin(left, clusters)
    groupings = likenesses(sample.covariates.iloc[rows], within.riesz, within.outcome)
    if not (shifts := [*(_within(case, within, alike) for alike in groupings), *_without_blanks(case)]):
        return Evidence("skipped", "No two rows are alike in the adjusted columns.")
    tried, shifts = len(shifts), sorted(shifts, key=lambda it: (WORST_FIRST.index(it.status), -abs(it.size)))[:SHOWN]
    worst, moved = shifts[0], estimate.effect + shifts[0].size
    intervals = {f"Rows with {it.words}": Interval.around(estimate.effect + it.size, estimate.se) for it in shifts}
    flagged = tuple(label for label, shift in zip(intervals, shifts, strict=True) if shift.status != "pass")
    return Evidence(
        worst.status,
        *_words(case, worst, tried),
        Intervals({"Your answer": estimate.interval, **intervals}, flagged),
        remedies=case.auto_as_remedy if flagged else (),
        figures={"effect": moved, "among": f"rows with {worst.words}", "groupings": tried},
    )


def _within(case: Case, within: JackknifeWithin, alike: Likeness) -> LeftoverBias:
    contrast, se = case.sample.contrast, case.estimate.se
    size = contrast * within.shift(alike.group)
    if abs(size) <= se:
        return LeftoverBias(alike.words, size, "pass")
    return LeftoverBias(alike.words, size, case.severity(size, abs(contrast) * within.shift_se(alike.group), se))


def _without_blanks(case: Case) -> Iterator[LeftoverBias]:
    """It only warns, as rows with blanks may also be rows whose effect really differs."""
    quantity, complete = case.estimate.quantity, case.sample.covariates.notna().all(axis=1).to_numpy()
    if quantity is not None and FEWEST_COMPLETE <= complete.sum() < len(complete):
        blanks = case.fits().blanks if case.is_flexible else None
        size = float(quantity.influence[complete].mean()) / (blanks.widening if blanks else 1)
        gap_se = replace(quantity, influence=quantity.influence * (complete / complete.mean() - 1)).se
        yield LeftoverBias(COMPLETE, size, graded(False, case.severity(size, gap_se, case.estimate.se) == "fail"))


def _words(case: Case, worst: LeftoverBias, tried: int) -> tuple[str, str]:
    effect = case.estimate.effect
    if worst.status == "pass":
        return (
            f"Comparing only alike rows, grouped in {counted(tried, 'way')}, moves the effect by "
            f"{case.shown(abs(worst.size))} at most.",
            "That is within chance, or small beside the interval.",
        )
    remedy = (
        "The automatic method learns such patterns."
        if case.auto_as_remedy
        else "Make a category that names those groups, and adjust for it too."
    )
    moved = case.shown(effect + worst.size)
    sentence = f"Among rows with {worst.words}, the effect is about {moved}, not {case.shown(effect)}."
    if worst.words == COMPLETE:
        return sentence, "Either the blanks hide a confounder, or those rows respond differently. Fill them if you can."
    return (
        sentence,
        f"The adjustment missed a pattern there, and took it for an effect of “{case.question.treatment}”. {remedy}",
    )


def _obstacle(case: Case) -> str | None:
    if not case.estimate.instrumented and (obstacle := needs_adjusting(case)):
        return obstacle
    if case.sample.estimand.randomised:
        return "The treatment was randomised, so the adjusted columns serve only to narrow the interval."
    if not (case.estimate.adjusted and case.sample.covariates.shape[1]):
        return "No confounder is adjusted for, so there is none to search."
    return needs_model(case) or (None if has_residuals(case) else "This method leaves no residuals to search.")


CHECK = Check(
    "leftover",
    "Confounding left over",
    "A pattern in the adjusted columns that the method missed: codes, days, curves, or two columns acting together.",
    run,
    _obstacle,
    needs=(Need.FIXED_TREATMENT,),
    misses="Anything that was not measured, and many small patterns that add up.",
    quick=True,
)
