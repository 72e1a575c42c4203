"""How a design's test is graded."""

from core.checks.pictures import Histograms, Intervals
from core.checks.result import Evidence, graded

MOST_SHOWN = 6


def judged(p: float, fine: str, amiss: str, advice: str, picture: Intervals | Histograms) -> Evidence:
    status = graded(p < 0.01, p < 0.05)
    sentence, advice = (fine, "") if status == "pass" else (amiss, advice)
    return Evidence(status, sentence, advice, picture, figures={"p_value": p})
