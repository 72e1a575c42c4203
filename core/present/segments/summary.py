"""Segments in sentences, for the command line."""

from core.present.checks.verdict import objection
from core.present.segments.advice import Advice
from core.present.segments.story import Story
from core.study.analysis import Analysis
from core.study.steps.checks import standing
from core.study.steps.segments import (
    decision,
    named_subgroups,
    obstacle,
    policy_obstacle,
    portrait,
    rule,
    segments,
)


def summary(analysis: Analysis) -> list[str]:
    if obstacle(analysis.study):
        return []
    story, picture = Story(analysis.study, analysis.get(segments), named_subgroups(analysis)), analysis.get(portrait)
    failed = standing(analysis).having("fail")
    sentences = [
        objection(failed),
        story.headline(picture),
        story.test,
        *([story.segment(one) for one in picture.named] or [story.extremes(picture)]),
    ]
    if story.named:
        sentences.append(story.subgroups(story.named))
    if not policy_obstacle(analysis.study):
        advice, short = Advice(story, analysis.get(decision), failed), analysis.get(rule)
        sentences += [advice.action, advice.arms, advice.gain, advice.premise]
        if any(clause.conditions for clause in short.clauses):
            sentences.append(" ".join(["A short rule:", *advice.clauses(short), advice.price_of_simplicity(short)]))
    return [sentence for sentence in (*sentences, story.method) if sentence]
