"""The same effect in other terms: levels, ratios, totals and parts."""

import math
from collections.abc import Iterator

import pandas as pd

from core.base.numbers import POINTS, exact, number, percent
from core.estimate.inference import Interval
from core.present.estimate.answer import Answer
from core.present.estimate.pieces import Term
from core.present.units import PERCENT, Scale, level_scale


def terms(answer: Answer) -> list[Term]:
    return [
        *_parts(answer),
        *_levels(answer.spoken),
        *answer.own_terms(),
        *_ratios(answer),
        *_with_zeros(answer),
        *_sizes(answer.spoken),
        *_published(answer),
    ]


def overlap_table(answer: Answer) -> pd.DataFrame | None:
    """Who is in the population that the data can speak for, by the columns on which it differs most."""
    if (found := answer.estimate.overlap_population) is None:
        return None
    rows = [
        (row.column, *((percent if row.share else number)(value) for value in (row.asked, row.overlap)))
        for row in found.head(8).itertuples()
    ]
    asked = "Everyone" if answer.estimate.population in ("all", "overlap") else "Those asked about"
    return pd.DataFrame(rows, columns=["Average of", asked, "Those who could have gone either way"])


def _parts(answer: Answer) -> Iterator[Term]:
    for key, label, meaning in (
        ("direct", "Direct effect", "The part that does not pass through the mediators."),
        ("indirect", "Indirect effect", "The part that passes through the mediators."),
    ):
        if isinstance(part := answer.estimate.figures.get(key), Interval):
            yield Term(label, part, answer.scale, meaning, signed=True)


def _levels(answer: Answer) -> Iterator[Term]:
    found, asked = answer.estimate, answer.study.asked
    settings = [f"“{arm}”" for arm in found.arms[:2]] or [exact(dose) for dose in found.doses or ()]
    labels = ["If none had it", "If all had it"] if answer.is_yes_or_no else [f"If all had {it}" for it in settings]
    width = min((mean.high - mean.low for mean in found.means[:2]), default=None)
    for label, setting, mean in zip(labels, settings, found.means, strict=False):
        supposed = f"{label[:-2].lower()}“{asked.treatment}”"
        supposed = supposed if answer.is_yes_or_no else f"if “{asked.treatment}” were {setting} for all"
        meaning = f"What {answer.outcome} would be, {answer.population}, {supposed}."
        yield Term(label, mean, level_scale(answer.study, found), meaning, width=width)


def _with_zeros(answer: Answer) -> Iterator[Term]:
    figures = answer.estimate.figures
    if isinstance(chance := figures.get("any"), Interval):
        meaning = f"The effect on the chance that {answer.outcome} is above 0."
        yield Term("Chance of any", chance, Scale(100, POINTS), meaning, signed=True)
    if isinstance(amount := figures.get("amount"), Interval):
        meaning = "The change in the average among rows above 0. It is no causal effect, as those rows can change."
        yield Term("Amount, if any", amount, answer.scale, meaning, signed=True)


def _ratios(answer: Answer) -> Iterator[Term]:
    scales = answer.estimate.scales
    if scales.relative:
        meaning = f"The effect as a share of what {answer.spoken.outcome} would otherwise be."
        yield Term("Relative change", scales.relative, PERCENT, meaning, signed=True)
    if scales.risk_ratio:
        yield Term("Risk ratio", scales.risk_ratio, Scale(), "The chance with the treatment over the chance without.")
    elif scales.rate_ratio:
        yield Term("Rate ratio", scales.rate_ratio, Scale(), "The rate with the treatment over the rate without.")
    if scales.odds_ratio:
        yield Term("Odds ratio", scales.odds_ratio, Scale(), "The odds with the treatment over the odds without.")


def _published(answer: Answer) -> Iterator[Term]:
    if isinstance(published := answer.estimate.figures.get("published"), Interval):
        meaning = (
            "The same estimate, with the interval that the method’s authors give. Ours allows for how noisy the "
            "treated units are, for there being few of them, and for shocks that they share."
        )
        yield Term("With the published interval", published, answer.scale, meaning, signed=True)


def _sizes(answer: Answer) -> Iterator[Term]:
    found, scales = answer.estimate, answer.estimate.scales
    if (needed := scales.number_needed) and answer.is_clear:
        meaning = f"How many must be treated for one case {'more' if needed.value > 0 else 'fewer'}."
        yield Term("Number needed to treat", needed.times(math.copysign(1, needed.value)), Scale(), meaning)
    if scales.total:
        meaning = f"The effect summed over the {answer.measure.cases} asked about."
        yield Term("In total", scales.total, answer.total_scale, meaning, signed=True)
    if scales.detectable:
        smallest = Interval(scales.detectable, math.nan, math.nan, math.nan)
        meaning = "The smallest true effect that data like these would reveal four times in five."
        yield Term("Smallest detectable", smallest, answer.scale, meaning, width=found.high - found.low)
