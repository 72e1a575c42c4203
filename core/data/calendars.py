"""How Stata, SAS and SPSS count time. A column's display format says what its numbers count, and from when."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.base.arrays import Floats

_DAY = 86_400


@dataclass(frozen=True)
class Calendar:
    unit: Literal["second", "week", "month"]
    # How many units one count is.
    size: float = 1
    zero: str = "1960-01-01"
    # False for the way in which the program would count, were the column a date.
    declared: bool = True

    def dates(self, counts: Floats) -> np.ndarray:
        """NaT outside the years 1000 to 9999."""
        units = counts * self.size
        years = int(self.zero[:4]) + units / {"second": 365.2425 * _DAY, "week": 52, "month": 12}[self.unit]
        units = np.where((years >= 1000) & (years < 10_000), units, np.nan)
        if self.unit == "second":
            dates = np.datetime64(self.zero) + np.round(units * 1e3).astype("timedelta64[ms]")
        elif self.unit == "month":
            dates = np.datetime64(self.zero, "M") + np.floor(units).astype("timedelta64[M]")
        else:
            # Each of Stata's years has 52 weeks, the first of which begins on 1 January.
            new_year = np.datetime64(self.zero, "Y") + (units // 52).astype("timedelta64[Y]")
            dates = new_year + (units % 52 // 1 * 7).astype("timedelta64[D]")
        return dates.astype("datetime64[us]")


DAYS_FROM_1960 = Calendar("second", _DAY)
# A time of day or a length of time, in this many seconds a count.
Clock = float

_LANGUAGE = "(?:[A-Z]{3}DF)"
# The first pattern that fits a format's name, without its width, holds.
_FORMATS: dict[str, dict[str, Calendar | Clock]] = {
    "Stata": {
        r"%-?t[cC](?:HH|Hh|hH|hh|MM|mm|SS|ss|\.s+|[aA]\.?[mM]\.?|[:._ ])+": 1e-3,
        r"%-?t[cC].*": Calendar("second", 1e-3),
        r"%-?t?d.*": DAYS_FROM_1960,
        r"%-?tw.*": Calendar("week"),
        r"%-?tm.*": Calendar("month"),
        r"%-?tq.*": Calendar("month", 3),
        r"%-?th.*": Calendar("month", 6),
    },
    "SAS": {
        r"TIME|TIMEAMPM|HHMM|MMSS|TOD|NLTIME|NLTIMAP|(?:[BE]|IS)8601(?:T[MXZ]|LZ)": 1.0,
        rf"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|{_LANGUAGE}DT"
        r"|(?:[BE]|IS)8601(?:D[NTXZ]|LX)": Calendar("second"),
        r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MINGUO|MONNAME|MONTH|MONYY|NENGO|QTRR?|WEEK(?:DAT[EX]|DAY|[UVW])|WORDDAT[EX]"
        r"|YEAR|YYMON|YYWEEK[UVW]|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|NLDATE[A-Z]*|(?:[BE]|IS)8601DA"
        rf"|{_LANGUAGE}(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)": DAYS_FROM_1960,
    },
    "SPSS": {
        r"[DM]?TIME": 1.0,
        r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR": Calendar("second", zero="1582-10-14"),
    },
}


def counting_of(program: str, display_format: str | None) -> Calendar | Clock | None:
    name = display_format or ""
    if program != "Stata":
        name = re.sub(r"\d*\.?\d*$", "", name.upper())
    return next((counting for pattern, counting in _FORMATS[program].items() if re.fullmatch(pattern, name)), None)
