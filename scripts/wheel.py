"""The hook with which hatchling builds the wheel. An editable install only puts the checkout on the path."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LayOut(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._package = TemporaryDirectory()
        if version == "standard":
            checkout = Path(self.root)
            runpy.run_path(str(checkout / "whyfore" / "layout.py"))["lay_out"](checkout, Path(self._package.name))
            build_data["force_include"][self._package.name] = "whyfore"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._package.cleanup()
