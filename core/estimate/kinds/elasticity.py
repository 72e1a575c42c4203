"""Percent per percent: Poisson regression on the log of a price, so that rows with no sales stay in.

The sample's treatment is that log, and its parts are the codes of the unit and the period.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.methods import MethodTable
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.words import listed
from core.data.options import Kind as ColumnKind
from core.data.table import Table
from core.estimate.inference import Quantity
from core.estimate.kinds.kind import Kind
from core.estimate.kinds.poisson import Within
from core.estimate.least_squares import LeastSquares, least_squares
from core.estimate.method import Context, Estimator, Finding, dose_needs_everyone, first_of, needs_no_text
from core.estimate.methods import auto, iv
from core.estimate.recode import as_amounts
from core.estimate.sample import Sample
from core.identify.question import Question
from core.learn.encoding import DENSE_LEVELS, textbook_columns
from core.learn.independence import bends

FEWEST_CLUSTERS, FEWEST_STRETCHES = 3, 12
ROWS_A_BEND, MOST_SLICES = 20, 15


def log_price(column: pd.Series, kind: ColumnKind, question: Question) -> tuple[Floats, tuple[str, ...]]:
    if question.treated is not None or question.control is not None:
        raise Refusal(
            "An elasticity is for a 1% change, not for two values.", "Clear the two doses (“treated” and “control”)."
        )
    prices = as_amounts(column, "a price", negative=True)
    if len(np.unique(prices[prices > 0])) < 2:
        cause = f"“{question.treatment}” has fewer than two values above 0, so it has no change in percent."
        raise Refusal(cause, "Choose a price that varies.")
    return np.log(np.where(prices > 0, prices, np.nan)), ()


def restate(sample: Sample, table: Table) -> Sample:
    question = sample.question
    frame = table.frame.loc[sample.rows, [question.outcome, *question.within]]
    parts = pd.DataFrame({name: pd.factorize(frame[name], sort=True)[0] for name in question.within})
    sales = as_amounts(frame[question.outcome], "an amount sold")
    notices = (*sample.notices, *_notices(sample, table))
    sample = replace(sample, outcome=sales, outcome_kind="number", outcome_level=None, parts=parts, notices=notices)
    unit = question.unit
    if question.cluster is None and unit and parts[unit].max() + 1 >= FEWEST_CLUSTERS:
        return replace(sample, question=question.changed(cluster=unit), clusters=parts[unit].to_numpy())
    return sample if question.cluster else replace(sample, clusters=_stretches(sample, table))


def _stretches(sample: Sample, table: Table) -> Ints | None:
    """Runs of neighbouring dates, if the rows are a series: one week's demand is much like the next's."""
    name = next((name for name, kind in table.kinds.items() if kind == "date"), None)
    if name is None:
        return None
    period, periods = pd.factorize(table.frame[name].loc[sample.rows], sort=True, use_na_sentinel=False)
    if len(periods) < 2 * FEWEST_STRETCHES or len(period) >= FEWEST_CLUSTERS * len(periods):
        return None
    return period * max(FEWEST_STRETCHES, math.isqrt(len(periods))) // len(periods)


def _notices(sample: Sample, table: Table) -> Iterator[Notice]:
    question = sample.question
    price, sold = f"“{question.treatment}”", f"“{question.outcome}”"
    unsold = as_amounts(table.frame[question.outcome], "an amount sold", negative=True) == 0
    unpriced = ~(as_amounts(table.frame[question.treatment], "a price", negative=True) > 0)
    if unsold.any() and (share := unpriced[unsold].mean()) > unpriced[~unsold].mean() + 0.2:
        yield Notice(
            "missing",
            f"{percent(share)} of the rows where {sold} is 0 have no {price}. Leaving them out hides the prices that "
            "put buyers off, and pulls the elasticity towards 0. Fill in the price that was asked in those rows.",
        )
    if question.prices_responded and sample.estimand.strategy != "instrument":
        yield Notice(
            "prices_responded",
            f"The study says that {price} responded to demand. Prices that rise when demand does make buyers look "
            "less sensitive than they are, and can even reverse the sign. Name an instrument: something that moved "
            f"{price} and reaches {sold} in no other way, such as a supplier’s cost.",
        )


def _model(sample: Sample) -> tuple[Within, Floats]:
    """Large categories are absorbed as the unit is. Numbers may bend, if there are rows enough."""
    covariates = sample.covariates
    large = [name for name, it in covariates.select_dtypes("category").items() if it.nunique() > DENSE_LEVELS]
    groupings = [*(it for _, it in sample.parts.items()), *(covariates[name] for name in large)]
    within = Within([pd.factorize(it, use_na_sentinel=False)[0] for it in groupings], len(sample), sample.clusters)
    columns = textbook_columns(covariates.drop(columns=large)).values
    curves = bends(columns)[0] if columns.size else columns
    return within, np.column_stack([columns, curves]) if ROWS_A_BEND * curves.shape[1] <= len(sample) else columns


def _free(sample: Sample, within: Within, controls: Floats, columns: Floats) -> Floats:
    """What the levels and the adjusted columns leave of these."""
    left = within.residuals(np.column_stack([columns, controls]), sample.weights)
    own, others = left[:, : columns.shape[1]], left[:, columns.shape[1] :]
    if not others.any():
        return own
    return np.column_stack([least_squares(others, column, sample.weights).residuals for column in own.T])


def slopes(sample: Sample, columns: Floats) -> list[Quantity]:
    """Of the log of expected sales, for the log price and then for each of these columns."""
    fit = _fitted(sample, *_model(sample), columns)
    return [fit.coefficient(at) for at in range(1 + columns.shape[1])]


def _fitted(sample: Sample, within: Within, controls: Floats, columns: Floats) -> LeastSquares:
    question, price = sample.question, sample.treatment[:, None]
    if _free(sample, within, controls, price).var() < 1e-10 * price.var():
        held = listed([*question.within, *sample.covariates])
        raise Refusal(
            f"“{question.treatment}” never differs between rows that are alike in {held}, so its effect cannot be "
            "told from theirs.",
            "If all products change price together, or there is only one, do without the period (“time”), and adjust "
            "for the season instead. If no product ever changes price, these data cannot answer.",
        )
    fit = within.poisson(np.column_stack([price, columns, controls]), sample.outcome, sample.weights)
    if not fit.whitening[0].any():
        cause = f"“{question.treatment}” varies too little among the rows with any “{question.outcome}”."
        raise Refusal(cause, "Add rows, or adjust for fewer columns.")
    return fit


def run(sample: Sample, context: Context) -> Finding:
    fit = _fitted(sample, *_model(sample), np.empty((len(sample), 0)))
    return Finding(fit.coefficient(0), figures=_figures(sample), curve=lambda: _demand(sample, fit))


def _demand(sample: Sample, fit: LeastSquares) -> pd.DataFrame:
    """For slices of the rows: how far the price is from its usual level, and how far sales are from theirs."""
    expected, loadings = fit.root**2, fit.whitening[0]
    sold = expected > 0
    free = (fit.basis @ loadings)[sold] / fit.root[sold] / (loadings @ loadings)
    expected, sales = expected[sold] / expected.sum(), (sample.weights * sample.outcome)[sold]
    order, count = np.argsort(free), int(np.clip(sold.sum() // 20, 3, MOST_SLICES))
    slices = np.empty(len(free), np.intp)
    slices[order] = (np.cumsum(expected[order]) - expected[order] / 2) * count * (1 - 1e-9)
    usual = expected * np.exp(-fit.coefficients[0] * free)
    sums = pd.DataFrame({"free": free * expected, "expected": expected, "usual": usual, "sales": sales / sales.sum()})
    sums = sums.groupby(slices).sum().reset_index(drop=True)
    return pd.DataFrame(
        {"price": np.expm1(sums["free"] / sums["expected"]), "sales": sums["sales"] / sums["usual"] - 1}
    )


def _figures(sample: Sample) -> dict[str, float]:
    return {"zeros": sample.mean(1.0 * (sample.outcome == 0)).value}


def run_instrumented(sample: Sample, context: Context) -> Finding:
    """A control function: holding fixed the part of the price that the instruments do not explain.

    With the price itself in the regression, an instrument's whole effect on sales is its own slope plus the price's
    slope times its pull on the price. That effect over that pull is the elasticity.
    """
    within, controls = _model(sample)
    free = _free(sample, within, controls, _instrument_columns(sample, within))
    instruments = iv.orthonormal(sample, free * np.sqrt(sample.weights)[:, None])
    on_price, *own = map(_fitted(sample, within, controls, instruments).coefficient, range(1 + instruments.shape[1]))
    first = within.linear(np.column_stack([instruments, controls]), sample.treatment, sample.weights)
    pulls = [first.coefficient(at) for at in range(instruments.shape[1])]
    effects = [slope + on_price * pull for slope, pull in zip(own, pulls, strict=True)]
    above, below = (
        sum((it * pull.value for it, pull in zip(each, pulls, strict=True)), pulls[0] * 0) for each in (effects, pulls)
    )
    elasticity = above / below
    left = [effect - pull * elasticity.value for effect, pull in zip(effects, pulls, strict=True)]
    finding = iv.judged(sample, elasticity, left, pulls)
    return replace(finding, figures={**finding.figures, **_figures(sample)})


def _instrument_columns(sample: Sample, within: Within) -> Floats:
    """A positive instrument, such as a cost, enters as it is or by its log: whichever the log price follows better."""
    frame = sample.instruments.copy()
    for name, column in frame.select_dtypes("number").items():
        if column.min() > 0:
            left = within.residuals(np.column_stack([sample.treatment, column, np.log(column)]), sample.weights)
            plain, logged = np.abs(left[:, 0] @ left[:, 1:]) / (np.linalg.norm(left[:, 1:], axis=0) + 1e-300)
            frame[name] = np.log(column) if logged > plain else column
    return iv.instrument_columns(frame)


def naive(sample: Sample) -> Finding:
    fit = Within([], len(sample), sample.clusters).poisson(sample.treatment[:, None], sample.outcome, sample.weights)
    return Finding(fit.coefficient(0))


def choose(sample: Sample, method: str) -> tuple[str, str]:
    if method != "iv" and sample.estimand.strategy == "instrument":
        return "iv", "Prices may have followed demand, so only the changes that the instrument brought about are used."
    reason = "It compares percentages, and keeps the rows with no sales, which a logarithm would lose."
    return ("elasticity", reason) if method == "auto" else (method, "")


def _needs_a_route(sample: Sample) -> str | None:
    if sample.estimand.strategy in ("backdoor", "instrument"):
        return None
    return "An elasticity needs columns that remove the bias, or an instrument, and by the graph there are neither."


_OBSTACLE = first_of(_needs_a_route, dose_needs_everyone, needs_no_text)
METHODS = MethodTable(
    "method for an elasticity",
    replace(auto.METHOD, description="Poisson regression, with the instrument if there is one.", obstacle=_OBSTACLE),
    Estimator(
        "elasticity",
        "Poisson regression",
        "Compares each product with itself at other prices, net of what all share in a period. Keeps zero sales.",
        run,
        _OBSTACLE,
        reference="Santos Silva and Tenreyro (2006), The log of gravity.",
    ),
    Estimator(
        "iv",
        "Poisson regression with an instrument",
        "When prices responded to demand: uses only the changes in price that an instrument brought about.",
        run_instrumented,
        iv.METHOD.obstacle,
        reference="Wooldridge (2015), Control function methods in applied econometrics.",
    ),
)
KIND = Kind(METHODS, restate, naive=naive, choose=choose, treatment=log_price)
