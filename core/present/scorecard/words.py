"""Did the experiment work? The verdict, and what to do about it."""

from dataclasses import dataclass
from typing import Literal

from core.base.numbers import number, percent
from core.base.words import counted, listed
from core.present.scorecard.figures import change, change_in_full, level, rows_wanted, standing
from core.scorecard.result import MOVED, Cell, Scorecard, Verdict
from core.study.analysis import Analysis
from core.study.steps.scorecard import scorecard
from core.study.study import Study

Tone = Literal["neutral", "pass", "warn", "fail"]
_MOST_PROMISING: tuple[Verdict, ...] = ("win", "rose", "fell", "open", "flat", "loss", "void")


@dataclass(frozen=True)
class Readout:
    tone: Tone
    label: str
    headline: str
    details: tuple[str, ...]
    action: str


def reading(study: Study, card: Scorecard) -> Readout:
    if card.flaws:
        evidence, it = card.flaws[0].evidence, "experiment" if card.split else "comparison"
        action = f"Do not act on this {it} yet. {evidence.advice}"
        withheld = (evidence.advice, "Until then, no metric is called better or worse.")
        return Readout("fail", f"Do not trust this {it}", evidence.sentence, withheld, action)
    direction = -1 if card.primary.metric.better == "lower" else 1
    best, *rest = sorted(
        card.primary.cells, key=lambda cell: (_MOST_PROMISING.index(cell.verdict), -direction * cell.difference.value)
    )
    tone, label, action = _judged(study, card, best)
    about_arms = " ".join(_other_arms(study, card, rest))
    details = (
        _to_settle(study, card, best) if best.verdict == "open" and card.split else "",
        about_arms,
        _other_metrics(card),
    )
    return Readout(tone, label, _headline(study, card, best), tuple(filter(None, details)), action)


def _headline(study: Study, card: Scorecard, cell: Cell) -> str:
    found, scale = change(study, card.primary, cell)
    name, span = card.primary.name, scale.span(found.low, found.high)
    if cell.verdict == "open":
        return f"It is too early to say whether “{cell.arm}” changes “{name}”: the change could be from {span}."
    if cell.verdict == "flat":
        return f"“{cell.arm}” changes “{name}” too little to matter, if at all: {span}."
    verb, size = "raised" if found.value > 0 else "lowered", found.times(1 if found.value > 0 else -1)
    # A percentage of a percentage is easily read as points.
    ends = [level(study, card.primary, mean) for mean in (card.primary.control_mean, cell.mean)]
    chances = f": from {ends[0]} to {ends[1]}" if card.primary.is_binary else ""
    return (
        f"“{cell.arm}” {verb} “{name}” by {scale.value(size)} ({scale.span(size.low, size.high)}), compared with "
        f"“{card.control}”{chances}."
    )


def _judged(study: Study, card: Scorecard, best: Cell) -> tuple[Tone, str, str]:
    keep = f"Keep “{card.control}”."
    if best.verdict == "loss":
        return "fail", "It made things worse", keep
    if best.verdict in MOVED:
        return "neutral", "It made a difference", f"Decide which way “{card.primary.name}” should move before you act."
    if best.verdict == "flat":
        return "neutral", "No gain worth having", f"{keep} More rows are unlikely to change that."
    if best.verdict == "open":
        wanted = rows_wanted(card.primary, best)
        action = f"Collect about {wanted} more rows and then look once: stopping at the first good result fakes wins."
        return (
            "warn",
            "Not settled yet",
            action if wanted else f"{keep} The data show no gain, though they do not rule one out.",
        )
    if costs := _moved(card, "loss").get(best.arm):
        return "warn", "It worked, at a cost", f"Weigh the harm to {listed(costs)} before you adopt “{best.arm}”."
    if unjudged := [name for verdict in MOVED for name in _moved(card, verdict).get(best.arm, ())]:
        action = f"Weigh the change in {listed(unjudged)} before you adopt “{best.arm}”."
        return "neutral", "It worked, and more changed", action
    found, scale = change(study, card.primary, best)
    least = scale.amount(min(abs(found.low), abs(found.high)), found.high - found.low)
    return "pass", "It worked", f"Adopt “{best.arm}”, and plan on a change as small as {least}."


def _to_settle(study: Study, card: Scorecard, cell: Cell) -> str:
    line = card.primary
    if wanted := rows_wanted(line, cell):
        fresh = f", from new values of “{study.asked.cluster}”," if study.asked.cluster else ""
        return (
            f"About {wanted} more rows{fresh} on top of these {line.rows:,} would settle it four times in five, if the "
            "effect is as it now looks."
        )
    hint = " Name the smallest lift worth having, to see what would rule that out."
    named = study.scorecard and study.scorecard.worthwhile
    return (
        f"The estimate is too near 0 to aim at; {number(3 * line.rows, 3 * line.rows)} more rows would halve the range."
        + ("" if named else hint)
    )


def _other_arms(study: Study, card: Scorecard, cells: list[Cell]) -> list[str]:
    words = {"win": "also did better", "loss": "did worse", "flat": "made too little difference to matter"}
    words |= {"rose": "raised it", "fell": "lowered it"}
    if len(cells) > 2:
        arms = {verdict: [cell.arm for cell in cells if cell.verdict == verdict] for verdict in words}
        return [f"{listed(names)} {words[verdict]}." for verdict, names in arms.items() if names]
    return [
        f"“{cell.arm}” {words.get(cell.verdict, 'is not settled')}: {change_in_full(study, card.primary, cell)}."
        for cell in cells
    ]


def _moved(card: Scorecard, verdict: Verdict) -> dict[str, list[str]]:
    """The other metrics with this verdict, by arm."""
    moved: dict[str, list[str]] = {}
    for line in card.others:
        for cell in line.cells:
            if cell.verdict == verdict:
                moved.setdefault(cell.arm, []).append(line.name)
    return moved


def _other_metrics(card: Scorecard) -> str:
    sides: dict[Verdict, str] = {"loss": "worse", "win": "better", "rose": "higher", "fell": "lower"}
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for verdict, side in sides.items():
        for arm, names in _moved(card, verdict).items():
            alike.setdefault((side, tuple(names)), []).append(arm)
    said = [
        f"{listed(arms)} {'are' if arms[1:] else 'is'} {side} on {listed(metrics, 4)}."
        for (side, metrics), arms in alike.items()
    ]
    return " ".join(said) or ("No other metric moved beyond what chance explains." if card.others else "")


def method(card: Scorecard) -> str:
    comparisons = sum(len(line.cells) for line in card.others)
    said = [f"Lifts are over “{card.control}”, with 95% intervals."]
    if not card.split:
        said.append("That is an estimate of what would have happened without it, made and checked for each metric.")
    if len(card.primary.cells) > 1:
        said.append(f"The primary metric’s are widened for its {counted(len(card.primary.cells), 'comparison')}.")
    if comparisons > 1:
        said.append(f"The other {comparisons} are widened together, so that looking at many does not fake a win.")
    if card.narrowed and card.narrowed >= 0.01:
        said.append(f"Earlier values narrowed the primary metric’s by {percent(card.narrowed)}.")
    return " ".join(said)


def summary(analysis: Analysis) -> list[str]:
    study, card = analysis.study, analysis.get(scorecard)
    read = reading(study, card)
    cells = [
        f"{line.name}, “{cell.arm}”: {change_in_full(study, line, cell)}. {standing(line, cell)}."
        for line in card.lines
        for cell in line.cells
    ]
    return [f"{read.label}. {read.headline}", *read.details, *cells, method(card)]
