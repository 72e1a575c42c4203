"""A headline that the analyst wrote, whose figures follow the answer."""

import re
from typing import TYPE_CHECKING

from core.base.numbers import exact, with_unit
from core.present.units import PERCENT
from core.study.study import Study
from core.study.wording import PLACEHOLDER

if TYPE_CHECKING:
    from core.present.estimate.answer import Answer

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def live_figures(answer: "Answer") -> dict[str, str]:
    """The estimates come without a sign, which the sentence's verb gives."""
    found, scale = answer.estimate, answer.scale
    figures = {
        "effect": scale.size(found.interval),
        "interval": scale.span(found.low, found.high),
        "rows": f"{len(found.rows):,}",
    }
    if found.scales.relative:
        figures["relative"] = PERCENT.size(found.scales.relative)
    if found.scales.total:
        figures["total"] = answer.total_scale.size(found.scales.total)
    return figures


def subject(answer: "Answer") -> tuple[str, ...]:
    """What a headline claims beyond its figures."""
    found, asked = answer.estimate, answer.study.asked
    is_settled = answer.is_clear and not answer.may_be_attrition
    direction = "unclear" if not is_settled else "rise" if found.effect > 0 else "fall"
    contrast = found.arms[:2] or tuple(map(exact, found.doses or ()))
    return asked.treatment, answer.study.measured, *contrast, found.population, direction


def written(answer: "Answer") -> str | None:
    """None without one, and while it no longer fits the answer."""
    wording = answer.study.wording
    if not wording.headline or wording.headline_for not in ((), subject(answer)):
        return None
    figures = live_figures(answer)
    if not figures.keys() >= set(PLACEHOLDER.findall(wording.headline)):
        return None
    return PLACEHOLDER.sub(lambda found: figures[found[1]], wording.headline)


def as_template(answer: "Answer", sentence: str) -> str:
    """A figure that was typed as it stands today becomes a live one."""
    for name, figure in sorted(live_figures(answer).items(), key=lambda it: -len(it[1])):
        sentence = _standing_alone(figure).sub(f"{{{name}}}", sentence)
    found = answer.estimate
    scales = {"effect": answer.scale, "relative": PERCENT, "total": answer.total_scale}
    for name, size in zip(scales, (found.interval, found.scales.relative, found.scales.total), strict=True):
        if size:
            sentence = _where_rounded(sentence, abs(size.value) * scales[name].factor, scales[name].unit, name)
    return sentence


def _where_rounded(sentence: str, value: float, unit: str, name: str) -> str:
    """So does one typed with other digits, if it has its unit or decimals, or else it may be any count."""
    for typed in _NUMBER.findall(sentence):
        decimals = len(typed.partition(".")[2])
        digits = typed.replace(",", "")
        place = decimals or len(digits.rstrip("0")) - len(digits)
        if 0 < float(digits) == round(value, place) or 0 < float(digits) == round(value, decimals):
            for written_as in [with_unit(typed, unit)] * bool(unit) + [typed] * bool(decimals):
                sentence = _standing_alone(written_as).sub(f"{{{name}}}", sentence)
    return sentence


def _standing_alone(figure: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.,]){re.escape(figure)}(?![\w%]|[.,]\d)")


def with_headline(study: Study, answer: "Answer", sentence: str) -> Study:
    template = as_template(answer, sentence.strip())
    return study.changed_in("wording", headline=template, headline_for=subject(answer) if template else ())
