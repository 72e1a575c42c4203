"""The one engine: abduction, action and prediction (Pearl, 2009) on a set of weighted cases with their noise."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.words import listed, quoted
from core.estimate.inference import Interval
from core.graph.dag import reach
from core.whatif.draws import Formula, even_scores, names_in
from core.whatif.options import Change, Value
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

    @abstractmethod
    def world(self, evidence: Evidence, seed: int) -> World:
        """Abduction: cases that agree with the evidence."""

    @abstractmethod
    def twins(self, evidence: Evidence, actions: Interventions, seed: int) -> Twins:
        """Both worlds, with the means to say how uncertain an average over them is."""

    def obstacle(self, actions: Interventions, target: str) -> Refusal | None:
        """Why the model cannot say what these actions do to the target."""
        return None

    def unordered(self, actions: Interventions, target: str) -> tuple[str, ...]:
        """The variables that must be held as they are, because the graph does not say whether the actions move them."""
        return ()

    def holding(self, names: Iterable[str]) -> "CausalModel":
        return self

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

    def reached(self, actions: Interventions) -> list[str]:
        """What the actions set, and all that they can move, causes first."""
        found: dict[str, None] = {}
        for name in self._order(actions):
            if name in actions or not self.parents[name].isdisjoint(found):
                found[name] = None
        return list(found)

    def actions(self, do: Mapping[str, Value | Change]) -> dict[str, Intervention]:
        return {name: self._action(self.variable(name), how) for name, how in do.items()}

    def imagine(self, world: World, actions: Interventions, seed: int) -> Columns:
        """Action and prediction: every case keeps its noise."""
        values, natural = dict(world.values), dict(world.values)
        random = np.random.default_rng([seed, 1])
        for name in self.reached(actions):
            mechanism, witnesses = self.mechanisms[name], self.witnesses.get(name, ())
            inputs = {read: (natural if read in witnesses else values)[read] for read in mechanism.inputs}
            moved = np.logical_or.reduce([held != world.values[read] for read, held in inputs.items()])
            if moved.any():
                # Cases whose inputs stand still keep their value to the last digit.
                natural[name] = values[name] = np.where(moved, mechanism.value(inputs, world.noise[name]), values[name])
            if (action := actions.get(name)) and action.rule:
                values[name] = action.rule.value(values, even_scores(random, len(world), len(action.rule.discrete)))
            elif action:
                values[name] = action.times * values[name] + action.plus
        return values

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
