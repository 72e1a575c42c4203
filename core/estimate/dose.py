"""Dose-response curves: restricted cubic splines, with the knots of Harrell's Regression Modeling Strategies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.estimate.inference import Quantity, band, mean
from core.estimate.sample import Sample
from core.numerics.splines import natural_spline


def knots_for(doses: Floats) -> Floats:
    """Knots of a natural spline, more of them as the data allow. Fewer than three make a straight line."""
    shares = [0.05, 0.275, 0.5, 0.725, 0.95] if len(doses) >= 500 else [0.1, 0.5, 0.9] if len(doses) >= 100 else []
    knots = np.unique(np.quantile(doses, shares, method="nearest"))
    if len(knots) < 3 and shares:  # Most rows share one dose, often none at all.
        knots = np.unique(np.quantile(np.unique(doses), [0, 0.5, 0.95], method="nearest"))
    return knots


class DoseResponse:
    """A fitted curve, `natural_spline @ coefficients`, set at the height of the rows' mean outcome plus `shift`."""

    def __init__(
        self,
        sample: Sample,
        coefficients: Sequence[Quantity],
        knots: Floats,
        weights: Floats,
        shift: Quantity | float = 0,
    ) -> None:
        self.sample, self.coefficients, self.knots = sample, coefficients, knots
        basis = natural_spline(sample.treatment, knots)
        self.centre = weights @ basis / weights.sum()
        explained = (basis - self.centre) @ [coefficient.value for coefficient in coefficients]
        self.height = mean(sample.outcome - explained, weights, sample.clusters) + shift

    def at(self, dose: float) -> Quantity:
        steps = natural_spline(np.array([dose]), self.knots)[0] - self.centre
        return sum(
            (coefficient * step for coefficient, step in zip(self.coefficients, steps, strict=True)), self.height
        )

    def means(self) -> tuple[Quantity, Quantity]:
        """At the control and treated doses; without those, at the mean dose and one unit more."""
        control, treated = self.sample.doses or (self.centre[0], self.centre[0] + 1)
        return self.at(control), self.at(treated)

    def curve(self) -> pd.DataFrame:
        """The columns dose, mean, low and high. The band holds at all doses together."""
        least, most = np.quantile(self.sample.treatment, [0.01, 0.99])
        if least == most:
            least, most = self.sample.treatment.min(), self.sample.treatment.max()
        doses = np.linspace(min([least, *(self.sample.doses or ())]), max([most, *(self.sample.doses or ())]), 41)
        points = np.column_stack([np.ones(len(doses)), natural_spline(doses, self.knots) - self.centre])
        rows = [(at.value, at.low, at.high) for at in band([self.height, *self.coefficients], points)]
        return pd.DataFrame(rows, index=pd.Index(doses, name="dose"), columns=["mean", "low", "high"]).reset_index()


def straight_line(sample: Sample, slope: Quantity, weights: Floats | None = None) -> DoseResponse:
    return DoseResponse(sample, [slope], np.empty(0), sample.weights if weights is None else weights)
