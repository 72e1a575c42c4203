"""The outcome's averages as they stand in the data, before any causal reasoning."""

from dataclasses import dataclass

import pandas as pd

from core.base.work import Work
from core.data.table import Table
from core.estimate.build import build_sample
from core.identify.estimand import Estimand
from core.question.question import Question
from core.study.asking.steps import about_question
from core.study.step import step
from core.study.steps.data import table

MOST_GROUPS = 6


@dataclass(frozen=True)
class RawMeans:
    is_binary: bool
    # Control, then treated.
    overall: pd.Series
    # A row for each level of the first confounder, if it has a few; the columns are the two arms.
    within: pd.DataFrame


@step("Averaging the groups", lambda study: (table, study.asked), after=lambda study: (about_question,))
def raw_means(data: Table, question: Question, work: Work) -> RawMeans:
    """For a treatment with groups. A dose gives empty tables."""
    first = tuple(it for it in question.assignment.confounders[:1] if data.use([it])[it].nunique() <= MOST_GROUPS)
    sample = build_sample(data, question, Estimand("backdoor", first))
    arm = pd.Categorical(pd.Series(sample.treatment).map(dict(enumerate(sample.arms[:2]))), sample.arms[:2])
    rows = pd.DataFrame({"total": sample.outcome * sample.weights, "weight": sample.weights})

    def means(*keys: object) -> pd.Series:
        sums = rows.groupby(list(keys), observed=True).sum()
        return sums["total"] / sums["weight"]

    levels = [column.to_numpy() for _, column in sample.covariates.items()]
    within = means(*levels, arm).unstack() if levels and sample.arms else pd.DataFrame()
    return RawMeans(sample.reported_kind == "binary", means(arm), within)
