"""The report's charts by themselves."""

from collections.abc import Iterator, Sequence

import plotly.graph_objects as go

from core.present.report.build import PARTS
from core.present.report.cover import cover
from core.present.report.document import Block, Card, Chart, Heading
from core.present.report.findings import Findings
from core.study.analysis import Analysis


def figures_of(analysis: Analysis) -> dict[str, go.Figure]:
    """By title. The first, if the study has an answer, is that of the report's first page."""
    # A report withholds questions about single rows from its readers, but these charts are the analyst's own.
    findings = Findings(analysis.of(analysis.study.changed_in("report", rows=1)))
    first = cover(findings)
    titled = list(_titled("Answer", [first.picture])) if first and first.picture else []
    for part in PARTS.values():
        if part is not PARTS["appendix"] and (section := part.write(findings)):
            titled += _titled(part.label, section.blocks)
    figures: dict[str, go.Figure] = {}
    for title, figure in titled:
        figures[f"{title} ({len(figures) + 1})" if title in figures else title] = figure
    return figures


def _titled(title: str, blocks: Sequence[Block]) -> Iterator[tuple[str, go.Figure]]:
    for block in blocks:
        match block:
            case Heading():
                title = block.words
            case Card():
                yield from _titled(block.title, block.blocks)
            case Chart():
                yield title, block.figure
