"""What a check can draw, as plain data. `core.present.checks` turns each kind into a chart."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.base.arrays import Floats
from core.estimate.inference import Interval
from core.estimate.under_graphs import EffectsUnder


@dataclass(frozen=True)
class Histograms:
    """Two groups back to back: for each, the share of its rows in each bin."""

    axis: str
    edges: Floats
    shares: Mapping[str, Floats]
    percent: bool = False


@dataclass(frozen=True)
class Dots:
    """A line for each label, with a dot for each series. The last series is the one that is judged."""

    axis: str
    labels: tuple[str, ...]
    series: Mapping[str, Floats]
    # The stretch of the axis in which a dot is no cause for concern.
    fine: tuple[float, float]


@dataclass(frozen=True)
class Repeats:
    """Many estimates of the effect, beside the value that they should gather round."""

    values: Floats
    # Their own standard errors, when there are too few to judge by their spread.
    errors: Floats | None
    target: float
    target_label: str
    actual: Interval | None = None


@dataclass(frozen=True)
class Intervals:
    """The first is the one that the others are compared with."""

    intervals: Mapping[str, Interval]
    flagged: tuple[str, ...] = ()
    # None for the effect on the study's outcome.
    axis: str | None = None
    # A named value that has no interval.
    mark: tuple[str, float] | None = None


@dataclass(frozen=True)
class Contours:
    """The effect that would remain, for each strength of a hidden cause."""

    cause: str
    outcome: str
    r2_treatment: Floats
    r2_outcome: Floats
    # A row for each share of the outcome, as a share of the estimate.
    remaining: Floats
    marks: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class MissingArrows:
    """The study's graph, with the links that it rules out and the data show."""

    arrows: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class UnderGraphs:
    effects: EffectsUnder


Picture = Histograms | Dots | Repeats | Intervals | Contours | MissingArrows | UnderGraphs
