"""What is measured, and whatever more that needs. Each is asked for only where it matters."""

from typing import Any

import streamlit as st

from components import form
from components.data.weights import clusters_and_weights
from components.session import OpenStudy
from components.text import plain
from core.data.profile import ColumnProfile
from core.question.form import Columns
from core.question.question import MEASURES
from core.question.variant import Need
from core.study.steps.question_edits import measures_offered, with_measure

WIDTHS = (5, 5, 3)


def ask(open_study: OpenStudy, columns: Columns) -> bool:
    """Says whether all is settled."""
    question, rows = open_study.study.asked, []
    if open_study.study.scorecard is not None:
        return True

    def places(count: int) -> Any:
        rows.append(st.columns(WIDTHS, vertical_alignment="bottom"))
        return rows[-1]

    _picker(open_study, columns)
    is_whole = form.show(open_study, question.measure.form(columns), places)
    if not question.has(Need.DIFFERENCE):  # There is then no row of contrasts to hold it.
        clusters_and_weights(open_study, columns, rows[0][-1])
    return is_whole


def _is_two_totals(outcome: ColumnProfile) -> bool:
    """As in a table with one row for each arm."""
    return outcome.is_amount and all(count == 1 for _, count in outcome.levels)


def _picker(open_study: OpenStudy, columns: Columns) -> None:
    question, offered = open_study.study.asked, measures_offered(open_study.study, columns)
    chosen, by_choice = question.measure.choice, {it.choice: it for it in offered}
    is_usual, likely = chosen == MEASURES[0].choice, [it for it in offered if it.is_likely(columns)]
    is_yes_or_no = columns[question.outcome].kind == "binary" and not _is_two_totals(columns[question.outcome])
    if is_usual and is_yes_or_no and not likely and not any(it.entrance for it in offered):
        return
    bound = open_study.bind("data-asked", chosen, lambda study, it: with_measure(study, type(by_choice[it]), columns))
    # Most questions are about an average, and then this stays out of the way.
    with st.popover("Not a plain average?", type="tertiary") if is_usual and not likely else st.container():
        label = plain(f"What about “{question.outcome}” do you want to know?")
        st.radio(label, list(by_choice), captions=[it.caption for it in offered], width="stretch", **bound)
    if is_usual and any(Need.FULL_OUTCOME in it.lacks for it in likely):
        st.caption(plain(f"If some rows were still waiting when “{question.outcome}” stopped, its average is too low."))
