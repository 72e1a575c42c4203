"""What several parts of the report need to know of a study."""

from dataclasses import dataclass
from functools import cached_property

from core.checks.result import Result, Results
from core.estimate.compare import Compared
from core.present.estimate.answer import Answer
from core.present.estimate.kinds.table import answer_of
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.known import known_answer
from core.study.replay import input_notices
from core.study.steps.alternatives import has_unsure_answer, unsure_answer
from core.study.steps.checks import standing
from core.study.steps.estimate import estimate
from core.study.study import Study


@dataclass(frozen=True)
class Findings:
    analysis: Analysis
    # How many different answers the analyst has seen in this study. None outside the app, where nobody counts.
    answers_tried: int | None = None

    @property
    def study(self) -> Study:
        return self.analysis.study

    @cached_property
    def answer(self) -> Answer | None:
        study = self.study
        if study.question is None or not study.has_data or estimand_of(study) is None:
            return None
        return answer_of(study, self.analysis.get(estimate), known_answer(self.analysis))

    @cached_property
    def unsure(self) -> Compared | None:
        return self.analysis.get(unsure_answer) if self.answer and has_unsure_answer(self.study) else None

    @cached_property
    def warnings(self) -> list[str]:
        found = [*input_notices(self.analysis), *self.answer.estimate.notices] if self.answer else []
        return list(dict.fromkeys(notice.text for notice in found if notice.serious))

    @cached_property
    def checked(self) -> Results | None:
        return None if self.answer is None else standing(self.analysis)

    @property
    def failed(self) -> list[Result]:
        return self.checked.having("fail") if self.checked else []
