"""Examples to open, and stories to be led through."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components import layout
from components.routes import first_page
from components.services import store, visitor
from components.session import OpenStudy, enter
from core.present.demo.stories import STORIES, DemoStory, story_of
from core.study.examples import EXAMPLES

_FEATURED = {
    "campaign": (
        "A coupon campaign",
        "Customers who got a coupon spent less. Did it backfire, or did it go to those already drifting away?",
    ),
    "nhefs": (
        "Quitting smoking",
        "Smokers were weighed in 1971 and in 1982. How much of the quitters’ gain came from quitting?",
    ),
    "lalonde": (
        "Job training",
        "Trainees earned far less than a national sample. Can we recover what a real experiment found?",
    ),
}
_DESIGNS = {
    "castle": ("A rollout", "US states widened the right to self-defence in different years. Did homicides fall?"),
    "texas": ("One treated state", "Texas doubled its prisons from 1993. What would have happened otherwise?"),
    "transfers": ("A cutoff", "Uruguay paid households below an income score. Did that win their support?"),
}
_ACROSS = 4
# How far back to look for a story that was opened before, whose results are still there.
_REMEMBERED = 40


def examples() -> None:
    _row("Examples with known answers", _FEATURED)
    _row("Rollouts, launches and cutoffs", _DESIGNS)


def _row(heading: str, cards: dict[str, tuple[str, str]]) -> None:
    layout.section(heading)
    for column, (name, (title, pitch)) in zip(st.columns(len(cards)), cards.items(), strict=True):
        if _card(column, title, pitch, EXAMPLES[name].credit, "Open example", f"example-{name}"):
            open_example(name)


def stories() -> None:
    layout.section("Two-minute stories")
    for start in range(0, len(STORIES), _ACROSS):
        for column, story in zip(st.columns(_ACROSS), STORIES[start : start + _ACROSS], strict=False):
            if _card(column, story.title, "", story.pitch, "Play", f"story-{story.name}"):
                _play(story)


def _card(column: DeltaGenerator, title: str, text: str, caption: str, action: str, key: str) -> bool:
    with column.container(border=True, height="stretch", gap="xsmall"):
        st.markdown(f"**{title}**  \n{text}")
        st.caption(caption)
        with st.container(height="stretch", vertical_alignment="bottom"):
            return st.button(action, key=key, width="stretch")


def open_example(name: str) -> None:
    saved = store().create(visitor(), lambda files: files.add_example(EXAMPLES[name]))
    enter(saved, first_page(saved.study))


def _play(story: DemoStory) -> None:
    saved = next((it for it in store().recent(visitor(), _REMEMBERED) if story_of(it.pinned) is story), None)
    if saved is None:
        saved = store().create(visitor(), lambda files: story.study(files.add_example(story.example)))
        OpenStudy(saved).pin(True)
    OpenStudy(saved).reset()
    enter(saved, "present")
