"""How a design's test is graded.

The levels are the conventional 5% and 1%. A design has about five tests, so a sound one fails any of them about one
time in twenty, and a warning alone is no reason to drop it.
"""

from core.checks.pictures import Histograms, Intervals
from core.checks.result import Evidence, graded

# As many rows as a check's chart shows at a glance. Each may cost a refit.
MOST_SHOWN = 6


def judged(p: float, fine: str, amiss: str, advice: str, picture: Intervals | Histograms) -> Evidence:
    status = graded(p < 0.01, p < 0.05)
    sentence, advice = (fine, "") if status == "pass" else (amiss, advice)
    return Evidence(status, sentence, advice, picture, figures={"p_value": p})
