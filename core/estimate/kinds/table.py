"""How each measure is estimated where the question rests on a graph."""

from core.estimate.kinds import average, duration, elasticity, grouped, late_start, quantile, ratio
from core.estimate.kinds.kind import Kind
from core.question.question import Question

_DURATIONS = (duration.KIND, duration.LATE_ENTRY, late_start.KIND)
KINDS = {
    kind.measure: kind
    for kind in (average.KIND, average.OF_LOGS, grouped.KIND, ratio.KIND, quantile.KIND, *_DURATIONS, elasticity.KIND)
}


def kind_of(question: Question) -> Kind:
    return KINDS[type(question.measure)]
