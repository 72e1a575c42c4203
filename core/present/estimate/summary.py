"""The effect, for the command line."""

from core.present.designs.parts import parts
from core.present.estimate.kinds.table import answer_of
from core.present.estimate.second_treatment import interaction_text
from core.present.estimate.terms import terms
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.steps.alternatives import comparison, has_unsure_answer, unsure_answer
from core.study.steps.estimate import estimate


def summary(analysis: Analysis) -> list[str]:
    study = analysis.study
    if estimand_of(study) is None:
        return []
    answer = answer_of(study, analysis.get(estimate))
    lines = [
        answer.headline,
        answer.uncertainty,
        answer.beside_naive,
        answer.remark,
        *answer.cautions,
        interaction_text(answer),
        answer.assumption,
        answer.first_stage,
    ]
    if has_unsure_answer(study):
        lines.append(answer.with_unsure(analysis.get(unsure_answer)))
    found = answer.estimate
    lines += [
        f"“{arm}” against “{found.arms[0]}”: {answer.scale.in_full(gap)}" for arm, gap in found.against_control.items()
    ]
    lines += [f"{term.label}: {term.value}{f' ({term.span})' if term.span else ''}" for term in terms(answer)]
    lines += [f"{label}: {answer.scale.in_full(it)}" for each in parts(answer).values() for label, it in each.items()]
    lines.append(answer.method)
    if study.compare is not None:
        for one in analysis.get(comparison):
            lines.append(f"{one.title}: {answer.scale.in_full(one.interval) if one.interval else one.refusal}")
    return [line for line in lines if line]
