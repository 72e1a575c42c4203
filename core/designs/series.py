"""One series, against what its own past foretold: the design of Brodersen and others (2015)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.att import att_finding
from core.designs.forecast.clock import Clock
from core.designs.forecast.forecast import Forecast, forecast
from core.designs.layout import Panel
from core.estimate.event_study import EventStudy
from core.estimate.inference import Quantity, from_errors
from core.estimate.method import Finding

LEAST_BEFORE = 8
# Three years of days and a little. The forecast's time grows with the cube of this.
_MOST_BEFORE = 1150


@dataclass(frozen=True)
class Series:
    """The treated units as one, in the periods that have it and every control."""

    panel: Panel
    # Of the panel's periods.
    kept: Ints
    actual: Floats
    # The untreated units as one, or else the columns that were named.
    controls: Floats
    gaps: int

    @classmethod
    def of(cls, panel: Panel, most_before: int | None = None) -> "Series":
        controls = panel.covariates if len(panel.units) == 1 else np.empty((len(panel.periods), 0))
        if not panel.treated.all():
            controls = panel.pooled(~panel.treated)[:, None]
        actual = panel.pooled(panel.treated)
        kept = np.flatnonzero(~np.isnan(actual + controls.sum(axis=1)))
        before, gaps = int((kept < panel.starts[0]).sum()), len(actual) - len(kept)
        if before < max(LEAST_BEFORE, controls.shape[1] + 6) or before == len(kept):
            cause = f"The series has {before} whole periods before the treatment and {len(kept) - before} after it."
            raise Refusal(cause, "Add periods, or use fewer control series.")
        kept = kept[max(before - (most_before or before), 0) :]
        return cls(panel, kept, actual[kept], controls[kept], gaps)

    @property
    def since(self) -> Ints:
        return self.kept - self.panel.starts[0]

    @property
    def before(self) -> int:
        return int((self.since < 0).sum())

    @property
    def periods(self) -> np.ndarray:
        return self.panel.periods[self.kept]

    @property
    def weights(self) -> Floats:
        return self.panel.weights[self.panel.treated].sum(axis=0)[self.kept]

    def finding(self, effects: list[Quantity], basis: str, notices: Iterable[Notice] = ()) -> Finding:
        panel = self.panel
        if len(panel.units) > 1 and self.gaps:
            text = f"Left out for gaps in {listed(panel.units[~panel.complete])}: {counted(self.gaps, 'period')}."
            notices = [*notices, Notice("unbalanced", f"{text} Fill them in, or filter out those units.")]
        study = EventStudy(self.since, effects, np.full(len(effects), float(panel.treated.sum())), self.weights)
        return att_finding(panel, study, self.actual, basis, notices, self.periods)


def against_forecast(panel: Panel, work: Work) -> Finding:
    series = Series.of(panel, _MOST_BEFORE)
    clock = Clock.of(series.periods, series.before)
    found = forecast(series.actual[: series.before], clock, series.controls, series.weights)
    # The past's errors are only ever shown one by one, so they can share a source.
    errors = np.zeros((len(series.actual), len(found.errors) + 1))
    errors[: series.before, 0], errors[series.before :, 1:] = found.past_errors, found.errors
    gaps = series.actual - found.expected
    effects = [from_errors(gap, shocks, found.freedom) for gap, shocks in zip(gaps, errors, strict=True)]
    return series.finding(effects, _basis(found, clock), _about_the_year(clock, series.before))


def _basis(found: Forecast, clock: Clock) -> str:
    natures = {event.nature for event in found.events}
    allowed = ["a level that wanders", *(["seasons"] if clock.cycles else [])]
    allowed += [words for nature, words in (("holiday", "holidays"), ("odd", "odd periods")) if nature in natures]
    scale = " in percent" * found.in_percent
    return f"a forecast{scale} ({', '.join(allowed)}), and its misses from {counted(found.rehearsals, 'earlier date')}"


def _about_the_year(clock: Clock, before: int) -> Iterator[Notice]:
    if clock.dates is None or (days := (clock.dates[before] - clock.dates[0]).days) >= 2 * 365:
        return
    if "year" in clock.cycles:
        text = (
            "The past shows this time of year only once. What came and went then is expected again. If that was a "
            "one-off, such as a campaign, name a control series that marks it."
        )
        yield Notice("season", text, False)
    elif days < 365:
        text = (
            f"The past covers {counted(days, 'day')}, so a rise or fall that comes at this time every year would pass "
            "for the effect. Add the year before, or a control series that shares the season."
        )
        yield Notice("season", text, False)
