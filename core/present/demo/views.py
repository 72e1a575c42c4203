"""What a slide can show of a study. Every sentence and figure is computed, and none shows a row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd
import plotly.graph_objects as go

from core.present import theme
from core.present.checks.cards import figure
from core.present.checks.verdict import DO_NOT_USE, objection, overall
from core.present.designs.charts import exhibits
from core.present.discover import pictures, words
from core.present.estimate.charts import bounds_chart, effect_chart
from core.present.graph.colouring import picture
from core.present.graph.svg import svg
from core.present.hindsight import Replay
from core.present.identify.verdict import verdict_of
from core.present.report.cover import question, unanswered
from core.present.report.findings import Findings
from core.present.report.sections.segments import advice_of, story_of
from core.present.segments.charts import budget_chart, named_chart
from core.present.units import PERCENT, Scale
from core.present.whatif.explanation import explanation_chart, explanation_sentences
from core.present.whatif.flow import flow_picture
from core.present.whatif.summary import scenarios
from core.question.variant import Need
from core.study.known import example_behind, known_answer
from core.study.steps.discover import found_in
from core.study.steps.hindsight import regret
from core.study.steps.identify import bounds
from core.study.steps.raw import raw_means
from core.study.steps.segments import portrait
from core.study.steps.whatif import explanation, model_graph


@dataclass(frozen=True)
class Screen:
    sentence: str
    details: tuple[str, ...] = ()
    # A chart, or SVG text.
    picture: go.Figure | str | None = None
    tone: Literal["neutral", "pass", "warn", "fail"] = "neutral"
    verdict: str = ""


View = Callable[[Findings], Screen]


def opening(findings: Findings) -> Screen:
    study = findings.study
    example = example_behind(study)
    return Screen(question(study) if study.question else "", (example.credit if example else "",))


def raw(findings: Findings) -> Screen:
    found = findings.analysis.get(raw_means)
    return _averages(findings, found.overall.to_frame("All rows").T, found.is_binary)


def raw_within(findings: Findings) -> Screen:
    found = findings.analysis.get(raw_means)
    return _averages(findings, found.within, found.is_binary)


def graph(findings: Findings) -> Screen:
    verdict = verdict_of(findings.study)
    drawn = None if findings.study.lacks(Need.GRAPH) else picture(findings.study)
    return Screen(verdict.sentence, verdict.details[:1], drawn, verdict.tone, verdict.label)


def effect(findings: Findings, spoil: bool = True) -> Screen:
    study = findings.study
    if answer := findings.answer:
        chart = effect_chart(answer if spoil else replace(answer, known=None), findings.unsure)
        chart = next((exhibit.chart for exhibit in exhibits(answer)), chart)
        return Screen(answer.headline, (answer.uncertainty, answer.beside_naive), chart)
    cover = unanswered(findings)
    drawn = (
        bounds_chart(study, findings.analysis.get(bounds), known_answer(findings.analysis))
        if cover.detail
        else picture(study)
    )
    return Screen(cover.answer, (cover.detail, cover.action), drawn, "fail", cover.verdict)


def checks(findings: Findings, pictured: str = "") -> Screen:
    """`pictured` names a check whose chart stays up, whatever its verdict."""
    checked, answer = findings.checked, findings.answer
    if checked is None or answer is None:
        return effect(findings)
    verdict = overall(checked)
    # Among passes the last is the most searching, since the table runs from the cheap checks to the deep ones.
    ranked = [*checked.having("fail", "warn"), *reversed(checked.having("pass"))]
    if answer.estimate.design:
        # Every design has a placebo, and its chart explains itself alone on a slide.
        ranked.sort(key=lambda it: (it.evidence.status == "pass", it.name != "placebo"))
    ranked.sort(key=lambda it: it.name != pictured)
    drawn = next(filter(None, (figure(result, answer.study, answer.scale) for result in ranked)), None)
    return Screen(verdict.sentence, verdict.details, drawn, verdict.status, verdict.label)


def segments(findings: Findings) -> Screen:
    if (story := story_of(findings)) is None:
        return effect(findings)
    found = findings.analysis.get(portrait)
    chart = named_chart(story, found) if found.named else effect(findings).picture
    details = story.extremes(found), story.test
    return _unless_failed(findings, Screen(story.headline(found), details, chart, verdict=story.verdict))


def decision(findings: Findings) -> Screen:
    # The slide's own slider may lift the budget, which was all that was at stake.
    if (advice := advice_of(findings, regardless=True)) is None:
        return segments(findings)
    return _unless_failed(
        findings, Screen(advice.action, (advice.arms, advice.gain, advice.premise), budget_chart(advice))
    )


def _unless_failed(findings: Findings, screen: Screen) -> Screen:
    if not (failed := findings.failed):
        return screen
    return Screen(objection(failed), (failed[0].evidence.sentence, screen.sentence), screen.picture, "fail", DO_NOT_USE)


def hindsight(findings: Findings) -> Screen:
    replay = Replay(findings.study, findings.analysis.get(regret))
    screen = Screen(replay.headline, (replay.detail, replay.premise), replay.chart(), verdict=replay.verdict)
    return _unless_failed(findings, screen)


def discovery(findings: Findings) -> Screen:
    found = found_in(findings.analysis)
    details = words.neighbours_sentence(found, findings.study.question), words.trust_sentence(found)
    return Screen(words.headline(found), details, pictures.suggested(findings.study, found).svg)


def causes(findings: Findings) -> Screen:
    found = findings.analysis.get(explanation)
    answer, *rest = explanation_sentences(findings.study, found)
    return Screen(answer, tuple(rest), explanation_chart(findings.study, found))


def mechanisms(findings: Findings) -> Screen:
    return Screen("Each arrow passes a change on.", picture=svg(model_graph(findings.study)))


def scenario(position: int) -> View:
    def view(findings: Findings) -> Screen:
        found = scenarios(findings.analysis)[position]
        warnings = [notice.text for notice in found.answer.notices if notice.serious]
        details, picture = (
            (found.uncertainty, found.priors, *warnings[:2]),
            flow_picture(model_graph(findings.study), found),
        )
        return Screen(found.headline, details, picture, "warn" if warnings else "neutral")

    return view


def _averages(findings: Findings, means: pd.DataFrame, is_binary: bool) -> Screen:
    asked = findings.study.asked
    scale = PERCENT if is_binary else Scale(1, findings.study.outcome_unit)
    what = f"the rate of “{findings.study.called(asked.outcome)}”" if is_binary else f"the average of “{asked.outcome}”"
    chart = theme.figure(y=scale.axis(findings.study.called(asked.outcome)), height=380, legend=True)
    for (arm, values), colour in zip(means.items(), (theme.MUTED, theme.TREATMENT), strict=False):
        chart.add_bar(
            x=[theme.label(group) for group in means.index],
            y=values * scale.factor,
            name=theme.label(f"{asked.treatment}: {arm}"),
            text=[theme.label(scale.amount(value)) for value in values],
            textposition="outside",
            cliponaxis=False,
            marker_color=colour,
            hoverinfo="skip",
        )
    lines = [
        f"{scale.amount(treated)} with “{means.columns[1]}”, against {scale.amount(control)} with “{means.columns[0]}”."
        for control, treated in means.itertuples(index=False)
    ]
    chart.update_layout(bargap=0.45 if len(means) == 1 else 0.3, bargroupgap=0.08, xaxis={"type": "category"})
    if len(means) == 1:
        (control, treated), (without, with_it) = means.columns, map(scale.amount, means.iloc[0])
        sentence = f"Where “{asked.treatment}” is “{treated}”, {what} is {with_it}. Where it is “{control}”, {without}."
        return Screen(sentence, picture=chart.update_xaxes(showticklabels=False))
    details = tuple(f"{str(group).capitalize()}: {line}" for group, line in zip(means.index, lines, strict=True))
    return Screen(f"In groups that are alike, {what} is:", details, chart)
