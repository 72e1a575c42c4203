"""The effect's charts."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from core.base.numbers import POINTS
from core.base.words import capitalised, counted
from core.estimate.compare import Compared
from core.estimate.inference import Interval
from core.identify.bounds import Bounds
from core.present import theme
from core.present.estimate.answer import Answer
from core.present.forest import Row, forest
from core.present.units import Scale, level_scale
from core.study.known import Known
from core.study.study import Study


def effect_chart(answer: Answer, unsure: Compared | None = None) -> go.Figure:
    answer = answer if unsure else answer.spoken
    rows = [Row("Causal effect", answer.estimate.interval)]
    if unsure and unsure.interval:
        rows.append(Row("With the unsure columns", unsure.interval, theme.HIDDEN))
    if isinstance(capped := answer.estimate.figures.get("capped"), Interval):
        rows.append(
            Row(
                f"With the top {counted(int(answer.estimate.figure('capped_rows')), 'row')} capped",
                capped,
                theme.OUTCOME,
                True,
            )
        )
    if answer.beside_naive:
        rows.append(Row(answer.naive_label, answer.estimate.naive, theme.MUTED, for_comparison=True))
    return forest(rows, answer.scale, answer.axis, answer.known)


def bounds_chart(study: Study, bounds: Bounds, known: Known | None) -> go.Figure:
    row = Row("What the data allow", Interval(math.nan, math.nan, bounds.low, bounds.high))
    return forest([row], Scale(100, POINTS), f"Change in the chance of “{study.measured}”", known)


def arms_chart(answer: Answer) -> go.Figure | None:
    if not answer.estimate.against_control:
        return None
    rows = [Row(arm, interval) for arm, interval in answer.estimate.against_control.items()]
    return forest(rows, answer.scale, f"{answer.axis}, against “{answer.estimate.arms[0]}”")


def comparison_chart(answer: Answer, compared: Sequence[Compared]) -> go.Figure:
    # "auto" is listed only where it differs from the method that it picks.
    asked = answer.study.estimate.method
    own = asked if any(one.method == asked for one in compared) else answer.estimate.method

    def row(one: Compared) -> list[Row]:
        if one.interval is None:
            return []
        chosen = one.method == own
        return [Row(one.title, one.interval, theme.TREATMENT if chosen else theme.MUTED, for_comparison=not chosen)]

    rows = [found for one in compared for found in row(one)]
    return forest(rows, answer.scale, answer.axis, answer.known)


def dose_chart(answer: Answer) -> go.Figure | None:
    if (curve := answer.estimate.curve) is None or "dose" not in curve:
        return None
    scale = level_scale(answer.study, answer.estimate)
    mean, low, high = (curve[name] * scale.factor for name in ("mean", "low", "high"))
    outcome = scale.axis(capitalised(answer.outcome))
    chart = theme.figure(x=f"If everyone had this much “{answer.study.asked.treatment}”", y=outcome)
    edge = {"x": curve["dose"], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    chart.add_scatter(y=low, **edge)
    chart.add_scatter(y=high, fill="tonexty", fillcolor=theme.faded(theme.TREATMENT), **edge)
    hover = "%{x:,.3~r}: %{y:,.3~r}<extra></extra>"
    return chart.add_scatter(x=curve["dose"], y=mean, line={"color": theme.TREATMENT, "width": 3}, hovertemplate=hover)
