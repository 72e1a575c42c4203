"""What an estimator is given and what it hands back, and the obstacles that several share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from core.base.arrays import Floats
from core.base.methods import Method
from core.base.notice import Notice
from core.base.work import Work
from core.estimate.inference import Interval, Quantity
from core.estimate.nuisance import NuisanceFits
from core.estimate.residuals import Linearised, Residuals
from core.estimate.result import Design
from core.estimate.sample import CONTROL, TREATED, Sample
from core.learn.encoding import is_text


@dataclass(frozen=True)
class Context:
    seed: int
    work: Work
    # The default's held-out models for the sample in hand. Nothing is fitted unless this is called.
    fits: Callable[[], NuisanceFits]
    # For a dose: what its slope may vary with, where that was learnt for a related outcome.
    modifiers: Callable[[], tuple[list[Floats], list[Floats]]] | None = None


@dataclass(frozen=True)
class Finding:
    # The question's contrast, for its population. A plain Interval is for a method without influence values.
    effect: Quantity | Interval
    # The population's mean outcome under each arm, in order; for a dose, at control and treated. Ratios need them.
    means: Sequence[Quantity] = ()
    # Replaces the interval that the influence values would give.
    own_interval: Interval | None = None
    # A column for each arm, unclipped.
    propensity: Floats | None = None
    # Each row's weight within its arm, sampling weights included.
    row_weights: Floats | None = None
    # More keys for the JSON. A Quantity or Interval also gives NAME_low and NAME_high.
    figures: Mapping[str, float | Quantity | Interval] = field(default_factory=dict)
    details: pd.DataFrame | None = None
    # Called only for a full estimate, so refits do not pay for it: `Estimate.curve`.
    curve: Callable[[], pd.DataFrame] | None = None
    notices: tuple[Notice, ...] = ()
    # The library that computed it, if not Whyfore itself.
    library: str | None = None
    # For the checks, from a method whose models they cannot rebuild.
    residuals: Residuals | None = None
    linearised: Linearised | None = None
    design: Design | None = None

    @property
    def interval(self) -> Interval:
        return self.own_interval or (self.effect.interval() if isinstance(self.effect, Quantity) else self.effect)

    @property
    def reported_figures(self) -> dict[str, float | Interval]:
        return {key: it.interval() if isinstance(it, Quantity) else it for key, it in self.figures.items()}


Estimator = Method[Sample, Callable[[Sample, Context], Finding]]
Obstacle = Callable[[Sample], str | None]


def contrast_of(means: Sequence[Quantity]) -> Quantity:
    return means[TREATED] - means[CONTROL]


def first_of(*obstacles: Obstacle) -> Obstacle:
    return lambda sample: next(filter(None, (obstacle(sample) for obstacle in obstacles)), None)


def needs_adjustment(sample: Sample) -> str | None:
    if sample.estimand.strategy == "backdoor":
        return None
    return "It adjusts for measured columns, and by the graph no set of them removes the bias."


def needs_arms(sample: Sample) -> str | None:
    return f"It compares groups, and “{sample.question.treatment}” is a number." if sample.is_dose else None


def needs_no_text(sample: Sample) -> str | None:
    text = next((name for name, column in sample.covariates.items() if is_text(column)), None)
    return None if text is None else f"It cannot adjust for the free text in “{text}”."


def dose_needs_everyone(sample: Sample) -> str | None:
    if sample.is_dose and sample.population != "all":
        return (
            f"“{sample.question.treatment}” is a number, so there is no {sample.population} group; ask about all rows."
        )
    return None


adjusts_arms = first_of(needs_adjustment, needs_arms, needs_no_text)
adjusts_arms_or_dose = first_of(needs_adjustment, dose_needs_everyone)
