"""The checks in sentences, for the command line."""

from core.checks.result import WORST_FIRST
from core.present.checks.verdict import overall
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.steps.checks import standing


def summary(analysis: Analysis) -> list[str]:
    """Without [checks], the verdict of the quick ones and whatever they found wrong."""
    asked = analysis.study.checks is not None
    if not asked and estimand_of(analysis.study) is None:
        return []
    found = standing(analysis)
    shown = found.having(*WORST_FIRST) if asked else found.having("fail", "warn")
    each = [f"[{result.status}] {result.title}: {result.evidence.text}" for result in shown]
    return [f"{overall(found).headline} {found.untestable if asked else 'Only the quick checks were run.'}", *each]
