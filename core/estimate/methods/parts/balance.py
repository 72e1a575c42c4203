"""An arm's mean outcome from matched or stratified rows, with the bias correction of Abadie and Imbens (2011)."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted
from core.estimate.inference import Quantity
from core.estimate.least_squares import LeastSquares, centred_on, least_squares
from core.estimate.population import OWN_ARM
from core.estimate.sample import Sample


@dataclass(frozen=True)
class BiasCorrected:
    sample: Sample
    # Each row's weight in the population, and its weight as a stand-in for it: 0 outside the arm.
    people: Floats
    weights: Floats
    # The population's mean row of the design.
    typical: Floats
    fit: LeastSquares
    determined: bool

    @classmethod
    def of(cls, sample: Sample, arm: int, design: Floats, people: Floats, weights: Floats) -> "BiasCorrected":
        """Where the weights already balance the design, the regression changes nothing."""
        design, typical = centred_on(design, weights, people)
        fit = least_squares(design, sample.outcome, weights, sample.clusters)
        rows = int(np.count_nonzero(weights))
        if fit.rank >= rows and arm < 2 and arm != OWN_ARM.get(sample.population):
            raise Refusal(
                f"Only {counted(rows, 'row')} of “{sample.arms[arm]}” can be compared, too few for so many columns.",
                "Adjust for fewer columns, or use the automatic method.",
            )
        return cls(sample, people, weights, typical, fit, fit.determines(design, typical))

    def expected(self, local: Floats) -> Floats:
        """Each row's outcome under this arm. `local` is the mean residual of the arm's rows that resemble it."""
        return self.sample.outcome - self.fit.residuals + local

    def mean(self, local: Floats, restore: Floats) -> Quantity:
        """What similar rows have in common is balanced away, so only the rest of a residual counts as noise.

        `restore` gives back to each residual the spread that it lost by being part of its own local mean.
        """
        noise = replace(self.fit, residuals=(self.fit.residuals - local) * restore)
        average = self.sample.mean(self.expected(local), self.people / self.sample.weights)
        return noise.combination(self.typical) + (average - average.value)


def unmatched_notices(arms: list[BiasCorrected]) -> tuple[Notice, ...]:
    text = (
        "Some levels of the adjusted columns never occur in one of the groups, so rows at those levels are compared "
        "with rows at others. Merge rare levels, or use the automatic method."
    )
    return () if all(arm.determined for arm in arms[:2]) else (Notice("extrapolation", text),)
