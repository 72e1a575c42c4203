"""The charts of a design. The first is the one that carries the answer."""

import pandas as pd
import plotly.graph_objects as go

from core.base.words import capitalised
from core.estimate.inference import Interval
from core.present import theme
from core.present.designs.parts import parts_exhibits
from core.present.estimate.answer import Answer
from core.present.estimate.pieces import Exhibit
from core.present.units import POINTS, Scale, level_scale

_HOVER = "%{x}: %{y:,.4~r}<extra></extra>"
_MOST_DONORS = 10
_OF_ONE_SERIES = ("forecast", "interrupted_series")
_TAKE_UP = ["treated", "treated_line"]


def exhibits(answer: Answer) -> list[Exhibit]:
    own = _own(answer)
    return [*own[:1], *parts_exhibits(answer), *own[1:]]


def _own(answer: Answer) -> list[Exhibit]:
    if (design := answer.estimate.design) is None:
        return []
    if design.bins is not None:
        return _at_cutoff(answer, design.bins)
    if (rows := design.by_period) is None:
        return []
    if "cumulative" not in rows:
        return [_around_changes(answer, rows)]
    if "actual" not in rows:
        donors = _donor_exhibits(answer)
        return [_by_period(answer, rows, "the time" if donors else "the last period"), *donors]
    title = "What happened, and what would have"
    if answer.estimate.method == "two_groups":
        caption = "The group that got it, and where it would be had it moved as the other group did."
        actual = Exhibit("actual", title, caption, _actual(answer, rows), rows)
        return [actual, _by_period(answer, rows, "its average")] if len(rows) > 2 else [actual]
    after, band = rows[rows["since"] >= 0], "The band is the 95% interval in each period."
    summed = after[["period", "cumulative", "cumulative_low", "cumulative_high"]]
    total = Scale(1, "cases") if answer.estimate.outcome_kind == "binary" else answer.scale
    chart, caption = _actual(answer, rows), "The two should agree until the start."
    if len(after) > 1:
        chart = _with_range(chart, after, answer.scale)
        caption += " The grey band is where each period would be without the treatment, 95 times in 100."
    if answer.estimate.method in _OF_ONE_SERIES:
        chart = _lately(chart, rows)
        if len(after) > 1 and answer.measure.has_total is not False:
            chart = _with_total(chart, _band(answer, summed, total, "Total so far"))
    found = [
        Exhibit("actual", title, caption, chart, rows),
        Exhibit(
            "gap",
            "The gap, period by period",
            band,
            _start(_band(answer, rows[["period", "effect", "low", "high"]], answer.scale, "Gap"), rows),
            rows[["period", "effect", "low", "high"]],
        ),
    ]
    if answer.measure.has_total is not False and answer.estimate.method not in _OF_ONE_SERIES:
        chart = _band(answer, summed, total, "Total so far")
        found.append(Exhibit("cumulative", "The gap, added up", band, chart, summed))
    return [*found, *_donor_exhibits(answer)]


def _donor_exhibits(answer: Answer) -> list[Exhibit]:
    if (donors := answer.estimate.details) is None:
        return []
    caption = f"The {min(len(donors), _MOST_DONORS)} untreated units that weigh most."
    against = ""
    if (donors["Weight"].head(_MOST_DONORS) < 0).any():
        against = " A negative weight lets the blend reach beyond the untreated units, away from that one."
    return [Exhibit("donors", "What the blend is made of", caption + against, _donors(donors), donors)]


def _by_period(answer: Answer, rows: pd.DataFrame, origin: str) -> Exhibit:
    caption = (
        f"The gap to the untreated, with 95% intervals, measured from {origin} before the start. "
        "Until then it should stay near zero."
    )
    return Exhibit("event-study", "The effect period by period", caption, _event_study(answer, rows), rows)


def _around_changes(answer: Answer, rows: pd.DataFrame) -> Exhibit:
    if answer.estimate.method == "switchers":
        caption = (
            "How the outcome moved from one period to the next where the dose changed, with 95% intervals. Earlier "
            "periods should stay near zero. Later ones show any effect that comes on top of the answer."
        )
        chart = _event_study(answer, rows, "Periods since the dose changed", "change")
    else:
        caption = (
            "The gap to what the untreated periods foretell, with 95% intervals, counted from each time that the "
            "treatment began. Until then it should stay near zero."
        )
        chart = _event_study(answer, rows)
    return Exhibit("event-study", "The effect period by period", caption, chart, rows)


def _outcome_axis(answer: Answer) -> str:
    return level_scale(answer.study, answer.estimate).axis(capitalised(answer.outcome))


def _marked(chart: go.Figure, x: object, text: str) -> go.Figure:
    line = {"color": theme.MUTED, "width": 1.2, "dash": "dot"}
    chart.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line=line)
    font = {"color": theme.MUTED, "size": 13}
    return chart.add_annotation(x=x, y=1, yref="paper", xanchor="left", text=text, font=font, showarrow=False)


def _start(chart: go.Figure, rows: pd.DataFrame) -> go.Figure:
    return _marked(chart, rows["period"][rows["since"] >= 0].iloc[0], "start")


def _event_study(
    answer: Answer, rows: pd.DataFrame, axis: str = "Periods since the treatment began", mark: str = "start"
) -> go.Figure:
    factor = answer.scale.factor
    chart = theme.figure(x=axis, y=answer.scale.axis(f"Gap in {answer.outcome}"), legend=True)
    for name, colour, part in (
        ("Before", theme.MUTED, rows[rows["since"] < 0]),
        ("After", theme.TREATMENT, rows[rows["since"] >= 0]),
    ):
        bars = {
            "array": (part["high"] - part["effect"]) * factor,
            "width": 0,
            "thickness": 3,
            "color": theme.faded(colour, 0.55),
        }
        look = {"mode": "markers", "marker": {"color": colour, "size": 9}, "hovertemplate": _HOVER}
        chart.add_scatter(x=part["since"], y=part["effect"] * factor, error_y=bars, name=name, **look)
    chart.update_xaxes(showgrid=False, dtick=1 if len(rows) <= 25 else None)
    return _marked(chart, -0.5, mark).update_yaxes(zeroline=True, zerolinecolor=theme.MUTED)


def _actual(answer: Answer, rows: pd.DataFrame) -> go.Figure:
    chart = theme.figure(x=str(answer.study.asked.assignment.along), y=_outcome_axis(answer), legend=True)
    for column, name, line in (
        ("expected", "Without the treatment (estimated)", {"color": theme.MUTED, "width": 2, "dash": "dash"}),
        ("actual", "Actual", {"color": theme.TREATMENT, "width": 3}),
    ):
        values = rows[column] * answer.scale.factor
        chart.add_scatter(x=rows["period"], y=values, name=name, mode="lines", line=line, hovertemplate=_HOVER)
    return _start(chart, rows).update_xaxes(showgrid=False, tickvals=rows["period"] if len(rows) <= 6 else None)


def _with_range(chart: go.Figure, after: pd.DataFrame, scale: Scale) -> go.Figure:
    edge = {"x": after["period"], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
    low, high = ((after["actual"] - after[end]) * scale.factor for end in ("high", "low"))
    chart.add_scatter(y=low, zorder=-1, **edge)
    return chart.add_scatter(y=high, zorder=-1, fill="tonexty", fillcolor=theme.faded(theme.MUTED), **edge)


def _lately(chart: go.Figure, rows: pd.DataFrame) -> go.Figure:
    """Years of days would squeeze the launch into a sliver."""
    shown = max(4 * int((rows["since"] >= 0).sum()), 90)
    return chart.for_each_trace(lambda line: line.update(x=line.x[-shown:], y=line.y[-shown:]))


def _with_total(chart: go.Figure, total: go.Figure) -> go.Figure:
    """The running total underneath, along the same periods."""
    chart.add_traces([trace.update(yaxis="y2", showlegend=False) for trace in total.data])
    lower = {**total.layout.yaxis.to_plotly_json(), "domain": (0, 0.3)}
    return chart.update_layout(height=440, yaxis={"domain": (0.37, 1)}, yaxis2=lower, xaxis={"anchor": "y2"})


def _band(answer: Answer, rows: pd.DataFrame, scale: Scale, axis: str) -> go.Figure:
    """The columns are the period, the value and the ends of its interval."""
    chart = theme.figure(x=str(answer.study.asked.assignment.along), y=scale.axis(axis), height=260)
    value, low, high = (rows.iloc[:, at] * scale.factor for at in (1, 2, 3))
    edge = {"x": rows["period"], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    chart.add_scatter(y=low, **edge)
    chart.add_scatter(y=high, fill="tonexty", fillcolor=theme.faded(theme.TREATMENT), **edge)
    chart.add_scatter(x=rows["period"], y=value, line={"color": theme.TREATMENT, "width": 3}, hovertemplate=_HOVER)
    return chart.update_xaxes(showgrid=False).update_yaxes(zeroline=True, zerolinecolor=theme.MUTED)


def _donors(donors: pd.DataFrame) -> go.Figure:
    shown = donors.head(_MOST_DONORS)
    chart, places = theme.figure(x="Weight", height=80 + 24 * len(shown)), list(range(len(shown)))
    chart.add_bar(x=shown["Weight"], y=places, orientation="h", hovertemplate="%{x:.1%}<extra></extra>")
    names = [theme.label(name) for name in shown["Donor"]]
    chart.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", showgrid=False, ticklabelstandoff=8)
    return chart.update_xaxes(tickformat="~%")


def _at_cutoff(answer: Answer, bins: pd.DataFrame) -> list[Exhibit]:
    below, above = bins.dropna(subset="line").groupby("above")["treated_line"].first()
    first_stage, is_above = answer.estimate.figures.get("first_stage"), above > below
    names = ("Untreated", "Treated") if first_stage is None else ("Less often treated", "More often treated")
    caption = (
        f"Rows {'above' if is_above else 'below'} the cutoff are {names[1].lower()}. Each dot is the average of a "
        "slice of rows. The lines are fitted to the rows near the cutoff."
    )
    values = bins[["mean", "line"]] * answer.scale.factor
    chart = _bins(answer, bins.assign(**values), _outcome_axis(answer), names, is_above=is_above)
    if not isinstance(first_stage, Interval):
        return [Exhibit("cutoff", "The jump at the cutoff", caption, chart, bins.drop(columns=_TAKE_UP))]
    shares = bins.assign(mean=100 * bins["treated"], line=100 * bins["treated_line"])
    jump = Scale(100, POINTS).in_full(first_stage.times(1 if is_above else -1))
    told = f"The cutoff raises the share who get it by {jump}. The answer is the jump in the outcome over this one."
    take_up = _bins(answer, shares, "Share treated (%)", names, is_above=is_above)
    return [
        Exhibit("cutoff", "The jump at the cutoff", caption, chart, bins.drop(columns=_TAKE_UP)),
        Exhibit("take-up", "The jump in who gets it", told, take_up, bins.drop(columns=["mean", "line"])),
    ]


def _bins(answer: Answer, bins: pd.DataFrame, axis: str, names: tuple[str, str], *, is_above: bool) -> go.Figure:
    """`is_above` says which side is the treated one."""
    chart = theme.figure(x=str(answer.study.asked.assignment.along), y=axis, legend=True)
    for above, side in bins.groupby("above"):
        colour, name = (theme.TREATMENT, names[1]) if above == is_above else (theme.OUTCOME, names[0])
        dots = {"mode": "markers", "marker": {"color": theme.faded(colour, 0.6), "size": 8}, "hovertemplate": _HOVER}
        chart.add_scatter(x=side["running"], y=side["mean"], showlegend=False, **dots)
        line = {"mode": "lines", "line": {"color": colour, "width": 3}, "hoverinfo": "skip"}
        chart.add_scatter(x=side["running"], y=side["line"], name=name, **line)
    return _marked(chart, bins.dropna(subset="line")["running"].iloc[0], "cutoff").update_xaxes(showgrid=False)
