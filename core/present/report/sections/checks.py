"""Every check, the worst first."""

from collections.abc import Sequence

import pandas as pd

from core.base.words import listed
from core.checks.result import Result
from core.present.checks.cards import STATUS_WORDS, figure
from core.present.checks.verdict import overall
from core.present.estimate.answer import Answer
from core.present.report.document import Block, Card, Grid, Section, Text, pictured
from core.present.report.findings import Findings

_TITLE = "Attempts to break the answer"


def section(findings: Findings) -> Section | None:
    if findings.checked is None or findings.answer is None:
        return None
    checked, verdict = findings.checked, overall(findings.checked)
    blocks: list[Block] = [Text(verdict.sentence, "lead"), *map(Text, verdict.details)]
    if findings.study.checks is None:
        blocks.append(Text("Only the quick checks were run.", "warning"))
    rows = [(it.title, STATUS_WORDS[it.status], it.evidence.text) for it in checked.results]
    blocks.append(Grid("Checks", pd.DataFrame(rows, columns=["Check", "Verdict", "Finding"]), most_rows=0))
    blocks += _cards(checked.having("fail", "warn", "pass"), findings.answer)
    if skipped := checked.having("skipped"):
        blocks.append(Text(f"These checks did not apply: {listed((it.title for it in skipped), most=20)}.", "note"))
    return Section(_TITLE, blocks)


def failures(findings: Findings) -> Section | None:
    """What is left of the section when the analyst omits it."""
    if findings.answer is None or not findings.failed:
        return None
    return Section(_TITLE, _cards(findings.failed, findings.answer))


def _cards(results: Sequence[Result], answer: Answer) -> list[Block]:
    def card(result: Result) -> Card:
        # A picture for every pass would bury the few that matter.
        wanted = result.status != "pass" or result.name in ("overlap", "sensitivity")
        blocks = [
            Text(result.evidence.text),
            *pictured(figure(result, answer.study, answer.scale) if wanted else None),
            Text(f"It can detect: {result.detects} It cannot detect: {result.misses}", "note"),
        ]
        return Card(result.title, result.status, STATUS_WORDS[result.status], blocks)

    return [card(result) for result in results]
