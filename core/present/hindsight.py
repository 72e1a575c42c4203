"""A rule's regret, in sentences and a chart."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from core.base.numbers import number, percent
from core.base.words import joined, quoted
from core.data.cells import number_text
from core.data.expression import label_in_formula, name_in_formula
from core.data.labels import label_of
from core.hindsight.regret import Move, Regret
from core.present import theme
from core.present.forest import Row, forest
from core.present.segments.stakes import premise
from core.present.units import Scale
from core.segments.support import Support
from core.study.analysis import Analysis
from core.study.steps.hindsight import regret
from core.study.study import Study

METHOD = (
    "The regret is what the rule would have brought, less what was brought. It is doubly robust, and rests on the same "
    "assumptions as the effect. A rule that was tuned on these very rows will look better here than it is."
)


@dataclass(frozen=True)
class Replay:
    study: Study
    found: Regret

    @property
    def scale(self) -> Scale:
        """A regret is in the outcome's unit until that is given a value, whose unit the study does not name."""
        return self._outcome_scale if abs(self.found.stakes.worth) == 1 else Scale()

    @property
    def verdict(self) -> str:
        total = self.found.total
        if not self.found.moves:
            return "No change"
        return "The rule is better" if total.low > 0 else "The rule is worse" if total.high < 0 else "Too close to call"

    @property
    def headline(self) -> str:
        total = self.found.total
        if not self.found.moves:
            return "The rule does just what was done, so there is nothing to regret."
        if not total.excludes_zero:
            return (
                "These data cannot tell whether the rule would have done better than what was done: "
                f"{self.scale.in_full(total)} in all{self._net}."
            )
        size = self.scale.in_full(total.times(1 if total.value > 0 else -1), signed=False)
        way = "better" if total.value > 0 else "worse"
        return f"The rule would have done {way} than what was done, by {size} in all{self._net}."

    @property
    def detail(self) -> str:
        found, said = self.found, []
        if found.moves:
            moves = joined([f"{_count(move.cases)} from {self._from_to(move, 'to')}" for move in found.moves[:4]])
            said.append(
                f"It departs from what was done for {percent(found.moved / found.cases)} "
                f"of the {_count(found.cases)} {self._cases}{f': {moves}' if len(found.moves) <= 4 else ''}."
            )
            change = f"The total of {self._measured} moves by {self._outcome_scale.in_full(found.outcome)}"
            costs = f", and the costs by {self.scale.amount(found.spent, signed=True)}" if found.spent else ""
            said.append(f"{change}{costs}.")
        if found.unjudged:
            said.append(f"For {_count(found.unjudged)} more the data cannot judge it, and they stay as they were.")
        if found.undecided:
            said.append(f"For {_count(found.undecided)} it reads a blank, and leaves them as they were.")
        return " ".join(said)

    @property
    def premise(self) -> str:
        measured = self.study.asked.measure.name(self.found.outcome_level)
        return premise(self.found.stakes, measured, self.study.outcome_unit, is_binary=self.found.is_binary)

    def chart(self) -> go.Figure:
        moves = self.found.moves if len(self.found.moves) > 1 else ()
        rows = [Row(self._from_to(move, "→"), move.regret, theme.MUTED, True) for move in moves]
        return forest([Row("The whole rule", self.found.total), *rows], self.scale, "Gain over what was done")

    def table(self) -> pd.DataFrame:
        arms = self.found.arms
        rows = [
            (arms[it.done], arms[it.ruled], it.cases, it.regret.value, it.regret.low, it.regret.high)
            for it in self.found.moves
        ]
        return pd.DataFrame(rows, columns=["Done", "By the rule", "Cases", "Regret", "95% low", "95% high"])

    @property
    def _outcome_scale(self) -> Scale:
        return Scale(1, "cases" if self.found.is_binary else self.study.outcome_unit)

    @property
    def _measured(self) -> str:
        return quoted(self.study.asked.measure.name(self.found.outcome_level))

    @property
    def _cases(self) -> str:
        return "that the rows stand for" if self.study.asked.weights else self.study.asked.measure.cases

    @property
    def _net(self) -> str:
        return ", after costs" if self.found.spent else ""

    def _from_to(self, move: Move, to: str) -> str:
        return f"{quoted(self.found.arms[move.done])} {to} {quoted(self.found.arms[move.ruled])}"


def _count(cases: float) -> str:
    return f"{cases:,.0f}"


def example_condition(support: Support) -> str:
    """In the study's own columns and values."""
    numbers = {name: ends for name, ends in support.ranges.items() if isinstance(ends[0], float)}
    over = [f"{name_in_formula(name)} > {number_text(float(f'{sum(ends) / 2:.1e}'))}" for name, ends in numbers.items()]
    equal = [f"{name_in_formula(name)} == {label_in_formula(label_of(it[0]))}" for name, it in support.levels.items()]
    return " and ".join([*over[:1], *equal[:1]]) or "age > 50"


def largest_regrets(listing: pd.DataFrame, most: int) -> pd.DataFrame:
    """With no more digits than their intervals allow."""
    top = listing[listing["done"] != listing["rule"]].dropna(subset=["rule", "regret"]).nlargest(most, "regret")
    width = float((top["high"] - top["low"]).median())
    return top.assign(**{end: [number(value, width) for value in top[end]] for end in ("regret", "low", "high")})


def summary(analysis: Analysis) -> list[str]:
    replay = Replay(analysis.study, analysis.get(regret))
    return list(filter(None, [replay.headline, replay.detail, replay.premise]))
