"""Formulas with random draws. Each has one noise term, held as a normal score so that far tails keep their digits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal
from core.base.words import quoted
from core.data.expression import parse
from core.data.kinds import Values
from core.data.operations import Function, Mismatch, numbers
from core.whatif.variable import Variable

LARGEST_POISSON = 500


def uniform_of(scores: Floats) -> Floats:
    from scipy.special import ndtr

    return ndtr(scores)


def score_of(uniform: Floats) -> Floats:
    from scipy.special import ndtri

    return ndtri(np.clip(uniform, 1e-16, 1 - 1e-16))


def strata(random: np.random.Generator, rows: int) -> Floats:
    """Uniform draws that cover 0 to 1 evenly, in a random order."""
    return (random.permutation(rows) + 0.5) / rows


def even_scores(random: np.random.Generator, rows: int, draws: int) -> Floats:
    return score_of(np.array([strata(random, rows) for _ in range(draws)]).reshape(draws, rows).T)


def count_at(uniform: Floats, mean: Floats, dispersion: float = 0.0) -> Floats:
    """The quantiles of counts whose variance is mean + dispersion × mean²: Poisson, or negative binomial."""
    probability = np.exp(-np.log1p(dispersion * mean) / dispersion if dispersion else -mean)
    ratio, left = mean / (1 + dispersion * mean), np.minimum(uniform, 1 - 1e-9) - probability
    counts, rows, count = np.zeros(len(uniform)), np.arange(len(uniform)), 0
    while (going := (left > 0) & (probability > 0)).any():
        rows, ratio = rows[going], ratio[going]
        probability = probability[going] * ratio * (1 + dispersion * count) / (count + 1)
        left = left[going] - probability
        counts[rows] = count = count + 1
    return counts


@dataclass
class Draws:
    """Hands out noise terms as a formula asks for them, and notes what each draw did."""

    noise: Floats | None
    rows: int
    # For each draw: the points in 0 to 1 at which its value changes, or None if they are not few.
    cuts: list[Floats | None] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def functions(self) -> dict[str, Function]:
        one, two = range(1, 2), range(2, 3)
        return {
            "normal": Function(self._normal, two),
            "uniform": Function(self._uniform, two),
            "laplace": Function(self._laplace, two),
            "bernoulli": Function(self._bernoulli, one),
            "poisson": Function(self._poisson, one),
            "choice": Function(self._choice, two),
        }

    def _next(self, cuts: Floats | None = None) -> Floats:
        self.cuts.append(cuts)
        return np.zeros(self.rows) if self.noise is None else self.noise[:, len(self.cuts) - 1]

    def _where(self, sound: Flags, values: Floats, fault: str) -> Floats:
        """Both sides of an `if` are worked out, so a fault counts only if its gap reaches the result."""
        if np.all(sound):
            return values
        self.faults.append(fault)
        return np.where(sound, values, np.nan)

    def _normal(self, mean: Any, sd: Any) -> Floats:
        return self._where(numbers(sd) >= 0, numbers(mean) + numbers(sd) * self._next(), "a negative spread")

    def _uniform(self, low: Any, high: Any) -> Floats:
        width = numbers(high) - numbers(low)
        return self._where(width >= 0, numbers(low) + width * uniform_of(self._next()), "a low end above the high one")

    def _laplace(self, mean: Any, scale: Any) -> Floats:
        score = self._next()
        standard = -np.sign(score) * np.log(2 * uniform_of(-np.abs(score)))
        return self._where(numbers(scale) >= 0, numbers(mean) + numbers(scale) * standard, "a negative scale")

    def _bernoulli(self, probability: Any) -> Floats:
        probability = np.broadcast_to(numbers(probability), self.rows)
        drawn = self._next(1 - probability[:, None]) > score_of(1 - probability)
        return self._where(np.abs(probability - 0.5) <= 0.5 + 1e-9, 1.0 * drawn, "a chance outside 0 to 1")

    def _poisson(self, mean: Any) -> Floats:
        mean = np.broadcast_to(numbers(mean), self.rows)
        sound = (mean >= 0) & (mean <= LARGEST_POISSON)
        counts = count_at(uniform_of(self._next()), np.where(sound, mean, 0))
        return self._where(sound, counts, f"a Poisson mean outside 0 to {LARGEST_POISSON}")

    def _choice(self, options: Any, probabilities: Any) -> Values:
        if not (
            isinstance(options, list) and isinstance(probabilities, list) and 0 < len(options) == len(probabilities)
        ):
            raise Mismatch("needs two lists of one length in choice, as in choice([1, 2], [0.3, 0.7])")
        table = np.column_stack([np.broadcast_to(numbers(probability), self.rows) for probability in probabilities])
        total = table.sum(axis=1)
        # Thirds typed as 0.333 pass.
        sound = (table >= -1e-9).all(axis=1) & (np.abs(total - 1) < 0.0011)
        cuts = table.cumsum(axis=1)[:, :-1] / total[:, None]
        chosen = (uniform_of(self._next(cuts))[:, None] > cuts).sum(axis=1)
        fault = "chances that are negative or do not add up to 1"
        if all(isinstance(option, str) for option in options):
            codes, labels = pd.factorize(pd.Index(options))
            return pd.Categorical.from_codes(
                np.nan_to_num(self._where(sound, codes[chosen], fault), nan=-1).astype(int), labels
            )
        values = np.column_stack([np.broadcast_to(numbers(option), self.rows) for option in options])
        return self._where(sound, values[np.arange(self.rows), chosen], fault)


def names_in(text: str) -> tuple[str, ...]:
    return parse(text, Draws(None, 0).functions).names


def evaluated(
    text: str, variables: Mapping[str, Variable], values: Mapping[str, Floats], draws: Draws, *, strict: bool = False
) -> Values:
    """`strict` refuses a comparison with a label that the variable never has, which is nearly always a slip."""

    def unmatched(label: str) -> None:
        if strict:
            raise Refusal(
                f"The formula {quoted(text)} compares with {quoted(label)}, which never occurs.", "Correct it."
            )

    columns = {name: variable.column(values[name]) for name, variable in variables.items()}
    return parse(text, draws.functions).evaluate(columns, draws.rows, unmatched)


def no_value(name: str, draws: Draws) -> Refusal:
    fault = draws.faults[0] if draws.faults else "a division by zero, a huge number, or the log or root of a negative"
    return Refusal(
        f"The formula for {quoted(name)} sometimes has no value: it meets {fault}.",
        "Keep its parts in range, with min, max or sigmoid.",
    )


@dataclass(frozen=True)
class Formula:
    """A mechanism written by hand. Its noise has a column for each draw."""

    variable: Variable
    text: str
    reads: Mapping[str, Variable]
    # For each draw, whether it has only a few values.
    discrete: tuple[bool, ...]

    @classmethod
    def of(cls, variable: Variable, text: str, reads: Mapping[str, Variable]) -> "Formula":
        draws = Draws(None, 1)
        evaluated(text, reads, {name: np.array([read.low]) for name, read in reads.items()}, draws, strict=True)
        return cls(variable, text, reads, tuple(cuts is not None for cuts in draws.cuts))

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.reads)

    def value(self, values: Mapping[str, Floats], noise: Floats) -> Floats:
        found, draws = self.attempt(values, noise)
        if np.isnan(found).any():
            raise no_value(self.variable.name, draws)
        return found

    def attempt(self, values: Mapping[str, Floats], noise: Floats) -> tuple[Floats, Draws]:
        """With gaps where the formula has no value."""
        draws = Draws(noise, len(noise))
        return self.variable.from_column(evaluated(self.text, self.reads, values, draws)), draws
