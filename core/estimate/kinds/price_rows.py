"""A price study's clusters: products, or runs of periods. Ours; `benchmarks.outcomes` holds it for products."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.data.table import Table
from core.estimate.sample import Sample
from core.question.measures.elasticity import FEWEST_STRETCHES, Elasticity

FEWEST_CLUSTERS = 3
# A series has at most this share of its rows in periods whose prices can be compared with each other.
MOST_COMPARABLE = 0.2
_ORDERED = ("date", "number", "ordinal")


def arranged(sample: Sample, table: Table) -> Sample:
    """Sets the clusters, from columns that the study names."""
    question, unit = sample.question, sample.question.measure.own_cluster
    if unit and sample.parts[unit].max() + 1 >= FEWEST_CLUSTERS:
        by_unit = replace(sample, question=question.changed(cluster=unit), clusters=sample.parts[unit].to_numpy())
        return sample if question.cluster else by_unit
    if not question.cluster and (series := named_series(sample, table)):
        sample = replace(sample, clusters=_stretches(max(series, key=np.max)))
    time = _ordered_time(sample, table)
    return (
        _as_trend(sample, table, time)
        if time and _has_one_price_each(sample, periods_of(sample, table, time))
        else sample
    )


def within_products(sample: Sample, table: Table) -> Sample:
    """For each product's own elasticity, whose error cannot come from other products: runs of periods, or else rows."""
    if sample.question.cluster != sample.question.measure.own_cluster:
        return sample
    time = _ordered_time(sample, table)
    period = periods_of(sample, table, time) if time else np.zeros(1, np.intp)
    clusters = _stretches(period) if period.max() + 1 >= FEWEST_STRETCHES else None
    return replace(sample, question=sample.question.changed(cluster=None), clusters=clusters)


def named_series(sample: Sample, table: Table) -> list[Ints]:
    """Each row's place in time, by the period and by the adjusted dates, where those make the rows one series."""
    dates = [str(name) for name in sample.covariates if table.kinds[str(name)] == "date"]
    periods = (periods_of(sample, table, name) for name in filter(None, [_ordered_time(sample, table), *dates]))
    return [period for period in periods if is_series(sample, period)]


def periods_of(sample: Sample, table: Table, name: str) -> Ints:
    return pd.factorize(table.frame[name].loc[sample.rows], sort=True, use_na_sentinel=False)[0]


def is_series(sample: Sample, period: Ints) -> bool:
    count = period.max() + 1
    is_thin = count >= 2 * FEWEST_STRETCHES and len(period) < FEWEST_CLUSTERS * count
    return bool(is_thin or _has_one_price_each(sample, period))


def _ordered_time(sample: Sample, table: Table) -> str | None:
    time = Elasticity.read(sample.question).time
    return time if time and table.kinds[time] in _ORDERED else None


def _has_one_price_each(sample: Sample, period: Ints) -> bool:
    comparable = pd.Series(sample.treatment).groupby(period).transform("nunique") > 1
    return bool(period.max() + 1 >= FEWEST_STRETCHES and comparable.mean() <= MOST_COMPARABLE)


def _as_trend(sample: Sample, table: Table, time: str) -> Sample:
    """A level for each period would leave nothing to compare, so the period becomes a covariate, unless randomised."""
    covariates = sample.covariates
    if not sample.question.assignment.is_randomised:
        covariates = covariates.assign(**{time: table.frame[time].loc[sample.rows]})
    question = sample.question.changed(time=None)
    return replace(sample, question=question, covariates=covariates, parts=sample.parts.drop(columns=time))


def _stretches(period: Ints) -> Ints:
    """Runs of neighbouring periods: one week's demand is much like the next's."""
    count = int(period.max()) + 1
    return period * max(FEWEST_STRETCHES, math.isqrt(count)) // count
