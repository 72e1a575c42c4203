"""What the analyst told a search, what is still open, and what to ask or try next."""

from collections.abc import Sequence

from core.base.words import counted, joined, listed, quoted
from core.discover.answers import answered
from core.discover.found import Found
from core.discover.own_graph import conflicts
from core.discover.questions import OpenLinks, answer_pairs
from core.estimate.under_graphs import EffectsUnder, Under
from core.present.discover.under_graphs import values_words
from core.present.discover.words import edge_words
from core.study.steps.discover import no_effect_from, options_of, sets_own_graph_aside
from core.study.steps.discover_own import assumptions_of, own_drawing
from core.study.study import Study

HOW_TO_ANSWER = "Give each [first, later] pair under “earlier”, or, if nobody knows, these columns under “unknown”."


def question(asked: Sequence[str]) -> str:
    return f"Which came first: {listed(asked, last='or')}?"


def open_sentence(study: Study, found: Found, left: OpenLinks) -> str:
    """How many links have no direction, and whether that matters to the question."""
    count, deciding = len(left.lines), len(left.deciding)
    apart = _without_direction(found)
    if not count:
        return f"No link remains open.{apart}" if apart or options_of(study).earlier else ""
    remain = f"{counted(count, 'link')} {'remains' if count == 1 else 'remain'} open."
    if study.question is None or no_effect_from(found, study.question):
        return f"{remain}{apart}"
    which = ("It cannot", "It can")[deciding] if count == 1 else f"{deciding or 'None'} of them can"
    return f"{remain} {which} change the effect of {quoted(study.question.treatment)}.{apart}"


def misfit_sentence(found: Found, left: OpenLinks) -> str:
    """In short, why the page asks."""
    fails = left.lines and any(notice.code == "misfit" for notice in found.notices)
    return "The search’s model does not fit these data well enough to tell the direction." if fails else ""


def _without_direction(found: Found) -> str:
    lines = [edge for edge in found.edges if edge.mark == "--" and found.has_no_direction(edge.a, edge.b)]
    fixed = sum(edge.pair <= set(found.background) for edge in lines)
    kinds = (fixed, "between columns fixed from the start"), (len(lines) - fixed, "that time shows to run both ways")
    parts = [f"the {counted(count, 'link') if count > 1 else 'link'} {which}" for count, which in kinds if count]
    return f" There is no direction to find for {' or '.join(parts)}." if parts else ""


def stakes_sentence(study: Study, found: Found, asked: Sequence[str], under: EffectsUnder) -> str:
    """The effects that each answer would leave, if they differ."""

    def allowed(first: str) -> list[Under]:
        arrows = {(edge.a, edge.b) for edge in answered(found, answer_pairs(first, asked)).edges if edge.mark == "->"}
        return [
            graph
            for graph in under.graphs
            if arrows.isdisjoint((it.head, it.tail) if it.how == "kept" else (it.tail, it.head) for it in graph.choices)
        ]

    if len(under.distinct()) < 2:
        return ""
    left = {first: values_words(study, under, allowed(first)) for first in asked}
    parts = "; ".join(f"{values} with {quoted(first)} first" for first, values in left.items())
    if len(set(left.values())) < 2:
        return ""
    return f"{'The' if under.complete else 'In the graphs tried, the'} effect is {parts}."


def testing_sentence(study: Study) -> str:
    text = (
        "While your assumptions are being tested, this rests on the found links alone. Your own answer keeps the "
        "assumptions, even if you accept the links, so it may differ."
    )
    return text * sets_own_graph_aside(study)


def experiment_sentence(left: OpenLinks) -> str:
    if (best := left.experiment) is None:
        return ""
    others = listed(name for line in best.directs for name in line if name != best.column)
    links = "its link" if len(best.directs) == 1 else "its links"
    settles = ", and so settle your question" * (0 < best.deciding == len(left.deciding))
    return (
        f"Where nobody knows, an experiment can tell. Setting {quoted(best.column)} at random would tell most: it "
        f"would direct {links} with {others}{settles}."
    )


def account(study: Study) -> list[str]:
    """For a reader: the directions that came from the analyst, and not from the data."""
    options, assumed, sentences = options_of(study), assumptions_of(study), []
    if assumed and options.test_assumptions:
        sentences.append("The search was not told the study’s assumptions, so as to test them.")
    elif assumed:
        sentences.append("The search was told the study’s assumptions, so its agreement is no test of them.")
    if options.background:
        sentences.append(f"Taken as fixed from the start: {listed(options.background, 12)}.")
    if tiers := [listed(tier, 12) for tier in options.tiers if tier]:
        sentences.append(f"The order given: {'; then '.join(tiers)}.")
    if options.earlier:
        firsts = dict.fromkeys(first for first, _ in options.earlier)
        said = (f"{quoted(a)} before {listed((b for first, b in options.earlier if first == a), 12)}" for a in firsts)
        sentences.append(f"The analyst put {'; '.join(said)}.")
    return sentences


def conflicts_sentence(study: Study, found: Found) -> str:
    if not (against := conflicts(found, own_drawing(study))):
        return ""
    arrows = joined([*map(edge_words, against[:4]), *[f"{len(against) - 4} more"] * (len(against) > 4)])
    return f"The search has {arrows}, against the direction in your own graph. Accepting all the links keeps yours."
