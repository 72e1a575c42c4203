"""The metrics of a rollout, a launch or a cutoff. Each needs the design's assumption anew, so each is checked."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.case import Answered
from core.checks.result import Check
from core.data.table import Table
from core.designs.arrange import arrange
from core.designs.effect import estimate_of, find
from core.designs.layout import Cutoff, Layout
from core.question.question import Question
from core.scorecard.caps import capped
from core.scorecard.card import Measured, primary_of, question_about, score
from core.scorecard.options import Metric, ScorecardOptions
from core.scorecard.result import Scorecard


def score_design(
    table: Table,
    layout: Layout,
    method: str,
    checks: Sequence[Check[Any]],
    options: ScorecardOptions,
    logs: Collection[str],
    work: Work,
) -> Scorecard:
    if not layout.about.arms:
        cause = f"A scorecard compares groups, and “{layout.question.treatment}” is a dose."
        raise Refusal(cause, "Cut it into on and off, or ask about one metric at a time.")
    tests = [check for check in checks if check.quick and check.scope == "assumptions"]

    def measured(metric: Metric, rows: Layout) -> Measured:
        finding = find(rows, method, Work())
        found = estimate_of(rows, method, finding)
        results = tuple(check.examine(Answered(rows, found), Work()) for check in tests)
        about = found.rows, found.outcome_kind == "binary", found.outcome_level, found.arms
        # The checks say more of a pre-trend than its notice does.
        notices = tuple(notice for notice in found.notices if notice.code != "pre_trend")
        return Measured(metric, rows.question, *about, finding.means, notices, results)

    def arranged(metric: Metric, question: Question) -> Measured:
        rows, cap = capped(table, metric)
        bandwidth = layout.bandwidth if isinstance(layout, Cutoff) else None
        return replace(measured(metric, arrange(rows, question, bandwidth=bandwidth)), cap=cap)

    first = primary_of(layout.question, options)
    primary = arranged(first, layout.question) if first.is_capped else measured(first, layout)

    def measure(metric: Metric) -> Measured:
        one = arranged(metric, question_about(metric, layout.question))
        own = [notice for notice in one.notices if notice not in primary.notices]
        own += [Notice(it.name, it.evidence.text) for it in one.checks if it.status in ("fail", "warn")]
        return replace(one, notices=tuple(replace(it, text=f"For “{metric.name}”: {it.text}") for it in own))

    return score(table, primary, measure, options, primary.checks, logs, work)
