"""From the rows to the average effect."""

from dataclasses import asdict
from typing import Any

from core.base.work import Work
from core.designs.layout import Layout
from core.estimate.inference import Interval
from core.estimate.options import EstimateOptions
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.logged import Logged, as_logged, logged_by
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import table
from core.study.steps.pipelines import Fitted, pipeline_of, rows_and_fits
from core.study.steps.sample import about_rows
from core.study.study import Study


def _outcome_of(study: Study) -> tuple[str, Logged] | None:
    """None where the sample's outcome is not the column itself."""
    return (
        (study.asked.outcome, logged_by(study.prepare, study.asked.outcome))
        if study.asked.has(Need.PLAIN_MEAN)
        else None
    )


@step(
    "Estimating the effect",
    lambda study: (*rows_and_fits(study), study.estimate, study.seed, _outcome_of(study)),
    after=about_rows,
)
def estimate(
    rows: Sample | Layout,
    fitted: Fitted,
    options: EstimateOptions,
    seed: int,
    outcome: tuple[str, Logged] | None,
    work: Work,
) -> Estimate:
    found = pipeline_of(rows.question).estimate(rows, options.method, seed, work, fitted)
    return found if outcome is None else as_logged(found, *outcome, rows.outcome)


def output(analysis: Analysis) -> Output:
    study = analysis.study
    if estimand_of(study) is None:
        columns = analysis.get(table).use([study.asked.treatment, study.asked.outcome])
        return Output({"rows": len(columns.dropna())})
    result = analysis.get(estimate)
    return Output({"rows": len(result.rows), "estimate": _values(result)}, result.notices)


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
    if result.means:
        values |= {"mean_control": result.means[0].value, "mean_treated": result.means[1].value}
    if result.against_control:
        values["arms"] = {label: _effect(interval) for label, interval in result.against_control.items()}
    for name in ("curve", "survival", "overlap_population", "details"):
        if (frame := getattr(result, name)) is not None:
            values[name] = frame.to_dict("records")
    if result.design and result.design.treated_units:
        values["treated_units"] = result.design.treated_units
    if result.design and result.design.by_period is not None:
        values["by_period"] = result.design.by_period.to_dict("records")
    return values


def _effect(interval: Interval) -> dict[str, float]:
    figures = asdict(interval)
    return {"effect": figures.pop("value"), **figures}
