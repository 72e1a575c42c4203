"""The answer to a study's question, in its measure's words."""

from core.estimate.result import Estimate
from core.present.estimate.answer import Answer
from core.present.estimate.kinds.duration import DurationAnswer, LateEntryAnswer, LateStartAnswer
from core.present.estimate.kinds.elasticity import ElasticityAnswer
from core.present.estimate.kinds.grouped import GroupedAnswer
from core.present.estimate.kinds.logged import LoggedAnswer
from core.present.estimate.kinds.quantile import QuantileAnswer
from core.present.estimate.kinds.ratio import RatioAnswer
from core.study.known import Known
from core.study.study import Study

_ANSWERS: tuple[type[Answer], ...] = (
    GroupedAnswer,
    LoggedAnswer,
    RatioAnswer,
    QuantileAnswer,
    LateStartAnswer,
    LateEntryAnswer,
    DurationAnswer,
    ElasticityAnswer,
    Answer,
)


def answer_of(study: Study, estimate: Estimate, known: Known | None = None) -> Answer:
    return next(it for it in _ANSWERS if isinstance(study.asked.measure, it.of))(study, estimate, known)
