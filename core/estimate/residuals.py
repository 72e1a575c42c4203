"""What a method leaves unexplained, in a form that is the same for every method."""

from dataclasses import dataclass, replace

from core.base.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Residuals:
    """The estimate errs by the weighted mean of `riesz * outcome`, over that of `riesz * treatment`.

    It is unbiased if either the Riesz representer or the outcome's residual averages 0 among alike rows.
    """

    riesz: Floats
    treatment: Floats
    outcome: Floats
    weights: Floats

    def take(self, rows: Ints | Flags) -> "Residuals":
        return Residuals(self.riesz[rows], self.treatment[rows], self.outcome[rows], self.weights[rows])

    def net_of_effect(self) -> "Residuals":
        weighted = self.weights * self.riesz
        return replace(
            self, outcome=self.outcome - self.treatment * (weighted @ self.outcome / (weighted @ self.treatment))
        )


@dataclass(frozen=True)
class Linearised:
    """For an effect that is on no average: an outcome whose average moves as it does, and that outcome's residual."""

    outcome: Floats
    residual: Floats
