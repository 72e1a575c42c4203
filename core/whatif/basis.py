"""The terms of a mechanism's regression: lines, bends, steps and products. Ours; `benchmarks.whatif` holds them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, pairwise
from operator import itemgetter
from typing import Literal

import numpy as np

from core.base.arrays import Floats
from core.whatif.variable import Variable

# A number is a step at that threshold. "values" lets each value have a level of its own.
Shape = Literal["line", "curve", "detail", "values", "weekday", "day of the month", "month", "hour"] | float
Term = tuple[tuple[str, Shape], ...]
_KNOTS: dict[Shape, tuple[float, ...]] = {
    "curve": (0.01, 0.25, 0.5, 0.75),
    "detail": (0.05, 0.12, 0.37, 0.62, 0.88, 0.95),
}
_MOST_PAIRED, _WIDEST_TERM, _MOST_VALUES = 8, 40, 400
# Of dates, which are held as days.
CALENDAR: dict[Shape, Callable[[Floats], Floats]] = {
    "weekday": lambda days: np.floor(days) % 7,
    "day of the month": lambda days: np.floor(days) - _months(days).astype("datetime64[D]").astype(float),
    "month": lambda days: _months(days).astype(float) % 12,
    "hour": lambda days: np.floor(days * 24 + 1e-6) % 24,
}


def _months(days: Floats) -> np.ndarray:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]")


@dataclass(frozen=True)
class Input:
    centre: float
    # For two levels, how far apart they are.
    spread: float
    # For a variable with levels: all but the commonest.
    indicators: Floats | None
    knots: Mapping[Shape, Floats]
    last_knot: float

    @classmethod
    def of(cls, variable: Variable, values: Floats) -> "Input":
        if variable.levels:
            levels, counts = np.unique(values, return_counts=True)
            return cls(0, variable.step, levels[np.argsort(-counts, kind="stable")[1:]], {}, 0)
        centre, spread = float(values.mean()), float(values.std()) or 1.0
        ranked = (np.sort(values[:: max(len(values) // 5000, 1)]) - centre) / spread
        last = float(ranked[int(0.99 * len(ranked))])
        knots: dict[Shape, Floats] = {}
        room = len(np.unique(ranked)) - 2
        for shape, shares in _KNOTS.items():
            found = np.setdiff1d(ranked[(np.array(shares) * len(ranked)).astype(int)], knots.get("curve", []))
            knots[shape] = found[found < last][: max(room, 0)]
            room -= len(knots[shape])
        if 3 < len(distinct := np.unique(values)) <= min(_MOST_VALUES, len(values) // 5):
            knots["values"] = distinct
        if variable.kind == "date":
            knots |= {shape: np.unique(part(values)) for shape, part in CALENDAR.items()}
        return cls(centre, spread, None, knots, last)

    def width(self, shape: Shape) -> int:
        if shape == "line":
            return 1 if self.indicators is None else len(self.indicators)
        if isinstance(shape, float):
            return 1
        # The intercept stands for one code, and the line for a second value.
        return max(len(self.knots.get(shape, ())) - (shape in CALENDAR) - 2 * (shape == "values"), 0)

    def codes(self, values: Floats, shape: Shape) -> Floats:
        return CALENDAR[shape](values) if shape in CALENDAR else values

    def columns(self, values: Floats, shape: Shape) -> Floats:
        if self.indicators is not None:
            return 1.0 * (values == self.indicators[:, None])
        if isinstance(shape, float):
            return 1.0 * (values > shape)[None]
        if shape in CALENDAR:
            return 1.0 * (self.codes(values, shape) == self.knots[shape][1:, None])
        if shape == "values":
            # A value that was never met lies on the line between its neighbours.
            place = np.interp(values, self.knots[shape], np.arange(len(self.knots[shape])))
            return np.maximum(1 - np.abs(place - np.arange(1, len(self.knots[shape]) - 1)[:, None]), 0)
        standard = (values - self.centre) / self.spread
        if shape == "line":
            return standard[None]
        # Quadratic pieces that go on straight beyond the data, where a parabola would run wild.
        beyond = np.maximum(standard - self.knots[shape][:, None], 0)
        within = np.minimum(beyond, self.last_knot - self.knots[shape][:, None])
        return within * (2 * beyond - within)


@dataclass(frozen=True)
class Basis:
    inputs: Mapping[str, Input]
    terms: tuple[Term, ...]

    @classmethod
    def straight(cls, variables: Sequence[Variable], values: Mapping[str, Floats]) -> "Basis":
        inputs = {variable.name: Input.of(variable, values[variable.name]) for variable in variables}
        return cls(inputs, tuple(((name, "line"),) for name in inputs))

    @property
    def is_straight(self) -> bool:
        return len(self.terms) == len(self.inputs)

    def adding(self, *terms: Term) -> "Basis":
        return replace(self, terms=(*self.terms, *terms))

    def curves(self) -> list[Term]:
        return [((name, "curve"),) for name, known in self.inputs.items() if known.width("curve")]

    def width(self, term: Term) -> int:
        return math.prod(self.inputs[name].width(shape) for name, shape in term)

    def design(self, values: Mapping[str, Floats]) -> Floats:
        """A row for each column of the regression, the intercept first."""
        blocks = list(self.blocks(self.terms, values))
        return np.concatenate([np.ones((1, blocks[0].shape[1])), *blocks])

    def blocks(self, terms: Sequence[Term], values: Mapping[str, Floats]) -> Iterator[Floats]:
        factors = {factor for term in terms for factor in term}
        columns = {(name, shape): self.inputs[name].columns(values[name], shape) for name, shape in factors}
        for term in terms:
            yield reduce(lambda a, b: (a[:, None] * b).reshape(-1, a.shape[1]), (columns[factor] for factor in term))

    def candidates(self, coefficients: Floats) -> list[Term]:
        """Each is one step from a term that is there. Only the strongest inputs are multiplied together."""
        starts = np.cumsum([1, *(self.width(term) for term in self.terms[: len(self.inputs)])])
        strength = [np.abs(coefficients[:, a:b]).max(initial=0) for a, b in pairwise(starts)]
        names = list(self.inputs)
        lines: list[tuple[str, Shape]] = [(names[at], "line") for at in np.argsort(strength)[::-1][:_MOST_PAIRED]]
        found = [*self.curves(), *(tuple(sorted(pair)) for pair in combinations(lines, 2))]
        for term in self.terms[len(self.inputs) :]:
            inside = {name for name, _ in term}
            found += [
                tuple(sorted((*term, line), key=itemgetter(0)))
                for line in lines
                if line[0] not in inside and len(term) < 3
            ]
            for at, (name, shape) in enumerate(term):
                if shape in ("line", "curve"):
                    found.append((*term[:at], (name, "curve" if shape == "line" else "detail"), *term[at + 1 :]))
        return [
            term for term in dict.fromkeys(found) if term not in self.terms and 0 < self.width(term) <= _WIDEST_TERM
        ]
