"""A notebook that redoes the analysis in plain DoWhy and EconML, zipped with the rows that it needs."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from core.base.words import counted
from core.estimate.result import Estimate
from core.estimate.sample import Sample
from core.learn.encoding import is_text
from core.question.variant import Need
from core.study.study import Study

_CELL, _MARKDOWN = "# %%", " [markdown]"


def obstacle(sample: Sample) -> str | None:
    """Why these libraries cannot repeat this analysis, if they cannot."""
    if sample.question.has(Need.PLAIN_MEAN) and (_dowhy_method(sample) or _econml_class(sample)):
        return None
    return "Neither DoWhy nor EconML has an estimator for the way in which this question is answered."


def notebook_zip(study: Study, sample: Sample, estimate: Estimate) -> bytes:
    import nbformat

    used = sample.take(np.isin(sample.rows, estimate.rows))
    covariates = _plain(used.covariates.drop(columns=[name for name, it in used.covariates.items() if is_text(it)]))
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=False)
    environment.filters["code"] = ascii
    script = environment.get_template("notebook.py.jinja").render(
        study=study,
        asked=study.asked,
        sample=used,
        estimate=estimate,
        strategy=used.estimand.strategy,
        rows=counted(len(used), "row"),
        adjusted=list(covariates),
        dowhy_method=_dowhy_method(used),
        econml=_econml_class(used),
        differences=list(_differences(used, estimate)),
    )
    cells = [
        nbformat.v4.new_markdown_cell(text.removeprefix(_MARKDOWN).strip())
        if text.startswith(_MARKDOWN)
        else nbformat.v4.new_code_cell(text.strip())
        for text in f"\n{script}".split(f"\n{_CELL}")[1:]
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "analysis.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))
        )
        archive.writestr("rows.parquet", _rows(used, covariates).to_parquet())
    return content.getvalue()


def _dowhy_method(sample: Sample) -> str | None:
    strategy, bare = sample.estimand.strategy, sample.covariates.shape[1] == 0
    if strategy == "backdoor":
        by_weighting = sample.population in ("treated", "untreated") and not bare
        return "backdoor.propensity_score_weighting" if by_weighting else "backdoor.linear_regression"
    if strategy == "instrument" and bare:
        return "iv.instrumental_variable"
    if strategy == "frontdoor" and bare and sample.mediators.shape[1] == 1:
        mediator = sample.mediators.iloc[:, 0]
        is_one_column = pd.api.types.is_numeric_dtype(mediator) or mediator.nunique() == 2
        return "frontdoor.two_stage_regression" if is_one_column else None
    return None


def _econml_class(sample: Sample) -> str | None:
    if sample.estimand.strategy == "instrument":
        return "OrthoIV"
    if sample.estimand.strategy != "backdoor" or all(is_text(column) for _, column in sample.covariates.items()):
        return None
    return "LinearDRLearner" if sample.population == "all" and not sample.is_dose else "LinearDML"


def _differences(sample: Sample, estimate: Estimate) -> Iterator[str]:
    yield f"Whyfore’s method was: {estimate.title}. Other models and other folds move an estimate within its interval."
    if _dowhy_method(sample):
        yield "DoWhy’s estimator here fits straight lines, so it is off wherever the true relations are curved."
    if sample.population == "overlap":
        yield "Neither library has the overlap population. Their regressions weight rows in nearly the same way."
    if len(sample.arms) > 2:
        yield "Only rows with the two compared levels are used here; Whyfore averages over the rows of every level."
    if sample.doses:
        yield "The two doses are compared along one straight line; Whyfore follows a curve if there is one."
    if sample.covariates.isna().any(axis=None):
        yield "Gaps in the adjusted columns are filled with the median and flagged."
    if any(is_text(column) for _, column in sample.covariates.items()):
        yield "Columns of free text are left out here, so whatever they confound is not adjusted for."
    if sample.response_weights is not None:
        yield "Whyfore reweights rows to make up for missing outcomes; this notebook does not."
    if sample.question.weights or sample.weights.min() < sample.weights.max():
        yield "DoWhy ignores the sampling weights. EconML uses them."
    if sample.clusters is not None:
        yield "Both libraries treat rows as independent, so their intervals ignore the clusters and may be too narrow."
    if estimate.method == "mediation":
        yield "Only the total effect is repeated, not its direct and indirect parts."


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates as days, and levels as text, since Parquet gives back other categories as plain numbers."""
    dates = {name: (column - pd.Timestamp(0)).dt.days for name, column in frame.select_dtypes("datetime").items()}
    levels = {name: column.astype("str") for name, column in frame.select_dtypes("category").items()}
    return pd.DataFrame({name: (dates | levels).get(name, column) for name, column in frame.items()}, index=frame.index)


def _rows(sample: Sample, covariates: pd.DataFrame) -> pd.DataFrame:
    asked = sample.question
    rows = pd.concat([covariates, _plain(sample.instruments), _plain(sample.mediators)], axis=1)
    rows[asked.treatment] = sample.treatment if sample.is_dose else np.array(sample.arms)[sample.arm]
    rows[asked.outcome] = sample.outcome
    if asked.weights:
        rows[asked.weights] = sample.weights * sample.weight_unit
    return rows
