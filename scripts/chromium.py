"""The browser for tests and benchmarks."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from scripts.servers import install_from_debian

_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_chromium() -> str | None:
    """The one that CHROMIUM names, or the system's. None makes Playwright use the one that it downloaded."""
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


def provide_chromium(python: Path) -> None:
    if find_chromium():
        return
    # Ubuntu has no such package, and falls through to Playwright's build.
    install_from_debian("chromium-headless-shell")
    if not find_chromium():
        subprocess.run([python, "-m", "playwright", "install", "chromium"], check=True)
