"""The answer in the analyst's own words."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from core.base.numbers import exact, number, percent, with_unit
from core.base.words import capitalised, counted, listed
from core.data.labels import answer_of
from core.estimate.compare import Compared
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.present.estimate.headline import written
from core.present.estimate.pieces import Exhibit, Notation, Term
from core.present.units import Scale, difference_scale
from core.question.measures.measure import Measure
from core.question.variant import Need
from core.study.identified import estimand_of
from core.study.known import Known
from core.study.study import Study


@dataclass(frozen=True)
class Answer:
    study: Study
    estimate: Estimate
    known: Known | None = None
    of: ClassVar[type[Measure]] = Measure

    @property
    def measure(self) -> Measure:
        return self.study.asked.measure

    @property
    def scale(self) -> Scale:
        return difference_scale(self.study, self.estimate.outcome_kind == "binary")

    @property
    def spoken(self) -> "Answer":
        """The same answer in the terms of its headline, where those are not the estimate's own."""
        return self

    @property
    def is_clear(self) -> bool:
        return self.estimate.low > 0 or self.estimate.high < 0

    @property
    def total_scale(self) -> Scale:
        return Scale(1, "cases") if self.estimate.outcome_kind == "binary" else self.scale

    @property
    def headline(self) -> str:
        return written(self.spoken) or self.spoken.usual_headline

    @property
    def usual_headline(self) -> str:
        found = self.estimate
        if found.method == "no_effect":
            return f"By your graph, “{self.study.asked.treatment}” has no effect on {self.outcome}."
        if self.may_be_attrition:
            return f"Lost outcomes leave it open whether {self.cause} changes {self.outcome}."
        if not self.is_clear:
            return f"No clear effect of {self.cause} on {self.outcome}, {self.population}."
        verb, outcome, whom = "raises" if found.effect > 0 else "lowers", self.outcome, self.population
        if self._is_a_rows_own:
            outcome = f"a row’s {outcome.removeprefix('the ')}"
            whom = "on average" if whom == self._everyone else whom
        return f"{capitalised(self.cause)} {verb} {outcome} by {self.scale.size(found.interval)}, {whom}."

    @property
    def _is_a_rows_own(self) -> bool:
        """Whether “a customer’s spend” can be said."""
        asked, wording = self.study.asked, self.study.wording
        has_article = re.match(r"(the|an?) ", wording.labels.get(asked.outcome, ""), re.IGNORECASE)
        is_plain = asked.has(Need.PLAIN_MEAN, Need.ROW_CASE) and not asked.assignment.is_over_time
        return bool(wording.row) and is_plain and (self.estimate.outcome_kind == "binary" or not has_article)

    @property
    def _everyone(self) -> str:
        return f"on average over {'all rows' if self.study.wording.row else 'everyone'} in the data"

    @property
    def cause(self) -> str:
        name, found = self.study.asked.treatment, self.estimate
        wording = self.study.wording
        unit = wording.units.get(name, "")
        if self.is_yes_or_no:
            return f"{'having ' * (name not in wording.labels)}“{name}”"
        if found.arms and wording.levels.get(name, {}).keys() >= set(found.arms[:2]):
            return f"“{found.arms[1]}” rather than “{found.arms[0]}”"
        if found.arms:
            return f"switching “{name}” from “{found.arms[0]}” to “{found.arms[1]}”"
        if found.doses:
            return f"moving “{name}” from {exact(found.doses[0])} to {with_unit(exact(found.doses[1]), unit)}"
        if unit and not self.measure.effect_unit:
            return f"{with_unit('1', re.sub(r'(?<=[a-z]{3})s$', '', unit))} more of “{name}”"
        return f"{self.measure.step} “{name}”"

    @property
    def outcome(self) -> str:
        if phrase := self.measure.phrase(self.study.outcome_unit):
            return phrase
        name, level = self.study.asked.outcome, self.estimate.outcome_level
        if self.estimate.outcome_kind != "binary":
            return f"“{name}”"
        if level is None or answer_of(level):
            return f"the chance of “{name}”"
        return f"the chance that “{name}” is “{level}”"

    @property
    def population(self) -> str:
        found = self.estimate
        if found.design and found.design.whom:
            return found.design.whom
        units = found.design.treated_units if found.design else ()
        if whom := self.study.asked.assignment.whom(found.method, units, "first_stage" in found.figures):
            return whom
        if self.estimate.instrumented:
            return f"among {'the rows that' if self.study.wording.row else 'those whom'} the instrument moves"
        those = "the rows that" if self.study.wording.row else "those who"
        match self.estimate.population:
            case "all":
                return self._everyone
            case "overlap":
                return f"among {those} could have gone either way"
            case "treated" if self.is_yes_or_no:
                return f"among {those} got it"
            case "untreated" if self.is_yes_or_no:
                return f"among {those} did not get it"
            case population:
                return f"among those with “{self.estimate.arms[population == 'treated']}”"

    @property
    def axis(self) -> str:
        return f"Change in {self.outcome}"

    @property
    def notation(self) -> Notation:
        if self.estimate.outcome_kind == "binary":
            legend = f"Y(a) is 1 if the row would have “{self.study.measured}” had A been a"
            return Notation("P(Y({a}) = 1{given})", legend, ", as a risk difference")
        return Notation("E[Y({a}){given}]", f"Y(a) is “{self.study.measured}” had A been a")

    def own_terms(self) -> Iterator[Term]:
        return iter(())

    def own_exhibits(self) -> list[Exhibit]:
        return []

    @property
    def uncertainty(self) -> str:
        found = self.estimate
        if found.method == "no_effect":
            return "That follows from the arrows that you drew, not from the data."
        if math.isinf(found.high - found.low):
            return "The 95% interval is unbounded: these data cannot rule out an effect of any size."
        span = self.scale.span(found.low, found.high)
        if self.is_clear:
            return f"The 95% interval runs from {span}{', among the rows that remain' * self.may_be_attrition}."
        best = f"The best estimate is {self.scale.value(found.interval, signed=True)}, but anything from {span} fits."
        if found.scales.detectable is None:
            return best
        smallest = self.scale.size(replace(found.interval, value=found.scales.detectable))
        return f"{best} That is not proof of no effect: these data could easily miss one under {smallest}."

    @property
    def remark(self) -> str:
        """What else must be read with the headline."""
        if not isinstance(capped := self.estimate.figures.get("capped"), Interval):
            return ""
        limit = self.scale.amount(self.estimate.figure("cap_at"))
        rows = counted(int(self.estimate.figure("capped_rows")), "row")
        return f"Nothing is capped; with the top {rows} capped at {limit}, it would be {self.scale.in_full(capped)}."

    @property
    def may_be_attrition(self) -> bool:
        """Whether an effect that looks clear could be all due to who was lost."""
        found, card = self.estimate, self.study.scorecard
        if found.attrition is None or (card and card.lost_at_random):
            return False
        return self.is_clear and not found.attrition.widen(found.interval).excludes_zero

    @property
    def cautions(self) -> Iterator[str]:
        """What the interval of an experiment does not allow for."""
        if bounds := self.estimate.attrition:
            scale, width = difference_scale(self.study, self.estimate.outcome_kind == "binary"), self.estimate.se * 4
            (control, treated), arms = map(percent, bounds.lost), self.estimate.arms
            low, high = (scale.amount(end, width) for end in (bounds.low, bounds.high))
            reach = f"stays at {low}" if low == high else f"is anything from {low} to {high}"
            yield (
                f"The outcome is missing for {treated} of “{arms[1]}” and {control} of “{arms[0]}”. Depending on who "
                f"was lost, the estimate {reach} (Lee’s bounds)"
                f"{', so the loss and chance could explain it all' * self.may_be_attrition}."
            )
        if self.study.scorecard and self.study.scorecard.sequential:
            yield "This interval is for a single look. While the experiment runs, decide by the scorecard’s."

    @property
    def detail(self) -> str:
        return " ".join(filter(None, (self.uncertainty, self.beside_naive, self.remark, *self.cautions)))

    @property
    def naive_label(self) -> str:
        return "Plain comparison"

    @property
    def beside_naive(self) -> str:
        found, naive = self.estimate, self.estimate.naive
        if math.isclose(naive.value, found.effect, rel_tol=1e-6):
            return ""
        plain = f"A plain comparison gives {self.scale.value(naive, signed=True)}"
        if (estimand := estimand_of(self.study)) and estimand.randomised:
            # Here the plain comparison is sound, so a gap says more about the adjustment than about it.
            return f"{plain}."
        if self.is_clear and naive.value * found.effect < 0:
            return f"{plain}, which has the wrong sign."
        return f"{plain}." if found.low <= naive.value <= found.high else f"{plain}, which misleads."

    @property
    def assumption(self) -> str:
        asked, estimand = self.study.asked, estimand_of(self.study)
        both = f"both “{asked.treatment}” and “{asked.measured}”"
        if estimand is None or estimand.strategy == "no_effect":
            return ""
        if claim := asked.assignment.assumption(self.estimate.method):
            return f"It assumes that {claim}."
        if estimand.strategy == "instrument":
            reach = f"{listed(estimand.instruments)} can reach “{asked.measured}” only through “{asked.treatment}”"
            return f"It assumes that {reach}, and never pushes anyone the opposite way."
        if estimand.strategy == "frontdoor":
            return f"It assumes that the whole effect passes through {listed(estimand.mediators)}."
        if estimand.strategy == "general":
            return "It assumes that your graph leaves out no arrow and no hidden cause."
        if estimand.randomised:
            return f"It assumes that “{asked.treatment}” was assigned at random."
        if not (adjusted := self.estimate.adjusted):
            return f"It assumes that no common cause links “{asked.treatment}” and “{asked.measured}”."
        columns = listed(adjusted) if len(adjusted) <= 3 else f"the {counted(len(adjusted), 'column')} adjusted for"
        rests_on_text = any(notice.code == "text_in_part" for notice in self.estimate.notices)
        caution = ", though free text is adjusted for only in part" * rests_on_text
        return f"It assumes that whatever drives {both} is captured by {columns}{caution}."

    def with_unsure(self, other: Compared) -> str:
        names = listed(self.study.asked.unsure)
        if other.interval is None:
            return f"There is no answer that also adjusts for {names}. {other.refusal}"
        gives = f"Also adjusting for {names} gives {self.scale.in_full(other.interval)}"
        if abs(other.interval.value - self.estimate.effect) <= (self.estimate.high - self.estimate.low) / 4:
            return f"{gives}, so the doubt hardly matters."
        return f"{gives}. That differs, so find out whether the treatment could have changed them."

    def agreement(self, compared: Sequence[Compared]) -> str:
        # Where something must be adjusted for, the plain difference is no rival but the comparison that misleads.
        is_rival = {"difference": not self.estimate.adjusted or self.estimate.method == "difference"}
        found = {one.title: one.interval for one in compared if one.interval and is_rival.get(one.method, True)}
        if len(found) < 2:
            return "No other method gives an answer to this question."
        low, high = self.estimate.low, self.estimate.high
        values = [it.value for it in found.values()]
        least, most = (
            self.scale.amount(value, self.scale.width(self.estimate.interval)) for value in (min(values), max(values))
        )
        span = most if least == most else f"from {least.removesuffix(f' {self.scale.unit}')} to {most}"
        spread = f"The {len(found)} methods give {span}."
        if outside := [title for title, it in found.items() if not low <= it.value <= high]:
            return f"{spread} Outside the answer’s interval: {', '.join(outside)}."
        return f"{spread} All lie within the answer’s interval, so the choice matters less than chance does."

    @property
    def curve_caption(self) -> str:
        band = "The band holds at all doses together, 95 times in 100."
        if self.estimate.instrumented:
            return f"An instrument gives only a slope. This line assumes it holds for everyone, at every dose. {band}"
        if self.estimate.method in ("regression", "difference"):
            return f"The line is straight because this method assumes so. {band}"
        return band

    @property
    def method(self) -> str:
        found = self.estimate
        by = f", computed by {found.library}" if found.library else ""
        said = f"Method: {found.title}{by}, on {counted(len(found.rows), 'row')}. {found.reason}".strip()
        return f"{said} The interval comes from {found.design.basis}." if found.design else said

    @property
    def first_stage(self) -> str:
        strength = self.estimate.figures.get("first_stage_f")
        if not isinstance(strength, float):
            return ""
        return f"The instrument’s strength (first-stage F) is {number(strength)}; under 10 counts as weak."

    @property
    def is_yes_or_no(self) -> bool:
        return list(map(answer_of, self.estimate.arms)) == [False, True]
