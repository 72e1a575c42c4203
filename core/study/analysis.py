"""Runs a study's steps, each at most once for each fingerprint."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pydantic_core import to_json

from core.base.refusal import Unavailable
from core.base.source import HeldTable, Source
from core.base.work import Work
from core.study.step import File, Step, StepInput
from core.study.study import Study

Result = TypeVar("Result")
CODE_VERSION = "WHYFORE_CODE_VERSION"


class Files(Protocol):
    def source(self, reference: str) -> Source | HeldTable: ...
    def digest(self, reference: str) -> str: ...


class ResultLookup(Protocol):
    def __getitem__(self, fingerprint: str, /) -> Any: ...
    def __setitem__(self, fingerprint: str, result: Any, /) -> None: ...
    def __contains__(self, fingerprint: str, /) -> bool: ...


@dataclass(frozen=True)
class Analysis:
    study: Study
    files: Files
    results: ResultLookup = field(default_factory=dict[str, Any])
    work: Work = field(default_factory=Work)
    _fingerprints: dict[str, str] = field(default_factory=dict, init=False)

    def of(self, study: Study) -> "Analysis":
        return self if study is self.study else replace(self, study=study)

    def fingerprint(self, step: Step[Any]) -> str:
        """Known without computing anything: the code, the options read, the files' content, and earlier steps."""
        if step.name not in self._fingerprints:
            declared = step.reads(self.study), step.after(self.study)
            inputs = self._substituted(declared, self._fingerprint_of, self.files.digest)
            text = to_json([code_version(), step.name, inputs])
            self._fingerprints[step.name] = f"{step.name}-{hashlib.sha256(text).hexdigest()[:32]}"
        return self._fingerprints[step.name]

    def has(self, step: Step[Any]) -> bool:
        return self.fingerprint(step) in self.results

    def get(self, step: Step[Result]) -> Result:
        fingerprint = self.fingerprint(step)
        try:
            return self.results[fingerprint]
        except KeyError:
            pass
        outages: list[Unavailable] = []
        declared = step.after(self.study), step.reads(self.study)
        _, inputs = self._substituted(declared, partial(self._result_of, outages), self.files.source)
        self.work.report(0, step.doing)
        result = step.compute(*inputs, self.work)
        # A step may go on without a lazy input that was refused. What an outage left out must not be kept for good.
        if outages:
            raise outages[0]
        self.results[fingerprint] = result
        return result

    def _fingerprint_of(self, need: StepInput) -> str:
        return self.of(need.study).fingerprint(need.step)

    def _result_of(self, outages: list[Unavailable], need: StepInput) -> object:
        get = partial(_noting, outages, self.of(need.study).get, need.step)
        return get if need.lazy else get()

    def _substituted(
        self, value: Any, for_need: Callable[[StepInput], object], for_file: Callable[[str], object]
    ) -> Any:
        if isinstance(value, Step):
            return for_need(value.on(self.study))
        if isinstance(value, StepInput):
            return for_need(value)
        if isinstance(value, File):
            return for_file(value.reference)
        if type(value) is tuple:
            return tuple(self._substituted(item, for_need, for_file) for item in value)
        if type(value) is dict:
            return {key: self._substituted(item, for_need, for_file) for key, item in value.items()}
        return value


def _noting(outages: list[Unavailable], get: Callable[[Step[Result]], Result], step: Step[Result]) -> Result:
    try:
        return get(step)
    except Unavailable as outage:
        outages.append(outage)
        raise


class NotReady(Exception):
    def __init__(self, step: Step[Any]) -> None:
        self.step = step


class ReadyOnly(Analysis):
    """For the server, which must not compute: asking for a result that is not cached raises `NotReady`."""

    def of(self, study: Study) -> Analysis:
        return Analysis(study, self.files, self.results)

    def get(self, step: Step[Result]) -> Result:
        try:
            return self.results[self.fingerprint(step)]
        except KeyError:
            raise NotReady(step) from None


@cache
def code_version() -> str:
    """A worker is told its server's, or an upgrade between their starts would have them file results apart."""
    if inherited := os.environ.get(CODE_VERSION):
        return inherited
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
