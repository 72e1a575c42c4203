"""The decision in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.numbers import exact, number, percent
from core.base.words import counted, joined, quoted
from core.checks.result import Result
from core.estimate.inference import Interval
from core.present.segments.stakes import premise
from core.present.segments.story import Story, where
from core.present.units import Scale
from core.question.variant import Need
from core.segments.decision import Decision
from core.segments.lists import SETTING, Scored
from core.segments.rule import Clause, Rule

RESPONSES = {
    "persuadable": ("Persuadables", "do well only if treated"),
    "sure thing": ("Sure things", "do well either way"),
    "lost cause": ("Lost causes", "do badly either way"),
    "put off": ("Put off", "do well only if left alone"),
}


@dataclass(frozen=True)
class Advice:
    story: Story
    decision: Decision
    # The checks that the answer failed.
    failed: Sequence[Result] = ()

    @property
    def scale(self) -> Scale:
        """Gains are in the outcome's unit until that is given a value, whose unit the study does not name."""
        return self.story.scale if abs(self.decision.stakes.worth) == 1 else Scale()

    @property
    def is_doubtful(self) -> bool:
        return self.decision.is_held_back or (bool(self.decision.arm.any()) and self.decision.gain.low <= 0)

    @property
    def action(self) -> str:
        if self.decision.is_held_back:
            return "Lost outcomes leave it open whom to treat. Recover them, or find out why they were lost."
        plan = self._plan
        if self.story.is_constant and self.story.differing:
            plan += " The list takes all rows to gain alike, so set it against the subgroups that you named."
        return f"If the checks had passed, {plan[0].lower()}{plan[1:]}" if self.failed else plan

    @property
    def _plan(self) -> str:
        decision, count = self.decision, int(np.count_nonzero(self.decision.arm))
        if not decision.worthwhile:
            return "Treat nobody: no row is expected to gain more than the treatment costs."
        if not count:
            return f"Treat nobody: the budget covers no row, though {percent(decision.worthwhile)} would repay it."
        if decision.gain.value <= 0:
            return f"No plan is borne out: the model picks {percent(decision.share)} of rows, but they show no gain."
        if count == len(decision.arm) and decision.is_limited:
            return f"Treat everybody{self._with}, though the money does not cover the best treatment for all."
        if count == len(decision.arm):
            return f"Treat everybody{self._with}: every row is expected to gain more than the treatment costs."
        share = f"{percent(decision.share)} of {self.story.found.measure.cases}"
        share += f" ({count:,} of {len(decision.arm):,})" * self.story.study.asked.has(Need.ROW_CASE)
        if self.story.is_constant and self.story.differing:
            return f"Treat {share}{self._with}, as many as the budget allows."
        if self.story.is_constant:
            return (
                f"Treat any {share}{self._with}, as many as the budget allows: none is known to gain more than another."
            )
        if decision.is_limited:
            return f"Treat the {share} that gain most, which uses up the budget."
        return f"Treat the {share} that gain more than they cost."

    @property
    def gain(self) -> str:
        decision = self.decision
        if decision.with_lost and decision.is_held_back:
            plan = f"the {percent(decision.share)} on the list" if 0 < decision.share < 1 else "everybody"
            return (
                f"By the rows that remain, treating {plan} gains {self.scale.in_full(decision.claim)} a row after "
                "costs. Depending on who was lost, it is anything from "
                f"{self.scale.span(decision.with_lost.low, decision.with_lost.high)} (Lee’s bounds)."
            )
        if not decision.arm.any():
            return f"Treating everybody would bring {self.scale.in_full(decision.everybody)} a row, after costs."
        doubt = " These data cannot rule out that it gains nothing." if self.is_doubtful else ""
        return (
            f"After costs, that gains {self.scale.in_full(decision.gain)} a row over treating nobody, "
            f"averaged over all {self.story.found.measure.cases}, treated or not, and judged on rows that the model "
            f"had not seen.{doubt}"
        )

    @property
    def premise(self) -> str:
        stakes, story = self.decision.stakes, self.story
        said = premise(stakes, story.measured, story.scale.unit, is_binary=story.found.outcome_kind == "binary")
        spent = f" The list spends {number(self.decision.spent, 50)} of the {exact(stakes.money or 0)} allowed."
        return said + spent * (stakes.money is not None)

    @property
    def arms(self) -> str:
        arms = self.story.found.arms
        if len(arms) <= 2 or not self.decision.arm.any():
            return ""
        shares = ", ".join(
            f"{quoted(arm)} for {percent(share)}"
            for arm, share in zip(arms[1:], self.decision.shares, strict=True)
            if share
        )
        return (
            f"The list has {shares} of rows."
            if self.decision.is_limited
            else f"The best treatment is {shares} of rows."
        )

    @property
    def comparisons(self) -> dict[str, Interval]:
        decision, arms = self.decision, self.story.found.arms
        everybody = (
            f"Over {quoted(arms[decision.best_for_all])} for all" if len(arms) > 2 else "Over treating everybody"
        )
        gains = {
            "Over treating nobody": decision.gain,
            f"{everybody}{', past the budget' * (not decision.affords_all)}": decision.over_everybody,
            "Over as many at random": decision.over_random,
        }
        if decision.over_random.value == decision.over_everybody.value:
            del gains["Over as many at random"]
        # Where the plan is one of these, comparing it with itself says nothing.
        return {label: gain for label, gain in gains.items() if gain.low or gain.high}

    def clauses(self, rule: Rule) -> list[str]:
        """In order of priority."""
        if not rule.clauses:
            return ["Treat nobody."]
        return [self._clause(clause) for clause in rule.clauses]

    def price_of_simplicity(self, rule: Rule) -> str:
        if self.decision.is_held_back:
            return "This rule too may only show where outcomes were lost."
        if not rule.clauses:
            return "No group that so few questions can pick out repays the cost."
        rest = "Leave the rest untreated. " if sum(one.share * one.reached for one in rule.clauses) < 1 - 1e-9 else ""
        gains = f"{rest}This rule gains {self.scale.in_full(rule.gain)} a row"
        if rule.loss.low > 0:
            return f"{gains}: its simplicity costs {self.scale.in_full(rule.loss, signed=False)}."
        if rule.loss.high <= 0:
            return f"{gains}, no less than the full model."
        most = self.scale.amount(rule.loss.high, rule.loss.high - rule.loss.low)
        return f"{gains}: about as much as the full model, and at worst {most} less."

    @property
    def _with(self) -> str:
        arms, used = self.story.found.arms, np.flatnonzero(self.decision.shares)
        names = joined([quoted(arms[at + 1]) for at in used], "or") if len(arms) > 2 else ""
        return f" with {names}" if names else ""

    def _clause(self, clause: Clause) -> str:
        arms = self.story.found.arms
        verb = f"Give {quoted(arms[clause.arm])} to" if len(arms) > 2 else "Treat"
        part = "" if clause.reached == 1 else f"any {percent(clause.reached)} of "
        if not clause.conditions:
            return f"{verb} {part}all rows."
        share = f"{percent(clause.share * clause.reached)} of {self.story.found.measure.cases}"
        return f"{verb} {part}those where {where(clause.conditions)} ({share})."


def scored_text(scored: Scored) -> str:
    if "treat" not in scored.frame:
        return f"The effect for each of the {counted(len(scored.frame), 'new row')}."
    treat = scored.frame["treat"]
    return f"Treat {treat.sum():,} of the {counted(len(treat), 'new row')}, at the costs and budget in “Whom to treat”."


def scored_key(story: Story) -> str:
    """How to read the table of scores."""
    outcome = quoted(story.measured)
    binary = story.found.outcome_kind == "binary"
    change = f"the chance of {outcome}, where 0.01 is one percentage point" if binary else outcome
    change += "" if story.can_harm else f", in {story.scale.unit}, for {story.found.measure.step} the price"
    by_lot = story.is_constant and story.found.is_additive
    alike = " Every row has the same effect, so a budget picks among them by lot." if by_lot else ""
    return f"“effect” is the change in {change}; “low” and “high” are its 95% interval.{alike}"


def scored_preview(scored: Scored, rows: int) -> pd.DataFrame:
    """The first rows, with no more digits than their intervals allow."""
    first = scored.frame.head(rows)[[name for name in scored.frame if not name.startswith(SETTING)]]
    width = float((first["high"] - first["low"]).median())
    for name in first.select_dtypes("float32"):
        first[name] = [number(value, width) for value in first[name].tolist()]
    return first
