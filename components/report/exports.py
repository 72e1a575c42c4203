"""The ways in which a study leaves the app. Each file is made only when its button is pressed."""

import re
from collections.abc import Callable

import streamlit as st

from components.session import OpenStudy
from core.present.report import notebook
from core.present.report.build import report_workbook
from core.present.report.document import Report
from core.present.report.html import report_html
from core.study.bundle import ENDING, write_bundle
from core.study.history import Tried
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample


def report_button(report: Report) -> None:
    st.download_button(
        "Download the report",
        lambda: report_html(report).encode(),
        f"{_stem(report.title)}.html",
        "text/html",
        help="One file that works offline. For a PDF, open it and print.",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


def others(open_study: OpenStudy, report: Report | None, history: list[Tried]) -> None:
    stem = _stem(open_study.study.title)
    _offer(
        "The whole study",
        "Data, graph, choices and history in one file. Drop it on the Start page of any Whyfore, or run it with "
        "`whyfore run`.",
        f"{stem}{ENDING}",
        lambda: write_bundle(open_study.analysis, history),
    )
    if report is None:
        return
    _offer("Tables for Excel", "Every table of the report, unrounded.", f"{stem}.xlsx", lambda: report_workbook(report))
    found = open_study.peek(estimate)
    if found and (rows := open_study.peek(sample)):
        obstacle = notebook.obstacle(rows)
        about = obstacle or "Repeats the analysis in plain DoWhy and EconML. It comes with the rows that were used."
        make = None if obstacle else lambda: notebook.notebook_zip(open_study.study, rows, found)
        _offer("A Python notebook", about, f"{stem} notebook.zip", make)
    st.caption("To save a chart as an image, point at it and press the camera.")


def _offer(label: str, about: str, name: str, make: Callable[[], bytes] | None) -> None:
    with st.container(gap="xxsmall"):
        st.download_button(label, make or bytes, name, on_click="ignore", icon=":material/download:", disabled=not make)
        st.caption(about)


def _stem(title: str) -> str:
    return " ".join(re.findall(r"[\w'’-]+", title))[:80] or "study"
