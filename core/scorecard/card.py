"""Scores every arm on every metric. Each metric is a question of its own."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from core.base.arrays import Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Work
from core.checks.result import Result
from core.data.table import Table
from core.estimate.inference import Quantity
from core.estimate.together import together
from core.question.question import Question
from core.question.variant import Need
from core.scorecard.cell import Rules, cell_of
from core.scorecard.options import Metric, ScorecardOptions
from core.scorecard.result import Line, Scorecard


@dataclass(frozen=True)
class Measured:
    metric: Metric
    question: Question
    rows: Ints
    is_binary: bool
    level: str | None
    # The control first.
    arms: tuple[str, ...]
    means: Sequence[Quantity]
    notices: tuple[Notice, ...]
    # Of this metric alone. A failure withholds its verdict.
    checks: tuple[Result, ...] = ()

    @property
    def gaps(self) -> dict[str, Quantity]:
        return {arm: mean - self.means[0] for arm, mean in zip(self.arms[1:], self.means[1:], strict=True)}


def primary_of(question: Question, options: ScorecardOptions) -> Metric:
    measured = {"denominator": question.measure.per, "quantile": question.measure.at_quantile}
    return Metric.of({"column": question.outcome, **measured, "baseline": question.baseline, "better": options.better})


def check_roles(question: Question, metrics: Sequence[Metric], later: Collection[str]) -> None:
    """`later` is whatever else the study puts after the treatment."""
    remedy = "Ask this question in a study without one."
    question.require(Need.DIFFERENCE, Need.FULL_OUTCOME, who="A scorecard", remedy=remedy)
    if question.has(Need.GRAPH) and not question.has(Need.ROW_CASE):
        raise Refusal(
            "An experiment’s scorecard tests the split and corrects its metrics together, from how they move together "
            "among people. Rows of totals do not show that.",
            "Give one row for each person, or ask about one metric in a study without a scorecard.",
        )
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


def question_about(metric: Metric, question: Question) -> Question:
    """The same treatment, assigned in the same way, with this metric for its outcome."""
    lists = dict.fromkeys(("instruments", "mediators", "unsure", "later"), ())
    return question.plain().changed(**metric.question_keys, **lists, population="all", blanks={})


def score(
    table: Table,
    primary: Measured,
    measure: Callable[[Metric], Measured],
    options: ScorecardOptions,
    audit: tuple[Result, ...],
    logs: Collection[str],
    work: Work,
) -> Scorecard:
    """`measure` answers another metric's question. `logs` names the metrics that are logarithms."""
    question = primary.question
    table.use(name for metric in options.metrics for name in (*metric.parts, *metric.baseline))

    def attempt(metric: Metric) -> Measured | str:
        """A metric that cannot be compared gives the reason, and does not hold up the rest."""
        try:
            return measure(metric)
        except Unsettled:
            raise
        except Refusal as refusal:
            return refusal.cause

    found = work.map(attempt, options.metrics, "Comparing the metrics")
    others = [one for one in found if isinstance(one, Measured)]

    def corrected(family: Sequence[Measured]) -> tuple[Line, ...]:
        gaps = [(gap, one.rows) for one in family for gap in one.gaps.values()]
        intervals = iter(together(gaps, table, question.cluster))
        lines = []
        for one in family:
            broken = any(result.status == "fail" for result in (*audit, *one.checks))
            factor = one.question.measure.to_natural_log
            rules = Rules(one.metric.better, options.worthwhile, broken, one.metric.name in logs, factor)
            found = {
                arm: cell_of(arm, _called(arm, question), one.means[0], gap, next(intervals), rules)
                for arm, gap in one.gaps.items()
            }
            cells = tuple(found[arm] for arm in sorted(found))
            lines.append(Line(one.metric, len(one.rows), one.is_binary, one.means[0].value, cells, one.level))
        return tuple(lines)

    skipped = {metric.name: one for metric, one in zip(options.metrics, found, strict=True) if isinstance(one, str)}
    notices = [notice for one in (primary, *others) for notice in one.notices]
    notices += [Notice("metric", f"“{name}” is left off the scorecard. {why}") for name, why in skipped.items()]
    return Scorecard(
        control_level=primary.arms[0],
        control=_called(primary.arms[0], question),
        primary=corrected([primary])[0],
        others=corrected(others),
        audit=audit,
        skipped=skipped,
        notices=tuple(dict.fromkeys(notices)),
    )


def _called(level: str, question: Question) -> str:
    is_bare = re.fullmatch(r"[-\d.]+|yes|no|true|false", level, re.IGNORECASE)
    return f"{question.treatment} = {level}" if is_bare else level
