"""One what-if question, answered."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.data.table import Table
from core.estimate.inference import Interval
from core.whatif.bounds import mean_bounds
from core.whatif.footing import Footing, footing
from core.whatif.goal import smallest_change
from core.whatif.options import Change, Query
from core.whatif.routes import Route
from core.whatif.rows import about_blanks, row_evidence
from core.whatif.split import Part, split_effect
from core.whatif.variable import FEW, Evidence, Variable
from core.whatif.world import CausalModel, Intervention, Pair, Twins, World
from core.whatif.written import WrittenModel

_BINS = 36


@dataclass(frozen=True)
class Shift:
    """One variable in the two worlds. Without a mean, the figures are the share of its commonest imagined `level`."""

    variable: Variable
    before: float
    after: float
    change: Interval
    level: float | None = None


@dataclass(frozen=True)
class Spread:
    """The target's distribution in the two worlds: over its values if they are few, and over bins otherwise."""

    points: Floats
    before: Floats
    after: Floats
    discrete: bool


@dataclass(frozen=True)
class QueryResult:
    # For a goal, `do` holds the change that was found.
    query: Query
    mean: Interval
    # The target, what was set, and all that it moves as far as the graph identifies.
    shifts: Mapping[str, Shift]
    # The variables that nothing moves.
    resting: Mapping[str, Shift]
    spread: Spread
    variables: Mapping[str, Variable]
    written: bool
    exact: bool
    notices: tuple[Notice, ...]
    footing: Footing
    # Where the data do not settle the mean: the range that they allow, if anything can be said.
    bounds: tuple[float, float] | None
    # Whether the goal can be reached. None without one.
    reached: bool | None = None
    # The target's change by path, if that was asked for.
    parts: tuple[Part, ...] = ()
    # Along a route, the arrows that carry the change.
    carrying: frozenset[tuple[str, str]] | None = None

    @property
    def target(self) -> Shift:
        return self.shifts[self.query.target]

    @property
    def is_certain(self) -> bool:
        """The evidence leaves the target only one value in each world."""
        return bool(min(self.spread.before.max(), self.spread.after.max()) > 1 - 1e-9)

    @property
    def distribution(self) -> dict[str, float] | None:
        if not self.spread.discrete:
            return None
        probabilities = zip(self.spread.points, self.spread.after.tolist(), strict=True)
        return {self.target.variable.text(value): probability for value, probability in probabilities}


def answer(model: CausalModel, query: Query, table: Table | None, seed: int) -> QueryResult:
    """`table` is needed only for a row."""
    target = model.variable(query.target)
    evidence: Evidence = {name: model.variable(name).seen(value) for name, value in query.given.items()}
    if query.row is None:
        model = model.among(evidence, (model.variable(name).name for name in (*query.do, *query.change)))
    model = model.holding(model.variable(name).name for name in query.hold)
    blanks: tuple[Notice, ...] = ()
    if query.row is not None:
        assert table is not None
        evidence = {**row_evidence(model, table, query.row), **evidence}
        blanks = about_blanks(model, table, evidence, query.target)
    route, reached = _route(model, query), None
    if query.through or query.avoiding:
        model = model.along(route)
    if query.goal is not None:
        found, reached = smallest_change(model, query, evidence, seed)
        query = query.changed(do={**query.do, **found})
    actions = model.actions(query.do)
    if refusal := model.obstacle(actions, query.target):
        raise refusal
    reachable = model.reached(actions)
    if moved := [name for name in query.hold if name in model.along().reached(actions)]:
        raise Refusal(
            f"By the graph the change moves {listed(moved)}, so it cannot be held (“hold”).", "Set it (“do”)."
        )
    twins = model.twins(evidence, actions, seed)
    shown = dict.fromkeys([*(name for name in reachable if not model.obstacle(actions, name)), query.target])
    shifts = {name: _shift(model.variables[name], twins, still=name not in reachable) for name in shown}
    level = shifts[query.target].level
    mean = twins.interval(lambda _, counterfactual: target.measure(counterfactual[target.name], level))
    if target.kind in ("binary", "category") and 0 <= mean.value <= 1:
        mean = replace(mean, low=max(mean.low, 0), high=min(mean.high, 1))
    world, counterfactual = twins.pair.actual, twins.pair.counterfactual
    notices = model.cautions(evidence, actions, twins.pair)
    rests, bounds = footing(model, route, actions, evidence), None
    if any(notice.code in ("extrapolation", "overlap") for notice in notices):
        rests = rests.beyond_the_data()
    elif rests.rests_on != "graph":
        bounds = mean_bounds(model, route, actions, evidence, twins.pair, seed)
    parts = split_effect(model, route, evidence, actions, seed, level) if query.split and actions else ()
    # That all of a route's change takes that route is no finding.
    parts = () if len(parts) == 1 and (query.through or query.avoiding) else parts
    for part in parts if len(parts) > 1 else ():
        alone = model.along(replace(route, first=frozenset(part.first)))
        mixed = alone.cautions(evidence, actions, Pair(world, alone.imagine(world, actions, seed)))
        notices += tuple(notice for notice in mixed if notice.code not in {it.code for it in notices})
    _, behind = model.routed(actions, model.routes)
    return QueryResult(
        query,
        mean,
        shifts,
        {name: _shift(model.variables[name], twins, still=True) for name in model.variables if name not in reachable},
        _spread(target, world, counterfactual[target.name]),
        model.variables,
        isinstance(model, WrittenModel),
        world.exact,
        (*blanks, *notices),
        rests,
        bounds,
        reached,
        parts,
        frozenset((it.name, copy.name) for copy in behind for it in copy.sources.values() if it.moved) or None,
    )


def seeing(model: CausalModel, query: Query, seed: int) -> QueryResult | None:
    """The target where the values that the query sets are merely observed. None if there is no such thing."""
    if query.through or query.avoiding:
        return None
    if query.kind != "doing" or not query.do or any(isinstance(how, Change) for how in query.do.values()):
        return None
    try:
        return answer(model, Query.of({"target": query.target, "given": query.do}), None, seed)
    except Refusal:
        return None


def _route(model: CausalModel, query: Query) -> Route:
    """Refuses a variable that no path of the change passes, which is nearly always a slip."""
    changed = [model.variable(name).name for name in (*query.do, *query.change)]
    between = model.mediators(changed, query.target)
    for name in (*query.through, *query.avoiding):
        if model.variable(name).name not in between:
            remedy = f"Choose among {listed(between, last='or')}." if between else "Draw the arrows through it first."
            raise Refusal(
                f"{quoted(name)} is no step on a path from {listed(changed, last='or')} to {quoted(query.target)}.",
                remedy,
            )
    route = Route(query.target, frozenset(query.through), frozenset(query.avoiding))
    if query.through and query.target not in model.along(route).reached(dict.fromkeys(changed, Intervention())):
        cause = f"Every path through {listed(query.through, last='or')} passes a variable that is to be avoided."
        raise Refusal(cause, "Avoid fewer variables (“avoiding”).")
    return route


def _shift(variable: Variable, twins: Twins, *, still: bool) -> Shift:
    name, world, level = variable.name, twins.pair.actual, None
    if not variable.has_mean:
        level = float(np.bincount(twins.pair.counterfactual[name].astype(int), world.weights).argmax())
    before, after = (
        world.mean(variable.measure(side[name], level)) for side in (world.values, twins.pair.counterfactual)
    )
    if still:
        return Shift(variable, before, before, Interval(0, 0, 0, 0), level)
    change = twins.interval(lambda old, new: variable.measure(new[name], level) - variable.measure(old[name], level))
    return Shift(variable, before, after, change, level)


def _spread(variable: Variable, world: World, counterfactual: Floats) -> Spread:
    sides = np.round([world.values[variable.name], counterfactual], 10)
    if variable.few or variable.whole:
        points = np.union1d(sides, range(len(variable.levels)) if variable.levels else variable.few)
        if variable.levels or len(points) <= (4 if variable.whole else 1) * FEW:
            before, after = (
                1.0 * np.bincount(np.searchsorted(points, side), world.weights, len(points)) for side in sides
            )
            return Spread(points, before, after, True)
    likely = sides[:, world.weights >= 0.01 / len(world)]
    low, high = np.quantile(likely, [0.001, 0.999]).tolist()
    edges = np.histogram_bin_edges([low, high], _BINS)
    before, after = (1.0 * np.histogram(side, edges, weights=world.weights)[0] for side in sides)
    return Spread((edges[1:] + edges[:-1]) / 2, before, after, False)
