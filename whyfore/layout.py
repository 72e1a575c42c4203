"""Whyfore as it is installed: all inside one package, since users have a `core` and a `pages` of their own.

The wheel's build runs this file by itself, so it imports nothing of Whyfore.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

# Streamlit puts the script's folder on its path, and finds the pages and its configuration there.
WEB = "web"
_PLACES = {
    "whyfore": "",
    "core": "core",
    "examples": "examples",
    **{part: f"{WEB}/{part}" for part in ("app.py", "components", "pages", ".streamlit/config.toml")},
}
_MODULES = {"core": "whyfore.core", "components": f"whyfore.{WEB}.components"}
# In `from core.base import work`, or opening a module's name as text, as in `import_module("core.base.work")`.
_IMPORTED = re.compile(r'(?<=from )(core|components)(?=[\w.]* import )|(?<=")(core|components)(?=\.\w)')


def lay_out(checkout: Path, package: Path) -> None:
    """Copies a checkout into the folder of the package `whyfore`, with its imports renamed to match."""
    for file, place in _files(checkout):
        content = file.read_bytes()
        if file.suffix == ".py":
            content = _IMPORTED.sub(lambda found: _MODULES[found[0]], content.decode()).encode()
        (package / place).parent.mkdir(parents=True, exist_ok=True)
        (package / place).write_bytes(content)


def is_shadowed(checkout: Path) -> bool:
    """Whether an import of the checkout's own folders would find somebody else's."""

    def origin(name: str) -> str | None:
        if name in sys.modules:
            return getattr(sys.modules[name], "__file__", None)
        return spec.origin if (spec := find_spec(name)) else None

    return any(Path(origin(name) or "").resolve() != (checkout / name / "__init__.py").resolve() for name in _MODULES)


def cached_package(checkout: Path) -> Path:
    """The checkout as it is now, laid out in the user's cache."""
    from platformdirs import user_cache_path

    state = [(file, file.stat().st_mtime_ns, file.stat().st_size) for file, _ in _files(checkout)]
    package = user_cache_path("whyfore") / "checkouts" / hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    if not package.is_dir():
        package.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=package.parent) as scratch:
            lay_out(checkout, draft := Path(scratch, "whyfore"))
            # Another process may have got there first.
            with suppress(OSError):
                draft.rename(package)
    return package


def _files(checkout: Path) -> Iterator[tuple[Path, Path]]:
    for part, place in _PLACES.items():
        for file in sorted(top.rglob("*")) if (top := checkout / part).is_dir() else [top]:
            if file.is_file() and "__pycache__" not in file.relative_to(top).parts:
                yield file, place / file.relative_to(top)
