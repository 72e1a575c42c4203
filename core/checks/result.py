"""What a check is and what it reports, whatever the design that it examines."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

import pandas as pd

from core.base.methods import Method
from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.pictures import Picture
from core.question.variant import Need

Status = Literal["fail", "warn", "pass", "skipped"]
WORST_FIRST: tuple[Status, ...] = ("fail", "warn", "pass", "skipped")
# What a check puts to the test: what the study assumes, how well the measured columns bear the answer, or only the
# arithmetic of the method, which a confounded answer passes.
Scope = Literal["assumptions", "columns", "method"]
Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Remedy:
    """An edit of the study, offered as a button."""

    label: str
    # Section, key and new value.
    changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # An arrow to add to the graph.
    arrow: tuple[str, str] | None = None


@dataclass(frozen=True)
class Evidence:
    status: Status
    # What was found, in one sentence that can stand alone.
    sentence: str
    # What follows from it, and what to do.
    advice: str = ""
    picture: Picture | None = None
    table: pd.DataFrame | None = None
    remedies: tuple[Remedy, ...] = ()
    # More keys for the JSON.
    figures: Mapping[str, Any] = field(default_factory=dict)
    # Where it is not the check's usual one.
    scope: Scope | None = None

    @property
    def text(self) -> str:
        return f"{self.sentence} {self.advice}".strip()


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    detects: str
    misses: str
    evidence: Evidence
    scope: Scope = "columns"

    @property
    def status(self) -> Status:
        return self.evidence.status


@dataclass(frozen=True)
class Results:
    results: tuple[Result, ...]
    # The assumption that no data can test, as a sentence.
    untestable: str
    # The titles of the checks that have yet to finish.
    waiting: tuple[str, ...] = ()
    # The titles of those that the study switched off, though they test more than the method.
    left_out: tuple[str, ...] = ()

    def having(self, *statuses: Status) -> list[Result]:
        return [result for status in statuses for result in self.results if result.status == status]

    def with_failures(self, others: Iterable[Result]) -> "Results":
        """Adds those that failed and are not here yet."""
        here = {result.name for result in self.results}
        added = {it.title: it for it in others if it.status == "fail" and it.name not in here}
        left_out = tuple(title for title in self.left_out if title not in added)
        return replace(self, results=(*self.results, *added.values()), left_out=left_out)


@dataclass(frozen=True, kw_only=True)
class Check(Method[Subject, Callable[[Subject, Work], Evidence]], Generic[Subject]):
    """Its `description` says what it can detect, and `misses` what it cannot."""

    misses: str
    # The keys of [checks] that it reads, and "graph" if it reads the graph. No other edit makes it run again.
    reads: tuple[str, ...] = ()
    # Costs next to nothing once the estimate is there, so it runs unasked.
    quick: bool = False
    scope: Scope = "columns"
    needs: tuple[Need, ...] = ()

    def why_not(self, subject: Any) -> str | None:
        return (subject.question.obstacle(*self.needs) if self.needs else None) or self.obstacle(subject)

    def examine(self, subject: Subject, work: Work) -> Result:
        try:
            obstacle = self.why_not(subject)
            evidence = Evidence("skipped", obstacle) if obstacle else self.run(subject, work)
        except Refusal as refusal:
            evidence = Evidence("skipped", f"It could not be run. {refusal.cause}")
        return Result(self.name, self.title, self.description, self.misses, evidence, evidence.scope or self.scope)


def graded(fails: bool, warns: bool) -> Status:
    return "fail" if fails else "warn" if warns else "pass"
