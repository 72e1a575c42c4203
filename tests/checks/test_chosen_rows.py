import numpy as np
import pandas as pd
import pytest

from core.present.checks.verdict import overall
from core.study.steps.checks import standing
from tests.support import analyse


def checked(keep):
    rng, t = np.random.default_rng(0), np.arange(1000) % 2
    frame = pd.DataFrame({"t": t, "age": rng.integers(20, 60, 1000), "y": rng.normal(size=1000) + t})
    frame.loc[:1, "y"], frame.loc[2:99, "y"] = 30.5, np.nan
    question = {"treatment": "t", "outcome": "y", "confounders": []}
    steps = [{"step": "filter", "keep": keep}]
    return standing(analyse(frame, prepare=steps, question=question, estimate={"method": "difference"}))


def test_a_filter_on_the_outcome_fails_the_answer():
    assert overall(checked("y > 0")).label == "Do not use yet"


@pytest.mark.parametrize(("keep", "statuses"), [("y < 20", ["warn"]), ("y < 100", ["skipped"]), ("age > 40", [])])
def test_a_few_slips_only_warn_and_gaps_or_earlier_columns_do_not(keep, statuses):
    assert [it.status for it in checked(keep).results if it.name == "chosen_rows"] == statuses
