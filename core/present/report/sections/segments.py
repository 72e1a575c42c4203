"""For whom it works, and whom to treat."""

from collections.abc import Iterator

import pandas as pd

from core.present.checks.verdict import objection
from core.present.report.document import Block, Chart, Grid, Heading, Section, Text
from core.present.report.findings import Findings
from core.present.segments import charts
from core.present.segments.advice import Advice
from core.present.segments.story import Story, where
from core.segments.portrait import Portrait
from core.study.asking.better import aim_of_question
from core.study.steps.segments import (
    decision,
    named_subgroups,
    obstacle,
    options_of,
    policy_obstacle,
    portrait,
    rule,
    segments,
    shown_subgroups,
)
from core.study.study import Study


def section(findings: Findings) -> Section | None:
    if (story := story_of(findings)) is None:
        return None
    picture = findings.analysis.get(portrait)
    blocks: list[Block] = [Text(objection(findings.failed), "warning")] if findings.failed else []
    blocks += [Text(story.headline(picture), "lead"), Text(f"{story.extremes(picture)} {story.test}")]
    if picture.named:
        blocks += [Chart(charts.named_chart(story, picture), _named(picture)), Text(story.harm(picture))]
    if groups := shown_subgroups(findings.analysis):
        title = "The analyst’s subgroups" if options_of(findings.study).subgroups else "The groups that differ most"
        chart = Chart(charts.subgroups_chart(story, groups), Grid("Subgroups", groups.groups))
        blocks += [Heading(title), Text(story.subgroups(groups)), chart]
        if groups.differences is not None and (gaps := charts.differences_chart(story, groups)):
            blocks += [Heading("Differences between subgroups"), Chart(gaps, Grid("Differences", groups.differences))]
    if advice := advice_of(findings):
        blocks += _decision(findings, advice)
    elif refusal := story.found.no_rows or policy_obstacle(findings.study):
        blocks.append(Text(f"No rows are recommended. {refusal.cause}", "note"))
    blocks += [Text(notice.text, "warning") for notice in story.found.notices if notice.serious]
    return Section("For whom it works", [*blocks, Text(story.method, "note")])


def story_of(findings: Findings) -> Story | None:
    study = findings.study
    if study.segments is None or obstacle(study):
        return None
    return Story(study, findings.analysis.get(segments), named_subgroups(findings.analysis))


def has_stakes(study: Study) -> bool:
    """The defaults assume a free treatment and that more is better, which is no ground for a recommendation."""
    if (options := study.segments) is None:
        return False
    aim = aim_of_question(study)
    return options.has_stakes or aim.taken != aim.default


def advice_of(findings: Findings, *, regardless: bool = False) -> Advice | None:
    story = story_of(findings)
    if story is None or policy_obstacle(story.study) or not (regardless or has_stakes(story.study)):
        return None
    return Advice(story, findings.analysis.get(decision), findings.failed)


def recommendation(findings: Findings, advice: Advice) -> str:
    """For the first page, which has to stand alone."""
    if advice.decision.is_held_back:
        return f"{advice.action} {advice.gain} {advice.premise}"
    several = sum(map(bool, advice.decision.shares)) > 1 and not advice.story.is_constant
    is_chosen = several or (0 < advice.decision.share < 1 and not advice.story.is_constant)
    short = findings.analysis.get(rule) if is_chosen else None
    clauses = advice.clauses(short) if short and any(it.conditions for it in short.clauses) else []
    who = f"In short: {' '.join(clauses)}" if clauses else "Only the list says who gets which." * several
    return " ".join(filter(None, [advice.action, advice.arms, advice.gain, who, advice.premise]))


def _decision(findings: Findings, advice: Advice) -> Iterator[Block]:
    short = findings.analysis.get(rule)
    yield Heading("Whom to treat")
    yield Text(f"{advice.action} {advice.arms} {advice.gain} {advice.premise}")
    yield Chart(charts.budget_chart(advice), Grid("Gain by budget", advice.decision.curve))
    if any(clause.conditions for clause in short.clauses):
        yield Heading("A rule short enough to follow by hand")
        yield from (Text(clause) for clause in advice.clauses(short))
        yield Text(advice.price_of_simplicity(short))


def _named(picture: Portrait) -> Grid:
    rows = [(where(it.conditions), it.share, it.effect.value, it.effect.low, it.effect.high) for it in picture.named]
    return Grid("Segments", pd.DataFrame(rows, columns=["Where", "Share of rows", "Effect", "95% low", "95% high"]))
