"""What stands below the card: the days so far, the arms against each other, lost outcomes and those who complied."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.base.numbers import percent
from core.base.words import listed
from core.estimate.inference import Interval
from core.present import theme
from core.present.estimate.pieces import Exhibit
from core.present.forest import Row, forest
from core.present.scorecard.figures import change, gap_scale
from core.present.units import PERCENT, Scale
from core.scorecard.history import Effect, History
from core.scorecard.result import Cell, Pair, Scorecard
from core.segments.groups import text_of
from core.study.study import Study

MOST_PAIRS_DRAWN = 15
# Bands of more arms than this hide one another.
MOST_BANDS = 3


def exhibits(study: Study, card: Scorecard, past: History | None) -> list[Exhibit]:
    if card.flaws:
        return []
    over_time = [_looks(study, card, past), *_fading(study, card, past)] if past else []
    return [*_lost(study, card), *over_time, *_pairs(study, card), *_compliers(study, card)]


def _exhibit(key: str, title: str, caption: str, rows: list[Row], scale: Scale, axis: str) -> Exhibit:
    numbers = [(row.label, row.interval.value, row.interval.low, row.interval.high) for row in rows]
    frame = pd.DataFrame(numbers, columns=["Figure", "Estimate", "95% low", "95% high"])
    return Exhibit(key, title, caption, forest(rows, scale, axis), frame)


def _named(card: Scorecard, cell: Cell, label: str) -> str:
    return f"{cell.arm}: {label.lower()}" if len(card.primary.cells) > 1 else label


def _lost(study: Study, card: Scorecard) -> Iterator[Exhibit]:
    rows = []
    for cell in card.primary.cells:
        if cell.loss and cell.loss.holds_back:
            rows.append(Row(_named(card, cell, "Among the rows that remain"), cell.difference, theme.MUTED, True))
            rows.append(Row(_named(card, cell, "Whoever was lost"), replace(cell.loss.difference, value=np.nan)))
    if rows:
        caption = (
            "The arm that kept more rows is cut to the other’s share, once from the top and once from the bottom "
            "(Lee’s bounds), and chance is allowed for. It assumes that the treatment moves the loss one way only."
        )
        scale = gap_scale(study, card.primary)
        yield _exhibit("lost", "What the lost outcomes leave open", caption, rows, scale, _axis(card, lifts=False))


def _axis(card: Scorecard, *, lifts: bool) -> str:
    return f"{'Lift' if lifts else 'Change'} in “{card.primary.name}”"


def _looks(study: Study, card: Scorecard, past: History) -> Exhibit:
    lifts = all(cell.lift for cell in card.primary.cells)
    scale, time = PERCENT if lifts else gap_scale(study, card.primary), study.scorecard and study.scorecard.time
    numbers = pd.DataFrame(
        [
            (look.time, look.rows, cell.arm, found.value, found.low, found.high)
            for look in past.looks
            for cell in card.primary.cells
            if (found := look.effects[cell.level].lift if lifts else look.effects[cell.level].difference)
        ],
        columns=["Up to", "Rows", "Arm", "Estimate", "95% low", "95% high"],
    )
    several = len(card.primary.cells) > 1
    chart = theme.figure(x=time or "", y=scale.axis("Lift so far" if lifts else "Change so far"), legend=several)
    for at, (arm, own) in enumerate(numbers.groupby("Arm", sort=False)):
        colour = theme.SERIES[at % len(theme.SERIES)]
        _band(chart, str(arm), own, scale, colour, shaded=len(card.primary.cells) <= MOST_BANDS)
    # The first looks are so wide that they would flatten the rest.
    later = numbers[numbers["Rows"] >= card.primary.rows / 5][["95% low", "95% high"]].to_numpy() * scale.factor
    later = np.append(later[np.isfinite(later)], 0)
    chart.update_yaxes(range=[later.min() - 0.08 * np.ptp(later), later.max() + 0.08 * np.ptp(later)])
    chart.update_yaxes(zeroline=True, zerolinecolor=theme.MUTED).update_xaxes(showgrid=False)
    if numbers["Up to"].dtype.kind == "M" and numbers["Up to"].nunique() <= 8:
        chart.update_xaxes(tickvals=numbers["Up to"].unique(), ticktext=list(map(text_of, numbers["Up to"].unique())))
    holds = "The band holds at all looks together, 95 times in 100, so you may stop at any of them."
    once = "Each interval is for a single look, so only the last is a basis for a decision."
    caption = f"Each point uses all rows up to then. {holds if card.looks.is_sequential else once}"
    return Exhibit("looks", "Look by look", caption, chart, numbers.assign(**{"Up to": numbers["Up to"].map(text_of)}))


def _band(chart: go.Figure, name: str, points: pd.DataFrame, scale: Scale, colour: str, *, shaded: bool) -> None:
    at: list[Any] = [theme.label(it) if isinstance(it, str) else it for it in points["Up to"]]
    value, low, high = (points[end].to_numpy(float) for end in ("Estimate", "95% low", "95% high"))
    if shaded:
        shade = {"fill": "toself", "fillcolor": theme.faded(colour, 0.14), "line": {"width": 0}, "hoverinfo": "skip"}
        outline = np.r_[low, high[::-1]] * scale.factor
        chart.add_scatter(x=[*at, *at[::-1]], y=outline, mode="lines", showlegend=False, **shade)
    hover = [theme.label(scale.in_full(Interval(it, np.nan, a, b))) for it, a, b in zip(value, low, high, strict=True)]
    line = {"mode": "lines+markers", "line": {"color": colour, "width": 2.5}, "marker": {"size": 5}}
    chart.add_scatter(x=at, y=value * scale.factor, name=theme.label(name), hovertext=hover, hoverinfo="text", **line)
    chart.update_layout(legend_traceorder="normal")


def fading_text(card: Scorecard, past: History) -> str:
    if not past.fading:
        return "It is too early to tell whether the effect fades."
    arms = {
        trend: [cell.arm for cell in card.primary.cells if past.fading[cell.level].trend == trend]
        for trend in ("fades", "grows")
    }
    said = [
        f"The effect of {listed(names)} {trend}: it is {size} after {text_of(past.middle)} than up to then."
        for (trend, names), size in zip(arms.items(), ("smaller", "larger"), strict=True)
        if names
    ]
    return " ".join(said) or "There is no clear sign that the effect fades or grows."


def _fading(study: Study, card: Scorecard, past: History) -> Iterator[Exhibit]:
    if not past.fading:
        return
    middle = text_of(past.middle)
    halves: Mapping[str, Effect] = {
        _named(card, cell, label): effect
        for cell in card.primary.cells
        for label, effect in (
            (f"Up to {middle}", past.fading[cell.level].early),
            (f"After {middle}", past.fading[cell.level].late),
        )
    }
    lifts = all(effect.lift for effect in halves.values())
    rows = [Row(label, (lifts and it.lift) or it.difference) for label, it in halves.items()]
    caption = f"{fading_text(card, past)} Rows that came later may also be other people, or have had less time."
    scale = PERCENT if lifts else gap_scale(study, card.primary)
    yield _exhibit("fading", "Does it last?", caption, rows, scale, _axis(card, lifts=lifts))


def pair_text(study: Study, card: Scorecard, pair: Pair) -> str:
    found, scale = change(study, card.primary, pair.cell)
    return f"“{pair.cell.arm}” against “{pair.arm}”: {scale.in_full(found)}."


def _pairs(study: Study, card: Scorecard) -> Iterator[Exhibit]:
    if not card.pairs:
        return
    lifts = all(pair.cell.lift for pair in card.pairs)
    rows = []
    for pair in card.pairs:
        is_clear = pair.cell.verdict not in ("open", "flat")
        found, colour = (lifts and pair.cell.lift) or pair.cell.difference, theme.TREATMENT if is_clear else theme.MUTED
        rows.append(Row(f"{pair.cell.arm} against {pair.arm}", found, colour, not is_clear))
    scale, axis = PERCENT if lifts else gap_scale(study, card.primary), _axis(card, lifts=lifts)
    caption = "Each is the higher arm against the lower."
    caption += " A diamond marks two that cannot be told apart." * any(row.for_comparison for row in rows)
    caption += f" The {len(rows)} intervals hold together, 95 times in 100." * (len(rows) > 1)
    caption += f" The first {MOST_PAIRS_DRAWN} are drawn." * (len(rows) > MOST_PAIRS_DRAWN)
    shown = _exhibit("pairs", "The arms against each other", caption, rows, scale, axis)
    yield replace(shown, chart=forest(rows[:MOST_PAIRS_DRAWN], scale, axis))


def compliance_text(study: Study, card: Scorecard, cell: Cell) -> str:
    if (found := cell.compliance) is None:
        return ""
    scale, (control, own) = gap_scale(study, card.primary), map(percent, found.take_up)
    took = f"{own} of “{cell.arm}” got the treatment, and {control} of “{card.control}”."
    if found.effect is None:
        return f"{took} That is too small a gain to tell the effect on those who complied."
    return (
        f"{took} Being assigned to it changed “{card.primary.name}” by {scale.in_full(cell.difference)}; for those "
        f"who got it because they were, the change was {scale.in_full(found.effect)}."
    )


def _compliers(study: Study, card: Scorecard) -> Iterator[Exhibit]:
    rows = []
    for cell in card.primary.cells:
        if cell.compliance and cell.compliance.effect:
            rows.append(Row(_named(card, cell, "All who were assigned"), cell.difference))
            rows.append(Row(_named(card, cell, "Those who complied"), cell.compliance.effect, theme.OUTCOME, True))
    if rows:
        caption = (
            "The first (intention to treat) is what offering it brings, and decides the verdict. The second (CACE) "
            "assumes that the offer does nothing to those who ignore it, and puts nobody off the treatment."
        )
        scale = gap_scale(study, card.primary)
        yield _exhibit("compliers", "Assigned, and complied", caption, rows, scale, _axis(card, lifts=False))
