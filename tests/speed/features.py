"""Every feature at every size, through the command or the pages: `python -m tests.speed.features command|pages`."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks.timing import PeakMemory, heading, row, seconds
from benchmarks.workloads import Workload, workloads, write_business
from core.study.file import study_text
from core.study.study import Study
from scripts.chromium import find_chromium
from tests.browser.driver import App, Server

SIZES = ("1000x10", "100000x10", "1000000x10", "1000x200", "100000x200")
_PATIENCE_MS = 600_000


def by_command(data: Path, chosen: dict[str, Workload]) -> Iterator[str]:
    """A fresh process each. The smallest file is run a second time in it, which shows what starting up costs."""
    for workload in chosen.values():
        file = data.with_name("study.toml")
        file.write_text(study_text(Study.of({"data": data.name, **workload.study})))
        files = [file] * (2 if data.stat().st_size < 10**6 else 1)
        out = ["--out", str(data.with_name("out"))] if workload.page == "report" else []
        command = [sys.executable, "-m", "whyfore", "run", "--json", *out, *map(str, files)]
        last, times = time.perf_counter(), []
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process, PeakMemory(process.pid) as peak:
            for line in process.stdout or ():
                if "error" in (answer := json.loads(line)):
                    print(answer["error"], file=sys.stderr)
                times.append(time.perf_counter() - last)
                last += times[-1]
        yield "refused" if process.returncode else _cell(times, peak)


def by_page(data: Path, chosen: dict[str, Workload]) -> Iterator[str]:
    """From the click until nothing is left running; then the same click again."""
    with sync_playwright() as playwright:
        server = Server(data.with_name("home")).start()
        try:
            app = App(server, playwright.chromium.launch(executable_path=find_chromium()).new_page())
            app.page.set_default_timeout(_PATIENCE_MS)
            expect.set_options(timeout=_PATIENCE_MS)
            app.visit()
            for position, workload in enumerate(chosen.values()):
                with PeakMemory(server.process.pid) as peak:
                    first = _arriving(app, workload) if position else seconds(lambda: _upload(app, data))
                refused = app.main.locator('[data-testid="stAlertContentError"]').count()
                app.go("start")
                yield "refused" if refused else _cell([first, seconds(lambda: app.go(workload.page))], peak)  # noqa: B023
        finally:
            server.stop()


def _upload(app: App, data: Path) -> None:
    app.page.locator("input[type=file]").first.set_input_files(data)
    app.page.wait_for_url("**/data?study=*")
    app.settle()


def _arriving(app: App, workload: Workload) -> float:
    app.go("start")
    app.edit_elsewhere(lambda study: Study.of({"data": study.data, **workload.study}))
    # Again, for the sidebar to offer this study's pages.
    app.go("start")
    return seconds(lambda: app.go(workload.page))


def _cell(times: list[float], peak: PeakMemory) -> str:
    again = "".join(f" ({taken:.2f})" for taken in times[1:])
    return f"{times[0]:.1f}{again}, {peak.gigabytes:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interface", choices=["command", "pages"])
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="ROWSxCOLUMNS")
    parser.add_argument("--only", nargs="+", default=list(workloads(10)), metavar="FEATURE")
    asked = parser.parse_args()
    measure = by_command if asked.interface == "command" else by_page
    names = [name for name, workload in workloads(10).items() if name in asked.only or workload.page == "data"]
    columns: dict[str, dict[str, str]] = {}
    for rows, width in (map(int, size.split("x")) for size in asked.sizes):
        chosen = {name: it for name, it in workloads(width).items() if name in names and (width <= 10 or not it.narrow)}
        with tempfile.TemporaryDirectory() as folder:
            write_business(data := Path(folder, "business.csv"), rows, width)
            cells = columns[f"{rows:,} × {width}"] = {}
            for cell, name in zip(measure(data, chosen), chosen, strict=True):
                cells[name] = cell
                print(f"{rows:,} × {width}, {name}: {cell}", file=sys.stderr)
    heading("seconds", *columns)
    for name in names:
        row(name, *(cells.get(name, "") for cells in columns.values()))


if __name__ == "__main__":
    main()
