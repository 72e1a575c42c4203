"""Small studies whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.simulation import coin
from core.checks.case import Case
from core.checks.options import ChecksOptions
from core.study.steps.checks import checks
from core.study.steps.data import table
from core.study.steps.estimate import estimate
from core.study.steps.sample import fits, sample
from tests.support import analyse


def random(seed=0):
    return np.random.default_rng(seed)


def confounded(rows=800, seed=0):
    """The effect is 2. `x` is the stronger confounder, and `z` the weaker."""
    x, z, noise, other = (generator := random(seed)).normal(size=(4, rows))
    t = coin(generator, 0.7 * x + 0.3 * z)
    return pd.DataFrame({"x": x, "z": z, "t": t, "y": 2 * t + x + 0.4 * z + noise, "before": x + other})


def adjusted(frame, method="regression", confounders=("x", "z"), **question):
    question = {"treatment": "t", "outcome": "y", "confounders": confounders, **question}
    return frame, {"question": question, "estimate": {"method": method}}


def analysis_of(made, **options):
    frame, study = made
    return analyse(frame, **{**study, "checks": {**study.get("checks", {}), **options}})


def evidence(made, name, **options):
    (result,) = analysis_of(made, run=[name], **options).get(checks).results
    return result.evidence


def case_of(made, **changes):
    analysis = analysis_of(made)
    case = Case(
        analysis.get(sample),
        analysis.get(estimate),
        analysis.study.estimate.method,
        0,
        ChecksOptions(),
        lambda: analysis.get(fits),
        lambda: analysis.get(table),
    )
    return replace(case, **changes)
