"""Dates as people write them."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.base.arrays import Flags, Floats
from core.data.cells import flags
from core.data.numerals import TwoWays
from core.data.options import Century

NO_DATE = np.datetime64("NaT", "us")
_MONTHS = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTH_OF = {name[:size]: n for n, names in enumerate(_MONTHS, 1) for name in names.split() for size in (3, 4, 12)}
_TIME = (
    r"(?:,?[ t_:]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[a-z]{1,3}[dst]t|[cew]et|mes?z)? ?(?:[+-]\d\d?:?(?:\d\d)?)?(?: [a-z]{3,4}| ?[(\[].*[)\]])?)?$"
)
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAME, _DAY, _YEAR = r"(?P<name>\pL{3,10})\.?", r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
# In the last form, day and month may have changed places.
_FORMS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})",
    r"(?P<year>[12]\d{3})[-/](?P<month>\d\d)",
    r"(?P<year>[12]\d{3})m(?P<month>\d\d?)",
    r"(?P<year>[12]\d{3})[- ]?w(?P<week>\d\d?)(?:-?(?P<weekday>[1-7]))?",
    r"(?P<year>\d{4})\W?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])\W?(?P<year>\d{4})",
    rf"(?P<year>\d{{4}})[- ]{_NAME}",
    r"(?P<month>\d\d?)/(?P<year>[12]\d{3})",
    rf"(?P<day>\d{{1,2}})\. ?(?P<month>\d{{1,2}})\. ?{_YEAR}",
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[- ]{_DAY}(?:, ?|[- ]){_YEAR}",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
    rf"(?P<day>\d{{1,2}})[-/](?P<month>\d{{1,2}})[-/]{_YEAR}",
)
_LIKE_A_DATE = re.compile(
    r"\d[-/.] ?\d+[-/.] ?\d|^\d{4}(?:[-/]\d|[mM]|[- ]?[wW])\d\d?(?:-\d)?$|^\d\d?/\d{4}$|[^\W\d]{3}\W{0,2}\d\d?\D{0,4}\d"
)


@dataclass(frozen=True)
class Dates(TwoWays):
    """With the day first, and with the month first."""

    # False where two-digit years may lie in either century, and the words do not show which.
    has_century: bool = True
    shown_century: Century | None = None


def may_be_date(word: str) -> bool:
    return bool(_LIKE_A_DATE.search(word[:40]))


def parse_dates(words: pa.Array, century: Century | None = None) -> Dates:
    """A time with an offset stays as its own clock shows it. A week, a month or a quarter is its first day."""
    with suppress(pa.ArrowInvalid):
        words[:20].cast(pa.timestamp("us"))
        dates = words.cast(pa.timestamp("us")).to_numpy()
        return Dates(dates, dates)
    text = pc.replace_substring_regex(pc.utf8_lower(words), "[\xa0\u202f ]+", " ")
    found = []
    for form in _FORMS:
        pattern = f"{_WEEKDAY}{form}{_TIME}"
        if (fits := flags(pc.match_substring_regex(text, pattern))).any():
            found.append((form, fits, _parts(pc.extract_regex(text.filter(fits), pattern))))
    years = np.unique(np.concatenate([np.zeros(0), *(parts["year"][parts["month"] > 0] for _, _, parts in found)]))
    past, future, shown = _first_years(years[years < 100])
    first = past if (shown or century) == "past" else future
    day_first, month_first = np.full(len(words), NO_DATE), np.full(len(words), NO_DATE)
    for form, fits, parts in found:
        year = parts["year"] = np.where(parts["year"] < 100, first + (parts["year"] - first) % 100, parts["year"])
        if "<week>" in form:
            day_first[fits] = month_first[fits] = _of_iso_weeks(year, parts["day"], parts["seconds"])
            continue
        day_first[fits] = month_first[fits] = _assembled(**parts)
        if form == _FORMS[-1]:
            month_first[fits] = _assembled(**{**parts, "day": parts["month"], "month": parts["day"]})
    return Dates(day_first, month_first, past == future or bool(shown or century), shown)


def span_of(word: str) -> tuple[np.datetime64, np.datetime64] | None:
    """The first moment of the day, week, month or quarter that the word names, and the first after it.

    Both are the same for a word with a time. None if it is no date, or reads two ways.
    """
    ways = parse_dates(pa.array([word]))
    if (start := ways.first[0]) != ways.second[0]:
        return None
    if ":" in word:
        return start, start
    text = pa.array([" ".join(word.lower().split())])
    found = (pc.extract_regex(text, f"{_WEEKDAY}{form}$")[0].as_py() for form in _FORMS)
    parts = next(filter(None, found), {"day": "1"})
    if "day" in parts or "week" in parts:
        return start, start + np.timedelta64(7 if parts.get("weekday") == "" else 1, "D")
    return start, (start.astype("datetime64[M]") + (3 if "quarter" in parts else 1)).astype(start.dtype)


def has_times(dates: np.ndarray) -> bool:
    return bool((dates > dates.astype("datetime64[D]")).any())


def dates_from_numbers(numbers: Floats) -> np.ndarray:
    """For a column that is said to hold dates: 2024, 20240131, a spreadsheet's count of days, or Unix seconds."""
    dates = np.full(len(numbers), NO_DATE)

    def within(low: float, high: float) -> Flags:
        return (low <= numbers) & (numbers < high)

    years, packed, serial, unix = within(1000, 3000), within(1e7, 3e7), within(3000, 1e5), within(1e8, 1e10)
    dates[years] = _assembled(numbers[years], np.ones(1), np.ones(1), np.zeros(1))
    dates[packed] = _assembled(
        numbers[packed] // 10_000, numbers[packed] // 100 % 100, numbers[packed] % 100, np.zeros(1)
    )
    dates[serial] = np.datetime64("1899-12-30") + np.round(numbers[serial] * 86_400).astype("timedelta64[s]")
    dates[unix] = numbers[unix].astype("datetime64[s]")
    return dates


def month_of(word: str) -> int:
    """From 1 to 12 for the name of a month, and 0 for any other word."""
    return _MONTH_OF.get(word.strip().removesuffix(".").lower(), 0)


def date_text(date: np.datetime64) -> str:
    day = date.astype("datetime64[D]").item()
    return f"{day.day} {_MONTHS[day.month - 1].split()[0].title()} {day.year}"


def _parts(found: pa.StructArray) -> dict[str, Floats]:
    text = dict(zip(found.type.names, found.flatten(), strict=True))

    def number(name: str, otherwise: float = 0) -> Floats:
        if name not in text:
            return np.full(len(found), otherwise, float)
        return pc.if_else(pc.equal(text[name], ""), "0", text[name]).cast(pa.float64()).to_numpy()

    month = 3 * number("quarter") - 2 if "quarter" in text else number("month", 1)
    if "name" in text:
        position = pc.index_in(text["name"], pa.array(list(_MONTH_OF))).fill_null(-1).to_numpy()
        month = np.array([*_MONTH_OF.values(), 0], float)[position]
    hour, half = number("hour"), text["half"]
    valid = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
    hour = np.where(flags(pc.equal(half, "")), hour, hour % 12 + 12 * flags(pc.equal(half, "pm")))
    seconds = (hour * 60 + number("minute")) * 60 + number("second")
    day = 7 * number("week") - 7 + np.maximum(number("weekday"), 1) if "week" in text else number("day", 1)
    return {"year": number("year"), "month": np.where(valid, month, 0), "day": day, "seconds": seconds}


def _first_years(years: Floats) -> tuple[float, float, Century | None]:
    """For sorted two-digit years: where their hundred years begin if 35 to 49 are past, and if they are future.

    A column's years lie close together, so the hundred begin after the widest stretch that none of them falls in.
    """
    if not ((years >= 35) & (years < 50)).any():
        return 1950, 1950, None
    stretch = np.diff(years, prepend=years[-1] - 100)
    past = np.argmax(np.where(years <= years[years >= 35][0], stretch, 0))
    future = np.argmax(np.where((years >= 50) | (years == years[0]), stretch, 0))
    # Loans and leases end up to about 2060, so only a later year shows that all are past.
    is_past = stretch[past] > stretch[future] or (years[0] >= 30 and years[-1] > 60)
    return 1900 + years[past], (1900 if future else 2000) + years[future], "past" if is_past else None


def _of_iso_weeks(year: Floats, day: Floats, seconds: Floats) -> np.ndarray:
    """`day` counts from the Monday of week 1. A week that its year lacks shows another numbering, so none is read."""
    new_year = (year - 1970).astype("datetime64[Y]")
    monday = np.busday_offset(new_year + np.timedelta64(3, "D"), 0, roll="backward", weekmask="Mon")
    thursday = monday + ((day - 1) // 7 * 7 + 3).astype("timedelta64[D]")
    dates = monday + np.round(((day - 1) * 86_400 + seconds) * 1e6).astype("timedelta64[us]")
    return np.where((thursday.astype("datetime64[Y]") == new_year).all(), dates, NO_DATE)


def _assembled(year: Floats, month: Floats, day: Floats, seconds: Floats) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months + (day - 1).astype("timedelta64[D]")
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(valid, days + np.round(seconds * 1e6).astype("timedelta64[us]"), NO_DATE)
