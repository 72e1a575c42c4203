"""An experiment's arms by its metrics."""

from dataclasses import replace

from core.base.words import quoted
from core.present.report.document import Block, Chart, Cover, Grid, Heading, Section, Text
from core.present.report.findings import Findings
from core.present.scorecard import figures, words
from core.study.steps.scorecard import scorecard


def on_cover(findings: Findings, usual: Cover) -> Cover:
    """The scorecard's verdict leads. The checks keep their say on how far to trust it."""
    card = findings.analysis.get(scorecard)
    read, chart = words.reading(findings.study, card), figures.lift_chart(card, [card.primary])
    cause = "the experiment" if card.split else quoted(findings.study.asked.treatment)
    return replace(
        usual,
        question=f"Did {cause} change “{card.primary.name}”?",
        answer=read.headline,
        detail=read.details[-1] if card.flaws else " ".join(read.details),
        action=usual.action if usual.status == "fail" and not card.flaws else read.action,
        picture=None if card.flaws else Chart(chart) if chart else usual.picture,
        terms=(),
    )


def section(findings: Findings) -> Section | None:
    if findings.study.scorecard is None or findings.answer is None:
        return None
    card = findings.analysis.get(scorecard)
    shown = figures.table(findings.study, card)
    blocks: list[Block] = [Text(flaw.evidence.text, "warning") for flaw in card.flaws]
    blocks += [Text(it.text, "warning") for it in card.notices if it.serious and it.text not in findings.warnings]
    blocks += [Grid("Every arm on every metric", shown, len(shown), figures.exact_table(card))]
    remarks = [f"“{line.name}”: {'; '.join(said)}." for line in card.lines if (said := figures.remarks(line))]
    blocks.append(Text(" ".join([words.method(card), *remarks]), "note"))
    if not card.flaws and (chart := figures.lift_chart(card, card.others) if card.others else None):
        blocks += [Heading("The other metrics"), Chart(chart)]
    if card.split and (split := card.split.evidence.table) is not None:
        blocks.append(Grid("Sizes of the arms", split))
    return Section("The scorecard", blocks)
