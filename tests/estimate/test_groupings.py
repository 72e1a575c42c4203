import numpy as np
import pandas as pd
import pytest

from core.estimate.groupings import Grouping, confounding
from tests.estimate.test_awkward import answer, confounded


@pytest.mark.parametrize("written", ["leading zeros", "decimals", "packed date"])
def test_a_code_is_read_however_it_is_written(written):
    rng = np.random.default_rng(0)
    group, rest = rng.integers(40, size=1000), rng.integers(1000, size=1000)
    day = pd.Timestamp("2001-01-01") + pd.to_timedelta(7 * rest + group % 7, "D")
    code, push = {
        "leading zeros": ([f"{each:05}" for each in 1000 * group + rest], rng.normal(size=40)[group]),
        "decimals": (250 + 7 * group + rest % 100 / 100, rng.normal(size=40)[group]),
        "packed date": (day.strftime("%Y%m%d"), 2.0 * (group % 7 > 4) - 1),
    }[written]
    assert answer(confounded(push, rng, code=code), "code").effect == pytest.approx(1, abs=0.25)


def test_faint_evidence_does_not_cost_most_of_the_rows():
    rng, pairs = np.random.default_rng(1), np.arange(600) // 2

    def is_found(strength, alone):
        paired = np.random.default_rng(1).normal(size=(2, 600))
        paired += strength * np.random.default_rng(2).normal(size=300)[pairs]
        grouping = Grouping.by("code", {"code"}, np.r_[pairs, 300 + np.arange(alone)])
        return bool(confounding([grouping], *np.hstack([paired, rng.normal(size=(2, alone))])))

    assert is_found(0.35, alone=0) and is_found(0.5, alone=1400) and not is_found(0.35, alone=1400)
