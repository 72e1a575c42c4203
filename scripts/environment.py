"""The checkout's virtual environment.

It runs before anything is installed, so it uses the standard library only, and no more of it than Python 3.8 has.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PROGRAMS = FOLDER / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PYTHONS = ("3.11", "3.12", "3.13")


def provide(requirements: str, *, deep: bool = False) -> None:
    """Installs Whyfore and the pinned packages, unless these very pins are installed already."""
    pins = b"".join(file.read_bytes() for file in [ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt"))])
    stamp, wanted = FOLDER / f"{requirements}{'.deep' * deep}.installed", hashlib.sha256(pins).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        _create()
    print("Installing Whyfore's packages into .venv. This takes a minute or two, once.", flush=True)
    _install_uv(PYTHON)
    project = ["-e", ".[deep]", "-c", "requirements-dev.txt"] if deep else ["-e", "."]
    # Without bytecode, each new worker would spend seconds compiling the libraries.
    _python("-m", "uv", "pip", "install", "--quiet", "--compile-bytecode", "-r", requirements, *project)
    _python("-m", "compileall", "-q", "core", "components", "whyfore")
    stamp.write_text(wanted)


def hand_over(*arguments: str) -> None:
    """Runs the environment's Python in this process's place."""
    if os.name == "nt":
        sys.exit(subprocess.call([PYTHON, *arguments]))
    os.execv(PYTHON, [str(PYTHON), *arguments])


def _create() -> None:
    """On this Python if it suits. Otherwise uv finds one that does, or downloads it."""
    if (running := ".".join(map(str, sys.version_info[:2]))) in PYTHONS:
        venv.create(FOLDER, symlinks=os.name != "nt")
        return
    needs = f"Whyfore needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {running}."
    print(f"{needs} Asking uv for one.", flush=True)
    with TemporaryDirectory() as folder:
        venv.create(folder, symlinks=os.name != "nt")
        python, wanted = Path(folder) / PYTHON.relative_to(FOLDER), f">={PYTHONS[0]},<={PYTHONS[-1]}.99"
        try:
            _install_uv(python)
            _python("-m", "uv", "venv", "--quiet", "--clear", "--seed", "--python", wanted, str(FOLDER), python=python)
        except subprocess.CalledProcessError:
            sys.exit(f"{needs} uv could not provide one. Install one from python.org, and run this with it.")


def _install_uv(python: Path) -> None:
    if not shutil.which("pip3", path=str(python.parent)):
        _python("-m", "ensurepip", "--upgrade", python=python)
    _python("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv", python=python)


def _python(*arguments: str, python: Path = PYTHON) -> None:
    subprocess.run([python, *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
