"""The metrics of a randomised experiment."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.result import Result
from core.data.table import Table
from core.estimate.build import Settle, cluster_notices, listed_sample
from core.estimate.copies import copied_as
from core.estimate.effect import find, resolve
from core.estimate.method import Finding, needs_no_text
from core.estimate.sample import Sample
from core.learn.encoding import DENSE_LEVELS, textbook_columns, without_huge_values
from core.question.assignments.assignment import confounder_keys
from core.question.variant import Need
from core.scorecard.card import Measured, primary_of, question_about, score
from core.scorecard.options import Metric, ScorecardOptions
from core.scorecard.result import Scorecard

# Comparisons times rows. Each comparison keeps a number for every row until all are corrected together.
MOST_CELLS = 200_000_000


def score_experiment(
    table: Table,
    sample: Sample,
    method: str,
    finding: Finding,
    options: ScorecardOptions,
    audit: tuple[Result, ...],
    settle: Settle,
    logs: Collection[str],
    work: Work,
) -> Scorecard:
    """`finding` is the study's own answer, by `method` on `sample`."""
    _refuse_if_too_large(len(table.frame), (len(sample.arms) - 1) * len(options.metrics))
    if len(finding.means) != len(sample.arms):
        raise Refusal(f"The method “{method}” gives no average for each arm.", "Use the automatic method.")
    # Copies were settled for the primary metric, and the others follow it.
    copies = {} if sample.copies is None else {"copies": False}
    randomised = sample.question.changed(**confounder_keys((), randomised=True), **copies)

    def measure(metric: Metric) -> Measured:
        rows = copied_as(listed_sample(table, question_about(metric, randomised), settle, sample.seed), sample)
        return _measured(metric, rows, _cuped(rows))

    own = primary_of(sample.question, options).changed(baseline=tuple(sample.covariates))
    card = score(table, _measured(own, resolve(sample, method)[0], finding), measure, options, audit, logs, work)
    return replace(card, narrowed=_narrowed(sample, finding))


def _cuped(sample: Sample) -> Finding:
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


def _measured(metric: Metric, sample: Sample, finding: Finding) -> Measured:
    is_binary = sample.outcome_kind == "binary" and metric.denominator is None
    notices = (*sample.notices, *cluster_notices(sample), *finding.notices)
    return Measured(
        metric, sample.question, sample.rows, is_binary, sample.outcome_level, sample.arms, finding.means, notices
    )


def _narrowed(sample: Sample, finding: Finding) -> float | None:
    if not sample.covariates.shape[1]:
        return None
    plain = find(replace(sample, covariates=sample.covariates[[]]), "auto").interval.se
    return 1 - finding.interval.se / plain if plain else None


def _refuse_if_too_large(rows: int, comparisons: int) -> None:
    if rows * comparisons > MOST_CELLS:
        raise Refusal(
            f"The other metrics make {comparisons:,} comparisons, and on {rows:,} rows a scorecard takes at most "
            f"{MOST_CELLS // rows:,}.",
            "Keep fewer metrics or arms.",
        )
