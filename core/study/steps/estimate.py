"""From the rows to the average effect."""

from dataclasses import asdict, replace
from typing import Any

from core.base.arrays import Floats
from core.base.refusal import Refusal
from core.base.work import Work
from core.designs.layout import Cutoff, Layout, Panel
from core.estimate.factorial import stretched_contrasts
from core.estimate.inference import Interval
from core.estimate.kinds.quantile import values_of
from core.estimate.options import EstimateOptions
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.estimate.scales import in_percent
from core.question.variant import Need
from core.scorecard.looks import ONE_LOOK, Looks
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.logged import Origin, log_notices, logged_by, read_as_log
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.steps.identify import by_design
from core.study.steps.pipelines import Fitted, pipeline_of, rows_and_fits
from core.study.steps.sample import about_rows
from core.study.study import Study
from core.study.totals import adds_up


def _origin(study: Study) -> Origin:
    return logged_by(study.prepare, study.asked.outcome)


def _looks_at_pairings(study: Study) -> Looks:
    """The scorecard shows two treatments' contrasts, so they follow its looks."""
    return study.scorecard.looks if study.scorecard and study.asked.second_treatment else ONE_LOOK


@step(
    "Estimating the effect",
    lambda study: (*rows_and_fits(study), study.estimate, study.seed, _origin(study), _looks_at_pairings(study)),
    after=about_rows,
)
def estimate(
    rows: Sample | Layout,
    fitted: Fitted,
    options: EstimateOptions,
    seed: int,
    origin: Origin,
    looks: Looks,
    work: Work,
) -> Estimate:
    if options.bandwidth and not isinstance(rows, Cutoff):
        raise Refusal("Only a cutoff has a window.", "Leave it out (“bandwidth”).")
    found = pipeline_of(rows.question).estimate(rows, options.method, seed, work, fitted)
    if looks.is_sequential:
        found = replace(found, figures=stretched_contrasts(found.figures, looks.stretch(len(found.rows))))
    question, scales = rows.question, found.scales
    if question.has(Need.PLAIN_MEAN) and (log := read_as_log(question, origin, _as_recorded(rows))):
        factor, notices = log
        scales = replace(scales, relative=in_percent(found.interval, factor) if factor else None, total=None)
        return replace(found, scales=scales, notices=(*found.notices, *notices))
    is_quantile = question.measure.at_quantile is not None
    if isinstance(rows, Sample) and is_quantile and log_notices(question.outcome, origin, values_of(rows)) is not None:
        return replace(found, scales=replace(scales, relative=None))
    if (has_total := question.measure.has_total) is None:
        has_total = found.outcome_kind == "binary" or adds_up(question.outcome, _as_recorded(rows))
    return found if has_total else replace(found, scales=replace(scales, total=None))


def _as_recorded(rows: Sample | Layout) -> Floats:
    """The outcomes before any averaging, which would hide that they are counts or the logarithms of round amounts."""
    return (rows.members or rows.records or rows).outcome if isinstance(rows, Panel) else rows.outcome


def output(analysis: Analysis) -> Output:
    study = analysis.study
    if estimand_of(study) is None:
        columns = analysis.get(table).use([study.asked.treatment, study.asked.outcome])
        return Output({"rows": len(columns.dropna())})
    result = analysis.get(estimate)
    values = {**by_design(study, result.adjusted), "rows": len(result.rows), "estimate": _values(result)}
    return Output(values, result.notices)


def _values(result: Estimate) -> dict[str, Any]:
    values: dict[str, Any] = {
        "method": result.method,
        "reason": result.reason or None,
        "library": result.library,
        "population": result.population,
        **_effect(result.interval),
        "left_out": dict(result.left_out),
    }
    for name, figure in {"naive": result.naive, **vars(result.scales), **result.figures}.items():
        if isinstance(figure, Interval):
            values |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
        elif figure is not None:
            values[name] = figure
    if result.attrition:
        values["attrition_bounds"] = [result.attrition.low, result.attrition.high]
    if result.means:
        values |= {"mean_control": result.means[0].value, "mean_treated": result.means[1].value}
    if result.against_control:
        values["arms"] = {label: _effect(interval) for label, interval in result.against_control.items()}
    for name in ("curve", "survival", "overlap_population", "details"):
        if (frame := getattr(result, name)) is not None:
            values[name] = frame.to_dict("records")
    if result.design and result.design.treated_units:
        values["treated_units"] = result.design.treated_units
    for name in ("by_period", "by_cohort", "by_subgroup"):
        if (frame := getattr(result.design, name, None)) is not None:
            values[name] = frame.to_dict("records")
    return values


def _effect(interval: Interval) -> dict[str, float]:
    figures = asdict(interval)
    return {"effect": figures.pop("value"), **figures}
