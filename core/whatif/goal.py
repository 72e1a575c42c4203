"""The smallest change that brings the target's mean to a goal. Ours; `tests/whatif/test_written.py` holds it."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.words import quoted
from core.whatif.options import Query, Value
from core.whatif.variable import Evidence, Variable
from core.whatif.world import CausalModel, Intervention, Interventions, World

_STOPS = 17


@dataclass(frozen=True)
class _Move:
    name: str
    value: float
    # In standard deviations. A change of level counts as one.
    cost: float
    # How far the target is then short of the goal; 0 or less once it is there.
    short: float


@dataclass(frozen=True)
class _GoalSearch:
    model: CausalModel
    world: World
    target: Variable
    goal: float
    seed: int

    def gap(self, actions: Interventions) -> float:
        counterfactual = self.model.imagine(self.world, actions, self.seed)
        gap = self.goal - self.world.mean(self.target.scores(counterfactual[self.target.name]))
        return gap if abs(gap) > 1e-9 * (self.target.sd + abs(self.goal)) else 0.0

    def best_move(self, variable: Variable, actions: Interventions, side: float) -> _Move:
        """The cheapest value that reaches the goal, or else the one that comes closest, within the range met so far."""
        now, stepwise = self.world.mean(self.world.values[variable.name]), variable.kind != "number"

        def move(value: float) -> _Move:
            cost = 1.0 if variable.levels else abs(value - now) / (variable.sd or 1)
            return _Move(
                variable.name, value, cost, side * self.gap({**actions, variable.name: Intervention(plus=value)})
            )

        stops = np.unique(np.r_[np.linspace(variable.low, variable.high, _STOPS), now])
        if variable.whole:
            stops = np.unique(stops.round())
        moves = [move(value) for value in (variable.few if stepwise and variable.few else stops.tolist())]
        if stepwise and variable.few:
            return min(moves, key=lambda found: (max(found.short, 0), found.cost))
        crossings = [
            (a, b) if a.short <= 0 else (b, a) for a, b in itertools.pairwise(moves) if (a.short <= 0) != (b.short <= 0)
        ]
        if not crossings:
            return min(moves, key=lambda found: (round(abs(found.short), 12), found.cost))
        there, short = min(crossings, key=lambda ends: min(end.cost for end in ends))
        # Ends on a round number that reaches the goal, about a thousandth of a standard deviation from the least.
        step = 1.0 if variable.whole else 10.0 ** math.floor(math.log10((variable.sd or 1) / 300))
        while (
            min(ends := (there.value, short.value))
            < (middle := round(round(sum(ends) / 2 / step) * step, 12))
            < max(ends)
        ):
            tried = move(middle)
            there, short = (tried, short) if tried.short <= 0 else (there, tried)
        return there


def smallest_change(model: CausalModel, query: Query, evidence: Evidence, seed: int) -> tuple[dict[str, Value], bool]:
    """Values for some of `query.change`, and whether they reach the goal.

    One variable is used if one will do. Otherwise the one that gains most for its cost goes as far as it helps, and
    the search goes on with the rest.
    """
    target, actions = model.variable(query.target), model.actions(query.do)
    assert query.goal is not None
    if not target.has_mean or (target.kind == "binary" and not 0 <= query.goal <= 1):
        raise Refusal(
            f"{exact(query.goal)} cannot be a goal for {quoted(target.name)}.",
            "A goal is a mean for a number, or a chance from 0 to 1 for a variable with two values.",
        )
    for name in query.change:
        if refusal := model.obstacle({**actions, model.variable(name).name: Intervention(times=1)}, target.name):
            raise refusal
    search = _GoalSearch(model, model.world(evidence, seed), target, query.goal, seed)
    side, short = math.copysign(1, gap := search.gap(actions)), abs(gap)
    free = [model.variables[name] for name in model.ancestors([target.name]) if name in query.change]
    found: dict[str, Value] = {}
    while short > 0 and free:
        moves = [search.best_move(variable, actions, side) for variable in free]
        if enough := [move for move in moves if move.short <= 0]:
            best = min(enough, key=lambda move: move.cost)
        elif (best := max(moves, key=lambda move: (short - move.short) / (move.cost + 0.01))).short >= short:
            break
        actions[best.name], found[best.name] = (
            Intervention(plus=best.value),
            model.variables[best.name].written(best.value),
        )
        free, short = [variable for variable in free if variable.name != best.name], best.short
    return found, short <= 0
