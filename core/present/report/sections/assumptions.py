"""The graph, and why it allows the answer."""

from core.present.graph.colouring import picture
from core.present.identify.formula import in_symbols, in_words
from core.present.identify.verdict import verdict_of
from core.present.report.document import Block, Drawing, Section, Text
from core.present.report.findings import Findings
from core.study.assumed_graph import canvas_of
from core.study.identified import estimand_of

_LEGEND = (
    "An arrow says that one thing may directly affect another; a missing arrow says that it does not. Blue arrows "
    "carry the effect, red ones carry bias that remains, and dashed boxes were not measured."
)


def section(findings: Findings) -> Section | None:
    study = findings.study
    if study.question is None:
        return None
    verdict = verdict_of(study)
    blocks: list[Block] = [Text(verdict.sentence, "lead"), Text(" ".join(verdict.details))]
    if said := study.question.assignment.analysts_word:
        return Section("What was assumed", [*blocks, *(Text(it, "note") for it in said)])
    if findings.answer:
        blocks += [Drawing(picture(study)), Text(_LEGEND, "note")]
    if (estimand := estimand_of(study)) and estimand.strategy in ("frontdoor", "general"):
        blocks += [Text(in_words(estimand, study.question)), Text(in_symbols(estimand, study.question) or "")]
    for edge in canvas_of(study).edges:
        if edge.note or edge.doubtful:
            doubt = " (doubtful)" if edge.doubtful else ""
            blocks.append(Text(f"“{edge.tail}” to “{edge.head}”{doubt}{': ' if edge.note else '.'}{edge.note}", "note"))
    return Section("What was assumed", blocks)
