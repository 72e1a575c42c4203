"""axe-core, with which the browser tests look for faults of accessibility."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from scripts.environment import FOLDER

_PACKAGE = "axe-core@4.14.1"
_PREFIX = FOLDER / "axe"


def find_axe() -> Path | None:
    """The script that AXE names, or the one that was installed."""
    script = Path(os.environ.get("AXE") or _PREFIX / "node_modules" / "axe-core" / "axe.min.js")
    return script if script.exists() else None


def provide_axe() -> None:
    if not find_axe() and (npm := shutil.which("npm")):
        subprocess.run([npm, "install", "--silent", "--ignore-scripts", "--prefix", _PREFIX, _PACKAGE], check=False)
    if not find_axe():
        print("The test that needs axe-core will be skipped. Install npm to run it.", flush=True)
