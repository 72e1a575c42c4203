"""The complete ID algorithm (Tian and Pearl, 2002), over districts: sets of variables joined by hidden causes."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from core.graph.dag import Dag, both_ways, reach
from core.graph.graph import ordered
from core.identify.expression import AtAny, Expression, probability, product, ratio, summed
from core.identify.problem import Problem

MOST_TERMS = 2_000


@dataclass(frozen=True)
class Districts:
    problem: Problem

    def hedge(self) -> set[str]:
        """The variables whose shared hidden causes defeat every formula. Empty if the effect is identified."""
        for district in self._targets:
            *_, last = self._narrowing(district)
            if last != district:
                return last
        return set()

    def expression(self) -> Expression | None:
        """For an effect that is identified. None if it takes more than `MOST_TERMS` probabilities to write."""
        factors = []
        for district in self._targets:
            if (factor := self._solved(district)) is None:
                return None
            factors.append(factor)
        treatment, outcome = self.problem.treatment, self.problem.outcome
        whole = summed(set[str]().union(*self._targets) - {outcome}, product(*factors))
        if spare := whole.free - {treatment, outcome}:
            whole = AtAny(ordered(spare), whole)
        return whole if whole.size <= MOST_TERMS else None

    @cached_property
    def _observed(self) -> set[str]:
        return self._dag.ancestors([self.problem.outcome]) - self._dag.hidden

    @cached_property
    def _order(self) -> tuple[str, ...]:
        return tuple(name for name in self._dag.order if name in self._observed)

    @property
    def _dag(self) -> Dag:
        return self.problem.dag

    @cached_property
    def _projected(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        return self._dag.projected(self._observed)

    @property
    def _parents(self) -> dict[str, set[str]]:
        return self._projected[0]

    @cached_property
    def _ties(self) -> dict[str, set[str]]:
        """Links each variable with its hidden causes."""
        return both_ways(self._projected[1])

    @cached_property
    def _targets(self) -> list[set[str]]:
        """The districts of what still causes the outcome once the treatment is set."""
        left = reach(self._parents, [self.problem.outcome], {self.problem.treatment})
        districts = []
        for name in self._order:
            if name in left:
                districts.append(self._district({name}, left))
                left -= districts[-1]
        return districts

    def _district(self, names: Set[str], within: Set[str]) -> set[str]:
        return reach(self._ties, names, self._observed - within) & within

    def _ancestors(self, names: Set[str], within: Set[str]) -> set[str]:
        return reach(self._parents, names, self._observed - within)

    def _narrowing(self, target: set[str]) -> Iterator[set[str]]:
        """Ever smaller districts around the target, each the one that holds it among its ancestors in the last."""
        around = self._district(target, self._observed)
        yield around
        while (smaller := self._district(target, self._ancestors(target, around))) != around:
            yield (around := smaller)

    def _solved(self, target: set[str]) -> Expression | None:
        around, *smaller = self._narrowing(target)
        kernel = product(*(self._given_earlier(index) for index, name in enumerate(self._order) if name in around))
        for district in smaller:
            ancestors = self._ancestors(target, around)
            kernel, around = self._factor(summed(around - ancestors, kernel), ancestors, district), district
            if kernel.size > MOST_TERMS:
                return None
        return kernel

    def _given_earlier(self, index: int) -> Expression:
        """A variable given all earlier ones, of which only its district and that district's parents matter."""
        name = self._order[index]
        district = self._district({name}, set(self._order[: index + 1]))
        return probability([name], ordered(district.union(*(self._parents[member] for member in district)) - {name}))

    def _factor(self, kernel: Expression, over: Set[str], district: Set[str]) -> Expression:
        """A district's part of a kernel. The conditionals of neighbours in the order cancel into one ratio."""
        order, factors, start = [name for name in self._order if name in over], [], 0
        for inside, run in groupby(order, district.__contains__):
            end = start + len(list(run))
            if inside:
                top = summed(order[end:], kernel)
                factors.append(ratio(top, summed(order[start:], kernel)) if start else top)
            start = end
        return product(*factors)
