"""The answer about rows that stand for many."""

import math

from core.base.numbers import exact
from core.estimate.traits import Trait
from core.present.estimate.answer import Answer
from core.present.units import Scale
from core.question.measures.grouped import Grouped


class GroupedAnswer(Answer):
    of = Grouped

    @property
    def outcome(self) -> str:
        measure = Grouped.read(self.study.asked)
        if self.estimate.outcome_kind == "binary" and measure.holds in (None, "cases"):
            return f"the share of “{measure.size}” with “{measure.outcome}”"
        return super().outcome if measure.holds in (None, "each") else measure.phrase("") or f"“{measure.outcome}”"

    @property
    def remark(self) -> str:
        found = self.estimate
        if found.outcome_kind == "binary" or (ratio := found.scales.rate_ratio) is None:
            return ""
        said = f"The rate ratio is {Scale().in_full(ratio, signed=False)}"
        size = max(abs(found.low), abs(found.high))
        if not 0 < size < 0.05 or not self.measure.phrase(""):
            return f"{said}."
        per = 1000.0 ** math.ceil(-math.log10(size) / 3)
        gap = Scale(per, self.scale.unit).value(found.interval, signed=True)
        return f"{said}, and the difference is {gap} for every {exact(per)} {self.measure.cases}."

    @property
    def assumption(self) -> str:
        measure, found = Grouped.read(self.study.asked), self.estimate
        is_peoples = Trait.CELLS in found.traits and found.figures.get("overdispersion") == 1
        if not is_peoples or measure.whole_rows or measure.cluster:
            return super().assumption
        what = "events" if found.outcome_kind != "binary" and measure.holds != "each" else f"the “{measure.size}”"
        return (
            f"{super().assumption} The interval takes {what} to be independent, so it is too narrow if each row is "
            "one store or the like."
        )
