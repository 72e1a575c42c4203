"""`python -m scripts.platforms`: by uv's dry run, whether the pins install on each supported platform."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from scripts.environment import PYTHONS, ROOT

# Published as source only, but plain Python, so they need no compiler.
_PLAIN_SOURCES = ("causaldata", "semopy")
# With what must be compiled there.
PLATFORMS = {
    "x86_64-pc-windows-msvc": (),
    "aarch64-apple-darwin": (),
    "x86_64-manylinux_2_28": (),
    "aarch64-manylinux_2_28": ("econml",),
}
_OLDEST_MACOS = "14.0"


def obstacle(platform: str, python: str, compiled: tuple[str, ...] = ()) -> str:
    """What uv says against installing Whyfore's packages with both extras, or nothing."""
    with TemporaryDirectory() as nowhere:
        command = [sys.executable, "-m", "uv", "pip", "install", "--dry-run", "--quiet", "--target", nowhere]
        command += ["--python-platform", platform, "--python-version", python, "--only-binary=:all:"]
        command += [f"--no-binary={name}" for name in (*_PLAIN_SOURCES, *compiled)]
        command += ["-r", "pyproject.toml", "--all-extras", "-c", "requirements-dev.txt"]
        variables = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": _OLDEST_MACOS}
        ended = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)
    return ended.stderr if ended.returncode else ""


def main() -> int:
    found = {(name, python): obstacle(name, python, built) for name, built in PLATFORMS.items() for python in PYTHONS}
    for (name, python), words in found.items():
        print(f"{name}, Python {python}: {words or 'installs'}")
    return any(found.values())


if __name__ == "__main__":
    sys.exit(main())
