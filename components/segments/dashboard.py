"""The page's first view: every CATE plot, small. A click opens one large."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from components import layout
from components.session import OpenStudy
from components.text import plain, said, vocabulary
from core.present.segments import charts, small_charts
from core.present.segments.story import Story
from core.segments.portrait import Portrait
from core.study.items import key_of
from core.study.steps.segments import more_is_better
from core.study.steps.segments_along import strongest_columns

_LARGE = 460


@dataclass(frozen=True)
class Tile:
    key: str
    # Markdown.
    title: str
    reading: str
    large: Callable[[], go.Figure]
    small: go.Figure


def show(open_study: OpenStudy, story: Story, portrait: Portrait) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    _row(_of_all_rows(story, portrait))
    with st.container():
        if not (columns := open_study.result(strongest_columns)):
            return
        title = "What the effect varies with" if story.found.varies else "The effect along each column"
        st.markdown(f"**{layout.titled(title)}**")
        smalls = small_charts.multiples(story, columns)
        _row(
            [
                Tile(
                    f"along-{key_of(it.column)}",
                    plain(vocabulary().named(it.column)) + " · no clear pattern" * story.fits_chance(it),
                    story.along(it),
                    partial(charts.along_chart, story, it),
                    small,
                )
                for it, small in zip(columns, smalls, strict=True)
            ]
        )
        doubt = "" if story.found.varies else " No variation was found, so read any slope as a lead to test."
        st.caption(
            said(
                f"{story.scale.axis(story.axis)}, on one scale, with 95% bands. The dashed line is for all rows.{doubt}"
            )
        )


def _of_all_rows(story: Story, portrait: Portrait) -> list[Tile]:
    def tile(key: str, title: str, reading: str, draw: Callable[[], go.Figure], small: go.Figure | None = None) -> Tile:
        return Tile(key, layout.titled(title), reading, draw, small or small_charts.shrunk(draw()))

    tiles = []
    if story.found.varies and not story.found.no_rows:
        draw = partial(charts.spread_chart, story, portrait, more_is_better(story.study))
        tiles.append(tile("spread", "How effects are spread", story.harm(portrait), draw))
    if portrait.named:
        reading = f"{story.extremes(portrait)} They were found on one half of the rows and measured on the other."
        draw = partial(charts.named_chart, story, portrait)
        tiles.append(tile("named-segments", "Named segments", reading, draw, small_charts.named(story, portrait)))
    if story.found.varies and portrait.qini is not None and portrait.qini_area:
        draw = partial(charts.qini_chart, story, portrait.qini)
        tiles.append(tile("gain", "Gain from targeting", story.qini(portrait.qini_area), draw))
    return tiles


def _row(tiles: Sequence[Tile]) -> None:
    for place, it in zip(st.columns(max(len(tiles), 2)) if tiles else (), tiles, strict=False):
        with place.container(border=True, key=f"tile-{it.key}", gap=None, height="stretch"):
            is_opened = st.button(it.title, key=f"open-{it.key}", type="tertiary", icon=":material/open_in_full:")
            layout.chart(it.small, it.key, alt=it.reading)
        if is_opened:
            st.dialog(it.title, width="large")(_large)(it)


def _large(tile: Tile) -> None:
    layout.chart(tile.large().update_layout(height=_LARGE), "large", alt=tile.reading)
    st.markdown(said(tile.reading))
