"""LightGBM's wheels need an OpenMP runtime that they do not bring. scikit-learn's bring one, which it can borrow."""

import ctypes
import hashlib
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from core.base.refusal import Refusal

# The loader's search path, the name that LightGBM asks for, and scikit-learn's copy from its package's folder.
_SEARCH_PATH, _NAME, _BUNDLED = (
    ("DYLD_LIBRARY_PATH", "libomp.dylib", ".dylibs/libomp.dylib")
    if sys.platform == "darwin"
    else ("LD_LIBRARY_PATH", "libgomp.so.1", "../scikit_learn.libs/libgomp-*")
)
# The search path itself would not tell, since macOS hides it from some programs.
_TRIED = "WHYFORE_BORROWED_OPENMP"
_REMEDIES = {
    "darwin": "Install Homebrew, run `brew install libomp`, and start Whyfore again.",
    "win32": "Install Microsoft’s Visual C++ Redistributable for x64, and start Whyfore again.",
    "linux": "Run `apt-get install libgomp1` or `dnf install libgomp`, and start Whyfore again.",
}
REMEDY = _REMEDIES.get(sys.platform, _REMEDIES["linux"])


def lend_on_windows() -> None:
    """Each process must call it. The folder also has the C++ library, which a new Windows lacks as well."""
    if sys.platform == "win32" and (folder := _package("sklearn") / ".libs").is_dir():
        os.add_dll_directory(str(folder))


def needed_variables() -> dict[str, str]:
    """What a process must be started with for LightGBM to load: nothing, if it loads in this one."""
    lend_on_windows()
    try:
        # The library alone, since importing the package takes a second.
        for library in _package("lightgbm").glob("*/lib_lightgbm.*"):
            if library.suffix in (".so", ".dylib", ".dll"):
                ctypes.CDLL(str(library))
    except OSError as error:
        if _TRIED in os.environ or (folder := _linked()) is None:
            raise Refusal(
                f"LightGBM, on which the estimates rest, lacks a library of the system’s ({error!s:.300}).",
                REMEDY,
            ) from None
        searched = filter(None, [str(folder), os.environ.get(_SEARCH_PATH)])
        return {_SEARCH_PATH: os.pathsep.join(searched), _TRIED: "1"}
    return {}


def _linked() -> Path | None:
    """A folder that has scikit-learn's copy under the name that LightGBM asks for, and nothing else."""
    from platformdirs import user_cache_path

    for bundled in _package("sklearn").glob(_BUNDLED):
        folder = user_cache_path("whyfore") / "openmp" / hashlib.sha256(bytes(bundled)).hexdigest()[:16]
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (folder / _NAME).symlink_to(bundled.resolve())
            return folder
    return None


def _package(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent
