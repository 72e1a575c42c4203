"""A failed check, on a page that builds on the answer."""

from components import layout
from components.session import OpenStudy
from core.checks.result import Result
from core.present.checks.verdict import DO_NOT_USE, objection
from core.study.steps.checks import already_run, checks, quick_checks


def show(open_study: OpenStudy, *, in_full: bool) -> list[Result]:
    """Gives the failures. With `in_full` it has every check run, and otherwise only the quick ones."""
    if (quick := open_study.result(quick_checks)) is None:
        return []
    if in_full:
        open_study.result(checks)
    if failed := quick.with_failures(already_run(open_study.analysis)).having("fail"):
        layout.answer(objection(failed), failed[0].evidence.text, tone="fail", verdict=DO_NOT_USE)
        layout.go_to("checks", "See the checks", primary=False)
    return failed
