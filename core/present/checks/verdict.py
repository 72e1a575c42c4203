"""One verdict on all the checks, which says what they put to the test."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from core.base.words import counted, listed
from core.checks.result import Result, Results, Scope


@dataclass(frozen=True)
class ChecksVerdict:
    status: Literal["pass", "warn", "fail"]
    label: str
    # The gravest finding, for a reader who sees no cards.
    sentence: str
    # The tally, to stand above the cards.
    headline: str
    # What does not stand, what does, and what no data can test.
    details: tuple[str, ...]


DO_NOT_USE = "Do not use yet"
_TESTED: dict[Scope, str] = {
    "assumptions": "the assumptions",
    "columns": "the measured columns",
    "method": "the method alone",
}


def overall(checks: Results) -> ChecksVerdict:
    passed = {scope: [it for it in checks.having("pass") if it.scope == scope] for scope in _TESTED}
    failed, doubtful = checks.having("fail"), checks.having("warn")
    groups = {"Failed": failed, "In doubt": doubtful} | {f"Passed, on {_TESTED[it]}": passed[it] for it in _TESTED}
    titles = {heading: [it.title for it in found] for heading, found in groups.items()}
    titles["Switched off"] = list(checks.left_out)
    details = (" ".join(f"{heading}: {_in_a_row(own)}." for heading, own in titles.items() if own), checks.untestable)
    ran = counted(len(checks.having("fail", "warn", "pass")), "check")
    off = f" The study switches off {listed(checks.left_out)}, which could have failed." * bool(checks.left_out)
    if failed:
        headline = f"{len(failed)} of {ran} failed, so this answer should not be used as it stands."
        return ChecksVerdict("fail", DO_NOT_USE, failed[0].evidence.sentence, headline, details)
    if doubtful:
        headline = f"Nothing failed, but {len(doubtful)} of {ran} left a doubt that should go with this answer."
        return ChecksVerdict("warn", "Weaker than it looks", doubtful[0].evidence.sentence + off, headline, details)
    label, sentence = _without_findings({scope: len(own) for scope, own in passed.items()})
    searching = passed["assumptions"] or passed["columns"]
    label = "Partly checked" if searching and off else label
    return ChecksVerdict("pass" if searching and not off else "warn", label, sentence + off, sentence + off, details)


def _without_findings(passed: dict[Scope, int]) -> tuple[str, str]:
    tested = [f"{counted(passed[it], 'check')} of {_TESTED[it]}" for it in ("assumptions", "columns") if passed[it]]
    sentence = f"{' and '.join(tested)} found nothing wrong."
    if passed["assumptions"]:
        return "No problem found", sentence
    if tested:
        return "No problem in what was measured", f"{sentence} None tested the assumptions."
    if count := passed["method"]:
        sentence = f"{counted(count, 'check')} tested only the method, and a confounded answer would pass as well."
        return "Only the method was checked", sentence
    return "Not checked", "No check that was tried applies to this answer."


def _in_a_row(titles: Iterable[str]) -> str:
    return ", ".join(title[0].lower() + title[1:] for title in titles)


def objection(failed: list[Result]) -> str:
    """What goes before anything that builds on the answer. Empty if no check failed."""
    if not failed:
        return ""
    which = f"{'checks' if failed[1:] else 'check'} {listed(it.title for it in failed)}"
    return f"Do not act on this yet: it rests on an answer that failed the {which}."
