"""A whole study as one file: a zip of `study.toml`, its data files and its history.

A bundle is untrusted. Its members are never extracted by name, and its study can refer only to what came with it.
"""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from core.base.refusal import Refusal
from core.base.source import Source
from core.study.analysis import Analysis
from core.study.examples import example_of
from core.study.file import LARGEST, parse_study, study_text
from core.study.history import Tried
from core.study.steps.data import references
from core.study.study import Study

ENDING = ".whyfore"
MOST_DATA = 4 * 2**30
_STUDY, _HISTORY = "study.toml", "history.json"
_AGAIN = "Export the study again."


@dataclass(frozen=True)
class Bundle:
    study: Study
    history: tuple[Tried, ...]


def write_bundle(analysis: Analysis, history: Sequence[Tried]) -> bytes:
    """Each data file is stored under its reference, so the unzipped folder also works with `whyfore run`."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_STUDY, study_text(analysis.study))
        archive.writestr(_HISTORY, to_json(list(history), indent=1))
        for reference in _own_files(analysis.study):
            source = analysis.files.source(reference)
            assert isinstance(source, Source)
            archive.write(source.path, reference)
    return content.getvalue()


def read_bundle(name: str, content: bytes, add_file: Callable[[str, bytes], str]) -> Bundle:
    """`add_file(name, content)` stores a data file and gives its reference, which must match the study's."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            study = parse_study(_member(archive, _STUDY, LARGEST))
            history = tuple(map(Tried.of, from_json(_member(archive, _HISTORY, 50 * LARGEST))))
            allowance = MOST_DATA
            for reference in _own_files(study):
                data = _member(archive, reference, allowance)
                allowance -= len(data)
                if add_file(reference.partition("/")[2], data) != reference:
                    raise Refusal(f"Its file “{reference}” is not the one that the study was made with.", _AGAIN)
    except Refusal as refusal:
        raise Refusal(f"“{name}” cannot be opened. {refusal.cause}", refusal.remedy) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TypeError, ValueError):
        raise Refusal(f"“{name}” is damaged, or is not a Whyfore study.", _AGAIN) from None
    return Bundle(study, history)


def _own_files(study: Study) -> list[str]:
    return [reference for reference in dict.fromkeys(references(study)) if not example_of(reference)]


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    if name not in archive.namelist():
        raise Refusal(f"It does not hold “{name}”.", _AGAIN)
    entry = archive.getinfo(name)
    # Only these two methods are unpacked in bounded steps, and reading stops at the declared size.
    if entry.file_size > most or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal(f"“{name}” in it is too large, or is packed in an unknown way.", _AGAIN)
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)
