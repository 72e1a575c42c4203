"""A quantile's effect within groups of rows. Each group has its own quantiles, and no row has any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal
from core.base.work import Work
from core.data.table import Table
from core.estimate.inference import Quantity
from core.estimate.kinds.distributions import Distributions, Weighting
from core.estimate.kinds.quantile import doubly_robust, level_of, require_enough
from core.estimate.method import contrast_of
from core.estimate.nuisance import NuisanceFits
from core.estimate.sample import Sample
from core.question.question import Question
from core.segments.cate_data import CateData, EffectModifiers, gather


@dataclass(frozen=True, kw_only=True)
class QuantileData(CateData):
    weighting: Weighting
    is_additive = False

    def effect(self, within: Floats | Flags | float = 1.0) -> Quantity:
        found = Distributions(self.weighting, within)
        require_enough(self.sample, found)
        return contrast_of(found.quantiles(level_of(self.sample)))


def by_quantile(
    table: Table, sample: Sample, columns: EffectModifiers, fitted: Callable[[], NuisanceFits], seed: int, work: Work
) -> CateData:
    data = gather(table, sample, columns, fitted, seed, work)
    own: dict[str, Any] = {"scores": np.zeros((len(data), 1)), "no_rows": no_rows(sample.question)}
    return QuantileData(**vars(data) | own, weighting=doubly_robust(data.sample, data.fits, seed))


def no_rows(question: Question) -> Refusal:
    return Refusal(
        "A quantile belongs to a group of rows, and is no sum of effects on them. So groups can be compared, but no "
        "row has an effect of its own by which to rank or treat it.",
        f"To choose rows, derive under Prepare whether “{question.outcome}” is above a value that matters, and ask "
        "about that.",
    )
