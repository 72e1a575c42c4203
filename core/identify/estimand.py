"""What is to be estimated: all that an estimator needs to know of the graph."""

from dataclasses import dataclass
from typing import Literal

from core.graph.graph import ordered
from core.identify.expression import Expression, variables

Strategy = Literal["no_effect", "backdoor", "frontdoor", "general", "instrument", "design"]


@dataclass(frozen=True)
class Estimand:
    strategy: Strategy
    # Conditioned on: the back-door set, or the covariates of the front door or of the instruments.
    adjust: tuple[str, ...] = ()
    instruments: tuple[str, ...] = ()
    # The front door's variables, or those that the question names for mediation.
    mediators: tuple[str, ...] = ()
    # Nothing causes the treatment, by the analyst's word or graph, so `adjust` only sharpens the answer.
    randomised: bool = False
    # P(outcome | do(treatment)) in observed terms. None for an instrument, and for a formula too long to write out.
    expression: Expression | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns of a general formula, which no other field names."""
        return ordered(variables(self.expression)) if self.strategy == "general" and self.expression else ()
