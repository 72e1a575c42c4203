"""The answer to a question about a ratio, a duration or an elasticity, where its words differ from the usual."""

import math
import re

from core.base.numbers import exact, number, percent
from core.base.words import counted, listed
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.present.estimate.answer import Answer
from core.study.known import Known
from core.study.study import Study

_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])", re.IGNORECASE)


def time_unit(study: Study) -> str:
    """As the analyst gave it, or as the column's name tells it."""
    found = _TIME_UNIT.search(study.asked.outcome)
    return study.outcome_unit or (f"{found[1].lower()}s" if found else "")


def risk_of(study: Study, horizon: float, event: str | None = None) -> str:
    """Such as: the risk of “churned” within 90 days."""
    unit = time_unit(study).removesuffix("s" * (horizon == 1))
    by = f"within {exact(horizon)} {unit}" if unit else f"by the time “{study.asked.outcome}” is {exact(horizon)}"
    return f"the risk of “{event or study.asked.measured}” {by}"


class RatioAnswer(Answer):
    @property
    def outcome(self) -> str:
        return f"“{self.study.asked.outcome}” per “{self.study.asked.denominator}”"

    @property
    def population(self) -> str:
        return super().population.replace("on average over everyone", "in total over everyone")

    @property
    def remark(self) -> str:
        change, name = self.estimate.figures.get("denominator_change"), self.study.asked.denominator
        if not isinstance(change, Interval) or change.p_value >= 0.01:
            return ""
        moved = f"{'rises' if change.value > 0 else 'falls'} by {percent(abs(change.value))}"
        return f"“{name}” itself {moved}, so look at the total of “{self.study.asked.outcome}” too."


class DurationAnswer(Answer):
    @property
    def horizon(self) -> float:
        return self.count("horizon")

    @property
    def outcome(self) -> str:
        return risk_of(self.study, self.horizon)

    @property
    def naive_label(self) -> str:
        return "Read as yes or no"

    @property
    def beside_naive(self) -> str:
        found, lost = self.estimate, self.count("cut_short")
        if not lost or math.isclose(found.naive.value, found.effect, rel_tol=1e-6):
            return super().beside_naive
        verdict = "" if found.low <= found.naive.value <= found.high else ", which misleads"
        return (
            f"Follow-up stopped early for {percent(lost)} of the rows; read as a plain yes or no, the data give "
            f"{self.scale.value(found.naive, signed=True)}{verdict}."
        )

    @property
    def assumption(self) -> str:
        if not super().assumption or not self.count("cut_short"):
            return super().assumption
        return f"{super().assumption[:-1]}, and that rows lost early were at the same risk as similar rows that stayed."

    @property
    def method(self) -> str:
        return (
            f"{super().method} The rows hold {counted(int(self.count('events')), 'event')} by the horizon. Two models "
            "make up for follow-up that stopped early, of who is lost and of who has the event; one must be right."
        )


class ElasticityAnswer(Answer):
    @property
    def cause(self) -> str:
        return f"a 1% rise in “{self.study.asked.treatment}”"

    @property
    def population(self) -> str:
        if self.estimate.instrumented:
            return f"going by the changes that {listed(self.study.asked.instruments) or 'the instrument'} brought about"
        within = self.estimate.within
        return f"within each {listed(within)}" if within else "at prices like those in the data"

    @property
    def remark(self) -> str:
        """Only where the price is what the amount is sold for is there a revenue to speak of."""
        found = self.estimate
        if "price" not in self.study.asked.treatment.casefold() or found.low <= -1 <= found.high or found.high >= 0:
            return ""
        change = 100 * (1.01 ** (1 + found.effect) - 1)
        size = number(abs(change), found.high - found.low)
        return f"If “{self.study.asked.outcome}” counts units, revenue {'rises' if change > 0 else 'falls'} by {size}%."

    @property
    def assumption(self) -> str:
        if self.estimate.instrumented or self.study.asked.confounders == ():
            return super().assumption
        held = f", beyond what {listed(self.estimate.adjusted, 4)} capture" if self.estimate.adjusted else ""
        held += "s" * (len(self.estimate.adjusted) == 1)
        return f"It assumes that “{self.study.asked.treatment}” was not set in response to demand{held}."

    @property
    def method(self) -> str:
        asked, zeros = self.study.asked, self.estimate.figures.get("zeros")
        kept = f" “{asked.outcome}” is 0 in {percent(zeros)} of all rows." if isinstance(zeros, float) and zeros else ""
        clustered = self.estimate.quantity is not None and self.estimate.quantity.clusters is not None
        alike = f"rows of one “{named}”" if (named := self.estimate.cluster) else "neighbouring or related rows"
        errors = f" The interval allows for {alike} being alike." * clustered
        sizes = f" Each “{asked.unit}” counts in proportion to its “{asked.outcome}”." if asked.unit else ""
        return f"{super().method}{kept}{sizes}{errors}"


_ANSWERS = {"ratio": RatioAnswer, "duration": DurationAnswer, "elasticity": ElasticityAnswer}


def answer_of(study: Study, estimate: Estimate, known: Known | None = None) -> Answer:
    return _ANSWERS.get(study.asked.kind, Answer)(study, estimate, known)
