"""An experiment's arms by its metrics."""

from dataclasses import replace

from core.base.words import quoted
from core.present.report.document import Block, Chart, Cover, Grid, Heading, Section, Text
from core.present.report.findings import Findings
from core.present.report.sections.segments import advice_of
from core.present.scorecard import figures, words
from core.present.scorecard.exhibits import exhibits
from core.scorecard.history import History
from core.study.steps.scorecard import has_history, history, scorecard


def on_cover(findings: Findings, usual: Cover) -> Cover:
    """The scorecard's verdict leads. The checks keep their say on how far to trust it."""
    card = findings.analysis.get(scorecard)
    read, chart = words.reading(findings.study, card, _past(findings)), figures.lift_chart(card, [card.primary])
    stop = "The experiment can stop. " if card.can_stop(None) else ""
    cause = "the experiment" if card.split else quoted(findings.study.asked.treatment)
    # A plain win is still to be weighed against any cost and budget that the study states.
    action = usual.action if read.tone == "pass" and advice_of(findings) else read.action
    return replace(
        usual,
        question=f"Did {cause} change “{card.primary.name}”?",
        answer=read.headline,
        detail=read.details[-1] if card.flaws else " ".join(read.details),
        action=usual.action if usual.status == "fail" and not card.flaws else f"{stop}{action}",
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
    blocks.append(Text(" ".join([words.method(findings.study, card), *remarks]), "note"))
    if not card.flaws and (chart := figures.lift_chart(card, card.others) if card.others else None):
        blocks += [Heading("The other metrics"), Chart(chart)]
    for it in exhibits(findings.study, card, _past(findings)):
        blocks += [Heading(it.title), Chart(it.chart, Grid(it.title, it.numbers)), Text(it.caption, "note")]
    if card.split and (split := card.split.evidence.table) is not None:
        blocks.append(Grid("Sizes of the arms", split))
    return Section("The scorecard", blocks)


def _past(findings: Findings) -> History | None:
    return findings.analysis.get(history) if has_history(findings.study) else None
