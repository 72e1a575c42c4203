"""A structural causal model fitted to data. Its intervals are ours; `benchmarks.whatif` holds them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, permutations

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.words import counted, listed, quoted
from core.estimate.inference import Interval
from core.estimate.overlap import TOLERATED
from core.graph.graph import ordered
from core.numerics.linear import standardised
from core.whatif.draws import strata
from core.whatif.fitting import FitRows, Quality
from core.whatif.mechanisms import Fitted, LocationScale, Root
from core.whatif.structure import Structure
from core.whatif.variable import Evidence
from core.whatif.world import CausalModel, Columns, Intervention, Interventions, Measure, Pair, World, impossible

_LEAST_CASES, _BATCH = 8_000, 150
# With this many rows that agree with the evidence, they speak for themselves.
_ENOUGH_ROWS = 200
# A group with this many rows gets mechanisms of its own.
_ROWS_FOR_A_GROUP = 50
# Of the correlation of two noises, over two standard deviations of what is changed.
_TIE_SHIFT = 0.25


@dataclass(frozen=True)
class Sampled:
    """Averages whose intervals allow for the sample: which rows it holds, and the mechanisms that they led to."""

    model: "FittedModel"
    pair: Pair
    evidence: Evidence
    actions: Interventions
    seed: int

    @cached_property
    def _trials(self) -> list[Pair]:
        """Small batches of cases, two for each bootstrap replicate: under that replicate, and under the fit."""
        batched = replace(self.model, batches=2 * (1 + self.model.rows.multipliers.shape[1]))
        models = replace(batched, mechanisms=batched.bootstrapped), batched
        worlds = [model.world(self.evidence, self.seed) for model in models]
        return [Pair(world, m.imagine(world, self.actions, self.seed)) for m, world in zip(models, worlds, strict=True)]

    def interval(self, measure: Measure) -> Interval:
        world, model = self.pair.actual, self.model
        mean = world.mean(values := measure(world.values, self.pair.counterfactual))
        varied, fit = (
            trial.actual.weights * measure(trial.actual.values, trial.counterfactual) for trial in self._trials
        )
        departures = (varied - fit).reshape(-1, 2, _BATCH).sum(axis=2)[1:] / model.stretch
        by_row = np.bincount(world.origins, world.weights * (values - mean), len(model.rows.weights))
        one, other = departures.T + by_row @ model.rows.multipliers
        # The two batches share a replicate's error and not their own luck, so their product leaves the luck out.
        variance = max(np.mean(one * other), np.mean((one + other) ** 2) / 12)
        return Interval.around(mean, math.sqrt(variance), min(len(one), model.units - 1))


@dataclass(frozen=True)
class FittedModel(CausalModel):
    mechanisms: Mapping[str, Fitted]
    structure: Structure
    rows: FitRows
    # Independent rows or clusters.
    units: int
    # For each variable, the least and the most that each row's noise can be.
    noise: Mapping[str, tuple[Floats, Floats]]
    qualities: Mapping[str, Quality]
    # The mechanisms with their replicates, whose departures from the fit are `stretch` times their real size.
    bootstrapped: Mapping[str, Fitted]
    stretch: float
    # The same model, fitted to some of its rows.
    refit: Callable[[Flags], "FittedModel"]
    # Above 1, a world is that many small batches of cases, each weighted on its own.
    batches: int = 1
    _groups: dict[bytes, "FittedModel | None"] = field(default_factory=dict, repr=False)

    def among(self, given: Evidence, changed: Iterable[str]) -> "FittedModel":
        """A search over all rows misses what is peculiar to a small group, so the group's own rows answer for it."""
        reached = self.reached(dict.fromkeys(changed := list(changed), Intervention()))
        tied = set(reached).union(*map(self.structure.district, reached))
        names = [
            name
            for name, seen in given.items()
            if (self.variables[name].few or not seen.exact) and tied.isdisjoint(self.ancestors([name]))
        ]
        agrees = self._agreeing({name: given[name] for name in names})
        if not changed or agrees.all() or not agrees.any():
            return self
        # The last group's model is kept, so that a slider does not fit it again.
        if all(self._varies(name, agrees) for name in changed):
            key = np.packbits(agrees).tobytes()
            own = self._groups.get(key) or self._for_group(agrees)
            self._groups.clear()
            self._groups[key] = own
            if own:
                return own
        text = (
            f"The {counted(int(agrees.sum()), 'row')} with what is given for {listed(names)} cannot show the effect "
            "by themselves, so it is borrowed from the other rows. Ask about a wider group to be sure of it."
        )
        return replace(self, notices=(Notice("overlap", text), *self.notices))

    def _varies(self, name: str, rows: Flags) -> bool:
        """Whether these rows have all its levels, or two values of a number."""
        variable = self.variables[name]
        return len(np.unique(self.rows.values[name][rows])) >= (len(variable.few) if variable.levels else 2)

    def _for_group(self, agrees: Flags) -> "FittedModel | None":
        with suppress(Refusal):
            return replace(self.refit(agrees), notices=self.notices) if agrees.sum() >= _ROWS_FOR_A_GROUP else None
        return None

    def _agreeing(self, evidence: Evidence) -> Flags:
        agrees = np.ones(len(self.rows.weights), bool)
        for name, seen in evidence.items():
            agrees &= seen.holds(self.rows.values[name])
        return agrees

    def twins(self, evidence: Evidence, actions: Interventions, seed: int) -> Sampled:
        world = self.world(evidence, seed)
        return Sampled(self, Pair(world, self.imagine(world, actions, seed)), evidence, actions, seed)

    def obstacle(self, actions: Interventions, target: str) -> Refusal | None:
        if refusal := super().obstacle(actions, target) or self.structure.obstacle(actions, target):
            return refusal
        if refusal := self._shifting_tie(actions, target):
            return refusal
        routes = [route for route in self.routes[:1] if route.target == target]
        return self.structure.recanting(self.routed(actions, routes)[1]) if routes else None

    def _shifting_tie(self, actions: Interventions, target: str) -> Refusal | None:
        """Two tied variables, of which neither causes the other, keep their noises together as in the rows."""
        reached = self.reached(actions)
        moved = [name for name in self.ancestors([target]) if name in reached and name not in actions]
        for pair in combinations([name for name in moved if self.structure.ties[name]], 2):
            if pair[0] not in self.structure.district(pair[1]) - self.witnesses[pair[1]]:
                continue
            together = np.prod([standardised(np.add(*self.noise[name])) for name in pair], axis=0)
            for cause in ordered(self.parents[pair[0]].union(self.parents[pair[1]]).intersection(reached) - {*pair}):
                pulls = (together - together.mean()) * standardised(self.rows.values[cause])
                if abs(pulls.mean()) > max(_TIE_SHIFT / 2, 4 * pulls.std() / math.sqrt(self.units)):
                    return Refusal(
                        f"Mechanisms fitted one by one cannot follow this change: a hidden cause ties {listed(pair)}, "
                        f"and how they go together depends on {quoted(cause)}.",
                        "The Effect page can estimate its average effect. Or take one of the two out of the graph.",
                    )
        return None

    def first_steps(self, actions: Interventions) -> tuple[tuple[str, ...], ...]:
        heads, within = [name for (name,) in super().first_steps(actions)], self.ancestors([self.routes[0].target])
        districts = (self.structure.district(name, within) | {name} for name in heads)
        return tuple(dict.fromkeys(tuple(name for name in heads if name in district) for district in districts))

    def unordered(self, actions: Interventions, target: str) -> tuple[str, ...]:
        return self.structure.unordered(actions, target)

    def holding(self, names: Iterable[str]) -> "FittedModel":
        return replace(self, structure=replace(self.structure, held=frozenset(names)))

    def world(self, evidence: Evidence, seed: int) -> World:
        random = np.random.default_rng([seed, 0])
        agrees = self._agreeing(evidence)
        only_ranges = not any(seen.exact for seen in evidence.values())
        if agrees.sum() >= (5 if only_ranges else _ENOUGH_ROWS) and len(evidence) < len(self.variables):
            return self._of_rows(np.flatnonzero(agrees), random)
        if only_ranges and not agrees.all():
            raise Refusal(f"Only {agrees.sum()} of the rows lie in the ranges that are given.", "Widen the ranges.")
        return self._likelihood_weighted(self._of_rows(np.arange(len(agrees)), random), evidence, random)

    def _of_rows(self, rows: Ints, random: np.random.Generator) -> World:
        if self.batches > 1:
            rows = rows[random.integers(len(rows), size=_BATCH * self.batches)]
        else:
            rows = np.tile(rows, -(-_LEAST_CASES // len(rows)))
        values = {name: held[rows] for name, held in self.rows.values.items()}
        noise = {}
        for name, mechanism in self.mechanisms.items():
            if self.mechanisms is self.bootstrapped:
                low, high, _ = mechanism.abduced(values, values[name])
            else:
                low, high = (end[rows] for end in self.noise[name])
            noise[name] = _within(mechanism, low, high, random)
        return World(values, noise, self._normalised(self.rows.weights[rows]), rows)

    def _likelihood_weighted(self, world: World, evidence: Evidence, random: np.random.Generator) -> World:
        """Likelihood weighting: a value that was seen fixes its noise, and weighs the case by its density."""
        log_weights, moved = np.log(world.weights), set[str]()
        for name, mechanism in self.mechanisms.items():
            seen = evidence.get(name)
            if seen and seen.exact:
                world.values[name] = np.full(len(world), seen.low)
                low, high, log_density = mechanism.abduced(world.values, world.values[name])
                if isinstance(mechanism, Root | LocationScale) and self.structure.district(name) - evidence.keys():
                    log_density = self._log_kernel(name, world.noise[name], low)
                log_weights += log_density
                world.noise[name] = _within(mechanism, low, high, random)
                moved.add(name)
                continue
            if moved.intersection(mechanism.inputs):
                world.values[name] = mechanism.value(world.values, world.noise[name])
                moved.add(name)
            if seen:
                log_weights[~seen.holds(world.values[name])] = -np.inf
        by_batch = log_weights.reshape(self.batches, -1)
        if self.batches == 1 and not np.isfinite(log_weights.max()):
            raise impossible(evidence)
        by_batch = by_batch.clip(-1e300)
        return replace(world, weights=self._normalised(np.exp(by_batch - by_batch.max(axis=1, keepdims=True))))

    def _log_kernel(self, name: str, own: Floats, seen: Floats) -> Floats:
        """Where hidden causes tie noises together, the rows with a like noise tell what the others were."""
        if self.variables[name].levels:
            return -7.0 * (own != seen)
        width = 0.7 * (self.noise[name][0].std() or 1) * len(self.rows.weights) ** -0.2
        return -(((own - seen) / width) ** 2) / 2

    def _normalised(self, weights: Floats) -> Floats:
        by_batch = weights.reshape(self.batches, -1)
        return (by_batch / by_batch.sum(axis=1, keepdims=True)).ravel()

    def cautions(self, evidence: Evidence, actions: Interventions, pair: Pair) -> tuple[Notice, ...]:
        return (*self._outside(evidence, actions, pair), *self._apart(actions, pair), *self.notices)

    def _outside(self, evidence: Evidence, actions: Interventions, pair: Pair) -> Iterator[Notice]:
        world, causes = pair.actual, set[str]().union(*self.parents.values())
        for name in dict.fromkeys([*self.reached(actions), *evidence]):
            variable, values = self.variables[name], pair.counterfactual[name]
            if name not in causes:
                continue
            if variable.levels and not np.isin(values, variable.few).all():
                raise Refusal(
                    f"No complete row has that value of {quoted(name)}, so the data say nothing about it.",
                    "Choose another value, or fill the gaps in the rows that have it.",
                )
            if (share := world.mean((values < variable.low) | (values > variable.high))) > 0.05:
                yield Notice(
                    "extrapolation",
                    f"{quoted(name)} lies outside the data ({variable.shown(variable.low)} to "
                    f"{variable.shown(variable.high)}){'' if share > 0.99 else f' in {percent(share)} of cases'}. "
                    "The model carries on in a straight line there, and the interval does not allow for its being "
                    "wrong. Stay within that range, or collect data beyond it.",
                )
                return
            if name not in actions:
                continue
            unheard_of = self._unheard_of(name, pair.counterfactual) | self._never_together(name, pair.counterfactual)
            if (share := world.mean(unheard_of & (values != world.values[name]))) > TOLERATED:
                yield Notice(
                    "overlap",
                    f"For {percent(share)} of cases, the data have next to no rows like them with that value of "
                    f"{quoted(name)}. For those the answer rests on the mechanisms’ shape, not on comparison. "
                    "Try a smaller change.",
                )

    def _apart(self, actions: Interventions, pair: Pair) -> Iterator[Notice]:
        """A route may join a step as it is under one value of the change with the other value, which no row does."""
        _, behind = self.routed(actions, self.routes[:1])
        for step, later in permutations((copy for copy in behind if not copy.is_set), 2):
            shared = actions.keys() & step.sources.keys() & later.sources.keys()
            if step.name in later.sources and (
                crossed := [it for it in shared if step.sources[it] is not later.sources[it]]
            ):
                sides = {
                    it: (pair.counterfactual if later.sources[it].is_set else pair.actual.values)[it] for it in crossed
                }
                if (share := pair.actual.mean(self._unheard_of(step.name, pair.counterfactual | sides))) > 0.1:
                    yield Notice(
                        "overlap",
                        f"{quoted(step.name)} follows {listed(sorted(crossed))} so closely that the data have next to "
                        "no rows with one changed and the other not. Telling the paths apart then rests on the "
                        f"mechanisms’ shape, not on comparison, for {percent(share)} of cases. Try a smaller change.",
                    )
                    return

    def _unheard_of(self, name: str, values: Columns) -> Flags:
        mechanism = self.mechanisms[name]
        low, high, _ = mechanism.abduced(values, values[name])
        if isinstance(mechanism, Root | LocationScale):
            return (low < self.noise[name][0].min()) | (high > self.noise[name][1].max())
        return (high < 0.005) | (low > 0.995)

    def _never_together(self, name: str, values: Columns) -> Flags:
        """Cases whose level comes with one of another cause that it never has in the rows, though both are common."""
        beside = {other for causes in self.parents.values() if name in causes for other in causes} - {name}
        found = np.zeros(len(values[name]), bool)
        for other in (it for it in beside if self.variables[it].levels and self.variables[name].levels):
            counts = np.zeros([len(self.variables[it].levels) for it in (name, other)])
            np.add.at(counts, tuple(self.rows.values[it].astype(int) for it in (name, other)), 1)
            lacking = (counts == 0) & (np.outer(counts.sum(axis=1), counts.sum(axis=0)) >= 5 * counts.sum())
            found |= lacking[values[name].astype(int), values[other].astype(int)]
        return found


def _within(mechanism: Fitted, low: Floats, high: Floats, random: np.random.Generator) -> Floats:
    return low if isinstance(mechanism, Root | LocationScale) else low + (high - low) * strata(random, len(low))
