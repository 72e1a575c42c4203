"""A chart for each kind of picture that a check can draw."""

import textwrap

import numpy as np
import plotly.graph_objects as go

from core.checks.pictures import Contours, Dots, Histograms, Intervals, Repeats
from core.estimate.inference import NORMAL_REACH
from core.present import theme
from core.present.forest import Row, forest
from core.present.units import Scale

HEIGHT = 250


def histograms(picture: Histograms) -> go.Figure:
    chart = theme.figure(x=picture.axis, y="Share of rows", height=HEIGHT, legend=True)
    centres = (picture.edges[:-1] + picture.edges[1:]) / 2
    sides = zip(picture.shares.items(), (1, -1), (theme.TREATMENT, theme.MUTED), strict=True)
    for (name, shares), side, colour in sides:
        chart.add_bar(
            x=centres,
            y=side * shares,
            customdata=shares,
            name=theme.label(name),
            marker={"color": colour, "line": {"width": 0}},
            hovertemplate="%{customdata:.1%} of the rows<extra></extra>",
        )
    chart.update_xaxes(tickformat=".0%" if picture.percent else None, range=picture.edges[[0, -1]], showgrid=False)
    return chart.update_yaxes(showticklabels=False, showgrid=False).update_layout(barmode="overlay", bargap=0.08)


def dots(picture: Dots) -> go.Figure:
    count, several = len(picture.labels), len(picture.series) > 1
    chart = theme.figure(x=picture.axis, height=max(100 + 24 * count, 170), legend=several)
    band = {"fillcolor": theme.faded(theme.PASS, 0.13), "line": {"width": 0}, "layer": "below"}
    chart.add_shape(type="rect", x0=picture.fine[0], x1=picture.fine[1], y0=0, y1=1, yref="paper", **band)
    for position, (name, values) in enumerate(picture.series.items(), 1):
        judged = position == len(picture.series)
        look = {"color": theme.TREATMENT} if judged else {"color": theme.MUTED, "symbol": "diamond-open"}
        chart.add_scatter(
            x=values,
            y=list(range(count)),
            mode="markers",
            name=theme.label(name),
            marker={"size": 10, **look},
            hovertemplate="%{x:.2f}<extra></extra>",
        )
    labels = [theme.label(textwrap.fill(name, 26, max_lines=1, placeholder="…")) for name in picture.labels]
    chart.update_yaxes(tickvals=list(range(count)), ticktext=labels, range=[count - 0.5, -0.5], ticklabelstandoff=8)
    return chart.update_xaxes(zeroline=True, zerolinecolor=theme.MUTED, showgrid=False)


def repeats(picture: Repeats, scale: Scale, axis: str) -> go.Figure:
    chart = theme.figure(x=scale.axis(axis), height=190, legend=True)
    values = picture.values * scale.factor
    few = picture.errors is not None
    heights = np.linspace(0.35, 1, len(values) + 2)[1:-1] if few else np.linspace(0.38, 0.95, len(values))
    chart.add_scatter(
        x=values,
        y=heights,
        mode="markers",
        name="Refits",
        marker={"color": theme.faded(theme.MUTED, 1 if few else 0.7), "size": 9 if few else 6},
        error_x=None
        if picture.errors is None
        else {"array": NORMAL_REACH * scale.factor * picture.errors, "width": 0, "color": theme.MUTED},
        hovertemplate="%{x:.3~g}<extra></extra>",
    )
    chart.add_scatter(
        x=[picture.target * scale.factor] * 2,
        y=[0, 1],
        mode="lines",
        name=picture.target_label.capitalize(),
        line={"color": theme.ADJUSTED, "width": 2, "dash": "dot"},
        hoverinfo="skip",
    )
    if actual := picture.actual:
        found = actual.times(scale.factor)
        reach = {"array": [found.high - found.value], "arrayminus": [found.value - found.low]}
        chart.add_scatter(
            x=[found.value],
            y=[0.17],
            mode="markers",
            name="Your answer",
            marker={"color": theme.TREATMENT, "size": 12, "symbol": "diamond"},
            error_x={**reach, "width": 0, "thickness": 3, "color": theme.faded(theme.TREATMENT, 0.55)},
            hovertext=[theme.label(scale.value(actual))],
            hoverinfo="text",
        )
    return chart.update_yaxes(visible=False, range=[0 if picture.actual else 0.3, 1.02])


def intervals(picture: Intervals, scale: Scale, axis: str) -> go.Figure:
    rows = [
        Row(label, interval, _colour(position, label in picture.flagged), for_comparison=position > 0)
        for position, (label, interval) in enumerate(picture.intervals.items())
    ]
    return forest(rows, scale, axis, picture.mark) if picture.axis is None else forest(rows, Scale(), picture.axis)


def _colour(position: int, flagged: bool) -> str:
    return theme.OUTCOME if flagged else theme.MUTED if position else theme.TREATMENT


def contours(picture: Contours) -> go.Figure:
    chart = theme.figure(
        x=f"Share of “{picture.cause}” that it explains", y=f"Share of “{picture.outcome}”", height=290, legend=True
    )
    # Single precision halves what is by far the largest chart to send.
    remaining = picture.remaining.astype(np.float32)
    grid = {"x": picture.r2_treatment, "y": picture.r2_outcome, "z": remaining, "showscale": False}
    chart.add_contour(
        **grid,
        name="Share of the effect left",
        showlegend=True,
        contours={
            "coloring": "none",
            "start": 0.25,
            "end": 0.75,
            "size": 0.25,
            "showlabels": True,
            "labelformat": ".0%",
            "labelfont": {"color": theme.MUTED, "size": 12},
        },
        line={"color": theme.MUTED, "width": 1},
        hovertemplate="%{z:.0%} of the effect is left<extra></extra>",
    )
    chart.add_contour(
        **grid,
        name="Effect erased",
        contours={"type": "constraint", "operation": ">", "value": 0},
        fillcolor=theme.faded(theme.FAIL, 0.14),
        line={"color": theme.FAIL, "width": 2},
        hoverinfo="skip",
    )
    chart.add_scatter(
        x=[x for x, _ in picture.marks.values()],
        y=[y for _, y in picture.marks.values()],
        text=[theme.label(name) for name in picture.marks],
        mode="markers+text",
        textposition="top right",
        textfont={"color": theme.ADJUSTED},
        marker={"color": theme.ADJUSTED, "size": 10},
        showlegend=False,
        cliponaxis=False,
        hovertemplate="%{x:.1%} and %{y:.1%}<extra></extra>",
    )
    chart.update_xaxes(tickformat="~%", range=picture.r2_treatment[[0, -1]], showgrid=False)
    return chart.update_yaxes(tickformat="~%", range=picture.r2_outcome[[0, -1]], showgrid=False)
