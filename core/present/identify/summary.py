"""The verdict on the graph, for the command line and the report."""

from core.base.words import listed
from core.present.identify.formula import in_symbols
from core.present.identify.verdict import bounds_text, set_text, verdict_of
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.identified import identification
from core.study.steps.identify import bounds, column_kinds, needs_bounds

_MOST_SETS = 3


def summary(analysis: Analysis) -> list[str]:
    study = analysis.study
    verdict = verdict_of(study)
    sentences = [f"{verdict.label}. {verdict.sentence}", *verdict.details]
    if study.has_data and needs_bounds(study, analysis.get(column_kinds)):
        sentences.append(bounds_text(study, analysis.get(bounds)))
    if study.lacks(Need.GRAPH) or (estimand := (found := identification(study)).estimand) is None:
        return sentences
    others = [set_text(names) for names in found.minimal_sets if names != estimand.adjust]
    if estimand.strategy == "backdoor" and not estimand.randomised and others:
        sentences.append(f"It would also do to adjust for {'; or for '.join(others[:_MOST_SETS])}.")
    if estimand.strategy != "instrument" and found.instruments:
        sentences.append(f"{listed(each.name for each in found.instruments)} could serve as an instrument.")
    if estimand.strategy in ("frontdoor", "general") and (symbols := in_symbols(estimand, study.asked)):
        sentences.append(f"{symbols}.")
    return sentences
