"""The graph that the data suggest."""

from collections.abc import Iterator

from core.base.numbers import percent
from core.discover.found import Found
from core.present.discover import chances, conversation, pictures, words
from core.present.report.document import Block, Drawing, Grid, Section, Text
from core.present.report.findings import Findings
from core.study.steps.discover import averaged, found_in, no_effect_from, open_in, options_of


def section(findings: Findings) -> Section | None:
    if findings.study.discover is None:
        return None
    found = found_in(findings.analysis)
    method = f"Method: {words.title_of(found.method)}, on {found.rows:,} rows. Thicker links are more often right."
    return Section(
        "What the data suggest",
        [
            Text(words.headline(found), "lead"),
            Text(words.trust_sentence(found)),
            *map(Text, _told(findings, found)),
            Drawing(pictures.suggested(findings.study, found).svg),
            Text(method, "note"),
            *([Grid(words.LAGGED, words.lagged_table(found))] if found.lagged else []),
            *(Text(notice.text, "warning") for notice in found.notices if notice.serious),
            *_distribution(findings, found),
        ],
    )


def _told(findings: Findings, found: Found) -> list[str]:
    study = findings.study
    left = open_in(study, found)
    sentences = [" ".join(conversation.account(study)), conversation.open_sentence(study, found, left)]
    return list(filter(None, [*sentences, conversation.experiment_sentence(left)]))


def _distribution(findings: Findings, found: Found) -> Iterator[Block]:
    study, table = findings.study, chances.chances_table(found)
    if not table.empty:
        rounded = table.set_index(chances.ARROW).map(percent).reset_index()
        yield Grid("How likely each link is", rounded, exact=table)
        yield Text(chances.EXPLANATION, "note")
    if found.sampled and options_of(study).effects and not no_effect_from(found, study.asked):
        yield Text(" ".join(chances.average_sentences(study, findings.analysis.get(averaged))))
