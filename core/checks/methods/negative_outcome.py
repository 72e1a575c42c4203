"""A negative control outcome must show no effect (Lipsitch, Tchetgen Tchetgen and Cohen, 2010)."""

from dataclasses import replace

import numpy as np

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.case import Case, needs_estimate
from core.checks.figures import Figures
from core.checks.pictures import Intervals
from core.checks.result import Check, Evidence, graded
from core.data.table import Table
from core.estimate.effect import find
from core.estimate.kinds.table import kind_of
from core.estimate.recode import recode_outcome
from core.estimate.sample import Sample
from core.question.variant import Need

SURE = 0.005
# In standard deviations of the column. With enough rows, even less than this is beyond chance.
NEGLIGIBLE = 0.02


def run(case: Case, work: Work) -> Evidence:
    name, treatment = case.options.negative_outcome or "", case.sample.question.treatment
    sample = _about(case, name)
    found = find(sample, case.refit_method, case.seed, work).interval
    unit = sample.question.measure.effect_unit
    change = float(sample.treatment.std() / abs(sample.contrast)) if sample.is_dose else 1.0
    large = abs(found.value) * change > NEGLIGIBLE * (1 if unit else sample.outcome.std())
    status = graded(large and found.p_value < SURE, not found.low <= 0 <= found.high)
    width = found.high - found.low
    shown = Figures(width, unit) if unit else Figures.of(width, sample.reported_kind)
    amount = f"{shown.one(found.value)} ({shown.span(found.low, found.high)})"
    sentence = f"“{treatment}” seems to change “{name}” by {amount}, although it cannot."
    advice = "Something unadjusted sets the groups apart, and may bias the real answer too. Find it and adjust for it."
    if status == "pass":
        sentence, advice = (
            f"“{treatment}” shows no effect on “{name}”: {amount}.",
            "A bias inside that range would go unseen.",
        )
    intervals = {"By the same method": found, "Before adjusting": kind_of(sample.question).naive(sample).interval}
    picture = Intervals(
        {label: interval.times(shown.factor) for label, interval in intervals.items()},
        ("By the same method",) * (status != "pass"),
        f"Apparent effect on “{name}”" + f" ({shown.unit})" * bool(shown.unit),
    )
    figures = {"effect": found.value, "low": found.low, "high": found.high, "p_value": found.p_value}
    return Evidence(status, sentence, advice, picture, figures=figures)


def _about(case: Case, name: str) -> Sample:
    """The same rows and method, for this outcome. Causes that the graph gives it and the treatment are adjusted for."""
    sample, table = case.sample, case.table()
    values, _ = recode_outcome(table.use([name])[name].loc[sample.rows], table.kinds[name])
    if case.problem and name in case.problem.measured:
        dag, treatment = case.problem.dag, sample.question.treatment
        if not dag.separated([treatment], [name], set(sample.estimand.adjust)):
            causes = sorted((dag.parents[name] & case.problem.earlier) - {*sample.estimand.adjust, *sample.instruments})
            sample = sample.with_covariates(sample.covariates.join(table.use(causes)))
    if sample.sizes is not None:
        return _of_totals(sample, table, name)
    known = np.isfinite(values)
    if sample.question.has(Need.DIFFERENCE):
        sample = sample.plain()
    elif (values < 0).any():
        raise Refusal(f"“{name}” has negative values, so it has no elasticity.", "Choose another column.")
    sample = replace(sample, question=sample.question.changed(outcome=name)).take(known)
    return sample.with_outcome(values[known]).checked(f" among the rows that have “{name}”")


def _of_totals(sample: Sample, table: Table, name: str) -> Sample:
    """In grouped rows it is read as the outcome is: as a total over the same sizes."""
    question = sample.question.changed(outcome=name, holds=None, blank_is_zero=None)
    kind = kind_of(question)
    values = kind.outcome(table, question)[0][table.frame.index.get_indexer(sample.rows)]
    known = np.isfinite(values)
    return kind.restate(replace(sample, question=question).take(known).with_outcome(values[known]).checked(), table)


def _obstacle(case: Case) -> str | None:
    name, question = case.options.negative_outcome, case.sample.question
    if name is None:
        return f"It needs a column that “{question.treatment}” cannot have changed, such as an earlier outcome."
    if name in case.sample.estimand.adjust or name in case.sample.instruments:
        return f"“{name}” is itself used in the adjustment, so it could not show a bias. Choose a column that is not."
    if case.problem and name in case.problem.affected:
        return f"By the graph, “{question.treatment}” does affect “{name}”. Choose a column that it cannot."
    return needs_estimate(case)


CHECK = Check(
    "negative_outcome",
    "An outcome it cannot move",
    "A hidden cause, provided that it also moves the column you name.",
    run,
    _obstacle,
    needs=(Need.FIXED_TREATMENT,),
    misses="Hidden causes that leave that column alone.",
    reads=("negative_outcome", "graph"),
    scope="assumptions",
)
