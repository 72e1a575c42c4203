"""The estimand and its error for the studies that give no single effect."""

from collections.abc import Iterator
from statistics import NormalDist

from core.base.numbers import p_value, percent, span
from core.estimate.inference import NORMAL_REACH
from core.present.fairness.words import Judgement
from core.present.review.inference import Line, standard_error
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.steps import fairness, identify, plan

_ATE = "Average treatment effect (ATE)"
_IN_THE_TABLE = "For each, in the table below"


def statistics(analysis: Analysis) -> Iterator[Line]:
    study = analysis.study
    if study.question:
        yield from _of_question(analysis)
    elif study.drivers:
        yield "Estimand", f"{_ATE} of each driver, adjusted for all that came before it"
        yield "Standard error", _IN_THE_TABLE
        yield "p-value", f"{_IN_THE_TABLE}, corrected for every comparison made"
    elif study.fairness:
        yield from _of_fairness(Judgement(study, analysis.get(fairness.gap)))
    elif study.plan:
        yield from _of_plan(analysis)
    elif study.whatif or study.explain:
        yield (
            "Estimand",
            "The mean under an intervention, E[Y | do(x)], or a counterfactual of the structural causal model",
        )
        yield "Standard error", "For each scenario’s change, in the table below" if study.whatif else "None"
        yield "p-value", "For each scenario, against no change" if study.whatif else "None"
    elif study.discover:
        yield "Estimand", "The causal graph, as far as its Markov equivalence class and the stated order tell it"
        yield "Standard error", "None: each link’s strength stands in for it"
        yield "p-value", "None: a test of a link that the same data suggested would mislead"


def _of_question(analysis: Analysis) -> Iterator[Line]:
    study = analysis.study
    why = "the graph does not identify it" if estimand_of(study) is None else "the study has no data"
    yield "Estimand", _ATE
    yield (
        "In symbols",
        f"E[Y(1)] − E[Y(0)]. A is “{study.asked.treatment}”, and Y(a) is “{study.measured}” had A been a.",
    )
    yield "Estimate", f"None: {why}"
    if study.has_data and identify.needs_bounds(study, analysis.get(identify.column_kinds)):
        bounds = analysis.get(identify.bounds)
        yield "Nonparametric bounds", f"{span(100 * bounds.low, 100 * bounds.high)} percentage points"
    yield "Standard error", "None, without an estimate"
    yield "p-value", "None, without an estimate"


def _of_fairness(it: Judgement) -> Iterator[Line]:
    unfair = it.found.unfair
    yield "Estimand", "Path-specific effect (PSE) along the paths that are not accepted, in the group asked about"
    yield "Estimate", it.scale.tabled.in_full(unfair)
    yield "Standard error", standard_error(unfair, it.scale.tabled)
    yield "p-value", p_value(unfair.p_value)
    yield "Estimator", "Nested regressions, cross-fitted, each corrected by its weighted residuals (multiply robust)"
    errors = "Cluster-robust" if it.found.roles.cluster else "Heteroskedasticity-robust"
    together = (
        " The intervals and p-values of the unfair parts and their sum hold together (sup-t), so they reach further "
        "than 1.96 standard errors."
    ) * bool(it.found.roles.grounds)
    yield "Interval", f"{errors} errors from the influence function.{together}"
    yield "Rows", f"{len(it.found.rows):,}, which stand for {it.found.cases:,.0f} in the group asked about"
    yield "Overlap", f"{percent(it.found.left_out)} of that group have no like in the other, and are left out"


def _of_plan(analysis: Analysis) -> Iterator[Line]:
    options = plan.options_of(analysis.study)
    yield "Estimand", "Average treatment effect on the treated (ATT)" if options.by_regions else _ATE
    times = NORMAL_REACH + NormalDist().inv_cdf(options.power)
    yield (
        "Standard error",
        f"None until the test has run. The effect to find must be at least {times:.1f} times as large",
    )
    yield "p-value", f"To be judged two-sided at 0.05, with a power of {options.power:.0%}"
