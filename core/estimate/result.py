"""An estimate as pages, reports and checks read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.estimate.attrition import Bounds
from core.estimate.event_study import EventStudy
from core.estimate.inference import Interval, Quantity
from core.estimate.residuals import Linearised, Residuals
from core.estimate.sample import OutcomeKind
from core.estimate.traits import Trait
from core.question.variant import Population


@dataclass(frozen=True)
class Scales:
    """The same effect in other terms. Each is None where it has no meaning."""

    # For a yes/no outcome.
    risk_ratio: Interval | None
    odds_ratio: Interval | None
    # Rows to treat for one more event (one fewer if negative). Its ends are infinite if the effect may be 0.
    number_needed: Interval | None
    # The effect as a share of the mean outcome under control: 0.1 is 10% more.
    relative: Interval | None
    # Summed over the population's rows, or over their sampling weights.
    total: Interval | None
    # The smallest true effect that data like these would detect four times in five.
    detectable: float | None
    # For rows that stand for many: the rate with the treatment over the rate without.
    rate_ratio: Interval | None = None


@dataclass(frozen=True)
class Design:
    """What a rollout, a launch or a cutoff adds to an estimate."""

    # Completes "The interval comes from …".
    basis: str
    treated_units: tuple[str, ...] = ()
    # What the effect is summed over, for its total: the treated rows, or a ratio's denominator in them.
    treated_weight: float | None = None
    event_study: EventStudy | None = None
    # For a synthetic control: each placebo's effect, scaled to the noise of the treated.
    placebos: Floats | None = None
    # The event study as a table: since, effect, se, low, high and cumulative, with its ends. Against a blend or a
    # forecast, also period, actual and expected.
    by_period: pd.DataFrame | None = None
    # If asked for: start or subgroup, then units, effect, se, low and high.
    by_cohort: pd.DataFrame | None = None
    by_subgroup: pd.DataFrame | None = None
    # The columns running and above, with mean, treated and rows for a bin, or line and treated_line for a line's end.
    bins: pd.DataFrame | None = None
    # Whom and when the answer speaks for, where the question alone does not tell.
    whom: str | None = None
    # Covariates that the method had to leave aside.
    unused: tuple[str, ...] = ()
    # Untreated units that a blend could not use.
    incomplete: tuple[str, ...] = ()


@dataclass(frozen=True)
class Estimate:
    # The method that ran, never "auto"; "no_effect" when the graph alone gives 0.
    method: str
    title: str
    # Why "auto" chose it. Empty for a method asked for by name.
    reason: str
    library: str | None
    population: Population
    # The arms' labels, control first and treated second; empty for a dose.
    arms: tuple[str, ...]
    doses: tuple[float, float] | None
    outcome_kind: OutcomeKind
    outcome_level: str | None
    interval: Interval
    naive: Interval
    # The mean outcome under each arm, or at the control and treated doses. Empty if the method has none.
    means: tuple[Interval, ...]
    scales: Scales
    # With several levels: each other arm against control, in intervals that hold together.
    against_control: Mapping[str, Interval]
    # For a dose: the columns dose, mean, low and high. For an elasticity: price and sales, as shares above usual.
    # For a quantile: quantile, control, treated, effect, low and high.
    curve: pd.DataFrame | None
    # Where overlap is poor: for each covariate (column), its mean in the population asked about (asked) and in the
    # overlap population (overlap), their gap in standard deviations (gap), and whether the means are shares (share).
    overlap_population: pd.DataFrame | None
    figures: Mapping[str, float | Interval]
    details: pd.DataFrame | None
    notices: tuple[Notice, ...]
    # The source's numbers of the rows used, to which the three below are aligned.
    rows: Ints
    quantity: Quantity | None
    propensity: Floats | None
    row_weights: Floats | None
    left_out: Mapping[str, int]
    adjusted: tuple[str, ...]
    design: Design | None = None
    # For a duration, each compared arm's risk over time: the columns time, risk, low, high and arm.
    survival: pd.DataFrame | None = None
    # Aligned with `rows`. Only from a method whose models the checks cannot rebuild.
    residuals: Residuals | None = None
    linearised: Linearised | None = None
    # For an elasticity: the columns that got a level for each value, and the one by which errors are clustered.
    within: tuple[str, ...] = ()
    cluster: str | None = None
    traits: tuple[Enum, ...] = ()
    # For an experiment that lost outcomes.
    attrition: Bounds | None = None

    def figure(self, key: str) -> float:
        """One of `figures`, without its interval."""
        figure = self.figures[key]
        return figure.value if isinstance(figure, Interval) else figure

    @property
    def instrumented(self) -> bool:
        return Trait.INSTRUMENTED in self.traits

    @property
    def effect(self) -> float:
        return self.interval.value

    @property
    def se(self) -> float:
        return self.interval.se

    @property
    def low(self) -> float:
        return self.interval.low

    @property
    def high(self) -> float:
        return self.interval.high
