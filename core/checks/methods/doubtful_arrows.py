"""Does the answer survive the graphs that doubtful arrows allow? Ours; `tests/checks/test_findings.py` holds it."""

import math
from dataclasses import replace
from functools import partial

from core.base.work import Work
from core.checks.case import Case
from core.checks.pictures import UnderGraphs
from core.checks.result import Check, Evidence, graded
from core.estimate.sample import Sample
from core.estimate.under_graphs import Lever, doubted, effects_under
from core.graph.graph import Graph
from core.learn.encoding import is_text


def run(case: Case, work: Work) -> Evidence:
    candidates = doubted(case.graph or Graph())
    settle = partial(_with_texts_of, case.whole)
    effects = effects_under(case.table(), case.whole.question, candidates, case.method, case.seed, work, settle)
    levers, values = effects.levers(), [interval.value for interval in effects.intervals] or [case.estimate.effect]
    # The analyst drew these arrows, so another graph's answer weakens this one and cannot refute it.
    outside = not case.estimate.low <= min(values) <= max(values) <= case.estimate.high
    status = graded(False, outside or len(effects.intervals) < len(effects.graphs))
    graphs = (
        f"the {len(effects.graphs)} graphs that they allow"
        if effects.complete
        else f"{len(effects.graphs)} graphs tried"
    )
    ends = case.ranging(values)
    if status == "pass":
        sentence = f"The doubtful arrows hardly matter: under {graphs}, the effect is {ends}."
        advice = f"{_words(levers[0])} moves it most." if levers else ""
    elif levers and math.isinf(levers[0].moves):
        sentence = f"The doubtful arrow {_words(levers[0])} decides whether these data can answer the question at all."
        advice = f"Where they can, the effect is {ends}. Settle that arrow from what you know of the subject."
    elif levers:
        sentence = f"The doubtful arrow {_words(levers[0])} moves the answer most, by {case.shown(levers[0].moves)}."
        advice = f"The effect is {ends}, depending on the graph. Settle that arrow from what you know of the subject."
    else:
        sentence, advice = (
            f"With the columns that each graph calls for, the effect is {ends}.",
            "That differs from yours.",
        )
    figures = {
        "graphs": len(effects.graphs),
        "least": min(values),
        "most": max(values),
        "arrows": [{"edge": (one.edge[0], one.edge[2], one.edge[1]), "moves": one.moves} for one in levers],
    }
    return Evidence(status, sentence, advice, UnderGraphs(effects) if effects.intervals else None, figures=figures)


def _with_texts_of(own: Sample, other: Sample) -> Sample:
    """A text is adjusted for as in the study's own answer: by its meaning, or without the treatment's words."""
    texts = {name: column for name, column in own.covariates.items() if name in other.covariates and is_text(column)}
    return replace(other, covariates=other.covariates.assign(**texts), meanings=own.meanings)


def _words(lever: Lever) -> str:
    tail, head, mark = lever.edge
    return f"“{tail}” {'↔' if mark == '<->' else '→'} “{head}”"


def _obstacle(case: Case) -> str | None:
    if case.graph and any(edge.doubtful for edge in case.graph.edges):
        return None
    return "No arrow is marked as doubtful. Mark those that you are unsure of on the Graph page."


CHECK = Check(
    "doubtful_arrows",
    "Doubtful arrows",
    "An answer that would change if an arrow that you doubt were absent, or pointed the other way.",
    run,
    _obstacle,
    misses="Which of those graphs is right, and arrows that you did not think of.",
    reads=("graph",),
)
