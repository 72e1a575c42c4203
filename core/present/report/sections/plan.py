"""The plan for a test, or the one that a finished test was held to."""

from core.present.plan import charts, words
from core.present.report.document import Block, Chart, Cover, Grid, Section, Text
from core.present.report.findings import Findings
from core.study.steps import plan as steps
from core.study.steps.planned import departures


def cover(findings: Findings) -> Cover:
    study = findings.study
    plan, (headline, first, *rest) = steps.options_of(study), words.answer(findings.analysis)
    basis = "the past data" if steps.is_from_the_past(study) else "the typed figures"
    return Cover(
        question=f"How should a change to {words.metric(study, plan)} be tested?",
        answer=headline,
        detail=first,
        verdict=f"Fixed on {words.fixed_on(plan)}" if plan.fixed else "Not fixed yet",
        trust=" ".join([*rest, f"It holds as far as the time of the test is like {basis}."]),
        action="Run the test as planned, and judge it by the primary metric.",
        picture=_chart(findings),
    )


def section(findings: Findings) -> Section | None:
    study, analysis = findings.study, findings.analysis
    blocks: list[Block] = []
    if study.planned and findings.answer:
        blocks.append(Text(words.as_planned(analysis), "warning" if departures(study) else "lead"))
        blocks.append(Grid("What the plan fixed", words.terms(study, study.planned)))
    if plan := study.plan:
        if study.question or study.drivers:
            headline, *details = words.answer(analysis)
            blocks += [Text(headline, "lead"), Text(" ".join(details)), _chart(findings)]
        blocks += [Text(it.text, "warning" if it.serious else "note") for it in steps.output(analysis).notices]
        blocks.append(Grid("The terms of the plan", words.terms(study, plan)))
        if plan.by_regions:
            blocks.append(Grid("The choices", words.choices_table(analysis.get(steps.regions), plan.power)))
        else:
            blocks.append(Grid("Rows against the effect", charts.curve_table(steps.sizing(analysis)), 0))
    return Section("The plan", blocks) if blocks else None


def departed(findings: Findings) -> Section | None:
    """It stays in the report whatever is left out."""
    if not departures(findings.study):
        return None
    return Section("The plan", [Text(words.as_planned(findings.analysis), "warning")])


def _chart(findings: Findings) -> Chart:
    if (plan := steps.options_of(findings.study)).by_regions:
        return Chart(charts.lengths_chart(steps.lengths(findings.analysis), plan.periods or 0))
    return Chart(charts.curve_chart(findings.study, steps.sizing(findings.analysis)))
