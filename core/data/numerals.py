"""Numbers as people write them: decimal commas, thousands, currencies, percents and accountants' minus signs."""

import re
import string
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.base.arrays import Flags, Floats
from core.data.cells import flags

_SIGNS = "$€£¥₹₩₽₺₪₫₱฿"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|kr|zł|Kč"
_CURRENCY = f"(?:(?:US|CA|AU|NZ|HK|[ACRS])?[{_SIGNS}]|{_CODES})"
_AROUND = f"{string.ascii_letters}łč{_SIGNS}%()+- '"
# A spreadsheet's accounting format shows zero as a dash beside the currency.
_ACCOUNTING_ZERO = f"^(?:{_CURRENCY} *-|- *{_CURRENCY})$"
_CLOCK = r"^(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[aApP][mM])?$"


@dataclass(frozen=True)
class TwoWays:
    """Each word's value under the first convention and under the second; NaN or NaT where it has none."""

    first: np.ndarray
    second: np.ndarray


def parse_numbers(words: pa.Array) -> TwoWays:
    """With a decimal point, and with a decimal comma."""
    text = _plainly(words)
    digits = pc.utf8_trim(text, _AROUND)
    for space in " '":
        digits = pc.replace_substring(digits, space, "")
    sign = np.where(_matches(text, r"^[^0-9]*[-(]|-[^0-9]*$"), -1.0, 1.0)
    percent = _matches(text, "%")
    zero = _matches(text, _ACCOUNTING_ZERO)

    def under(mark: str, group: str) -> Floats:
        fits = _matches(text, _pattern(mark, group))
        bare = pc.replace_substring(digits.filter(fits), group, "")
        values = np.where(zero, 0.0, np.nan)
        values[fits] = (bare if mark == "." else pc.replace_substring(bare, mark, ".")).cast(pa.float64()).to_numpy()
        values = np.where(percent, values / 100, values) * sign + 0.0
        return np.where(np.isfinite(values), values, np.nan)

    return TwoWays(under(".", ","), under(",", "."))


def in_other_units(words: pa.Array, values: Floats, counts: np.ndarray, *, beside_shares: bool) -> Flags:
    """Numbers that cannot be set beside the rest: in a second currency, or the few with or without a percent sign.

    A workbook stores 5% as 0.05, so percents in its text stand `beside_shares` that agree with them.
    """
    amounts = ~np.isnan(values) & (values != 0)
    percent = _matches(words, "[%％]") & amounts
    odd = np.zeros(len(words), bool)
    if percent.any() and not beside_shares:
        odd = percent if counts[percent].sum() < counts[amounts & ~percent].sum() else amounts & ~percent
    if (priced := _matches(words, _CURRENCY) & amounts).any():
        sample = words.filter(priced)[:200].to_pylist()
        usual = Counter(re.findall(_CURRENCY, word)[0] for word in sample).most_common(1)[0][0]
        odd = odd | (priced & ~flags(pc.match_substring(words, usual)))
    return odd


def looks_like_codes(words: pa.Array) -> bool:
    """Digits that are no amount: with leading zeros (007), or too many to hold exactly."""
    return bool(
        _matches(words, r"^(?:0[0-9]+|[0-9]{16,})$").any() and not _matches(words, "[0-9][.,][0-9]|^-[0-9]").any()
    )


def without_unit(words: pa.Array) -> pa.Array:
    """Drops the commonest word after the digits, as in “72 kg”."""
    endings = (re.search(r"[0-9] ?([^\W\d][^\d\s]*)$", word) for word in words[:200].to_pylist())
    units = Counter(ending[1] for ending in endings if ending).most_common(1)
    if not units or units[0][1] <= min(len(words), 200) / 2:
        return words
    return pc.if_else(pc.ends_with(words, units[0][0]), pc.utf8_slice_codeunits(words, 0, -len(units[0][0])), words)


def as_hours(words: pa.Array) -> pa.Array:
    """Writes 09:30:00 or 09:30 as 9.5. Beside the first, the second may be hours or minutes, and stays as it is."""
    if not (fits := _matches(words, _CLOCK)).any():
        return words
    if (with_seconds := fits & _matches(words, ":.*:")).any():
        fits = with_seconds
    *parts, half = pc.extract_regex(words.filter(fits), _CLOCK).flatten()
    hour, minute, second = (pc.utf8_lpad(part, 1, "0").cast(pa.float64()).to_numpy() for part in parts)
    hour = np.where(_matches(half, "."), hour % 12 + 12 * _matches(half, "[pP]"), hour)
    hours = [f"{value:.9f}" for value in hour + minute / 60 + second / 3600]
    return pc.replace_with_mask(words, pa.array(fits), pa.array(hours, words.type))


def _plainly(words: pa.Array) -> pa.Array:
    if _matches(words, f"[^ -~{_SIGNS}]").any():
        words = pc.replace_substring_regex(pc.utf8_normalize(words, "NFKC"), "[−–]", "-")
        words = pc.replace_substring(words, "’", "'")
    return words


def _pattern(mark: str, group: str) -> str:
    mark, group = re.escape(mark), re.escape(group)
    grouped = [f"[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+" for between in (group, " ", "'")]
    lakhs = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    number = f"(?:(?:[0-9]+|{'|'.join(grouped)}|{lakhs})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    before, after = f"(?:{_CURRENCY} *)?", f"(?: *(?:{_CURRENCY}|%))?"
    signed = (
        f"[+-]? ?{before}{number}{after}",
        f"{before}[+-] *{number}{after}",
        f"{before}{number}{after}-",
        rf"{before}\({before}{number}{after}\){after}",
    )
    return f"^'?(?:{'|'.join(signed)}) *$"


def _matches(words: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(words, pattern))
