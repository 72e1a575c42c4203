"""The metrics of a randomised experiment."""

from collections.abc import Callable, Collection
from dataclasses import replace

import pandas as pd

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.result import Result
from core.data.table import Table
from core.estimate.build import Settle, build_sample, cluster_notices, listed_sample
from core.estimate.copies import copied_as
from core.estimate.effect import find, resolve
from core.estimate.method import Finding, needs_no_text
from core.estimate.sample import Sample
from core.learn.encoding import DENSE_LEVELS, textbook_columns, without_huge_values
from core.question.assignments.assignment import confounder_keys
from core.question.variant import Need
from core.scorecard.caps import capped
from core.scorecard.card import Measured, primary_of, question_about, score
from core.scorecard.compliance import compliance, taken
from core.scorecard.options import Metric, ScorecardOptions
from core.scorecard.result import Cap, Line, Scorecard

# Comparisons times rows. Each comparison keeps a number for every row until all are corrected together.
MOST_CELLS = 200_000_000


def score_experiment(
    table: Table,
    sample: Sample,
    method: str,
    answer: Callable[[], Finding],
    options: ScorecardOptions,
    audit: tuple[Result, ...],
    settle: Settle,
    logs: Collection[str],
    work: Work,
) -> Scorecard:
    """`answer` gives the study's own answer, by `method` on `sample`."""
    own = primary_of(sample.question, options)
    sample, cap = primary_rows(table, sample, own, settle)
    finding = find(sample, method, sample.seed) if cap else answer()
    _refuse_if_too_large(len(table.frame), (len(sample.arms) - 1) * len(options.metrics))
    if len(finding.means) != len(sample.arms):
        raise Refusal(f"The method “{method}” gives no average for each arm.", "Use the automatic method.")
    # Copies were settled for the primary metric, and the others follow it.
    copies = {} if sample.copies is None else {"copies": False}
    randomised = sample.question.changed(**confounder_keys((), randomised=True), **copies)

    def measure(metric: Metric) -> Measured:
        values, cap = capped(table, metric)
        # Rows that reach a cap are equal without being copies.
        question = question_about(metric, randomised.changed(copies=False) if cap else randomised)
        rows = copied_as(listed_sample(values, question, settle, sample.seed), sample)
        return _measured(metric, rows, cuped(rows), cap)

    used, own = resolve(sample, method)[0], own.changed(baseline=_baseline(sample))
    primary = _measured(own, used, finding, cap)
    card = score(table, primary, measure, options, audit, logs, work)
    line = _with_compliance(card.primary, table, options.took, used, primary) if options.took else card.primary
    return replace(card, primary=line, narrowed=_narrowed(sample, finding))


def primary_rows(table: Table, sample: Sample, metric: Metric, settle: Settle) -> tuple[Sample, Cap | None]:
    """The study's own sample, unless the metric is capped."""
    values, cap = capped(table, metric)
    if cap is None:
        return sample, None
    rows = build_sample(values, sample.question.changed(copies=False), sample.estimand, settle, sample.seed)
    return replace(copied_as(rows, sample), copies=sample.copies, question=sample.question), cap


def _with_compliance(line: Line, table: Table, name: str, sample: Sample, primary: Measured) -> Line:
    sample.question.require(Need.PLAIN_MEAN, who="The effect on those who complied", remedy="Leave that out (“took”).")
    took, gaps = taken(table, name, sample), primary.gaps
    found = (compliance(sample, took, sample.arms.index(it.level), gaps[it.level], it.difference) for it in line.cells)
    return replace(line, cells=tuple(replace(it, compliance=own) for it, own in zip(line.cells, found, strict=True)))


def _baseline(sample: Sample) -> list[str]:
    return [name for name in sample.covariates if name != sample.question.second_treatment]


def cuped(sample: Sample) -> Finding:
    """CUPED (Deng et al., 2013) with a slope for each arm (Lin, 2013), as dozens of metrics must not take long.

    The arms were drawn at random, so a line that misses a curve costs precision and no more.
    """
    levels = [column.nunique() for _, column in sample.covariates.select_dtypes("category").items()]
    terms = sample.covariates.shape[1] + sum(max(count - 2, 0) for count in levels)
    few_rows = sample.in_arm[:, :2].sum(axis=0).min() <= 2 * (terms + 1)
    suits_lines = sample.question.has(Need.SUMS) and not needs_no_text(sample)
    if not terms or few_rows or not suits_lines or max(levels, default=0) > DENSE_LEVELS:
        return find(sample, "auto", sample.seed)
    # The textbook method would drop the rows that lack an earlier value, and not make up for lost outcomes.
    terms_of = textbook_columns(without_huge_values(sample.covariates))
    filled = pd.DataFrame(terms_of.values, sample.covariates.index).add_prefix("term ")
    weights = sample.weights if sample.response_weights is None else sample.weights * sample.response_weights
    return find(replace(sample, covariates=filled, weights=weights / weights.mean()), "standardisation")


def _measured(metric: Metric, sample: Sample, finding: Finding, cap: Cap | None) -> Measured:
    is_binary = sample.outcome_kind == "binary" and metric.denominator is None
    notices = (*sample.notices, *cluster_notices(sample), *finding.notices)
    about = sample.question, sample.rows, is_binary, sample.outcome_level, sample.arms
    return Measured(metric, *about, finding.means, notices, attrition=sample.attrition, cap=cap)


def _narrowed(sample: Sample, finding: Finding) -> float | None:
    if not (baseline := _baseline(sample)):
        return None
    plain = find(replace(sample, covariates=sample.covariates.drop(columns=baseline)), "auto").interval.se
    return 1 - finding.interval.se / plain if plain else None


def _refuse_if_too_large(rows: int, comparisons: int) -> None:
    if rows * comparisons > MOST_CELLS:
        raise Refusal(
            f"The other metrics make {comparisons:,} comparisons, and on {rows:,} rows a scorecard takes at most "
            f"{MOST_CELLS // rows:,}.",
            "Keep fewer metrics or arms.",
        )
