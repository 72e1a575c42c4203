"""The study as a TOML file."""

import io
import tomllib
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from core.base.refusal import Refusal
from core.base.source import Source
from core.base.work import Work
from core.data.delimited import decoded
from core.estimate.contrast import plain_control
from core.study.analysis import Analysis
from core.study.examples import example_of, example_source
from core.study.study import FORMAT, Study

LARGEST = 5_000_000


def parse_study(content: bytes) -> Study:
    if len(content) > LARGEST:
        raise Refusal("This is too large for a study file (over 5 MB).", "Give the study file, not its data.")
    try:
        text, _ = decoded("", content, None)
    except Refusal:
        raise Refusal("The study file is not text in a usual encoding.", "Save it as UTF-8.") from None
    try:
        values = tomllib.loads(io.TextIOWrapper(io.BytesIO(text), "utf-8").read())
    except (ValueError, RecursionError) as error:
        raise Refusal(
            f"The study file is not valid TOML: {error}.",
            "Check that line. Text needs straight quotes, and a path with backslashes needs single ones.",
        ) from None
    return study_of(values)


def study_of(values: dict[str, object]) -> Study:
    """The one door for stored studies, and so the place for migrations of older formats."""
    if isinstance(version := values.get("format"), int) and version > FORMAT:
        raise Refusal(f"The study has format {version}, and this Whyfore reads up to {FORMAT}.", "Upgrade Whyfore.")
    study = Study.of(values)
    was_stored_unasked = {"format", "seed", "rows", "report"} <= values.keys() and "unconfirmed" not in values
    return study.changed(unconfirmed=_filled_in(study)) if was_stored_unasked else study


def _filled_in(study: Study) -> list[str]:
    """The columns about which a study that was stored before anybody was asked may hold a guess."""
    if (asked := study.question) is None:
        return []
    names = [asked.outcome] if (study.segments or study.scorecard) and not asked.measure.is_risk else []
    if study.scorecard:
        names += [metric.column for metric in study.scorecard.metrics]
        names += [asked.treatment] * (asked.control is not None and plain_control([asked.control]) is None)
    return list(dict.fromkeys(names))


def study_text(study: Study) -> str:
    return tomli_w.dumps(study.stored(), multiline_strings=True)


@dataclass(frozen=True)
class FilesBeside:
    """Files named relative to a study file's folder."""

    folder: Path

    def source(self, reference: str) -> Source:
        if example := example_of(reference):
            return example_source(example)
        path = self.folder / reference
        if not path.is_file():
            raise Refusal(f"There is no file “{reference}”.", f"Paths start from the study's folder, {self.folder}.")
        return Source(path.name, path)

    def digest(self, reference: str) -> str:
        # These results last for one run, in which a name means one content.
        return reference


def read_file(file: Path, most: int) -> bytes:
    """One byte more than `most` at most, which lets the caller refuse a huge file without reading it."""
    try:
        with file.open("rb") as stream:
            return stream.read(min(most, file.stat().st_size) + 1)
    except OSError as error:
        raise Refusal(f"“{file}” cannot be read: {error.strerror}.", "Check the path.") from None


def open_study(file: Path, work: Work) -> Analysis:
    return Analysis(parse_study(read_file(file, LARGEST)), FilesBeside(file.resolve().parent), work=work)
