"""A check's result as the page and the report show it."""

import plotly.graph_objects as go

from core.checks import pictures
from core.checks.result import Result, Status
from core.graph.graph import Edge
from core.present import theme
from core.present.checks import charts
from core.present.discover import under_graphs
from core.present.graph.colouring import roles_of
from core.present.graph.scene import Stroke
from core.present.graph.svg import svg
from core.present.units import Scale
from core.study.assumed_graph import canvas_of
from core.study.study import Study

STATUS_WORDS: dict[Status, str] = {
    "fail": "Failed",
    "warn": "In doubt",
    "pass": "Passed",
    "skipped": "Does not apply",
}


def figure(result: Result, study: Study, scale: Scale) -> go.Figure | str | None:
    """A chart, or SVG text for a graph. `scale` is that of the study's effect."""
    axis = f"Effect on “{study.measured}”"
    match picture := result.evidence.picture:
        case pictures.Histograms():
            return charts.histograms(picture)
        case pictures.Dots():
            return charts.dots(picture)
        case pictures.Repeats():
            return charts.repeats(picture, scale, axis)
        case pictures.Intervals():
            return charts.intervals(picture, scale, axis)
        case pictures.Contours():
            return charts.contours(picture)
        case pictures.UnderGraphs():
            return under_graphs.chart(study, picture.effects)
        case pictures.MissingArrows():
            look = Stroke(theme.FAIL, 2.5, dashed=True, title="The data show this link")
            extra = [Edge(*arrow) for arrow in picture.arrows]
            return svg(canvas_of(study), roles_of(study), dict.fromkeys(picture.arrows, look), extra)
    return None
