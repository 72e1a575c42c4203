"""Scores every arm on every metric. Each metric is a question of its own, put to the ordinary estimators."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from core.base.arrays import Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Work
from core.checks.result import Result
from core.data.table import Table
from core.estimate.build import Settle, build_sample, cluster_notices
from core.estimate.copies import copied_as
from core.estimate.effect import find, resolve
from core.estimate.inference import Quantity
from core.estimate.method import Finding, needs_no_text
from core.estimate.sample import Sample
from core.estimate.together import together
from core.graph.graph import ordered
from core.identify.estimand import Estimand
from core.learn.encoding import DENSE_LEVELS, textbook_columns, without_huge_values
from core.question.question import Question
from core.question.variant import Need
from core.scorecard.cell import Rules, cell_of
from core.scorecard.options import Metric, ScorecardOptions
from core.scorecard.result import Line, Scorecard

# Comparisons times rows. Each comparison keeps a number for every row until all are corrected together.
MOST_CELLS = 200_000_000


@dataclass(frozen=True)
class Measured:
    metric: Metric
    rows: Ints
    is_binary: bool
    level: str | None
    control: Quantity
    # Each other arm less the control.
    gaps: dict[str, Quantity]
    notices: tuple[Notice, ...]


def primary_of(question: Question, options: ScorecardOptions) -> Metric:
    return Metric(
        column=question.outcome,
        denominator=dict(question)["denominator"],
        baseline=question.baseline,
        better=options.better,
    )


def check_roles(question: Question, metrics: Sequence[Metric], later: Collection[str]) -> None:
    """`later` is whatever else the study puts after the treatment."""
    if not question.has(Need.GRAPH, Need.DIFFERENCE, Need.FULL_OUTCOME):
        raise Refusal("A scorecard compares averages and ratios only.", "Ask this question in a study without one.")
    measured = {name for metric in metrics for name in metric.parts}
    names = [metric.name for metric in metrics]
    for metric in metrics:
        if names.count(metric.name) > 1:
            raise Refusal(f"“{metric.name}” is on the scorecard twice.", "Remove one.")
        if question.treatment in (*metric.parts, *metric.baseline):
            raise Refusal(f"“{question.treatment}” holds the arms, so it cannot be part of a metric.", "Remove it.")
        for name in metric.baseline:
            if name in measured or name in later:
                raise Refusal(
                    f"“{name}” comes after the treatment, so it cannot be an earlier value of “{metric.name}”.",
                    "Holding it fixed would hide part of the effect. Use a column from before the experiment, or none.",
                )


def score(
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
    """`finding` is the study's own answer, by `method` on `sample`. `logs` names the metrics that are logarithms."""
    question = sample.question
    _refuse_if_too_large(len(table.frame), (len(sample.arms) - 1) * len(options.metrics))
    table.use(name for metric in options.metrics for name in (*metric.parts, *metric.baseline))
    if len(finding.means) != len(sample.arms):
        raise Refusal(f"The method “{method}” gives no average for each arm.", "Use the automatic method.")
    own = primary_of(question, options).changed(baseline=tuple(sample.covariates))
    primary = _measured(own, resolve(sample, method)[0], finding)
    found = work.map(lambda metric: _other(table, sample, metric, settle), options.metrics, "Comparing the arms")
    others = [one for one in found if isinstance(one, Measured)]
    broken = any(result.status == "fail" for result in audit)

    def corrected(family: Sequence[Measured]) -> tuple[Line, ...]:
        gaps = [(gap, one.rows) for one in family for gap in one.gaps.values()]
        intervals = iter(together(gaps, table, question.cluster))
        lines = []
        for one in family:
            rules = Rules(one.metric.better, options.worthwhile, broken, one.metric.name in logs)
            found = {
                arm: cell_of(arm, _called(arm, question), one.control, gap, next(intervals), rules)
                for arm, gap in one.gaps.items()
            }
            cells = tuple(found[arm] for arm in sorted(found))
            lines.append(Line(one.metric, len(one.rows), one.is_binary, one.control.value, cells, one.level))
        return tuple(lines)

    skipped = {metric.name: one for metric, one in zip(options.metrics, found, strict=True) if isinstance(one, str)}
    notices = [notice for one in (primary, *others) for notice in one.notices]
    notices += [Notice("metric", f"“{name}” is left off the scorecard. {why}") for name, why in skipped.items()]
    return Scorecard(
        control_level=sample.arms[0],
        control=_called(sample.arms[0], question),
        primary=corrected([primary])[0],
        others=corrected(others),
        narrowed=_narrowed(sample, finding),
        audit=audit,
        skipped=skipped,
        notices=tuple(dict.fromkeys(notices)),
    )


def _called(level: str, question: Question) -> str:
    is_bare = re.fullmatch(r"[-\d.]+|yes|no|true|false", level, re.IGNORECASE)
    return f"{question.treatment} = {level}" if is_bare else level


def _other(table: Table, primary: Sample, metric: Metric, settle: Settle) -> Measured | str:
    """A metric that cannot be compared gives the reason, and does not hold up the rest."""
    keys = ("treatment", "treated", "control", "cluster", "weights", "copies")
    shared = {key: getattr(primary.question, key) for key in keys}
    if primary.copies is not None:
        shared["copies"] = False
    asked = Question.of({**shared, "outcome": metric.column, "denominator": metric.denominator})
    estimand = Estimand("backdoor", ordered(metric.baseline), randomised=True)
    try:
        sample = copied_as(build_sample(table, asked, estimand, settle, primary.seed), primary)
        return _measured(metric, sample, _cuped(sample))
    except Unsettled:
        raise
    except Refusal as refusal:
        return refusal.cause


def _cuped(sample: Sample) -> Finding:
    """CUPED (Deng et al., 2013) with a slope for each arm (Lin, 2013), as dozens of metrics must not take long.

    The arms were drawn at random, so a line that misses a curve costs precision and no more.
    """
    levels = [column.nunique() for _, column in sample.covariates.select_dtypes("category").items()]
    terms = sample.covariates.shape[1] + sum(max(count - 2, 0) for count in levels)
    few_rows = sample.in_arm[:, :2].sum(axis=0).min() <= 2 * (terms + 1)
    if not terms or few_rows or needs_no_text(sample) or max(levels, default=0) > DENSE_LEVELS:
        return find(sample, "auto", sample.seed)
    # The textbook method would drop the rows that lack an earlier value, and not make up for lost outcomes.
    terms_of = textbook_columns(without_huge_values(sample.covariates))
    filled = pd.DataFrame(terms_of.values, sample.covariates.index).add_prefix("term ")
    weights = sample.weights if sample.response_weights is None else sample.weights * sample.response_weights
    return find(replace(sample, covariates=filled, weights=weights / weights.mean()), "standardisation")


def _measured(metric: Metric, sample: Sample, finding: Finding) -> Measured:
    control, *means = finding.means
    gaps = {arm: mean - control for arm, mean in zip(sample.arms[1:], means, strict=True)}
    is_binary = sample.outcome_kind == "binary" and metric.denominator is None
    notices = (*sample.notices, *cluster_notices(sample), *finding.notices)
    return Measured(metric, sample.rows, is_binary, sample.outcome_level, control, gaps, notices)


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
