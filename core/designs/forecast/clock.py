"""A series' periods as whole steps, with the seasons and the holidays that they may have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Ints

_YEAR = 365.25
_MOST_TICKS = 20_000
# Where periods are only numbered: quarters, weekdays, months, hours, weeks and days.
_GUESSED_CYCLES = (4, 7, 12, 24, _YEAR / 7, _YEAR)
# Days from Easter Sunday: Carnival, Holy Week, Ascension, Whitsun and Corpus Christi.
_MOVING_FEASTS = (-48, -47, -3, -2, -1, 0, 1, 39, 49, 50, 60)


@dataclass(frozen=True)
class Clock:
    # Steps since the first period, so that a missing period leaves a gap.
    ticks: Ints
    # The seasons' lengths, in steps, by name. The past is long enough to show each.
    cycles: dict[str, float]
    dates: pd.DatetimeIndex | None = None
    is_daily: bool = False

    @classmethod
    def of(cls, periods: np.ndarray, before: int) -> "Clock":
        periods = _as_dates(periods)
        steps: np.ndarray = np.diff(periods)
        steps = steps / np.timedelta64(1, "D") if periods.dtype.kind == "M" else steps
        step = max(float(np.median(steps)), steps.sum() / _MOST_TICKS)
        ticks = np.append(0, np.cumsum(np.maximum(np.round(steps / step), 1))).astype(np.int64)
        past = ticks[before - 1] + 1
        if periods.dtype.kind != "M":
            return cls(ticks, {f"{it:.0f} periods": it for it in _GUESSED_CYCLES if past >= 2 * int(it)})
        lengths = {"day": 1 / step, "week": 7 / step, "year": _YEAR / step if step < 29 else round(_YEAR / step)}
        cycles = {name: length for name, length in lengths.items() if 2 <= length < past + 1}
        return cls(ticks, cycles, pd.DatetimeIndex(periods), step == 1)

    def holiday_rules(self) -> list[Ints]:
        """For each way in which a holiday can recur, a code that its days share; -1 for days that it cannot name.

        No country is assumed: a date, the nth or the last such weekday of a month, or a distance from Easter.
        """
        if self.dates is None or not self.is_daily:
            return []
        dates = self.dates
        month, day, weekday = (np.asarray(it, np.int64) for it in (dates.month, dates.day, dates.day_of_week))
        easters = {year: (pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).date() for year in set(dates.year)}
        from_easter = np.array([(date - easters[date.year]).days for date in dates.date])
        return [
            month * 32 + day,
            np.where(day <= 28, (month * 7 + weekday) * 4 + (day - 1) // 7, -1),
            np.where(day > np.asarray(dates.days_in_month) - 7, month * 7 + weekday, -1),
            np.where(np.isin(from_easter, _MOVING_FEASTS), from_easter + 100, -1),
        ]

    def year_end(self) -> Flags:
        """Flags the days from Christmas Eve to New Year's Day."""
        if self.dates is None or not self.is_daily:
            return np.zeros(len(self.ticks), bool)
        return np.asarray((self.dates + pd.Timedelta(days=8)).day_of_year <= 9)

    def yearly_turns(self) -> Flags:
        """Changes of period by times of year: flags the changes in which that time of year is passed."""
        if self.dates is None or "year" not in self.cycles:
            return np.empty((len(self.ticks) - 1, 0), bool)
        dates = self.dates
        # A date keeps its place in leap years too.
        years = np.asarray(dates.year + (dates.month - 1 + (dates.day - 1) / 31) / 12)
        first = years[: int(np.ceil(self.cycles["year"])) + 1]
        return np.diff(np.floor(years[:, None] - (first[1:] + first[:-1]) / 2), axis=0) > 0


def _as_dates(periods: np.ndarray) -> np.ndarray:
    """Numbers such as 202403 or 20240315 are dates, if all of them are."""
    if periods.dtype.kind == "M" or (periods % 1).any():
        return periods
    for scale, layout in ((100, "%Y%m"), (10_000, "%Y%m%d")):
        if periods.min() > 1900 * scale and periods.max() < 2100 * scale:
            dates = pd.to_datetime(periods.astype(np.int64).astype(str), format=layout, errors="coerce")
            return periods if dates.hasnans else dates.to_numpy()
    return periods
