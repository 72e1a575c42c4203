"""A study's charts by themselves, without the report around them."""

from collections.abc import Iterator, Sequence

import plotly.graph_objects as go

from core.present.report.build import PARTS
from core.present.report.cover import cover
from core.present.report.document import Block, Card, Chart, Heading
from core.present.report.findings import Findings
from core.present.report.sections.segments import story_of
from core.present.segments import charts
from core.study.analysis import Analysis
from core.study.steps.segments import more_is_better, portrait


def figures_of(analysis: Analysis) -> dict[str, go.Figure]:
    """By title. The first, if the study has an answer, is that of the report's first page."""
    # A report withholds questions about single rows from its readers, but these charts are the analyst's own.
    findings = Findings(analysis.of(analysis.study.changed_in("report", rows=1)))
    first = cover(findings)
    titled = list(_titled("Answer", [first.picture])) if first and first.picture else []
    for part in PARTS.values():
        if part is not PARTS["appendix"] and (section := part.write(findings)):
            titled += _titled(part.label, section.blocks)
    titled += _of_segments(findings)
    figures: dict[str, go.Figure] = {}
    for title, figure in titled:
        figures[f"{title} ({len(figures) + 1})" if title in figures else title] = figure
    return figures


def _of_segments(findings: Findings) -> Iterator[tuple[str, go.Figure]]:
    """The page's charts for which the report has no room."""
    if story := story_of(findings):
        picture = findings.analysis.get(portrait)
        yield "Spread of the effects", charts.spread_chart(story, picture, more_is_better(findings.study))
        if picture.qini is not None:
            yield "Qini curve", charts.qini_chart(story, picture.qini)
        if picture.calibration:
            yield "Calibration", charts.calibration_chart(story, picture)


def _titled(title: str, blocks: Sequence[Block]) -> Iterator[tuple[str, go.Figure]]:
    for block in blocks:
        match block:
            case Heading():
                title = block.words
            case Card():
                yield from _titled(block.title, block.blocks)
            case Chart():
                yield title, block.figure
