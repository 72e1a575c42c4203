"""Starting up, and the quick moves, in a real browser: `python -m tests.speed.pages`."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.checks import COLUMNS, customers
from benchmarks.timing import seconds
from scripts.chromium import find_chromium
from tests.browser.canvas import Canvas
from tests.browser.driver import App, Server

Row = tuple[str, float]
EMPTY_APP = "import streamlit as st\nst.file_uploader('Data')\n"
# Takes the same arguments as `whyfore`, so that one driver starts both.
SERVE_EMPTY = (
    "import sys; from streamlit.web.cli import main; "
    "main(['run', 'empty.py', '--server.address=127.0.0.1', '--server.headless=true', "
    "'--browser.gatherUsageStats=false', '--server.port', sys.argv[2]])"
)


def cold_start(browser: Browser, server: Server) -> float:
    """From starting the process until a file could be dropped."""
    page = browser.new_page()

    def start() -> None:
        page.goto(server.start().url)
        page.get_by_test_id("stFileUploaderDropzone").wait_for()

    try:
        return seconds(start)
    finally:
        page.close()
        server.stop()


def starts(browser: Browser, folder: Path) -> Iterator[Row]:
    (folder / "empty.py").write_text(EMPTY_APP)
    empty = Server(folder / "empty", (sys.executable, "-c", SERVE_EMPTY), folder)
    for name, server in (("an empty Streamlit app", empty), ("Whyfore", Server(folder / "cold"))):
        yield f"cold start: {name}", statistics.median(cold_start(browser, server) for _ in range(5))


def graph_edits(app: App) -> Iterator[Row]:
    app.open("graph", customers(5000), question={"treatment": "t", "outcome": "y"})
    canvas = Canvas(app)
    canvas.add(*COLUMNS[:5])
    canvas.draw(*((name, "t") for name in COLUMNS[:5]))
    times = []
    for name in COLUMNS[:5]:
        verdict = app.main.locator(".wf-answer").first.element_handle().inner_text()
        canvas.click(name)
        start = time.perf_counter()
        canvas.click("y")
        app.page.wait_for_function("old => document.querySelector('.wf-answer').innerText !== old", arg=verdict)
        times.append(time.perf_counter() - start)
        canvas.settle()
    yield "an arrow drawn, to its verdict", statistics.median(times)


def story(app: App) -> Iterator[Row]:
    app.visit()
    start = time.perf_counter()
    app.page.locator(".st-key-story-sign button").click()
    app.page.locator(".wf-narration").wait_for()
    yield "a story opened for the first time", time.perf_counter() - start


def main() -> None:
    print("| in the browser | seconds |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        for what, taken in starts(browser, Path(name)):
            print(f"| {what} | {taken:.2f} |", flush=True)
        server = Server(Path(name) / "home").start()
        try:
            app = App(server, browser.new_page())
            for part in (graph_edits(app), story(app)):
                for what, taken in part:
                    print(f"| {what} | {taken:.2f} |", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
