"""The one engine: abduction, action and prediction (Pearl, 2009) on a set of weighted cases with their noise."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Protocol, Self

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import listed, quoted
from core.estimate.inference import Interval
from core.graph.dag import Links, reach
from core.whatif.draws import Formula, even_scores, names_in
from core.whatif.options import Change, Value
from core.whatif.routes import Copies, Copy, Route
from core.whatif.variable import Evidence, Variable

Columns = dict[str, Floats]


class Mechanism(Protocol):
    @property
    def inputs(self) -> tuple[str, ...]: ...
    def value(self, values: Mapping[str, Floats], noise: Floats) -> Floats: ...


@dataclass(frozen=True)
class World:
    values: Columns
    noise: Columns
    weights: Floats
    # The row or first draw that each case descends from. Cases of one origin do not err independently.
    origins: Ints
    # Every possibility is listed with its chance, so nothing was simulated.
    exact: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    def mean(self, values: Floats | Flags) -> float:
        return float(self.weights @ values)

    def take(self, cases: Ints) -> "World":
        """These cases, with equal weights."""
        values, noise = ({name: held[cases] for name, held in part.items()} for part in (self.values, self.noise))
        return World(values, noise, np.full(len(cases), 1 / len(cases)), self.origins[cases])

    def sample(self, size: int, random: np.random.Generator) -> "World":
        return self.take(random.permutation(systematic_resample(self.weights, size)))


def systematic_resample(weights: Floats, size: int) -> Ints:
    """Positions, each as often as its weight deserves."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (np.arange(size) + 0.5) * (total[-1] / size))


@dataclass(frozen=True)
class Intervention:
    """The new value is `times` × what it would have been + `plus`, unless there is a rule."""

    times: float = 0.0
    plus: float = 0.0
    rule: Formula | None = None

    @property
    def is_fixed(self) -> bool:
        return self.rule is None and self.times == 0

    @property
    def reads(self) -> tuple[str, ...]:
        return self.rule.inputs if self.rule else ()

    def applied(self, name: str, values: Columns, random: np.random.Generator) -> Floats:
        if self.rule:
            return self.rule.value(values, even_scores(random, len(values[name]), len(self.rule.discrete)))
        return self.times * values[name] + self.plus


Interventions = Mapping[str, Intervention]


@dataclass(frozen=True)
class Pair:
    """The actual world, and the values that its cases take in the imagined one."""

    actual: World
    counterfactual: Columns


class Measure(Protocol):
    def __call__(self, actual: Columns, counterfactual: Columns, /) -> Floats: ...


class Twins(Protocol):
    @property
    def pair(self) -> Pair: ...
    def interval(self, measure: Measure) -> Interval: ...


@dataclass(frozen=True)
class CausalModel(ABC):
    # Causes come before their effects.
    variables: Mapping[str, Variable]
    parents: Mapping[str, frozenset[str]]
    mechanisms: Mapping[str, Mechanism]
    # The inputs that tell a mechanism about a hidden cause. Setting one of them does not change that cause.
    witnesses: Mapping[str, frozenset[str]] = field(default_factory=dict, kw_only=True)
    notices: tuple[Notice, ...] = field(default=(), kw_only=True)
    # If there are any, a change flows only along the first. The others are imagined beside it, on the same cases.
    routes: tuple[Route, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def world(self, evidence: Evidence, seed: int) -> World:
        """Abduction: cases that agree with the evidence."""

    @abstractmethod
    def twins(self, evidence: Evidence, actions: Interventions, seed: int) -> Twins:
        """Both worlds, with the means to say how uncertain an average over them is."""

    def obstacle(self, actions: Interventions, target: str) -> Refusal | None:
        """Why the model cannot say what these actions do to the target."""
        for name in actions if self.routes else ():
            if others := reach(self.parents, [name, *actions[name].reads]) & actions.keys() - {name}:
                return Refusal(
                    f"{quoted(min(others))} affects {quoted(name)}, so a path from one would run through the other.",
                    "To choose or split the paths, change only one of the two.",
                )
        return None

    def unordered(self, actions: Interventions, target: str) -> tuple[str, ...]:
        """The variables that must be held as they are, because the graph does not say whether the actions move them."""
        return ()

    def among(self, given: Evidence, changed: Iterable[str]) -> "CausalModel":
        """The model that answers for the cases that are given."""
        return self

    def holding(self, names: Iterable[str]) -> "CausalModel":
        return self

    def along(self, *routes: Route) -> Self:
        """The model in which a change flows only along the first route. Its `obstacle` says if that is identified."""
        for route in routes:
            for name in (route.target, *route.through, *route.avoiding, *(route.first or ())):
                self.variable(name)
        return replace(self, routes=routes)

    def copies(self, actions: Interventions, parents: Links | None = None) -> Copies:
        """`parents` is a graph among some of the variables, to use in place of the model's own."""
        parents = self.parents if parents is None else parents
        reads = {name: (*action.reads, *[name] * bool(action.times)) for name, action in actions.items()}
        return Copies(parents, (name for name in self._order(actions) if name in parents), reads)

    def routed(self, actions: Interventions, routes: Iterable[Route]) -> tuple[list[Copy], list[Copy]]:
        """The target's copy at the end of each route; and all the copies behind those, sources first."""
        copies = self.copies(actions)
        ends = [copies.end_of(route) for route in routes]
        return ends, copies.behind(ends)

    def first_steps(self, actions: Interventions) -> tuple[tuple[str, ...], ...]:
        """The variables at which the route's paths first arrive. Those that cannot be told apart stand together."""
        _, behind = self.routed(actions, self.routes[:1])
        heads = {copy.name for copy in behind if any(source.is_set for source in copy.sources.values())}
        return tuple((name,) for name in self.variables if name in heads)

    def cautions(self, evidence: Evidence, actions: Interventions, pair: Pair) -> tuple[Notice, ...]:
        return ()

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            remedy = suggestion(name, self.variables, f"Choose among {listed(self.variables)}.")
            raise Refusal(f"The model has no variable {quoted(name)}.", remedy)
        return self.variables[name]

    def ancestors(self, names: Iterable[str]) -> list[str]:
        """With the names themselves, causes first."""
        found = reach(self.parents, names)
        return [name for name in self.variables if name in found]

    def mediators(self, changed: Iterable[str], target: str) -> list[str]:
        """The steps on the paths between them, causes first."""
        actions = dict.fromkeys(changed, Intervention())
        return [name for name in self.along(Route(target)).reached(actions) if name not in (*actions, target)]

    def reached(self, actions: Interventions) -> list[str]:
        """What the actions set, and all that they can move, causes first."""
        if self.routes:
            moved = {copy.name for copy in self.routed(actions, self.routes[:1])[1] if copy.moved}
            return [name for name in self._order(actions) if name in moved or name in actions]
        found: dict[str, None] = {}
        for name in self._order(actions):
            if name in actions or not self.parents[name].isdisjoint(found):
                found[name] = None
        return list(found)

    def actions(self, do: Mapping[str, Value | Change]) -> dict[str, Intervention]:
        return {name: self._action(self.variable(name), how) for name, how in do.items()}

    def imagine(self, world: World, actions: Interventions, seed: int) -> Columns:
        """Action and prediction: every case keeps its noise."""
        random = np.random.default_rng([seed, 1])
        if self.routes:
            return self._imagined_along(world, actions, random)
        values, natural = dict(world.values), dict(world.values)
        for name in self.reached(actions):
            witnesses = self.witnesses.get(name, ())
            inputs = {read: (natural if read in witnesses else values)[read] for read in self.mechanisms[name].inputs}
            natural[name] = values[name] = self._following(name, inputs, world)
            if action := actions.get(name):
                values[name] = action.applied(name, values, random)
        return values

    def _imagined_along(self, world: World, actions: Interventions, random: np.random.Generator) -> Columns:
        """Each variable as the first route has it, and under each route's `column` its target."""
        ends, behind = self.routed(actions, self.routes)
        set_to = {
            name: actions[name].applied(name, world.values, random) for name in self.reached(actions) if name in actions
        }
        held: dict[Copy, Floats] = {}
        # For each copy, the copies of its ancestors that the change has moved.
        moved: dict[Copy, dict[str, Copy]] = {}
        for copy in behind:
            name = copy.name
            moved[copy] = {it: its for source in copy.sources.values() for it, its in moved[source].items()}
            if copy.is_set or not copy.moved:
                held[copy] = (set_to if copy.is_set else world.values)[name]
                continue
            # A witness tells of a hidden cause only beside the values that its own causes had.
            witnesses = [moved[copy][it] for it in self.witnesses.get(name, ()) if it in moved[copy]]
            sources = {read: it for one in witnesses for read, it in (*one.sources.items(), (one.name, one))}
            sources |= copy.sources
            inputs = {
                it: held[sources[it]] if it in sources else world.values[it] for it in self.mechanisms[name].inputs
            }
            held[copy], moved[copy][name] = self._following(name, inputs, world), copy
        targets = {route.column: held[end] for route, end in zip(self.routes, ends, strict=True)}
        return {**world.values, **set_to, **{name: held[copy] for name, copy in moved[ends[0]].items()}, **targets}

    def _following(self, name: str, inputs: Columns, world: World) -> Floats:
        """Cases whose inputs stand still keep their value to the last digit."""
        moved = np.logical_or.reduce([held != world.values[read] for read, held in inputs.items()])
        if not moved.any():
            return world.values[name]
        return np.where(moved, self.mechanisms[name].value(inputs, world.noise[name]), world.values[name])

    def _order(self, actions: Interventions) -> Iterable[str]:
        ruled = {name: set(action.reads) - {name} for name, action in actions.items() if action.rule}
        if not ruled:
            return self.variables
        before = {name: sorted(self.parents[name].union(ruled.get(name, ()))) for name in self.variables}
        try:
            return tuple(TopologicalSorter(before).static_order())
        except CycleError as error:
            name = next(name for name in error.args[1] if name in ruled)
            raise Refusal(
                f"The rule for {quoted(name)} reads something that {quoted(name)} itself affects.",
                "Let it read only what is known beforehand.",
            ) from None

    def _action(self, variable: Variable, how: Value | Change) -> Intervention:
        if not isinstance(how, Change):
            return Intervention(plus=variable.held(how))
        if how.rule is not None:
            reads = {name: self.variable(name) for name in names_in(how.rule)}
            return Intervention(rule=Formula.of(variable, how.rule, reads))
        if variable.levels:
            raise Refusal(
                f"{quoted(variable.name)} has levels, so it cannot be shifted or multiplied.",
                "Set it to a level or by a rule, or read the column as a number.",
            )
        return Intervention(1.0 if how.times is None else how.times, how.shift or 0.0)


def impossible(evidence: Evidence) -> Refusal:
    return Refusal(
        f"What is given for {listed(evidence)} never happens in this model, or too rarely to be simulated.",
        "Check the values, give a wider range, or leave one out.",
    )
