"""What someone would need to audit the analysis or repeat it."""

import platform
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version

import pandas as pd

from core.base.words import counted
from core.checks.methods import balance as balancing
from core.estimate.coefficients import MOST_TERMS
from core.estimate.inference import Interval
from core.present.data.origin import origin_sentence
from core.present.drivers.words import scale_of
from core.present.estimate.answer import Answer
from core.present.fairness.figures import gaps_of
from core.present.fairness.words import Judgement
from core.present.report.document import Block, Grid, Heading, Section, Text
from core.present.report.findings import Findings
from core.present.review.assumptions import assumption_table
from core.present.review.inference import flow_of_rows, interval_table
from core.present.review.paragraph import methods_paragraph
from core.present.review.table import statistics_of
from core.present.units import Scale
from core.present.vocabulary import vocabulary_of
from core.present.whatif.summary import scenarios
from core.study.column_names import names_asked_about
from core.study.known import example_behind
from core.study.steps.drivers import ranking
from core.study.steps.fairness import gap
from core.study.steps.provenance import Provenance, provenance
from core.study.steps.review import workings

_LIBRARIES = ("whyfore", "numpy", "pandas", "scipy", "lightgbm", "scikit-learn", "econml", "dowhy")


def section(findings: Findings) -> Section:
    study, blocks = findings.study, list[Block]()
    if lines := statistics_of(findings):
        blocks.append(Grid("The estimate", pd.DataFrame(lines, columns=["Item", "Value"])))
    blocks += _of_answer(findings, findings.answer) if findings.answer else _of_several(findings)
    if study.has_data:
        blocks += _data(findings, findings.analysis.get(provenance))
    if labels := {name: it for name, it in vocabulary_of(findings.analysis).labels.items() if not it.endswith(name)}:
        names = pd.DataFrame(labels.items(), columns=["Column", "Called in this report"])
        blocks.append(Grid("Names", names[names["Column"].isin(names_asked_about(study))], most_rows=200))
    blocks += [Heading("Versions"), Text(f"{_versions()}. Seed {study.seed}.", "note")]
    return Section("Appendix", [it for it in blocks if not (isinstance(it, Grid) and it.frame.empty)])


def _of_answer(findings: Findings, answer: Answer) -> Iterator[Block]:
    found, counts, checked = answer.estimate, findings.analysis.get(workings), findings.checked
    paragraph, references = methods_paragraph(answer, checked)
    yield Text(answer.method.removeprefix("Method: "), "note")
    yield Grid("Assumptions", assumption_table(answer, checked))
    yield Grid("The flow of rows", flow_of_rows(answer, counts))
    balance = (
        next((it.evidence.table for it in checked.results if it.title == balancing.CHECK.title), None)
        if checked
        else None
    )
    if balance is not None:
        yield Grid("Covariate balance", balance, most_rows=60)
        yield Text(
            "SMD is the standardised mean difference: the gap between the means, in standard deviations.", "note"
        )
    if counts.regression is not None:
        yield from _regression(answer, counts.regression)
    if found.details is not None:
        yield Grid("Workings", found.details)
    yield from (Heading("Methods, ready to paste"), Text(paragraph))
    if references:
        yield Heading("References")
        yield from (Text(reference, "note") for reference in references)


def _regression(answer: Answer, coefficients: pd.DataFrame) -> Iterator[Block]:
    terms = {term: Interval(*figures) for term, *figures in coefficients.itertuples(index=False)}
    title = "The regression in full" if answer.estimate.method == "regression" else "Linear regression, for comparison"
    yield Grid(title, interval_table("Term", terms, answer.scale), MOST_TERMS, coefficients)
    yield Text(
        "Least squares on the complete rows, with robust errors. Each level is set against the commonest, and the "
        "treatment’s against the control. Only the treatment’s coefficient can be read as an effect.",
        "note",
    )


def _of_several(findings: Findings) -> Iterator[Block]:
    """For a study whose figures are a list."""
    study = findings.study
    if study.drivers:
        ranked = findings.analysis.get(ranking)
        effects = {it.name: it.effect for it in ranked.drivers}
        yield Grid("Each driver’s error", interval_table("Driver", effects, scale_of(study, ranked)), len(effects))
    if study.fairness:
        judged = Judgement(study, findings.analysis.get(gap))
        yield Grid("Each part’s error", interval_table("Part", gaps_of(judged.found), judged.scale))
    asked = [it for it in scenarios(findings.analysis) if it.answer.query.do and it.answer.query.row is None]
    if changes := {it.title: shift.change for it in asked if (shift := it.answer.shifts.get(it.answer.query.target))}:
        yield Grid("Each scenario’s error", interval_table("Scenario", changes, Scale()))


def _data(findings: Findings, source: Provenance) -> Iterator[Block]:
    yield Heading("Data")
    yield Text(
        f"After preparation the table has {counted(source.rows, 'row')} and {counted(source.columns, 'column')}."
    )
    if findings.study.source:
        yield Text(origin_sentence(findings.study.source))
    if example := example_behind(findings.study):
        yield Text(example.credit)
    yield from (Text(sentence) for sentence in source.left_out)
    if findings.answer:
        yield from (Text(notice.text) for notice in findings.answer.estimate.notices if not notice.serious)
    if source.files:
        yield Grid("Fingerprints", pd.DataFrame(source.files, columns=["File", "SHA-256"]))
    if len(source.first_rows):
        yield Grid("The first rows", source.first_rows, most_rows=len(source.first_rows))


@cache
def _versions() -> str:
    return ", ".join([*(f"{name} {version(name)}" for name in _LIBRARIES), f"Python {platform.python_version()}"])
