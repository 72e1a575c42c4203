"""Bounds on the question's contrast, from the rows that an estimate would have used."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.words import listed
from core.data.table import Table
from core.estimate.build import build_sample
from core.estimate.population import OWN_ARM
from core.estimate.sample import CONTROL, TREATED, Sample
from core.identify.bounds import FEWEST_ROWS, Bounds, mean_bounds
from core.identify.estimand import Estimand
from core.identify.instruments import Instrument
from core.question.question import Question

MOST_LEVELS, MOST_STRATA = 30, 1_000


def bound_effect(table: Table, question: Question, instruments: Sequence[Instrument]) -> Bounds:
    names, given = _countable(table, instruments)
    sample = build_sample(table, question, Estimand("instrument", instruments=names))
    level, stratum = (_codes(table.frame.loc[sample.rows, list(columns)]) for columns in (names, given))
    means, contradicted = mean_bounds(sample.arm, sample.outcome, sample.weights, level, stratum)
    if sample.population != "all":
        means = _within_population(sample, means)
    low, high = means[TREATED] - means[CONTROL][::-1]
    warning = Notice(
        "invalid_instrument",
        f"The data show a pattern that is impossible if {listed(names)} reaches “{question.outcome}” only through "
        f"“{question.treatment}”. Unless that is chance in a small group, it is no instrument: check its arrows.",
    )
    return Bounds(float(low), float(high), names, (warning,) if contradicted else ())


def _countable(table: Table, instruments: Sequence[Instrument]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Instruments of few values that share the smallest set of conditions, which must have few values too."""

    def few(names: Sequence[str], most: int) -> bool:
        return not any(map(table.refusal_of, names)) and _codes(table.use(names)).max() < most

    most_strata = min(max(len(table.frame) // FEWEST_ROWS, 1), MOST_STRATA)
    names, given = list[str](), tuple[str, ...]()
    for each in sorted(instruments, key=lambda instrument: len(instrument.given)):
        if (each.given == given if names else few(each.given, most_strata)) and few([*names, each.name], MOST_LEVELS):
            names, given = [*names, each.name], each.given
    return tuple(names), given


def _codes(columns: pd.DataFrame) -> Ints:
    if not columns.shape[1]:
        return np.zeros(len(columns), int)
    return columns.groupby(list(columns), observed=True, dropna=False).ngroup().to_numpy()


def _within_population(sample: Sample, means: Floats) -> Floats:
    """One arm's own outcomes are seen. With two arms, what the other's leave of the overall mean is theirs too."""
    within = np.array([[0.0, 1.0], [0.0, 1.0]])
    if (own := OWN_ARM.get(sample.population)) is not None:
        inside = sample.arm == own
        within[own] = sample.mean(sample.outcome, inside).value
        if len(sample.arms) == 2:
            seen, share = (sample.mean(values).value for values in (sample.outcome * ~inside, inside * 1.0))
            within[1 - own] = np.clip((means[1 - own] - seen) / share, 0, 1)
    return within
